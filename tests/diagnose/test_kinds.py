"""The wording of each kind of diagnosis, and silence where none is true."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import verify
from verify import (
    Binary,
    Complex,
    Invertible,
    Labels,
    Positive,
    Real,
    Refuted,
    check_equal,
    check_gradient,
    check_jacobian,
    check_jvp,
    check_vjp,
)

VECTOR = {"x": Real("N")}
FORM = {"x": Real("N"), "A": Real("N N")}
FIT = {"w": Real("D"), "X": Real("N D"), "y": Real("N")}
softmax, sigmoid = jax.nn.softmax, jax.nn.sigmoid


def cubes(x):
    return jnp.sum(x**3)


def squares(w, X, y):
    return jnp.sum((X @ w - y) ** 2) / 2


def slope(w, X, y):
    return X.T @ (X @ w - y)


def ridge(w, X, y):
    return squares(w, X, y) + 1e-6 * jnp.sum(w**2)


def refutation(check, *arguments, **options):
    with pytest.raises(Refuted) as failure:
        check(*arguments, **options)
    return failure.value.report


def case(name, kinds, message, check, *arguments, **options):
    return pytest.param(kinds.split(), message, check, arguments, options, id=name)


# fmt: off
KINDS = [
    case("sign", "sign", "gradient has the wrong sign",
         check_gradient, cubes, lambda x: -3 * x**2, VECTOR),
    case("sign of a term", "sign", "gradient has the wrong sign on one term",
         check_gradient, lambda x: jnp.sum(x * jnp.cos(x)),
         lambda x: jnp.cos(x) + x * jnp.sin(x), VECTOR),
    case("sign of an input", "sign", "gradient takes y with the wrong sign",
         check_gradient, squares, lambda w, X, y: X.T @ (X @ w + y), FIT),
    case("constant", "scale", "gradient is too small by a factor of 3",
         check_gradient, cubes, lambda x: x**2, VECTOR),
    case("constant and sign", "sign scale",
         "gradient has the wrong sign and is too large by a factor of 2",
         check_gradient, cubes, lambda x: -6 * x**2, VECTOR),
    case("named constant", "scale", "gradient has an extra factor of ln(2)",
         check_gradient, lambda x: jnp.sum(jnp.log2(x)), lambda x: 1 / x, {"x": Positive("N")}),
    case("rounded constant", "scale",
         "gradient is too small by a constant fraction, 8.4e-07 of its value",
         check_gradient, lambda x: jnp.pi * cubes(x), lambda x: 3 * 3.14159 * x**2, VECTOR),
    case("size less one", "scale", "gradient is too small by a factor of N/(N - 1)",
         check_gradient, lambda x: jnp.var(x, ddof=1), lambda x: 2 * (x - x.mean()) / len(x),
         VECTOR, sizes={"N": (2, 6)}),
    case("log of an input", "scale",
         "gradient has an extra factor of theta, as the derivative in log(theta) would",
         check_gradient, lambda theta: jnp.sum(jnp.sin(theta)),
         lambda theta: theta * jnp.cos(theta), {"theta": Positive("K")}),
    case("another input", "scale", "pullback lacks a factor of gain",
         check_vjp, lambda x, gain: gain * jnp.sin(x), lambda x, gain, g: g * jnp.cos(x),
         {"x": Real("N D"), "gain": Real("D")}),
    case("factor on a term", "scale", "gradient has one term that is too small by a factor of 2",
         check_gradient, ridge, lambda w, X, y: slope(w, X, y) + 1e-6 * w, FIT),
    case("factor with no name", "scale",
         "gradient is off by one factor in every entry, which depends on x",
         check_gradient, lambda x: jnp.sin(x @ x), lambda x: 2 * jnp.sin(x @ x) * x, VECTOR,
         sizes={"N": (2, 6)}),
    case("transpose", "transpose", "gradient is the transpose of the expected one",
         check_gradient, lambda A: jnp.linalg.slogdet(A)[1], jnp.linalg.inv,
         {"A": Invertible("N N")}),
    case("transposed input", "transpose", "pullback uses A where its transpose belongs",
         check_vjp, lambda x, A: A @ x, lambda x, A, g: A @ g, FORM),
    case("other layout", "transpose shape",
         "Jacobian has shape (N, M) in place of (M, N): it is transposed",
         check_jacobian, lambda x, W: W @ x, lambda x, W: W.T, {"x": Real("N"), "W": Real("M N")}),
    case("conjugate", "other", "gradient is the complex conjugate of the expected one",
         check_gradient, lambda z: jnp.sum(jnp.abs(z) ** 2), lambda z: 2 * z, {"z": Complex("N")}),
    case("conjugate of an input", "other", "pushforward lacks a complex conjugate on z",
         check_jvp, lambda z: (z * z.conj()).real, lambda z, dz: 2 * (z * dz).real,
         {"z": Complex("N")}),
    case("missing sum", "shape",
         "pullback has shape (N, D) in place of (D,): a sum over N is missing",
         check_vjp, lambda b, X: X + b, lambda b, X, g: g, {"b": Real("D"), "X": Real("N D")}),
    case("only the diagonal", "shape",
         "Jacobian has shape (N,) in place of (N, N): it is only the diagonal",
         check_jacobian, jnp.sin, jnp.cos, VECTOR),
    case("missing term", "missing-term", "gradient lacks a term equal to 2e-06 w",
         check_gradient, ridge, slope, FIT),
    case("outer product", "missing-term", "value lacks a term equal to x[:, None] x[None, :]",
         check_equal, lambda x: jnp.diag(x) + jnp.outer(x, x), jnp.diag, VECTOR),
    case("what a term depends on", "missing-term",
         "gradient lacks a term (the difference depends only on w)",
         check_gradient, lambda w, X, y: squares(w, X, y) + jnp.sum(jnp.sin(w)), slope, FIT),
    case("extra term", "extra-term", "gradient has an extra term equal to w/2",
         check_gradient, squares, lambda w, X, y: slope(w, X, y) + w / 2, FIT),
    case("in NumPy", "extra-term", "gradient has an extra term in y, which plays no part",
         check_gradient, lambda x, y: cubes(x), lambda x, y: 3 * x**2 + np.sin(np.asarray(y)),
         {"x": Real("N"), "y": Real("N")}),
    case("cross terms", "missing-term some-inputs",
         "pullback lacks, in each entry, the terms from the other entries of the cotangent; "
         "it is right at N = 1",
         check_vjp, softmax, lambda x, g: softmax(x) * (1 - softmax(x)) * g, VECTOR),
    case("off the diagonal", "some-entries missing-term",
         "Jacobian is wrong only off the diagonal, and there it is zero",
         check_jacobian, softmax, lambda x: jnp.diag(softmax(x) * (1 - softmax(x))), VECTOR),
    case("last row", "some-entries scale",
         "gradient is wrong only in the last row, and there it is too large by a factor of 2",
         check_gradient, cubes, lambda X: (3 * X**2).at[-1].multiply(2), {"X": Real("N D")}),
    case("one of several arrays", "sign some-entries",
         "gradient for y has the wrong sign; it is the only part that is wrong",
         check_gradient, lambda x, y: x @ y, lambda x, y: (y, -x),
         {"x": Real("N"), "y": Real("N")}, wrt=("x", "y")),
    case("negative inputs", "some-inputs sign",
         "gradient is wrong only where x < 0 in some entry, and there it has the wrong sign",
         check_gradient, lambda x: cubes(jnp.abs(x)), lambda x: 3 * x**2, VECTOR),
    case("beyond a threshold", "some-inputs extra-term",
         "gradient is wrong only where |x| > 2.5 in some entry, and there it should be zero",
         check_gradient, lambda x: cubes(jnp.clip(x, -2.5, 2.5)), lambda x: 3 * x**2, VECTOR),
    case("beyond a norm", "some-inputs scale",
         "value is wrong only where ||x|| > 1, and there it has an extra factor of ||x||",
         check_equal, lambda x: x / jnp.maximum(1, jnp.linalg.norm(x)), lambda x: x, VECTOR),
    case("unequal sizes", "some-inputs scale",
         "gradient is wrong only when N ≠ D, and there it is too large by a factor of 2",
         check_gradient, cubes, lambda X: 3 * X**2 * (1 if len(X) == len(X.T) else 2),
         {"X": Real("N D")}),
    case("symmetric", "some-inputs transpose",
         "gradient is right when A is symmetric, but not in general",
         check_gradient, lambda x, A: x @ A @ x, lambda x, A: 2 * A @ x, FORM),
    case("rows that sum to one", "scale some-inputs",
         "gradient lacks a factor in one of its products; "
         "it is right when each row of Y sums to one, but not in general",
         check_gradient, lambda Z, Y: -jnp.sum(Y * jax.nn.log_softmax(Z)),
         lambda Z, Y: softmax(Z) - Y, {"Z": Real("N K"), "Y": Positive("N K")}),
    case("division by zero", "non-finite some-inputs",
         "gradient is NaN or infinite only where x = 0 in some entry",
         check_gradient, jnp.prod, lambda x: jnp.prod(x) / x, VECTOR),
    case("a wider domain", "non-finite some-inputs",
         "value is defined at points where the expected one is not, "
         "and those lie only where x < 0",
         check_equal, lambda x: 2 * jnp.log(x), lambda x: jnp.log(x**2), {"x": Real()}),
    case("exchanged inputs", "other", "value has A and B exchanged",
         check_equal, lambda A, B: A @ B, lambda A, B: B @ A,
         {"A": Real("N N"), "B": Real("N N")}),
]
# fmt: on


@pytest.mark.parametrize(("kinds", "message", "check", "arguments", "options"), KINDS)
def test_a_mistake_is_named(kinds, message, check, arguments, options):
    found = refutation(check, *arguments, **options).diagnosis
    assert (found.message, found.kinds) == (f"The claimed {message}.", kinds)


@pytest.mark.parametrize(
    ("f", "claim"),
    [
        (jnp.sin, jnp.tanh),
        (sigmoid, lambda x: sigmoid(sigmoid(x)) * sigmoid(-sigmoid(x))),
        (jnp.exp, lambda x: 2.718281828**x),
        # Too faint to see near zero, and so easily taken for a mistake in a region.
        (jnp.exp, lambda x: jnp.exp(x * (1 + 1e-11))),
    ],
    ids=["unrelated", "squashed twice", "rounded base", "faint"],
)
def test_nothing_is_said_where_no_kind_is_true(f, claim):
    assert refutation(check_gradient, lambda x: jnp.sum(f(x)), claim, VECTOR).diagnosis is None


def test_a_factor_that_fits_only_small_shapes_is_not_offered():
    found = refutation(check_gradient, cubes, lambda x: 3 * x**2 * min(len(x), 3), VECTOR)
    assert found.diagnosis.message == (
        "The claimed gradient has a factor too many in one of its products; it is right at N = 1."
    )


def test_a_sign_that_is_wrong_only_at_ordinary_points_is_not_called_wrong_everywhere():
    def claim(x):
        return jnp.where(jnp.abs(x) < 4, -3, 3) * x**2

    message = refutation(check_gradient, cubes, claim, VECTOR).diagnosis.message
    assert "wrong only where |x| < 4" in message


def test_a_threshold_that_moves_with_another_input_is_not_given_as_a_number():
    def huber(r, delta):
        return jnp.sum(jnp.where(jnp.abs(r) < delta, r**2 / 2, delta * (jnp.abs(r) - delta / 2)))

    inputs = {"r": Real("N"), "delta": Positive()}
    found = refutation(check_gradient, huber, lambda r, delta: r, inputs)
    assert "wrong only where |r| > delta in some entry" in found.diagnosis.message


def test_a_term_that_autodiff_writes_twice_is_missing_and_has_no_wrong_sign():
    found = refutation(
        check_vjp,
        lambda x: x / jnp.sqrt(1 + jnp.sum(x * x)),
        lambda x, g: g / jnp.sqrt(1 + jnp.sum(x * x)),
        VECTOR,
    )
    assert found.diagnosis.kinds[0] == "missing-term"


@pytest.mark.full_search
def test_a_change_that_only_avoids_a_wrong_branch_is_no_extra_term():
    def claim(z, y):
        sign = 2 * y - 1
        return jnp.where(sign * z > 20, -jnp.exp(-sign * z), sign * sigmoid(-sign * z))

    def f(z, y):
        return jnp.sum(jax.nn.log_sigmoid((2 * y - 1) * z))

    found = refutation(check_gradient, f, claim, {"z": Real("N"), "y": Binary("N")}).diagnosis
    assert found.message == "The claimed gradient is wrong only where |z| > 20 in some entry."


def test_a_side_that_is_mere_rounding_is_no_multiple_of_the_other():
    def nothing(x):
        return jnp.exp(jnp.log(x)) - x

    inputs = {"x": Positive("N")}
    found = refutation(check_equal, lambda x: x, nothing, inputs).diagnosis
    assert found.message == "The claimed value is zero everywhere."
    found = refutation(check_equal, nothing, lambda x: x, inputs).diagnosis
    assert found.message == "The claimed value should be zero everywhere."


def test_a_custom_rule_is_not_trusted_to_tell_what_is_right():
    @jax.custom_vjp
    def cube(x):
        return x**3

    cube.defvjp(lambda x: (x**3, x), lambda x, g: (g * x**2,))
    found = refutation(check_gradient, lambda x: jnp.sum(cube(x)), lambda x: x**2, VECTOR)
    assert found.diagnosis.message == "The claimed gradient is too small by a factor of 3."


def test_code_that_fails_at_sizes_only_the_diagnosis_asks_for_is_still_refuted():
    def claim(x):
        assert len(x) < 3
        return -3 * x**2

    assert refutation(check_gradient, cubes, claim, VECTOR).diagnosis.kinds == ["sign"]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_diagnosis_does_not_depend_on_the_seed(seed):
    inputs = {"z": Real("N K"), "y": Labels("N", classes="K")}

    def loss(z, y):
        return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(z), y[:, None], 1))

    def summed(z, y):
        return softmax(z) - jax.nn.one_hot(y, z.shape[1])

    found = refutation(check_gradient, loss, summed, inputs, seed=seed).diagnosis
    assert found.message == "The claimed gradient is too large by a factor of N."


def test_a_claim_that_holds_is_never_diagnosed(monkeypatch):
    def fail(*_):
        raise AssertionError("diagnosed")

    monkeypatch.setattr("verify.engine.run.diagnose", fail)
    assert verify.check_gradient(cubes, lambda x: 3 * x**2, VECTOR).diagnosis is None
    with pytest.raises(AssertionError, match="diagnosed"):
        verify.check_gradient(cubes, lambda x: x**2, VECTOR)
