"""`weigh`, `why` for a library, and `fix --lighten`, against what real CPython loads."""

import json
import subprocess
import sys

import pytest

from tests.fixing import FUTURE, changed, fix, outcome_of, output_of, snapshot
from tests.support import run_cli, write_files, write_project

TOOL = {
    "app/__init__.py": "",
    "app/cli.py": FUTURE
    + "import json\nimport store\nfrom app.serve import serve\nfrom app.words import HELP\n"
    + "USAGE = HELP.upper()\ndef export(engine: store.Engine): ...\ndef main(): return serve()\n",
    "app/serve.py": "import web\nfrom app.routes import PATHS\ndef serve(): return web.NAME, PATHS\n",
    "app/routes.py": "from app.words import HELP\nPATHS = [HELP]\n",
    "app/words.py": "import sys\nif sys.version_info < (3, 0):\n    import app.old\nHELP = 'help'\n",
    "app/old.py": "",
}
LIBRARIES = {"store.py": "import time\ntime.sleep(0.05)\nclass Engine: ...\n", "web.py": "NAME = 'web'\n"}


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path / "site", LIBRARIES)
    return write_project(tmp_path / "project", TOOL)


def loaded(root):
    names = output_of(root, "import sys, app.cli; print(*sys.modules)", root.parent / "site").split()
    return {name for name in names if name.partition(".")[0] in ("app", "store", "web")}


def weigh(root, *arguments):
    return json.loads(run_cli(root, "weigh", "app.cli", "--format", "json", *arguments).stdout)


def test_it_lists_what_cpython_loads(root):
    weight = weigh(root)
    assert {*weight["modules"], *weight["libraries"]} == loaded(root)
    assert weight["libraries"] == ["store", "web"]


def test_imports_are_ranked_by_what_loads_only_through_them(root):
    first, *others = weigh(root)["imports"]
    assert (first["path"], first["line"], first["saves"]) == ("app/cli.py", 4, ["app.routes", "app.serve", "web"])
    assert first["remedy"]["kind"] == "defer"
    assert all("app.words" not in row["saves"] for row in others)


def test_the_text_is_a_tree(root):
    lines = run_cli(root, "weigh", "app/cli.py").stdout.splitlines()
    assert lines[0] == "Importing `app.cli` loads 5 modules, `store` and `web`."
    assert lines[3] == "  2 modules and `web`  app/cli.py:4  from app.serve import serve"
    assert lines[5] == "      `web`  app/serve.py:1  import web"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_profile_ranks_in_milliseconds(root, encoding):
    code = f"import sys; sys.path.append({str(root.parent / 'site')!r}); import app.cli"
    done = subprocess.run(
        [sys.executable, "-B", "-X", "importtime", "-c", code], cwd=root, capture_output=True, text=True
    )
    rows = [
        "a warning",
        *(
            row.replace(row.split()[2], "900000", 1) if row.endswith(" store") else row
            for row in done.stderr.splitlines()
        ),
    ]
    (root / "times.txt").write_text("\n".join(rows), encoding)
    first = weigh(root, "--profile", "times.txt")["imports"][0]
    assert first["saves"] == ["store"]
    assert first["milliseconds"] >= 900


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"\x00\xff\x01", "is not the output of `python -X importtime`"),
        (b"import time:       10 |         10 | other\n", "records no import of these modules"),
    ],
)
def test_a_wrong_profile_is_named(root, content, message):
    write_files(root, {"times.txt": content} if content else {})
    done = run_cli(root, "weigh", "app.cli", "--profile", "times.txt")
    assert done.returncode == 2
    assert f"times.txt: {message}" in done.stderr


def test_why_reaches_a_library(root):
    assert "app/serve.py:1" in run_cli(root, "why", "app.cli", "web").stdout
    assert run_cli(root, "why", "app.words", "web").returncode == 1
    assert run_cli(root, "why", "app.cli", "nowhere").returncode == 2


@pytest.mark.parametrize(
    ("files", "goal"),
    [
        ({"app/cli.py": "import web\ndef main():\n    import store\n"}, "store"),
        ({"app/cli.py": "import app.words\n"}, "app.old"),
        ({"app/cli.py": "from app import old\n", "app/__init__.py": "old = 1\n"}, "app.old"),
        (
            {"app/cli.py": "from app import old\n", "app/__init__.py": "import os\nif os.getenv('Q'): old = 1\n"},
            "app.old",
        ),
        ({"app/cli.py": "import importlib\nimportlib.import_module('web')\n", "app/serve.py": ""}, "web"),
        ({"app/cli.py": "from app.old import f\nf()\n", "app/old.py": "def f():\n    import web\n"}, "web"),
    ],
)
def test_why_and_weigh_agree_with_cpython(root, files, goal):
    is_loaded = goal in loaded(write_files(root, files))
    assert ("does not load" not in run_cli(root, "why", "app.cli", goal).stdout) == is_loaded
    weight = weigh(root)
    assert {*weight["modules"], *weight["libraries"]} == loaded(root)


@pytest.mark.parametrize("goal", ["app.data", "app.data.made"])
def test_why_reaches_a_folder_and_an_excluded_module(root, goal):
    settings = '[tool.importguard]\nexclude = ["made.py"]\n'
    write_files(root, {"app/cli.py": "import app.data.made\n", "app/data/made.py": "", "pyproject.toml": settings})
    assert goal in loaded(root)
    assert run_cli(root, "why", "app.cli", goal).stdout.startswith(f"Importing `app.cli` loads `{goal}`:")


@pytest.mark.parametrize("command", [["weigh", "app.cli"], ["why", "app.cli", "app.old"]])
def test_a_file_that_cannot_be_read_is_named(root, command):
    done = run_cli(write_files(root, {"app/routes.py": "x = = 1\n"}), *command)
    assert "app/routes.py:1: cannot analyse this file" in done.stderr


def test_what_a_profile_lacks_is_named(root):
    write_files(root, {"times.txt": "import time:       10 |         10 | app.words\n"})
    assert (
        "no time of its own for `app`, `app.cli`" in run_cli(root, "weigh", "app.cli", "--profile", "times.txt").stderr
    )


def test_the_command_that_weigh_prints_works_from_another_folder(root):
    folder = write_files(root, {"tests/test_cli.py": ""}) / "tests"
    assert "outside the given paths" in run_cli(folder, "fix", "--lighten", "app.cli").stderr
    run_cli(folder, *run_cli(folder, "weigh", "app.cli").stdout.rpartition(": importguard ")[2].split())
    assert "web" not in loaded(root)


def test_lighten_sheds_modules_and_libraries(root):
    done = fix(root, "--lighten", "app.cli")
    assert loaded(root) == {"app", "app.cli", "app.words"}
    assert "4 modules and libraries stop loading: `app.routes`, `app.serve`, `store` and `web`." in done.out
    assert output_of(root, "import app.cli; print(app.cli.main())", root.parent / "site") == "('web', ['help'])\n"
    fixed = snapshot(root)
    fix(root, "--lighten", "app.cli")
    assert changed(fixed, root) == []


@pytest.mark.parametrize(
    "files",
    [
        {"app/cli.py": "import web\n"},
        {"app/cli.py": "import web\ndef name(): return web.NAME\nNAME = name()\n"},
        {
            "app/cli.py": "try:\n    import app.serve\nexcept ImportError:\n    pass\n",
            "app/serve.py": "import web\ndef f(): return web\n",
        },
    ],
    ids=["for its effect", "needed on import", "its absence is caught"],
)
def test_lighten_leaves_a_library(root, files):
    before = snapshot(write_files(root, files))
    fix(root, "--lighten", "app.cli")
    assert changed(before, root) == []


@pytest.mark.parametrize("name", ["app", "app.**", "app.*"])
def test_hoist_takes_a_package_or_a_pattern(tmp_path, name):
    files = {
        "app/__init__.py": "",
        "app/a.py": "def f():\n    from app.b import g\n    return g\n",
        "app/b.py": "def g():\n    from app.a import f\n    return f\n",
    }
    before = snapshot(write_project(tmp_path, files))
    done = fix(tmp_path, "--hoist", name)
    assert changed(before, tmp_path) == ["app/b.py"]
    assert "app/a.py:2: `g`: it would close a cycle" in done.out


def test_hoist_says_when_there_is_nothing_to_lift(root):
    assert "nothing to lift" in fix(root, "--hoist", "app.old").err
    assert "matches no module" in fix(root, "--hoist", "other.**").err


def test_a_profile_of_several_runs_is_not_added_up(root):
    heading, row = "import time: self [us] | cumulative | imported package\n", "import time: {0} | {0} | {1}\n"
    runs = [(9000, "app.words"), (2000, "app.words"), (5000, "site")]
    write_files(root, {"times.txt": "".join(heading + row.format(*run) for run in runs)})
    assert weigh(root, "--profile", "times.txt")["milliseconds"] == 9


def test_it_says_when_the_import_crashes(root):
    write_files(root, {"app/words.py": "from app.serve import serve\nHELP = 'help'\n"})
    assert "cannot import name 'serve'" in outcome_of(root, "import app.cli", root.parent / "site").raised
    assert "importing `app.cli` crashes" in run_cli(root, "weigh", "app.cli").stderr
