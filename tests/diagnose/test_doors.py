"""The same diagnosis through Python, through a chain and through a note."""

import jax.numpy as jnp
import pytest

from tests.notes import check, note
from verify import OneHot, Positive, Real, Refuted, check_gradient, check_steps
from verify.derivations import softmax

INPUTS = {"theta": Real("K D"), "X": Real("N D"), "Y": OneHot("N K"), "decay": Positive()}
OTHER_CLASSES = (
    "lacks a term for the samples of the other classes (the rows of {} whose label in {} is not j)"
    ": {} is right when every label is j, and the whole is right at K = 1."
)


def test_a_forgotten_mean_is_diagnosed_as_a_factor_of_n():
    def loss(w, X, y):
        return jnp.mean((X @ w - y) ** 2)

    def summed(w, X, y):
        return 2 * X.T @ (X @ w - y)

    inputs = {"w": Real("D"), "X": Real("N D"), "y": Real("N")}
    check_gradient(loss, lambda w, X, y: summed(w, X, y) / len(y), inputs=inputs)

    with pytest.raises(Refuted, match="too large by a factor of N") as failure:
        check_gradient(loss, summed, inputs=inputs)
    assert failure.value.report.counterexample.sizes == {"D": 1, "N": 2}  # the two agree at N = 1


@pytest.mark.parametrize(
    ("noun", "run"),
    [
        ("gradient", lambda: check_gradient(softmax.cost, softmax.flawed_gradient, INPUTS)),
        ("value", lambda: check_steps(softmax.FLAWED_STEPS, INPUTS)),
    ],
)
def test_the_flawed_softmax_gradient_lacks_the_other_classes(noun, run):
    with pytest.raises(Refuted) as failure:
        run()
    found = failure.value.report.diagnosis
    assert found.message == f"The claimed {noun} {OTHER_CLASSES.format('X', 'Y', 'row j')}"
    assert found.kinds == ["missing-term", "some-inputs"]


def why(declarations, *displays):
    (link,) = check(note(declarations, *displays)).claims
    return link.report.diagnosis.message


def test_the_flawed_softmax_gradient_is_explained_in_a_note_too():
    message = why(
        r"x_i \in \mathbb{R}^D ;; y_i \in \{1,\dots,K\} ;; i = 1,\dots,N ;; "
        r"\theta_k \in \mathbb{R}^D ;; j, k, l = 1,\dots,K",
        r"P_k(x) = \frac{e^{\theta_k^T x}}{\sum_l e^{\theta_l^T x}}",
        r"J(\theta) = -\sum_i \sum_k 1\{y_i = k\} \ln P_k(x_i)",
        r"\frac{\partial J(\theta)}{\partial \theta_j} = -\sum_i 1\{y_i = j\} (1 - P_j(x_i)) x_i",
    )
    assert message == f"The right-hand side {OTHER_CLASSES.format('x', 'y', 'it')}"


def test_a_note_hears_its_own_symbols():
    message = why(r"x \in \mathbb{R}^n ;; \lambda > 0", r"\nabla_x (\lambda x^T x) = 2 x")
    assert message == r"The right-hand side lacks a factor of \lambda."


def test_a_note_hears_its_own_indices():
    message = why(
        r"z \in \mathbb{R}^K ;; j, k, l = 1,\dots,K",
        r"s_k(z) = \frac{e^{z_k}}{\sum_l e^{z_l}}",
        r"\frac{\partial s_k(z)}{\partial z_j} = \delta_{jk} s_k(z) (1 - s_k(z))",
    )
    assert message == "The right-hand side is wrong only where k ≠ j, and there it is zero."
