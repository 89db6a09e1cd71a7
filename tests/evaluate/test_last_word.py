"""A verdict on code is the one that JAX's own values bear out."""

import math
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.scipy.sparse.linalg import cg
from scipy.optimize import rosen, rosen_der

import verify
from verify import Interval, PositiveDefinite, Real, check_equal, check_gradient
from verify.evaluate import program
from verify.evaluate.rules import RULES
from verify.integrate import integral

X = {"x": Real("3")}


def report(check, *args, **options):
    try:
        return check(*args, **options)
    except (verify.Refuted, verify.Inconclusive) as failure:
        return failure.report


def plant(monkeypatch, name, like, parts=("floats", "balls")):
    wrong = {part: getattr(RULES[like], part) for part in parts}
    monkeypatch.setitem(RULES, name, replace(RULES[name], **wrong))


@pytest.mark.parametrize("parts", [("floats", "balls"), ("floats",), ("balls",)])
def test_a_wrong_rule_gives_no_false_verdict(monkeypatch, parts):
    plant(monkeypatch, "sin", "tanh", parts)
    wrong = report(check_equal, jnp.sin, jnp.tanh, X)
    right = report(check_equal, jnp.sin, lambda x: jnp.cos(x - np.pi / 2), X)
    assert (wrong.verdict, right.verdict) == ("refuted", "holds")
    for found in (wrong, right):
        assert "disagree on sin. JAX was believed" in found.warnings[0]
    example = wrong.counterexample
    np.testing.assert_allclose(example.expected, np.sin(example.inputs["x"]))


def test_a_wrong_rule_inside_a_loop_is_the_one_that_is_blamed(monkeypatch):
    def twice(x):
        return lax.while_loop(lambda s: s[0] < 2, lambda s: (s[0] + 1, jnp.sin(s[1])), (0, x))[1]

    plant(monkeypatch, "sin", "tanh")
    found = report(check_equal, twice, lambda x: jnp.tanh(jnp.tanh(x)), X)
    assert found.verdict == "refuted"
    assert "disagree on sin." in found.warnings[0]


def test_a_wrong_rule_inside_an_integrand_is_found(monkeypatch):
    plant(monkeypatch, "sin", "cos")
    unit = Interval(low=0.0, high=1.0)
    found = report(check_equal, lambda: integral(jnp.sin, over=unit), lambda: np.sin(1.0), {})
    assert found.verdict == "refuted"


def test_a_scan_that_is_left_to_xla_keeps_its_stop_gradient(monkeypatch):
    def f(x):
        return lax.scan(lambda c, y: (c + y * lax.stop_gradient(y), None), 0.0, x)[0]

    monkeypatch.delitem(RULES, "scan")
    assert report(check_gradient, f, lambda x: x, X).verdict == "holds"


def test_rounding_that_xla_does_otherwise_blames_no_rule():
    def cancelling(x):
        return (x * 1e4 + 1) ** 2 - (x * 1e4) ** 2

    found = check_equal(cancelling, lambda x: 2e4 * x + 1, X)
    assert found.method == "exact"
    assert not any("disagree" in warning for warning in found.warnings)


def test_a_parameter_that_a_rule_does_not_know_sends_the_equation_to_xla(monkeypatch):
    monkeypatch.setitem(RULES, "cumsum", replace(RULES["cumsum"], floats=lambda x, *, axis: x))
    (step,) = program.Program.trace(lax.cumsum, np.ones(2, np.float32)).steps
    assert not step.by_rule


def test_a_bug_in_the_interpreter_is_not_taken_for_code_that_does_not_trace(monkeypatch):
    monkeypatch.delattr(program.Program, "_drop_unread")
    with pytest.raises(AttributeError):
        check_equal(jnp.sin, jnp.sin, X)


@pytest.mark.parametrize("mode", [jax.disable_jit, jax.debug_nans])
def test_a_debugging_mode_changes_no_verdict(mode):
    with mode(True):
        found = check_gradient(lambda a: jnp.linalg.inv(a).sum(), slope, {"a": Real("2 2")})
    assert (found.verdict, found.method) == ("holds", "exact")


def slope(a):
    inverse = jnp.linalg.inv(a)
    return -jnp.outer(inverse.sum(0), inverse.sum(1))


@pytest.mark.parametrize(("options", "verdict"), [({"maxiter": 1}, "refuted"), ({}, "holds")])
def test_a_solver_is_taken_at_what_it_computes(options, verdict):
    inputs = {"A": PositiveDefinite("2 2"), "b": Real("2")}
    found = report(check_equal, jnp.linalg.solve, lambda A, b: cg(A, b, **options)[0], inputs)
    assert found.verdict == verdict


def test_an_update_of_the_whole_array_is_not_lost():
    assert report(check_equal, lambda x: x, lambda x: x.at[:].add(1.0), X).verdict == "refuted"


@pytest.mark.parametrize(("factor", "verdict"), [(1, "holds"), (1.001, "refuted")])
def test_untraced_code_that_sheds_our_array_class_still_has_rounding(factor, verdict):
    def f(x):
        return float(rosen(np.asarray(x)))

    assert report(check_gradient, f, lambda x: factor * rosen_der(x), X).verdict == verdict


def test_a_built_in_that_refuses_its_argument_has_no_value_whatever_it_says():
    found = report(check_equal, jnp.abs, lambda x: math.sqrt(x) ** 2, {"x": Real()})
    assert found.verdict == "refuted"
