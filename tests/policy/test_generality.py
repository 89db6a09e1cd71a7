"""A proof from fewer facts, or from arbitrary quantities, must not make a wrong link hold."""

import pytest

from tests.notes import check, verdicts
from tests.policy.test_long_documents import PADDING


def all_verdicts(text):
    return [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    "text",
    [
        r"Let $A, E \in \mathbb{R}^{n \times n}$. $$(A + E)(A - E) = A^2 - E^2$$",
        r"Let $P, T \in \mathbb{R}^{n \times n}$. $$(P T)^2 = P^2 T^2$$",
        r"Let $a, b \in \mathbb{R}^{n \times n}$. $$(a + b)^2 = a^2 + 2ab + b^2$$",
        r"$$\sum_{i=0}^\infty (-0.6)^i z^i = \sum_{j=0}^\infty (-0.6)^i z^i$$",
        r"$$\max_{a \in A} [r(a) + Q(s, a)] = \max_{a \in A} r(a) + \max_{a \in A} Q(s, a)$$",
        r"$$\arg\max_{a \in A} Q(s, a) = \arg\max_{a \in B} Q(s, a)$$",
        r"Sometimes $A = I$ is used. $$(A + B)^2 = A^2 + 2AB + B^2$$",
        r"$$\int_C e^{-x^2} dx = \sqrt{\pi}$$",
        r"$$x^\top y = y x^\top$$",
        r"$$\sum_{i: y_i = h(x_i)} 2 w_i = 3 \sum_{i: y_i = h(x_i)} w_i$$",
        r"$$\sum_{i=1}^n 2 w_i 1[y_i \ne h(x_i)] = 2 \sum_{i=1}^n w_i$$",
        r"$$\sum_{y_i = G(x_i)} w_i + \sum_{y_i \ne G(x_i)} w_i = \sum_{i=2}^N w_i$$",
        r"$$m_k = \sum_{i: g_i = k} x_i$$ $$(m_1 - m_2)^2 = c (m_1 - m_2)^2$$",
    ],
)
def test_a_wrong_link_does_not_hold_in_a_long_document(text):
    assert "holds" not in all_verdicts(PADDING + text)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (
            r"$$\arg\max_{c \in \mathcal{C}} P(c) \prod_j P(x_j | c)"
            r"= \arg@_{c \in \mathcal{C}} [\log P(c) + \sum_j \log P(x_j | c)]$$",
            r"\max",
            r"\min",
        ),
        (
            r"$$\nabla_\theta \sum_{a \in A} \pi_\theta(a|s) Q^\pi(s, a) = \sum_{a \in A}"
            r"[\nabla_\theta \pi_\theta(a|s) Q^\pi(s, a)"
            r"@ \pi_\theta(a|s) \nabla_\theta Q^\pi(s, a)]$$",
            "+",
            "-",
        ),
        (
            r"$$\max_{a \in A(s)} [r(s) + Q(s, a)] = @ + \max_{a \in A(s)} Q(s, a)$$",
            "r(s)",
            "2 r(s)",
        ),
        (
            r"Write $\mathbf{x}_t = \mathbf{x}(S_t)$. $$(\gamma \mathbf{w}^\top \mathbf{x}_{t+1}"
            r"- \mathbf{w}^\top \mathbf{x}_t) \mathbf{x}_t"
            r"= -\mathbf{x}_t (\mathbf{x}_t @ \gamma \mathbf{x}_{t+1})^\top \mathbf{w}$$",
            "-",
            "+",
        ),
    ],
)
def test_a_step_that_is_true_of_any_quantities_holds(text, right, wrong):
    assert all_verdicts(PADDING + text.replace("@", right))[-1] == "holds"
    assert "holds" not in all_verdicts(PADDING + text.replace("@", wrong))


@pytest.mark.parametrize(
    "text",
    [
        "For a constant, $E(c) = c$. Also $$E(XY) = E(X) E(Y)$$",
        "$$E[a] = a$$ $$E[X^2] = E[X]^2$$",
        "We have $d(x, x) = 0$. $$d(x, y) + d(y, z) = d(x, z)$$",
        "$f(x_0) = y_0$. $$f(u) - f(v) = 2 (f(u) - f(v))$$",
        r"$f(a) = b$. $$\frac{f(x) - f(y)}{x - y} = f'(x)$$",
        r"$a_n = 0$ for $n > N$. $$\sum_{n=1}^{K} a_n = 2 a_1$$",
        r"Typically $\gamma = 1$. $$\sum_{k=0}^{2} \gamma^k r = r + \gamma r + \gamma^3 r$$",
        r"The default is $\sigma = 1$. $$\frac{d}{dx} \frac{x^2}{2\sigma^2} = \frac{x}{\sigma}$$",
        "At the root, $f(a) = 0$. $$f(x + y) = f(x) f(y)$$",
    ],
)
def test_a_value_at_one_argument_is_no_formula_for_all(text):
    assert "holds" not in all_verdicts(text)


def test_a_value_that_is_set_may_be_used_on_both_sides():
    text = r"@ $c = 1/2$. $$c x + (1 - c) y = c (x + y)$$"
    assert verdicts(text.replace("@", "Let")) == ["holds"]
    assert verdicts(text.replace("@", "Usually")) == ["inconclusive"]


def test_the_two_cases_of_a_bit_make_one_formula():
    cases = r"\begin{cases} 1 - s & y = 0 \\ s & y = 1 \end{cases}"
    text = rf"For $0 < s < 1$, $$\log {cases} = y \log s + @ \log(1 - s)$$"
    assert verdicts(text.replace("@", "(1 - y)")) == ["holds"]
    assert verdicts(text.replace("@", "(y - 1)")) == ["refuted"]


def test_a_derivative_that_is_zero_for_want_of_a_formula_proves_no_chain_rule():
    text = (
        r"Let $L = u^2$ and $b = 2c$. "
        r"$$\frac{\partial L}{\partial a}"
        r"= 3 \frac{\partial L}{\partial b} \frac{\partial b}{\partial c}$$"
    )
    assert "holds" not in verdicts(text)
