"""Python keeps no annotation of a function's variable, so only what rewrites the function can read one."""

from tests.fixing import FUTURE, as_script, changed, fix, output_of, snapshot
from tests.support import write_project


def project(root, program):
    files = {
        "app/__init__.py": "",
        "app/orders.py": f"{FUTURE}import typing\nfrom app.items import Item\n"
        "class Order(typing.TypedDict):\n    item: Item\n",
        "app/items.py": "class Item: ...\nimport app.orders\n",
        "main.py": f"from app.orders import Order\nfrom app.items import Item\n{program}",
    }
    return write_project(root, files)


def test_a_reader_of_the_signature_holds_nothing(tmp_path):
    program = "import typer\ndef show():\n    order: Order = {}\n    print(order)\ncli = typer.Typer()\n"
    before = snapshot(project(tmp_path, f"{program}cli.command()(show)\ncli(standalone_mode=False)\n"))
    fix(tmp_path)
    assert changed(before, tmp_path) == ["app/orders.py"]
    assert output_of(tmp_path, as_script("main.py")) == "{}\n"


def test_a_check_of_the_variable_holds_the_import(tmp_path):
    program = "from typeguard import typechecked\n@typechecked\ndef show():\n    order: Order = {'item': Item()}\n"
    before = snapshot(project(tmp_path, f"{program}    print(len(order))\nshow()\n"))
    assert "`typechecked`" in fix(tmp_path).out
    assert not changed(before, tmp_path)
    assert output_of(tmp_path, as_script("main.py")) == "1\n"


def test_the_check_reaches_into_an_inner_function(tmp_path):
    inner = "    def inner():\n        order: Order = {'item': Item()}\n        return len(order)\n"
    project(
        tmp_path, f"from typeguard import typechecked\n@typechecked\ndef show():\n{inner}    print(inner())\nshow()\n"
    )
    assert "`typechecked`" in fix(tmp_path).out
    assert output_of(tmp_path, as_script("main.py")) == "1\n"
