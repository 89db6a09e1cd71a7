import numpy as np
import pytest

from verify.evaluate.rules import linalg


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (2, 4), (4, 2)])
def test_a_long_stack_is_factorised_as_each_of_its_matrices_is(shape):
    stack = np.random.default_rng(0).normal(size=(2, 40, *shape))
    stack[0, 0, :, 0] = 0
    whole = linalg.lu(stack)
    for at in np.ndindex(2, 40):
        for part, own in zip(whole, linalg.lu(stack[at]), strict=True):
            np.testing.assert_allclose(part[at], own, atol=1e-12)


@pytest.mark.parametrize("flags", list(np.ndindex(2, 2, 2, 2)))
def test_a_long_stack_of_triangular_systems_is_solved_as_each_is(flags):
    a, b = np.random.default_rng(0).normal(size=(2, 64, 3, 3))
    names = "left_side", "lower", "transpose_a", "unit_diagonal"
    options = dict(zip(names, map(bool, flags), strict=True), conjugate_a=False)
    each = [linalg.triangular_solve(*pair, **options) for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(linalg.triangular_solve(a, b, **options), each, rtol=1e-9)
