"""Settings for the whole suite."""

import compileall
import gc
import sys

import pytest

from tests.support import CHECKOUT

LONGEST_FILES = [
    "test_fix_cases.py",
    "test_packaging.py",
    "test_differential.py",
    "test_pre_commit.py",
    "test_graph_page.py",
    "test_process.py",
    "test_bad_input.py",
    "test_verdicts.py",
    "test_programs.py",
    "test_planner.py",
    "test_large_tangles.py",
    "test_fix_properties.py",
    "test_kinds_of_harm.py",
    "test_properties.py",
    "test_remedy_cases.py",
    "test_terminal.py",
]
"""They go first, so that no worker starts one when the others are about to finish."""


def pytest_configure(config):
    # At its default pace, the collector takes a tenth of the time of tests that make many objects and few cycles.
    gc.set_threshold(5_000)
    # xdist would hand out the files with the most tests first.
    config.option.loadscopereorder = False
    # Where bytecode is not written, each process that a test starts would compile importguard anew.
    if sys.dont_write_bytecode and not hasattr(config, "workerinput"):
        compileall.compile_dir(CHECKOUT / "importguard", quiet=2)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    ranks = {name: rank for rank, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: ranks.get(item.path.name, len(ranks)))


def pytest_collection_finish():
    # What is loaded by now stays, so the collector need not walk it again.
    gc.freeze()
