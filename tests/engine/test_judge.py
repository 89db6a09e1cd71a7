"""Right claims that look wrong in floats, and wrong ones that look right."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.scipy.special import gamma

from tests.engine.support import SMALL, VECTOR, Twins
from verify import Interval, Real, Refuted, check_equal, check_gradient, check_hessian, check_jvp

pytestmark = pytest.mark.full_search

relu, sigmoid = jax.nn.relu, jax.nn.sigmoid
SCALAR = {"x": Real()}
FLOAT32 = jnp.array([0.1, 0.7], jnp.float32)


@jax.custom_vjp
def sine(x):
    return jnp.sin(x)


sine.defvjp(lambda x: (sine(x), x), lambda x, g: (-g * jnp.cos(x),))

# The body is JAX's own, and the rule is wrong only far out.
square = jax.custom_jvp(jnp.square)
square.defjvp(lambda xs, dxs: (square(xs[0]), 2 * jnp.clip(xs[0], -9, 9) * dxs[0]))


def masked_softmax(a):
    return jax.nn.softmax(jnp.where(jnp.tri(len(a)) > 0, a, -1e9))


HARD = {
    "cancellation": Twins(
        check_gradient,
        lambda x: jnp.sum(jnp.sqrt(1e16 + x * x) - 1e8),
        lambda x: x / jnp.sqrt(1e16 + x * x),
        lambda x: x / jnp.sqrt(4e16 + x * x),
    ),
    "overflow": Twins(
        check_gradient,
        lambda x: jnp.log(jnp.cosh(300 * x)),
        lambda x: 300 * jnp.tanh(300 * x),
        lambda x: 300 * jnp.sign(x),
        SCALAR,
    ),
    "one part in 1e11": Twins(
        check_gradient, lambda x: jnp.exp(x), jnp.exp, lambda x: jnp.exp(x) * (1 + 1e-11), SCALAR
    ),
    "tiny values": Twins(
        check_gradient,
        lambda x: 1e-200 * x**3,
        lambda x: 3e-200 * x**2,
        lambda x: 2e-200 * x**2,
        SCALAR,
    ),
    "a narrow domain": Twins(
        check_gradient,
        lambda x: 1 / x,
        lambda x: -1 / x**2,
        lambda x: -2 / x**2,
        {"x": Interval(low=1e-12, high=1e-11)},
    ),
    "a kink": Twins(
        check_gradient,
        lambda x: jnp.maximum(x, 0).sum(),
        lambda x: 1.0 * (x > 0),
        lambda x: 1.0 * (x > 0.01),
    ),
    "a tie": Twins(
        check_gradient,
        lambda x: x.max(),
        lambda x: jnp.eye(len(x))[x.argmax()],
        lambda x: jnp.eye(len(x))[x.argmin()],
    ),
    "kinks that cancel, where the twin agrees with autodiff": Twins(
        check_gradient,
        lambda x: jnp.sum(relu(x) - relu(-x)),
        lambda x: jnp.ones_like(x),
        lambda x: 1.0 * (x != 0),
    ),
    "a patched singularity, where the twin agrees with autodiff": Twins(
        check_hessian,
        lambda x: jnp.where(x == 0, 1, jnp.sin(x) / jnp.where(x == 0, 1, x)),
        lambda x: jnp.where(x == 0, -1 / 3, ((2 - x * x) * jnp.sin(x) - 2 * x * jnp.cos(x)) / x**3),
        lambda x: jnp.where(x == 0, 0, ((2 - x * x) * jnp.sin(x) - 2 * x * jnp.cos(x)) / x**3),
        SCALAR,
    ),
    "0/0 where f is smooth": Twins(
        check_gradient,
        lambda x: jnp.prod(x),
        lambda x: x[::-1],
        lambda x: jnp.prod(x) / x,
        {"x": Real(2)},
    ),
    "a mistake shared with a custom_vjp": Twins(
        check_gradient, sine, jnp.cos, lambda x: -jnp.cos(x), SCALAR
    ),
    "a mistake shared with a rule attached to a JAX function": Twins(
        check_gradient,
        lambda x: square(x),
        lambda x: 2 * x,
        lambda x: 2 * jnp.clip(x, -9, 9),
        SCALAR,
    ),
    "a pushforward through a custom_vjp": Twins(
        check_jvp, sine, lambda x, dx: jnp.cos(x) * dx, lambda x, dx: -jnp.cos(x) * dx, SCALAR
    ),
    "oscillation faster than any step": Twins(
        check_gradient,
        lambda x: jnp.cos(jnp.exp(x**3)),
        lambda x: -3 * x**2 * jnp.exp(x**3) * jnp.sin(jnp.exp(x**3)),
        lambda x: -3 * x**2 * jnp.sin(jnp.exp(x**3)),
        SCALAR,
        {"examples": [{"x": x} for x in (5.0, 6.0, 7.0, 8.0)]},
    ),
    "a ratio of gammas that overflow": Twins(
        check_gradient,
        lambda x: gamma(x + 200) / gamma(x + 199),
        lambda x: 1.0,
        lambda x: 1 + 1e-8 * x,
        {"x": Interval(low=0, high=9)},
    ),
    "float32 constants": Twins(
        check_gradient,
        lambda x: jnp.sum((x / FLOAT32) ** 2),
        lambda x: 2 * x * (1 / FLOAT32**2),
        lambda x: 2.001 * x * (1 / FLOAT32**2),
        {"x": Real(2)},
    ),
    "a mask of -1e9 stands for minus infinity": Twins(
        check_equal,
        masked_softmax,
        lambda a: jnp.tril(jnp.exp(a)) / jnp.tril(jnp.exp(a)).sum(1, keepdims=True),
        lambda a: jnp.tril(jax.nn.softmax(a)),
        {"a": Real("N N")},
    ),
}


@pytest.mark.parametrize("name", HARD)
def test_the_right_claim_holds_and_its_twin_is_refuted(name):
    HARD[name].assert_told_apart()


def test_a_counterexample_is_small_and_can_be_replayed():
    def summed(x):
        return 2 * x

    with pytest.raises(Refuted) as failure:
        check_gradient(lambda x: jnp.mean(x**2), summed, VECTOR)
    example = failure.value.report.counterexample
    x = example.inputs["x"]
    assert example.sizes == {"N": 2}
    assert set(x) <= {0, 1}
    np.testing.assert_allclose(example.expected, x)
    np.testing.assert_allclose(example.claimed, summed(x))


@pytest.mark.parametrize(("sine", "method"), [(jnp.sin, "exact"), (np.sin, "measured noise")])
def test_a_report_says_how_its_verdict_was_reached(sine, method):
    def f(x):
        return jnp.cos(x).sum()

    assert check_gradient(f, lambda x: -sine(x), VECTOR, sizes=SMALL).method == method
    with pytest.raises(Refuted) as failure:
        check_gradient(f, lambda x: sine(x), VECTOR, sizes=SMALL)
    assert failure.value.report.to_dict()["method"] == method


def test_a_primitive_with_no_exact_rule_falls_back_on_measured_noise():
    def f(a):
        return jnp.sum(jnp.linalg.eigvals(a) ** 2).real

    inputs = {"a": Real("2 2")}
    assert check_gradient(f, lambda a: 2 * a.T, inputs).method == "measured noise"
    with pytest.raises(Refuted):
        check_gradient(f, lambda a: 2 * a, inputs)


def test_the_same_seed_gives_the_same_report():
    def report():
        return check_gradient(lambda x: abs(x).sum(), jnp.sign, VECTOR, sizes=SMALL, seed=5)

    assert report().to_dict() == report().to_dict()
