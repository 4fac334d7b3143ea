"""A quick sample of `python -m tests.generators.random_packages`."""

import pytest

from tests.generators.package_model import render
from tests.generators.random_packages import KINDS, compare, describe, package
from tests.support import HOST_VERSION, oracle_versions

SEEDS = {version: range(150 if version == HOST_VERSION else 40) for version in (HOST_VERSION, *oracle_versions("3.14"))}
HARD_SEEDS = """
    212 1852 1934 2095 2182 2744 2934 2992 3231 3334 3455 3524 3925 3938 4269 4367 4738 5970 6436 6854 7235 8630 8948
    10191 10324 12429 14217 15251 19304 20094 20694 21769 22965
"""


@pytest.fixture(scope="module", params=SEEDS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def outcomes(version):
    return {seed: compare(render(package(seed, version)), version=version) for seed in SEEDS[version]}


@pytest.mark.parametrize("kind", KINDS)
def test_random_packages_show_no(kind, version, outcomes):
    seeds = [seed for seed, outcome in outcomes.items() if any(each.kind == kind for each in outcome.mismatches)]
    assert not seeds, f"seeds {seeds}; the first shrinks to this {describe(seeds[0], kind, version)}"


@pytest.mark.parametrize("seed", HARD_SEEDS.split())
def test_a_package_beyond_the_sample_shows_no_mismatch(seed):
    assert compare(render(package(int(seed)))).mismatches == []


def test_the_sample_has_both_crashing_and_working_entries(outcomes):
    share = sum(each.crashing for each in outcomes.values()) / sum(each.entries for each in outcomes.values())
    assert 0.2 < share < 0.8
