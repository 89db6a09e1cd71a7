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


def test_a_derivative_that_is_zero_for_want_of_a_formula_proves_no_chain_rule():
    text = (
        r"Let $L = u^2$ and $b = 2c$. "
        r"$$\frac{\partial L}{\partial a}"
        r"= 3 \frac{\partial L}{\partial b} \frac{\partial b}{\partial c}$$"
    )
    assert "holds" not in verdicts(text)
