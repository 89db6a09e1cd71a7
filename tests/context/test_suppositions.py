"""An equation that is supposed binds all its symbols, and not just the way that it is spelled."""

import pytest

from tests.notes import check

SQUARE = r"Let $A, B \in \mathbb{R}^{2 \times 2}$"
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
        (REAL + ". Suppose $x^2 = y$. Then $$x^4 + y = @$$", "y^2 + y", "y^2 - y"),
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


@pytest.mark.parametrize(
    ("words", "claim"),
    [
        ("If $x = 0$ @ $y = 0$, then", "x^2 + y^2 = 0"),
        ("If $x > 0$ @ $y > 0$, then", "|x| = x"),
        ("Suppose that $x$ is positive @ $y$ is positive. Then", "|x| = x"),
        ("If $z = 2x$ @ $x = 1$, then", "x z = 2 x^2"),
    ],
)
def test_one_of_several_cases_is_not_imposed(words, claim):
    text = f"{REAL}. {words} $${claim}$$"
    assert found(text.replace("@", "and")) == ["holds"]
    assert found(text.replace("@", "or")) == ["inconclusive"]


@pytest.mark.parametrize(
    "word", ["Unless", "Except when", "Outside", "Whether or not", "No matter if"]
)
@pytest.mark.parametrize(("case", "claim"), [("x = 1", "x^2 = x"), ("x > 0", "|x| = x")])
def test_a_case_that_is_left_out_or_left_open_is_not_imposed(word, case, claim):
    assert found(f"{REAL}. When ${case}$, we have $${claim}$$") == ["holds"]
    assert found(f"{REAL}. {word} ${case}$, we have $${claim}$$")[-1] != "holds"


def test_what_is_true_outside_an_exception_is_not_refuted():
    assert found(REAL + ". We have $$|x| = x$$ unless $x < 0$.") == ["inconclusive"]
    assert found(REAL + r". Unless $x = 1$, $$\frac{x^2 - 1}{x - 1} = x + 1$$") == ["holds"]
    assert found(REAL + r". Unless $x = 1$, $$\frac{x^2 - 1}{x - 1} = x - 1$$") == ["refuted"]


def test_parity_may_explain_what_looks_like_a_slip_of_sign():
    text = "Let $f$ be @ function. Then $$f(x) + f(-x) = 2 f(x)$$"
    assert found(text.replace("@", "an even")) == ["inconclusive"]
    assert found(text.replace("@", "any")) == ["refuted"]


def test_a_supposition_that_defines_nothing_is_no_claim():
    assert found(SQUARE + ". Suppose $A_{ij} = A_{ji}$. Then $$A A^T = A^2$$") != ["refuted"]
    assert len(found(SQUARE + ". Suppose $A_{ij} = A_{ji}$.")) == 0
    assert found(SQUARE + ". Then $$A_{ij} = -A_{ij} + A_{ji}$$") != []


@pytest.mark.parametrize(
    ("hedged", "said"),
    [
        (r"If $x > 0 \text{ or } y > 0$, then", r"If $x > 0 \text{ and } y > 0$, then"),
        ("Either $y > 0$ or $x > 0$. So", "Here $y > 0$ and $x > 0$. So"),
        ("For both $x < 0$ and $x > 0$,", "For $y < 0$ and $x > 0$,"),
        ("If $x > 0$ does not hold, then", "If $x > 0$ holds, then"),
        ("If $x > 0$ we are done, else", "If $x > 0$ we are done, as"),
        ("It may happen that $x > 0$.", "We know that $x > 0$."),
        ("To see if $x$ is positive, use", "As $x$ is positive,"),
        ("Let $x$ be almost positive.", "Let $x$ be positive."),
    ],
)
def test_what_is_brought_up_and_not_said_is_not_imposed(hedged, said):
    assert found(f"{REAL}. {said} $$|x| = x$$") == ["holds"]
    assert found(f"{REAL}. {hedged} $$|x| = x$$")[-1] != "holds"


def test_unless_in_a_formula_turns_its_condition_round():
    text = REAL + r". $$|x| = x \quad \text{unless } x @ 0$$"
    assert found(text.replace("@", "<")) == ["holds"]
    assert found(text.replace("@", ">")) == ["refuted"]
