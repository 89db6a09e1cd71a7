import jax
import jax.numpy as jnp
import numpy as np
import pytest

from verify import (
    Binary,
    Inconclusive,
    Interval,
    InvalidClaim,
    Labels,
    Positive,
    PositiveDefinite,
    Real,
    Refuted,
    Simplex,
    check_argmax,
)

FEW = {"N": (1, 3)}


def peak_at(place):
    """The objective whose only maximiser is `place` of the other inputs."""
    return lambda t, *others: -jnp.sum((t - place(*others)) ** 2)


def fit(t, x):
    return -jnp.sum((x - t) ** 2)


def ridge(t, X, y):
    return -jnp.sum((X @ t - y) ** 2) - t @ t


def solved(X, y, decay):
    return jnp.linalg.solve(X.T @ X + decay * jnp.eye(X.shape[1]), X.T @ y)


def precision_fit(t, S):
    return jnp.linalg.slogdet(t)[1] - jnp.trace(t @ S)


# The objective, its maximiser, a near miss, the inputs and the sizes.
MAXIMISERS = {
    "mean": (fit, jnp.mean, jnp.sum, {"t": Real(), "x": Real("N")}, FEW),
    "mean, missed by a millionth": (
        fit, jnp.mean, lambda x: x.mean() + 1e-6, {"t": Real(), "x": Real("N")}, {"N": 2},
    ),
    "variance": (
        lambda t, x: -jnp.sum(jnp.log(t) + x**2 / t),
        lambda x: jnp.mean(x**2), lambda x: jnp.sum(x**2) / (len(x) + 1),
        {"t": Positive(), "x": Real("N")}, FEW,
    ),
    "coin": (
        lambda t, a, b: t**a * (1 - t) ** b,
        lambda a, b: a / (a + b), lambda a, b: (a + 1) / (a + b + 2),
        {"t": Interval(low=0, high=1), "a": Positive(), "b": Positive()}, {},
    ),
    "die": (
        lambda t, n: n @ jnp.log(t), lambda n: n / n.sum(), jax.nn.softmax,
        {"t": Simplex("N"), "n": Positive("N")}, FEW,
    ),
    "ridge": (
        ridge, lambda X, y: solved(X, y, 1), lambda X, y: solved(X, y, 2),
        {"t": Real("D"), "X": Real("N D"), "y": Real("N")}, {"N": (1, 2), "D": (1, 3)},
    ),
    "precision": (
        precision_fit, jnp.linalg.inv, lambda S: S,
        {"t": PositiveDefinite("N N"), "S": PositiveDefinite("N N")}, {"N": (1, 2)},
    ),
    "median": (
        lambda t, x: -jnp.abs(x - t).sum(), jnp.median, jnp.mean, {"t": Real(), "x": Real(3)}, {},
    ),
    "the higher of two peaks": (
        lambda t, c: jnp.maximum(-((t - c) ** 2), 1 - (t + c + 4) ** 2),
        lambda c: -c - 4, lambda c: c, {"t": Real(), "c": Positive()}, {},
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    ("f", "right", "wrong", "inputs", "sizes"), MAXIMISERS.values(), ids=MAXIMISERS
)
def test_a_maximiser_in_closed_form_is_told_from_a_near_miss(f, right, wrong, inputs, sizes):
    assert check_argmax(f, peak_at(right), inputs, sizes=sizes).method == "optimisation"
    with pytest.raises(Refuted) as failure:
        check_argmax(f, peak_at(wrong), inputs, sizes=sizes)
    example = failure.value.report.counterexample
    others = list(example.inputs.values())[1:]
    np.testing.assert_allclose(example.expected, right(*others), rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(example.claimed, wrong(*others), rtol=1e-3, atol=1e-4)


def test_a_likelihood_has_the_maximisers_of_its_log_but_not_of_its_sum():
    def densities(t, x):
        return jnp.exp(-((x - t) ** 2) / 2)

    inputs = {"t": Real(), "x": Real("N")}
    check_argmax(lambda t, x: densities(t, x).prod(), fit, inputs)
    with pytest.raises(Refuted):
        check_argmax(lambda t, x: densities(t, x).sum(), fit, inputs, sizes=FEW)


def test_an_increasing_function_holds_even_where_there_is_no_maximiser():
    inputs = {"t": Real("N"), "x": Real("N")}
    check_argmax(jnp.dot, lambda t, x: 3 * (t @ x) + jnp.sum(x**2), inputs, sizes=FEW)
    with pytest.raises(Inconclusive, match="unbounded"):
        check_argmax(jnp.dot, lambda t, x: -(t @ x), inputs, sizes={"N": 2})


def test_a_supremum_that_is_only_approached_is_inconclusive():
    with pytest.raises(Inconclusive, match="edge of the domain"):
        check_argmax(lambda t: -t, lambda t: -((t - 1) ** 2), {"t": Positive()})


def test_the_inverse_of_a_singular_matrix_refutes_nothing():
    report = check_argmax(
        lambda t, X, y: -jnp.sum((X @ t - y) ** 2),
        peak_at(lambda X, y: jnp.linalg.inv(X.T @ X) @ X.T @ y),
        {"t": Real("D"), "X": Real("N D"), "y": Real("N")},
        sizes={"N": (1, 3), "D": (1, 3)},
    )
    assert report.shapes >= 6


def test_a_second_maximiser_of_one_objective_is_a_difference():
    with pytest.raises(Refuted, match="largest at both"):
        check_argmax(lambda t: -((t**2 - 1) ** 2), lambda t: -((t - 1) ** 2), {"t": Real()})


def test_discrete_inputs_are_compared_state_by_state():
    inputs = {"k": Labels(classes="N"), "z": Real("N")}
    check_argmax(lambda k, z: z[k], lambda k, z: jax.nn.softmax(z)[k], inputs, sizes=FEW)
    with pytest.raises(Refuted):
        check_argmax(lambda k, z: z[k], lambda k, z: z[k] ** 2, inputs, sizes=FEW)

    inputs = {"t": Binary("N"), "x": Real("N")}
    check_argmax(jnp.dot, peak_at(lambda x: x > 0), inputs, sizes=FEW)
    with pytest.raises(Refuted):
        check_argmax(jnp.dot, peak_at(lambda x: x > 0.5), inputs, sizes=FEW)


def test_an_objective_must_be_a_scalar():
    with pytest.raises(InvalidClaim, match="needs scalars"):
        check_argmax(lambda t: t, lambda t: t.sum(), {"t": Real(2)})
