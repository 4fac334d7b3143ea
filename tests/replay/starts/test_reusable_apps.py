"""A Django app that is published by itself has no `manage.py` to show how it loads."""

import pytest

from tests.fixing import outcome_of
from tests.support import check_in, codes, write_project

pytest.importorskip("django")

APP = {
    "shop/__init__.py": "",
    "shop/blocks.py": "from shop.models.audio import Audio\nclass Block: ...\n",
    "shop/models/audio.py": "from django.db import models\nclass Audio(models.Model): ...\n",
    "shop/models/pages.py": "from django.db import models\nfrom shop.blocks import Block\n"
    "class Page(models.Model): ...\n",
}
SET_UP = "import django.conf\ndjango.conf.settings.configure(INSTALLED_APPS=['shop'])\ndjango.setup()\n"


def app(root, first, second):
    return write_project(root, APP | {"shop/models/__init__.py": f"from . import {first}\nfrom . import {second}\n"})


def test_a_crash_that_only_comes_after_a_model_is_no_error(tmp_path):
    assert "ImproperlyConfigured" in outcome_of(app(tmp_path, "audio", "pages"), "import shop.blocks").raised
    assert not outcome_of(tmp_path, f"{SET_UP}import shop.blocks").raised
    assert codes(check_in(tmp_path)) == ["IG002"]


def test_one_that_comes_before_any_model_is(tmp_path):
    assert "circular import" in outcome_of(app(tmp_path, "pages", "audio"), "import shop.blocks").raised
    assert codes(check_in(tmp_path)) == ["IG001"]


def test_so_is_one_that_the_models_of_another_app_meet(tmp_path):
    write_project(app(tmp_path, "audio", "pages"), {"blog/__init__.py": "", "blog/models.py": "import shop.blocks\n"})
    assert "circular import" in outcome_of(tmp_path, SET_UP.replace("'shop'", "'blog', 'shop'")).raised
    assert codes(check_in(tmp_path)) == ["IG001"]
