import jax.numpy as jnp
import numpy as np
import pytest

from benchmarks.inequalities import TOO_GOOD, report_of
from verify import Inconclusive, InvalidClaim, Positive, Real, Refuted, check_at_most
from verify.claim import Claim, Formula, Order
from verify.engine.run import holds, run
from verify.evaluate.marked import derivative

T = {"t": Real()}


def refutation(*args, **options):
    with pytest.raises(Refuted) as failure:
        check_at_most(*args, **options)
    return failure.value.report


def on_paper(left, order, right, inputs, **more):
    sides = (Formula("side", lambda _, *x, f=f: f(*x)) for f in (left, right))
    return Claim("a bound", *sides, inputs, {}, on_paper=True, order=order, **more)


@pytest.mark.parametrize("name", ["Young", "Hoeffding's lemma"])
def test_a_sharp_constant_holds_and_one_too_good_is_diagnosed(name):
    report = report_of(name)
    assert (report.verdict, report.warnings) == ("holds", [])
    message = report_of(name, TOO_GOOD).diagnosis.message
    assert message == "The bound holds with right multiplied by about 1.011."


def test_a_reversed_sign_is_diagnosed_and_both_true_values_are_shown():
    report = refutation(jnp.exp, lambda t: 1 + t, T)
    example = report.counterexample
    assert report.diagnosis.kinds == ["sign"]
    assert example.expected == pytest.approx(np.exp(example.inputs["t"]))
    assert example.claimed == pytest.approx(1 + example.inputs["t"])


def test_a_lost_size_is_diagnosed():
    report = refutation(
        lambda x: x.sum() ** 2, lambda x: x @ x, {"x": Real("N")}, sizes={"N": (1, 3)}
    )
    assert report.diagnosis.message == "The bound holds with right multiplied by N."


@pytest.mark.parametrize("xp", [jnp, np])
def test_the_climb_finds_a_violation_in_a_small_region(xp):
    def bowl(x):
        return xp.sum((xp.asarray(x) - np.array([0.37, -2.6, 5.2])) ** 2)

    assert not holds(on_paper(lambda x: 1e-4, Order.AT_MOST, bowl, {"x": Real("3")}))


def test_the_climb_stays_inside_where_and_reaches_its_edge():
    def claim(most):
        return on_paper(
            lambda step, L: 1 / L - step,
            Order.AT_LEAST,
            lambda step, L: 0.0,
            {"step": Positive(), "L": Positive()},
            where=lambda _, step, L: step * L <= most,
        )

    assert holds(claim(1))
    assert not holds(claim(1.0001))


def test_a_point_that_where_admits_only_by_rounding_refutes_nothing():
    inputs, edge = {"a": Positive(), "b": Positive()}, {"a": 0.1, "b": 10.0}
    options = {"where": lambda a, b: a * b <= 1, "examples": [edge]}
    check_at_most(lambda a, b: a * b - 1, lambda a, b: 0.0, inputs, **options)


def test_a_bound_that_is_an_identity_holds_both_ways():
    for order in (Order.AT_MOST, Order.AT_LEAST):
        assert holds(on_paper(lambda t: (t + 1) ** 2 - 1, order, lambda t: t * t + 2 * t, T))


def test_one_entry_is_enough_and_only_it_is_marked():
    claim = on_paper(lambda t: jnp.array([-1.0, t]), Order.AT_MOST, lambda t: jnp.zeros(2), T)
    assert run(claim).counterexample.differs.tolist() == [False, True]


def test_points_where_a_side_has_no_value_are_passed_over_with_a_warning():
    report = check_at_most(lambda t: jnp.log(t + 2), lambda t: t + 1, T)
    assert any("left has no value" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("left", "message"),
    [(lambda t: t + 1j, "have no order"), (lambda t: jnp.ones(2) * t, "entry by entry")],
)
def test_sides_that_cannot_be_compared_are_refused(left, message):
    with pytest.raises(InvalidClaim, match=message):
        check_at_most(left, lambda t: t, T)


def test_a_side_that_is_infinite_to_the_bounds_harm_never_holds():
    def barrier(t):
        return jnp.where(t > 1, jnp.inf, 0.0)

    check_at_most(lambda t: -1.0, barrier, T)
    with pytest.raises(Inconclusive, match="infinite at and around"):
        check_at_most(barrier, lambda t: 1.0, T)


@pytest.mark.parametrize(("most", "verdict"), [(1.0, "holds"), (0.9999, "refuted")])
def test_a_side_may_contain_a_derivative(most, verdict):
    slope = Formula("slope", lambda _, t: derivative(lambda s: jnp.tanh(s - 0.37), t), depth=1)
    bound = Formula("bound", lambda _, t: most)
    claim = Claim("a bound", slope, bound, T, {}, on_paper=True, order=Order.AT_MOST)
    assert run(claim).verdict == verdict
