"""What one case showed is not carried into another."""

import pytest

from tests.notes import verdicts

CASES = [
    (
        "Let $S = x^2 + c$. If $c = 0$, then\n$$S = x^2.$$\n\nIn general,\n$$2S + 1 = @$$",
        "2x^2 + 2c + 1",
        "2x^2 + 1",
    ),
    (
        "The cost is\n$$S = x^2 + c x.$$\nIn the special case $c = 0$,\n$$S = x^2.$$\n\n"
        "Back in the general case,\n$$\\frac{S}{x} + 1 = @$$",
        "x + c + 1",
        "x + 1",
    ),
    (
        "The cost is\n$$S = x^2 + c x.$$\nFor example, with $x = 2$,\n$$S = 4 + 2c.$$\n\n"
        "In general,\n$$3 S - 1 = @$$",
        "3 x^2 + 3 c x - 1",
        "11 + 6 c",
    ),
    ("Case 1: $x > 0$.\n$$|x| = x$$\n\nCase 2: $x < 0$.\n$$|x| + x = @$$", "0", "2x"),
    (
        "If $x > 0$ then\n$$|x| = x.$$\n\nFor every real $x$,\n$$|x| + x = @$$",
        r"2 \max(x, 0)",
        "2x",
    ),
]


@pytest.mark.parametrize(("text", "right", "of_the_case"), CASES)
def test_a_closed_case_proves_nothing(text, right, of_the_case):
    assert verdicts(text.replace("@", right)) == ["holds", "holds"]
    first, second = verdicts(text.replace("@", of_the_case))
    assert first == "holds"
    assert second != "holds"


def test_a_case_that_may_go_on_can_be_quoted():
    text = "Let $S = x^2 + c$. If $c = 0$, then\n$$S = x^2.$$\n\nWe also find\n$$2S + 1 = @ + 1$$"
    assert verdicts(text.replace("@", "2x^2"))[-1] == "holds"
    assert verdicts(text.replace("@", "3x^2"))[-1] != "holds"
