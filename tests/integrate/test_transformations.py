"""Integrals as ordinary JAX functions, outside any check."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from verify import Binary, Interval, Positive, Real, expectation, log_partition
from verify.integrate import integral


@pytest.fixture(params=[False, True], ids=["float32", "float64"])
def tolerance(request):
    with jax.enable_x64(request.param):
        yield 1e-11 if request.param else 3e-6


def gamma_log_z(shape):
    return log_partition(lambda x: (shape - 1) * jnp.log(x) - x, Positive())


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (lambda f: f, special.gammaln(0.3)),
        (jax.jit, special.gammaln(0.3)),
        (jax.grad, special.digamma(0.3)),
        (jax.jacfwd, special.digamma(0.3)),
        (jax.hessian, special.polygamma(1, 0.3)),
        (lambda f: jax.grad(jax.jit(f)), special.digamma(0.3)),
        (lambda f: jax.jit(jax.grad(jax.grad(f))), special.polygamma(1, 0.3)),
    ],
)
def test_log_z_can_be_transformed(transform, expected, tolerance):
    value = transform(gamma_log_z)(0.3)
    assert value.dtype == jnp.result_type(float)
    assert_allclose(value, expected, tolerance)


def test_vmap_gives_nan_only_where_the_integral_diverges(tolerance):
    shapes = np.array([[0.5, -0.5, 40.0], [3.0, 0.0, 7.0]])
    expected = np.where(shapes > 0, special.gammaln(shapes), np.nan)
    assert_allclose(jax.vmap(jax.vmap(gamma_log_z))(shapes), expected, tolerance)


def test_an_expectation_is_differentiated_through_statistic_and_density(tolerance):
    def moments(mean):
        return expectation(
            lambda x: {"square": x**2, "scaled": mean * x}, lambda x: -((x - mean) ** 2) / 2, Real()
        )

    slopes = jax.jacrev(moments)(1.5)
    assert_allclose([slopes["square"], slopes["scaled"]], 3, tolerance)


def test_a_moving_limit_has_its_boundary_term_beside_a_singular_end(tolerance):
    def log_z(top):
        return log_partition(lambda x: -jnp.log(x) / 2, Interval(low=0.0, high=top))

    assert_allclose(jax.grad(log_z)(2.0), 1 / 4, tolerance)
    assert_allclose(jax.hessian(log_z)(2.0), -1 / 8, tolerance)


def test_the_mean_in_a_box_moves_with_its_walls(tolerance):
    def mean(low):
        box = Interval(2, low=low, high=jnp.array([5.0, jnp.inf]))
        return expectation(lambda x: x, lambda x: -x[1], box)

    assert_allclose(jax.jacfwd(mean)(jnp.array([1.0, 2.0])), np.diag([0.5, 1]), atol=tolerance)


def test_an_integral_changes_sign_with_the_order_of_its_limits(tolerance):
    def area(top):
        return integral(jnp.cos, Interval(low=0.0, high=top))

    tops = jnp.array([-1.0, 0.0, 2.0])
    values, slopes = jax.vmap(jax.value_and_grad(area))(tops)
    assert_allclose([values, slopes], [np.sin(tops), np.cos(tops)], tolerance)


def test_integrals_nest(tolerance):
    def second_moment(scale):
        def given(z):
            return expectation(lambda x: x * x, lambda x: -((x - scale * z) ** 2) / 2, Real())

        return expectation(given, lambda z: -z * z / 2, Real())

    assert_allclose(jax.value_and_grad(second_moment)(3.0), [10, 6], tolerance)


def test_a_sum_may_hold_an_integral_and_integer_parameters(tolerance):
    def log_z(rate, power):
        def given(bit):
            return log_partition(lambda x: power * jnp.log(x) - (rate + bit) * x, Positive())

        return log_partition(given, Binary())

    assert_allclose(jax.jit(jax.grad(log_z))(1.0, 1), -(2 + 1 / 4) / (1 + 1 / 4), tolerance)


def test_a_custom_vjp_in_the_density_is_followed():
    square = jax.custom_vjp(lambda x: x * x)
    square.defvjp(lambda x: (x * x, x), lambda x, g: (2 * x * g,))
    slope = jax.grad(lambda a: log_partition(lambda x: -square(a * x), Real()))(2.0)
    assert_allclose(slope, -1 / 2, 1e-6)
