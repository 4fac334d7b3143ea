"""The replay never takes a value for what it is not in CPython."""

import pytest

from tests.generators.random_computations import FIRST_VALUES, computation, raises_alarm


@pytest.mark.parametrize("seed", range(40))
def test_a_condition_that_is_false_in_cpython_leads_to_no_alarm(seed):
    assert not raises_alarm(computation(seed))


def test_a_condition_that_holds_does():
    assert raises_alarm([*FIRST_VALUES, "o.put(s[-1])", "if o.v == 2: a.A"])
