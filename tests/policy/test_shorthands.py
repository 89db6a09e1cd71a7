"""Shorthands of school mathematics excuse a link only if it holds as they may be meant."""

import pytest

from tests.notes import verdicts

GIVEN = "$$f(x) = x^3$$ $$g(x) = 2x + 1$$ "


@pytest.mark.parametrize(
    ("side", "meant", "wrong"),
    [
        (r"1\frac12 \cdot 2", "3", "5"),
        (r"\log2(8)", "3", "7"),
        (r"-7 \bmod 3", "2", "1"),
        ("2n!", "2n (2n - 1)!", "3n (2n - 1)!"),
        (r"f \circ g(x)", "(2x + 1)^3", "(2x - 1)^3"),
        ("g^2(x)", "4x + 3", "4x + 2"),
        ("f^2(x)", "6x", "5x"),
    ],
)
def test_a_shorthand(side, meant, wrong):
    assert verdicts(f"{GIVEN}$${side} = {meant}$$") == ["inconclusive"]
    assert verdicts(f"{GIVEN}$${side} = {wrong}$$") == ["refuted"]


@pytest.mark.parametrize(("value", "verdict"), [("6x", "holds"), ("3x", "refuted")])
def test_the_order_of_a_derivative_may_stand_on_the_lower_d(value, verdict):
    assert verdicts(rf"$$y = x^3$$ $$\frac{{d^2 y}}{{d^2 x}} = {value}$$") == [verdict]


WHOLE = "Let $[x]$ be the greatest integer in $x$."
REST = r"Write $\{x\}$ for the fractional part."


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        (WHOLE, "[2.7] + [-1.5] = 0", "[2.7] + [-1.5] = 1.2"),
        (REST, r"\left\{ x + 1 \right\} = \{x\}", r"\{x + y\} = \{x\} + \{y\}"),
        (f"{WHOLE} {REST}", r"[x] + \{x\} + 1 = x + 1", r"[x] - \{x\} + 1 = x + 1"),
        (r"The floor function is $\lfloor x \rfloor$.", "[a + b] c = ac + bc", "[a + b] c = ac"),
    ],
)
def test_brackets_take_the_part_of_a_number_that_the_words_say(said, right, wrong):
    assert verdicts(f"{said} $${right}$$") == ["holds"]
    assert "holds" not in verdicts(f"{said} $${wrong}$$")


def test_the_words_on_a_whole_part_may_follow_it():
    said = r"$$[x] + [x + \frac12] = [2x]$$ where $[\cdot]$ is the integer part."
    assert verdicts(said) == ["holds"]


def test_double_brackets_count_multisets():
    side = r"\left(\!\binom{4}{2}\!\right)"
    assert verdicts(f"$${side} = 10$$ $${side} = 6$$") == ["holds", "holds"]
    assert verdicts(rf"$${side} = 11$$ $$\binom{{4}}{{2}} = 10$$") == ["refuted", "refuted"]
