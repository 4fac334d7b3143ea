"""A quick sample of `python -m tests.random_packages`."""

import pytest

from tests.package_generator import generate
from tests.package_model import render
from tests.random_packages import KINDS, compare, describe

SEEDS = range(150)


@pytest.fixture(scope="module")
def outcomes():
    return {seed: compare(render(generate(seed))) for seed in SEEDS}


@pytest.mark.parametrize("kind", KINDS)
def test_random_packages_show_no(kind, outcomes):
    seeds = [seed for seed, outcome in outcomes.items() if any(each.kind == kind for each in outcome.mismatches)]
    assert not seeds, f"seeds {seeds}; the first shrinks to this {describe(seeds[0], kind)}"


def test_the_sample_has_both_crashing_and_working_entries(outcomes):
    share = sum(each.crashing for each in outcomes.values()) / sum(each.entries for each in outcomes.values())
    assert 0.2 < share < 0.8
