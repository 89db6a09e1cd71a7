"""An equation that is supposed binds all its symbols, and not just the way that it is spelled."""

import pytest

from tests.notes import check

SQUARE = r"Let $A, B \in \mathbb{R}^{n \times n}$"
REAL = r"Let $x, y \in \mathbb{R}$"


def found(text):
    return [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (SQUARE + ". Suppose that $AB = I$. Then $$ABA = @$$", "A", "2A"),
        (SQUARE + ". Suppose that $A^2 = I$. Then $$A^3 = @$$", "A", "-A"),
        (SQUARE + ". If $A^{-1} = A$, then $$A^3 = @$$", "A", "2A"),
        (REAL + ". Suppose $x^2 = 2$. Then $$x^4 = @$$", "4", "8"),
        (REAL + ". Suppose $x^2 = x + 1$. Then $$x^3 = 2x + @$$", "1", "2"),
        (REAL + ". Suppose $x^2 = y$. Then $$x^4 = @$$", "y^2", "y^4"),
        (REAL + r". Suppose $x + y = \pi$. Then $$\cos x + \cos y = @$$", "0", "3"),
        (REAL + r" with $x + y = xy$. Then $$(x - 1)(y - 1) = @$$", "1", "-1"),
    ],
)
def test_a_supposed_equation_is_imposed(text, right, wrong):
    assert found(text.replace("@", right)) == ["holds"]
    assert found(text.replace("@", wrong)) == ["refuted"]


@pytest.mark.parametrize(
    ("letter", "verdict"), [("E", "inconclusive"), ("O", "inconclusive"), ("C", "refuted")]
)
def test_a_letter_that_may_be_a_constant_is_not_just_defined(letter, verdict):
    assert found(f"{SQUARE}. Suppose that $AB = {letter}$. Then $$ABA = A$$") == [verdict]
