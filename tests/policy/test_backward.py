"""Backward passes as people write them."""

import pytest

from tests.notes import agrees, check, read

AFFINE = (
    r"Let $X \in \mathbb{R}^{N \times D}$, $W \in \mathbb{R}^{D \times M}$, $b \in \mathbb{R}^M$ "
    "and $Y = XW + b$. "
)
SQUARE = r"Let $A, B \in \mathbb{R}^{n \times n}$ and $x \in \mathbb{R}^n$. "
CASES = {
    "an upstream gradient in words": (
        AFFINE + r"Let $G$ be the upstream gradient. $$\frac{\partial L}{\partial b} = @(G)$$",
        r"\operatorname{colsum}",
        r"\operatorname{colmean}",
    ),
    "a gradient that is given a name": (
        AFFINE + r"Given $\partial L / \partial Y = G$, $$\frac{\partial L}{\partial W} = @ G$$",
        "X^T",
        "2 X^T",
    ),
    "d for a gradient": (AFFINE + "In the backward pass, $$dX = dY @$$", "W^T", "W^T / 2"),
    "a bar for a gradient": (
        SQUARE + r"Let $y = Ax$. The adjoints are $$\bar x = @ \bar y$$",
        "A^T",
        "A",
    ),
    "a local derivative": (
        r"Let $x > 0$, $s = x^2$ and $y = x s$. With the other inputs held fixed, "
        r"$$\frac{\partial y}{\partial x} = @$$",
        "s",
        "3 s",
    ),
    "a stopped gradient": (
        r"Let $x > 0$. $$\frac{d}{dx} (x \operatorname{sg}(x^2)) = @$$",
        "x^2",
        "3 x^2",
    ),
    "vec and the Kronecker product": (
        SQUARE + r"$$\operatorname{vec}(A B A) = (@ \otimes A) \operatorname{vec}(B)$$",
        "A^T",
        "A",
    ),
    "repeated indices": (
        SQUARE + "Repeated indices are summed. $$(AB)_{ij} = A_{ik} B_{@}$$",
        "kj",
        "jk",
    ),
    "a row sum lies along the rows": (
        SQUARE + r"$$(A - \operatorname{rowsum}(B))_{ij} = A_{ij} - \sum_k B_{@k}$$",
        "i",
        "j",
    ),
    "a layout in words": (
        SQUARE + r"The Jacobian is $$\frac{\partial Ax}{\partial x} = @$$",
        "A",
        "A^T",
    ),
    "a layout by shapes": (
        AFFINE + r"Let $u \in \mathbb{R}^M$. $$\frac{\partial Wu}{\partial u} = @$$",
        "W",
        "-W",
    ),
    "a recurrence with its first value": (
        r"Let $m_0 = 0$ and $m_t = \beta m_{t-1} + g_t$ for $t = 1, \dots, T$. "
        r"$$m_t = \sum_{s=1}^t \beta^{@} g_s$$",
        "t - s",
        "s - 1",
    ),
    "layers of their own widths": (
        r"Layer $l$ has $W^{[l]} \in \mathbb{R}^{n_l \times n_{l-1}}$. "
        r"$$z^{[l]} = W^{[l]} a^{[l-1]}, \quad a^{[l]} = \tanh(z^{[l]})$$ For a cost $C$, "
        r"$$\frac{\partial C}{\partial a^{[l-1]}} = @ \frac{\partial C}{\partial z^{[l]}}$$",
        "(W^{[l]})^T",
        "W^{[l]}",
    ),
}


@pytest.mark.parametrize(("text", "right", "wrong"), CASES.values(), ids=CASES)
def test_the_right_ending_agrees_and_the_wrong_one_does_not(text, right, wrong):
    for ending, expected in ((right, True), (wrong, False)):
        (placed,) = read(text.replace("@", ending)).links
        assert agrees(placed.link) is expected


def test_a_forgotten_path_is_named():
    text = (
        r"Let $x$ be real, $s = x^2 + 1$ and $y = x / s$. Let $L$ be any loss. "
        r"$$\frac{\partial L}{\partial x} = @ \frac{\partial L}{\partial y}$$"
    )
    assert check(text.replace("@", r"\frac{s - 2 x^2}{s^2}")).verdict == "holds"
    (link,) = check(text.replace("@", r"\frac{1}{s}")).claims
    assert link.report.diagnosis.message == "The right-hand side lacks the path through s."


def test_written_shapes_that_cannot_meet_are_refuted_with_the_repair():
    result = check(AFFINE + r"$$\nabla_W \sum_{ij} Y_{ij}^2 = 2 X Y$$")
    (link,) = result.claims
    assert (result.verdict, result.unread, link.repair.latex) == ("refuted", [], "2 X^T Y")
    assert "cannot multiply a matrix of N by D" in link.report.diagnosis.message


def test_a_side_that_uses_a_formula_for_the_loss_is_not_refuted():
    (link,) = check(r"$$z = w x$$ $$\frac{\partial L}{\partial z} = z - x$$").claims
    assert link.report.verdict == "inconclusive"
    assert "the loss has no formula" in link.report.reason


def test_an_ambiguous_axis_is_reported():
    (remark,) = check(SQUARE + "$$(A + x)_{ij} = A_{ij} + x_j$$").unread
    assert "could go with each row" in remark.message
    assert (
        check(SQUARE + "It is added to each row. $$(A + x)_{ij} = A_{ij} + x_j$$").verdict
        == "holds"
    )
