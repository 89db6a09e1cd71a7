"""Values against closed forms, and the error estimates that go with them."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special

from verify import (
    Binary,
    Interval,
    Positive,
    Real,
    Refuted,
    check_equal,
    expectation,
    log_partition,
)
from verify.evaluate.arithmetic import Floats
from verify.evaluate.notices import Unconverged
from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter
from verify.evaluate.xla import float64_scope
from verify.integrate import integral

LINE, HALF, PLANE, UNIT = Real(), Positive(), Real(2), Interval(low=0.0, high=1.0)
ROOT_TAU = np.sqrt(2 * np.pi)
RIDGE, CENTRE = 1e-3 * np.array([[1, 0.999], [0.999, 1]]), np.array([20.0, -7.0])
RIDGE_MASS = 2 * np.pi * np.sqrt(np.linalg.det(RIDGE))


class Listening(Floats):
    def uncertain(self, value, error):
        self.error = error.max()
        return value


def as_in_a_check(function):
    """The value of a function of no arguments, and the error that reached the arithmetic."""
    arithmetic = Listening(Meter())
    with float64_scope():
        program = Program.trace(function)
        with arithmetic.active():
            return program.run([], arithmetic)[0], arithmetic.error


def normal(x, mean=0.0, scale=1.0):
    return jnp.exp(-(((x - mean) / scale) ** 2) / 2) / (scale * ROOT_TAU)


def beta(a, b):
    return lambda x: (a - 1) * jnp.log(x) + (b - 1) * jnp.log1p(-x)


def mask(inside):
    return jnp.where(inside, 0.0, -jnp.inf)


def ridge(x):
    return -(x - CENTRE) @ np.linalg.inv(RIDGE) @ (x - CENTRE) / 2


def spike(x):
    return -(((x - 7) / 1e-4) ** 2) / 2 - np.log(1e-4)


DENSITIES = {
    "narrow and distant": (lambda x: -(((x - 1e3) / 0.05) ** 2) / 2, LINE, 0.05 * ROOT_TAU),
    "wide": (lambda x: -((x / 1e9) ** 2) / 2, LINE, 1e9 * ROOT_TAU),
    "narrow Cauchy": (lambda x: -jnp.log1p(1e4 * (x - 30) ** 2), LINE, np.pi / 100),
    "very heavy tail": (lambda x: -0.525 * jnp.log1p(x * x), LINE, special.beta(0.5, 0.025)),
    "hidden spike": (lambda x: jnp.logaddexp(-x * x / 2, spike(x)), LINE, 2 * ROOT_TAU),
    "spike far under a tail": (
        lambda x: jnp.logaddexp(-x * x / 2, -(((x - 59.7) / 0.008) ** 2) / 2),
        LINE,
        1.008 * ROOT_TAU,
    ),
    "Gamma": (lambda x: -0.7 * jnp.log(x) - x, HALF, special.gamma(0.3)),
    "Gamma, mostly below 1e-20": (lambda x: -0.99 * jnp.log(x) - x, HALF, special.gamma(0.01)),
    "arcsine": (beta(0.5, 0.5), UNIT, np.pi),
    "Beta, steep at one": (beta(2.0, 0.1), UNIT, special.beta(2, 0.1)),
    "Laplace": (lambda x: -abs(x - 1.3), LINE, 2),
    "left half-line": (lambda x: x, Interval(low=-np.inf, high=2.0), np.exp(2)),
    "narrow mask": (lambda x: mask((x > 3.3) & (x < 3.301)), LINE, 3.301 - 3.3),
    "quadratic mask": (lambda x: mask((x - 40) ** 2 < 0.01), LINE, 0.2),
    "overflow in the tails": (
        lambda x: jnp.log(jnp.cosh(x)) - x * x / 2,
        LINE,
        ROOT_TAU * np.exp(0.5),
    ),
    "vector of one": (lambda x: -x @ x / 2, Real(1), ROOT_TAU),
    "ridge": (ridge, PLANE, RIDGE_MASS),
    "plane Cauchy": (lambda x: -1.5 * jnp.log1p(x @ x), PLANE, 2 * np.pi),
    "plane quartic": (lambda x: -jnp.sum(x**4), PLANE, special.gamma(0.25) ** 2 / 4),
    "ring": (lambda x: -((x @ x - 2) ** 2), PLANE, np.pi**1.5 * (1 + special.erf(2)) / 2),
    "far wells in the plane": (
        lambda x: -((x[0] ** 2 - 400) ** 2) / 100 - x[1] ** 2,
        PLANE,
        np.pi**1.5 * 10 * special.ive([-0.25, 0.25], 800).sum(),
    ),
    "disc": (lambda x: mask((x - 3) @ (x - 3) < 0.25), PLANE, np.pi / 4),
    "diagonal kink": (lambda x: -abs(x[0] - x[1]) - abs(x[0] - 1), PLANE, 4),
    "funnel": (lambda x: 1.5 * jnp.log(x[1]) - x[1] * (1 + x[0] ** 2 / 2), (LINE, HALF), ROOT_TAU),
    "box": (lambda x: -x[1], Interval(2, low=np.array([1, 0]), high=np.array([4, np.inf])), 3),
    "discrete and real": (
        lambda x: x[0] - (x[1] - 9 * x[0]) ** 2 / 2,
        [Binary(), LINE],
        (1 + np.e) * ROOT_TAU,
    ),
}


@pytest.mark.parametrize(("log_density", "over", "mass"), DENSITIES.values(), ids=DENSITIES)
def test_log_z_is_accurate_and_knows_it(log_density, over, mass):
    value, error = as_in_a_check(lambda: log_partition(log_density, over))
    assert error < 1e-10
    assert abs(value - np.log(mass)) < 3 * error + 1e-13


INTEGRANDS = {
    "0 log 0 in the tails": (
        lambda x: normal(x, 1, 2) * jnp.log(normal(x, 1, 2) / normal(x)),
        LINE,
        2 - np.log(2),
    ),
    "0 times inf": (lambda x: jnp.exp(x.sum()) * jnp.exp(-x @ x / 2), PLANE, 2 * np.pi * np.e),
    "zero on the whole scan": (lambda x: normal(x, 500, 0.01), LINE, 1),
    "ridge that underflows": (lambda x: jnp.exp(ridge(x)), PLANE, RIDGE_MASS),
    "two hills of different widths": (
        lambda x: normal(x, 3, 1e-3).prod() + normal(x, -200).prod(),
        PLANE,
        2,
    ),
    "zero": (lambda x: 0 * x, LINE, 0),
    "odd": (lambda x: x * normal(x), LINE, 0),
    "odd in the inner variable": (lambda x: x[1] * normal(x).prod(), PLANE, 0),
    "rounding only": (lambda x: normal(x) * ((x + 0.1) ** 2 - x * x - 0.2 * x - 0.01), LINE, 0),
    "complex wave": (lambda x: jnp.exp(3j * x) * normal(x, 1), LINE, np.exp(3j - 4.5)),
    "0/0 at zero": (lambda x: jnp.sin(x) / x, Interval(low=-2, high=2), 2 * special.sici(2)[0]),
    "1/0 near the end": (lambda x: x / (jnp.exp(x) - 1), HALF, np.pi**2 / 6),
    "steps": (jnp.floor, Interval(low=0.0, high=3.5), 4.5),
    "cusp": (lambda x: jnp.exp(-abs(x)) / jnp.sqrt(abs(x)), LINE, 2 * np.sqrt(np.pi)),
    "vector": (lambda x: normal(x, 2) * x ** jnp.arange(3), LINE, np.array([1, 2, 5])),
    "nested": (lambda x: normal(x) * integral(lambda y: y * y * normal(y, x), LINE), LINE, 2),
    "triangle": (lambda x: integral(lambda y: x * y, Interval(low=0.0, high=x)), UNIT, 1 / 8),
}


@pytest.mark.parametrize(("integrand", "over", "expected"), INTEGRANDS.values(), ids=INTEGRANDS)
def test_an_integral_is_accurate_and_knows_it(integrand, over, expected):
    value, error = as_in_a_check(lambda: integral(integrand, over))
    assert error < 1e-10
    assert np.abs(value - expected).max() < 3 * error + 1e-13


def test_a_rare_event_is_accurate_relative_to_itself():
    chance, _ = as_in_a_check(lambda: expectation(lambda x: x > 12, lambda x: -x * x / 2, LINE))
    assert chance / special.ndtr(-12) == pytest.approx(1, abs=1e-12)


def test_a_named_mode_is_not_missed():
    def log_density(x):
        return jnp.log(1 / (1 + x * x) + 1e5 / (1 + (1e5 * (x - 7)) ** 2) ** 8)

    mass = np.pi + special.beta(0.5, 7.5)
    named, _ = as_in_a_check(lambda: log_partition(log_density, LINE, modes=[7.0]))
    assert np.exp(named) == pytest.approx(mass, rel=1e-10)


@pytest.mark.parametrize(
    ("log_density", "over", "cause"),
    [
        (lambda x: 0 * x, LINE, "diverges"),
        (lambda x: -x * x / 2 + x**3 / 1000, LINE, "diverges"),
        (jnp.exp, LINE, "diverges"),
        (lambda x: -jnp.log(x) - x, HALF, "diverges"),
        (beta(1.0, -0.5), UNIT, "diverges"),
        (lambda x: -jnp.log((x + 2) * jnp.log(x + 2)), HALF, "diverges"),
        (lambda x: -(x[0] ** 2), PLANE, "diverges"),
        (lambda x: -(x[1] ** 2), PLANE, "diverges"),
        (lambda x: -x @ x + x[0] ** 3 / 1000, PLANE, "diverges"),
        (lambda x: -x * x - jnp.log(abs(x - 1)), LINE, "did not converge.*pole"),
        (lambda x: jnp.sin(1e7 * x), UNIT, "did not converge.*oscillate"),
        (lambda x: mask(x * x < -1), LINE, "zero wherever it was tried"),
    ],
)
def test_an_integral_without_a_value_says_why(log_density, over, cause):
    with pytest.raises(Unconverged, match=cause):
        as_in_a_check(lambda: log_partition(log_density, over))


@pytest.mark.parametrize(
    "function",
    [
        lambda: expectation(lambda x: x, lambda x: -jnp.log1p(x * x), LINE),
        lambda: integral(lambda x: jnp.exp(2 * x) * jnp.exp(-x), HALF),
        lambda: integral(lambda x: normal(x) * integral(lambda y: x * x, LINE), LINE),
    ],
    ids=["Cauchy mean", "growth until overflow", "inner integral"],
)
def test_divergence_is_not_hidden_by_symmetry_overflow_or_nesting(function):
    with pytest.raises(Unconverged, match="diverges"):
        as_in_a_check(function)


@pytest.mark.parametrize(
    "function",
    [
        lambda: integral(lambda x: jnp.log(x) * normal(x), LINE),
        lambda: integral(lambda x: jnp.arcsin(x / 2.3) * normal(x), LINE),
        lambda: expectation(jnp.sqrt, lambda x: -x * x, LINE),
        lambda: log_partition(lambda x: jnp.log(-1 - x * x), LINE),
    ],
)
def test_nan_beside_real_mass_gives_nan(function):
    assert np.isnan(as_in_a_check(function)[0])


@pytest.mark.parametrize("place", np.geomspace(2, 300, 12))
def test_a_second_well_in_the_plane_is_found_at_any_distance(place):
    def well(x):
        return -(((x[0] ** 2 - place**2) / place) ** 2) - x[1] ** 2

    mass = np.pi**1.5 * place / 2 * special.ive([-0.25, 0.25], place**2 / 2).sum()
    assert np.exp(as_in_a_check(lambda: log_partition(well, PLANE))[0]) == pytest.approx(mass, 1e-9)


def test_the_error_of_a_constant_integral_refutes_nothing():
    def value(c):  # beside 0, its integrand loses half of its digits
        return c * integral(lambda u: 2 / ((3 - 2 * u) * jnp.sqrt(1 - (2 * u - 1) ** 2)), UNIT)

    check_equal(value, lambda c: c * jnp.pi / jnp.sqrt(3), {"c": Real()})
    with pytest.raises(Refuted):
        check_equal(value, lambda c: c * jnp.pi / jnp.sqrt(3.1), {"c": Real()})
