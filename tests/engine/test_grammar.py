"""Random functions, with SymPy's gradients and planted mistakes."""

import pytest

from benchmarks.verdicts import GOOD, outcomes


@pytest.mark.parametrize("seed", range(30))
def test_a_right_gradient_holds_and_a_mistake_that_changes_it_is_refuted(seed):
    assert set(outcomes(seed)) <= GOOD
