"""Warnings, reasons for being inconclusive, and what bad functions are told."""

import itertools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from tests.engine.support import VECTOR
from verify import (
    Binary,
    Complex,
    Inconclusive,
    InvalidClaim,
    Real,
    Refuted,
    Simplex,
    check_equal,
    check_gradient,
    check_hessian,
    check_jacobian,
)

SCALAR = {"x": Real()}

WARNINGS = {
    "claim is right, but overflows or gives NaN in float64 at x = ": (
        lambda x: jax.nn.softplus(200 * x),
        lambda x: 200 * jnp.exp(200 * x) / (1 + jnp.exp(200 * x)),
        SCALAR,
    ),
    "claim is right, but loses its digits in float64 at x = ": (
        lambda x: x * x / 2,
        lambda x: (x + 1e15) - 1e15,
        SCALAR,
    ),
    "autodiff of f is NaN or infinite at x = [0, 0]": (
        lambda x: jnp.linalg.norm(x) ** 2,
        lambda x: 2 * x,
        {"x": Real(2)},
    ),
    "autodiff of f is wrong at x = 0": (
        lambda x: jax.nn.relu(x) - jax.nn.relu(-x),
        lambda x: 1.0,
        SCALAR,
    ),
    "the check saw only zero gradients, which says little. Does f depend on x?": (
        lambda x, y: y * y,
        lambda x, y: 0.0,
        {"x": Real(), "y": Real()},
    ),
    "claim is right only along the constrained domain.": (
        lambda p: p @ jnp.log(p),
        lambda p: jnp.log(p),
        {"p": Simplex(3)},
    ),
    "there is no value to compare with on part of the domain, such as at x = -": (
        lambda x: jnp.log(x),
        lambda x: 1 / x,
        SCALAR,
    ),
    "claim returns dtype float32 for float64 inputs": (
        lambda x: x * x,
        lambda x: (2 * x).astype(jnp.float32),
        SCALAR,
    ),
    "claim cannot be traced and keeps only about ": (
        lambda x: x * x / 2,
        lambda x: (np.asarray(x) + 1e9) - 1e9,
        SCALAR,
    ),
}


@pytest.mark.parametrize("sentence", WARNINGS)
def test_a_claim_holds_with_a_warning(sentence):
    warnings = check_gradient(*WARNINGS[sentence]).warnings
    assert any(warning.startswith(sentence) for warning in warnings), warnings


def test_a_plain_claim_has_no_warning():
    assert check_gradient(lambda x: jnp.sin(x), jnp.cos, SCALAR).warnings == []


def endless(x):
    return lax.while_loop(lambda y: y == y, lambda y: y, x)


INCONCLUSIVE = {
    "f is NaN or infinite at most points.*Declare domains": (
        lambda x: x * jnp.nan,
        lambda x: x,
        SCALAR,
    ),
    "f has a kink or a tie at most points.*Choose domains": (
        lambda x, y: abs(x - lax.stop_gradient(x)),
        lambda x, y: 0.5,
        {"x": Real(), "y": Real()},
    ),
    "A while_loop ran for more than 20000 iterations": (endless, lambda x: 1.0, SCALAR),
    "claim cannot be traced and keeps only about . digits. Write it with jax.numpy": (
        lambda x: x * x / 2,
        lambda x: (np.asarray(x) + 1e12) - 1e12,
        SCALAR,
    ),
}


@pytest.mark.parametrize("reason", INCONCLUSIVE)
def test_an_inconclusive_check_says_what_to_change(reason):
    with pytest.raises(Inconclusive) as failure:
        check_gradient(*INCONCLUSIVE[reason])
    assert re.search(reason, failure.value.report.reason)


def test_a_condition_that_rejects_everything_is_inconclusive():
    with pytest.raises(Inconclusive) as failure:
        check_equal(jnp.sin, jnp.cos, SCALAR, where=lambda x: x > 1e9)
    assert "`where` rejects too much" in failure.value.report.reason


def test_few_points_suffice_when_they_are_all_there_are():
    report = check_equal(lambda b: b * b, lambda b: b, {"b": Binary(2)})
    assert (report.verdict, report.points) == ("holds", 4)


def test_a_claim_that_is_nan_everywhere_is_refuted():
    with pytest.raises(Refuted) as failure:
        check_gradient(lambda x: x * x, lambda x: x * jnp.nan, SCALAR)
    assert np.isnan(failure.value.report.counterexample.claimed)


def drifting():
    calls = itertools.count()
    return lambda x: 2 * x + next(calls)


def cube(x):
    return jnp.sum(x**3)


@pytest.mark.parametrize(
    ("f", "claim", "message"),
    [
        (lambda x: None, lambda x: x, "f returned None. Is a `return` missing"),
        (cube, lambda x: None, "claim returned None"),
        (cube, lambda x: "3 x^2", "claim returned str .* not numeric"),
        (cube, lambda x: [], "holds no array"),
        (lambda x: jnp.sum(x > 0), lambda x: x, "f returns dtype int64, which has no derivative"),
        (lambda x: x, lambda x: x, r"needs a scalar, but f returns shape \(1,\) at N=1"),
        (cube, lambda x: (x, x * x), "claim returns 2 arrays"),
        (cube, drifting(), "claim returns a different value on each call"),
        (
            cube,
            lambda x: np.random.default_rng().normal(x),
            "claim returns a different value on each call",
        ),
        (
            lambda x: x.sum() * np.random.default_rng().normal(),
            lambda x: x,
            "f returns a different value on each call",
        ),
    ],
)
def test_a_bad_function_is_told_what_it_did(f, claim, message):
    with pytest.raises(InvalidClaim, match=message):
        check_gradient(f, claim, VECTOR)


def test_a_shape_that_depends_on_values_is_refused():
    with pytest.raises(InvalidClaim, match="depends on the values of its inputs"):
        check_equal(lambda x: x[x > 0], lambda x: x[x > 0], {"x": Real(3)})


def test_a_real_function_of_a_complex_input_has_no_hessian():
    with pytest.raises(InvalidClaim, match="has no single Hessian"):
        check_hessian(lambda z: abs(z) ** 2, lambda z: 2.0, {"z": Complex()})


def test_an_error_in_a_function_comes_out_as_itself():
    with pytest.raises(KeyError) as failure:
        check_gradient(cube, lambda x: {}["slope"], VECTOR)
    assert failure.value.__notes__ == ["This was raised by your function claim at N=1."]


@pytest.mark.parametrize(
    ("check", "f", "size", "what"),
    [
        (check_gradient, cube, 10**9, "The input x would have 1,000,000,000 entries"),
        (check_jacobian, jnp.sin, 10**5, "The result would have 10,000,000,000 entries"),
        (check_hessian, cube, 10**5, "The result would have 10,000,000,000 entries"),
        (check_gradient, lambda x: jnp.sin(jnp.outer(x, x)).sum(), 10**5, "An array inside f"),
    ],
)
def test_sizes_past_the_memory_limit_are_refused_before_any_point_is_judged(check, f, size, what):
    calls = []
    with pytest.raises(InvalidClaim, match=f"{what}.* past the memory limit of 4,194,304"):
        check(f, calls.append, VECTOR, sizes={"N": (1, size)})
    assert calls == []
