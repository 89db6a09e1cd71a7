from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.scipy import special

from verify import InvalidClaim, Positive, Real, Refuted, check_custom_rule

VECTOR = {"x": Real("N")}
INPUTS = {"scale": Real(), "x": Real("N"), "y": Real("N")}
SMALL = {"N": 2}


def several_outputs(fault=None):
    @partial(jax.custom_vjp, nondiff_argnums=(0,))
    def layer(scale, x, y):
        return scale * x * y, x @ y, jnp.argmax(x)

    def forward(scale, x, y):
        return (scale * x * y, x @ y + (fault == "value"), jnp.argmax(x)), (x, y)

    def backward(scale, saved, cotangents):
        x, y = saved
        total = scale * cotangents[0] + (fault != "second output") * cotangents[1]
        return total * y, {"none": None, "shape": total @ x}.get(fault, total * x)

    layer.defvjp(forward, backward)
    return layer


def test_a_custom_vjp_is_checked_in_every_input_but_its_nondiff_argnums():
    report = check_custom_rule(several_outputs(), INPUTS, sizes=SMALL)
    assert report.statement == "the rule of layer gives its value, and its derivative in x, y"
    assert (report.method, report.step) == ("exact", None)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("value", "gives the same value as layer itself"),
        ("second output", "gives its pullback in x, y"),
        ("none", "If y is meant to have no gradient"),
        ("shape", "shapes differ"),
    ],
)
def test_each_fault_of_a_custom_vjp_is_refuted(fault, message):
    with pytest.raises(Refuted, match=message):
        check_custom_rule(several_outputs(fault), INPUTS, sizes=SMALL)


def test_wrt_leaves_an_input_out():
    check_custom_rule(several_outputs("none"), INPUTS, wrt="x", sizes={"N": 1})


def test_a_rule_is_found_inside_other_functions_and_at_a_large_point():
    at = {"x": np.linspace(0, 1, 3000), "y": np.linspace(1, 2, 3000)}
    check_custom_rule(jax.jit(partial(several_outputs(), 2.0)), at=at)
    with pytest.raises(Refuted):
        check_custom_rule(jax.jit(partial(several_outputs("second output"), 2.0)), at=at)


@pytest.mark.parametrize(("value", "slope"), [(0, 0), (1, 0), (0, 1e-9)])
def test_a_custom_jvp_must_give_both_the_value_and_the_tangent(value, slope):
    @partial(jax.custom_jvp, nondiff_argnums=(1,))
    def power(x, k):
        return x**k

    power.defjvp(lambda k, x, t: (x[0] ** k + value, (k + slope) * x[0] ** (k - 1) * t[0]))
    check = partial(check_custom_rule, power, {"x": Positive(), "k": Real()})
    if value or slope:
        with pytest.raises(Refuted):
            check()
    else:
        assert check().verdict == "holds"


def test_a_rule_that_is_wrong_only_far_from_zero_is_refuted():
    sine = jax.custom_vjp(jnp.sin)
    sine.defvjp(lambda x: (jnp.sin(x), x), lambda x, g: (g * jnp.cos(jnp.clip(x, -20, 20)),))
    with pytest.raises(Refuted):
        check_custom_rule(sine, VECTOR, sizes=SMALL)


@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        (jax.nn.relu, {"x": Real()}),
        (jax.nn.softplus, {"x": Real()}),
        (special.xlogy, {"x": Real(), "y": Positive()}),
    ],
)
def test_the_rules_of_jax_itself_hold(function, inputs):
    assert check_custom_rule(function, inputs).verdict == "holds"


@pytest.mark.parametrize("function", [jnp.sin, lambda x: 2 * x, jax.custom_vjp(jnp.sin)])
def test_a_function_without_a_rule_is_refused(function):
    with pytest.raises(InvalidClaim, match=r"has no (custom )?rule"):
        check_custom_rule(function, VECTOR)
