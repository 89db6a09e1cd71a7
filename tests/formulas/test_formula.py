import jax
import jax.numpy as jnp
import numpy as np
import pytest

import verify

RIDGE = r"""Let $X \in \mathbb{R}^{N \times D}$, $w \in \mathbb{R}^D$, $y \in \mathbb{R}^N$,
and $\lambda > 0$.

$$L = \|X w - y\|^2 + \lambda \|w\|^2$$

$$\nabla_w L = 2 X^\top (X w - y) + 2 \lambda w \label{eq:slope}$$
"""
LAYER = r"""Let $x \in \mathbb{R}^D$ and $W \in \mathbb{R}^{M \times D}$, and let $L$ be a loss.

$$z = W x$$

$$h = \tanh(z)$$

Let $g = \partial L / \partial h$ be the upstream gradient.

$$\frac{\partial L}{\partial x} = W^\top (g \odot (1 - h \odot h))$$ (eq-back)
"""
NAMES = ["w", "X", "y", r"\lambda"]


@pytest.fixture
def formula(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def of(text, latex, arguments):
        (tmp_path / "note.md").write_text(text)
        return verify.formula("note.md", latex, arguments)

    return of


def gradient(w, X, y, decay):
    return 2 * X.T @ (X @ w - y) + 2 * decay * w


@pytest.mark.parametrize("latex", [r"\nabla_w L", "eq:slope"])
def test_code_is_checked_against_an_expression_or_a_label(formula, latex):
    slope = formula(RIDGE, latex, NAMES)
    assert repr(slope.inputs["lambda_"]) == repr(verify.Positive())
    assert verify.check_equal(slope, gradient, slope.inputs).verdict == "holds"
    with pytest.raises(verify.Refuted, match=r"note\.md:6"):
        verify.check_equal(slope, lambda w, X, y, d: gradient(w, X, y, d / 2), slope.inputs)


def test_it_is_an_ordinary_jax_function(formula):
    loss, slope = formula(RIDGE, "L", NAMES), formula(RIDGE, r"\nabla_w L", NAMES)
    point = jnp.ones(2), jnp.arange(6.0).reshape(3, 2), jnp.ones(3), 0.5
    for function in (slope, jax.jit(slope), jax.grad(loss)):
        np.testing.assert_allclose(function(*point), gradient(*point), rtol=1e-5)
    assert verify.check_gradient(loss, gradient, loss.inputs).verdict == "holds"
    with pytest.raises(verify.InvalidClaim, match=r"takes X of shape \(N, D\)"):
        slope(jnp.ones(3), *point[1:])


@pytest.mark.parametrize("latex", [r"\partial L / \partial x", "eq-back"])
@pytest.mark.parametrize("upstream", ["g", r"\frac{\partial L}{\partial h}"])
def test_an_upstream_gradient_binds_a_pullback_to_the_note(formula, latex, upstream):
    backward = formula(LAYER, latex, ["x", "W", upstream])

    def pullback(x, W, g):
        return jax.vjp(lambda x: jnp.tanh(W @ x), x)[1](g)[0]

    assert verify.check_equal(backward, pullback, backward.inputs).verdict == "holds"
    with pytest.raises(verify.Refuted):
        verify.check_equal(backward, lambda x, W, g: W.T @ g, backward.inputs)


def test_free_indices_become_axes_and_undeclared_shapes_are_guessed(formula):
    soft = formula(r"$$p_i = \frac{e^{z_i}}{\sum_j e^{z_j}}$$", "p_i", ["z"])
    assert verify.check_equal(soft, lambda z: jax.nn.softmax(z), soft.inputs).verdict == "holds"


def test_a_size_can_be_an_argument(formula):
    text = r"Let $a > 0$. $$S = \sum_{k=1}^n k a$$"
    assert formula(text, "S", ["a", "n"])(2.0, 4) == 20
    with pytest.raises(verify.InvalidClaim, match="It takes: a, n"):
        formula(text, "S", ["a"])


def test_the_conditions_of_the_note_can_be_passed_on(formula):
    gap = formula(
        r"Let $a, b \in \mathbb{R}$ with $a < b$. $$|a - b| = b - a$$", "|a - b|", ["a", "b"]
    )
    assert (
        verify.check_equal(gap, lambda a, b: b - a, gap.inputs, where=gap.where).verdict == "holds"
    )


@pytest.mark.parametrize(
    ("text", "latex", "arguments", "message"),
    [
        (RIDGE, "L", ["w", "X"], r"also depends on y, \\lambda. It takes: w, X, y, \\lambda"),
        (RIDGE, "L", [*NAMES, "q"], r"q is no variable of L \(note.md:4\). It takes: X, w, y"),
        (RIDGE, "L", [*NAMES, "w"], "is given w twice"),
        (RIDGE, "eq:slop", NAMES, "Did you mean 'eq:slope'"),
        (RIDGE, r"\frac{L", NAMES, "cannot be read"),
        (RIDGE, "L", "w", "a list of symbols"),
        (LAYER, r"\partial L / \partial x", ["x", "W"], r"depends on \\partial L / \\partial h"),
        (LAYER, r"\partial h / \partial x", ["x", "z"], "passes through the argument z"),
        ("# A\nLet $u = 2 a$.\n# B\nNow let $u = 3 a$.", "u", ["a"], "on lines 2 and 4"),
        ("No mathematics.", "L", [], "no definition and no claim"),
    ],
)
def test_a_wrong_request_says_what_is_right(formula, text, latex, arguments, message):
    with pytest.raises(verify.InvalidClaim, match=message):
        formula(text, latex, arguments)
