"""Limits, series and expansions in notes."""

import pytest

from verify.policy.checking import check_note
from verify.policy.options import Options


@pytest.fixture
def checked(tmp_path):
    def check(formula, words=""):
        path = tmp_path / "note.md"
        path.write_text(f"{words}\n$$ {formula} $$\n")
        return check_note(str(path), Options()).to_dict()

    return check


@pytest.mark.parametrize(
    ("words", "left", "right", "slip"),
    [
        ("", r"\left[ x^3 \right]_1^2", "7", "8"),
        ("", r"a t^2 \Big|_{t=1}^{t=b}", "a b^2 - a", "a b^2"),
        ("Let $a > 0$.", r"[e^{-at}]_{t=0}^\infty", "-1", "1"),
        ("", r"\sum_{k=1}^\infty \frac{1}{k^2}", r"\frac{\pi^2}{6}", "1.6449"),
        ("Let $0 < q < 1$.", r"\sum_{k=1}^\infty q^k", r"\frac{q}{1 - q}", r"\frac{1}{1 - q}"),
        ("", r"\prod_{k=2}^\infty (1 - \frac{1}{k^2})", r"\frac12", r"\frac13"),
        ("", r"1 - \frac12 + \frac13 - \frac14 + \dots", r"\log 2", r"\log 3"),
        ("", r"1 + \frac12 + \frac14 + \dots", "2", "3"),
        ("", r"\lim_{n \to \infty} (1 + \frac{x}{n})^n", "e^x", "e^{-x}"),
        ("", r"\lim_{n \to \infty} \frac{1}{n^3} \sum_{k=1}^n k^2", r"\frac13", r"\frac12"),
        ("", r"\lim_{x \to 0^-} \frac{|x|}{x}", "-1", "1"),
        ("", r"\lim_{x \to 1} \frac{x^2 - 1}{x - 1}", "2", "1"),
        ("Let $f$ be smooth.", "f(x + h)", "f(x) + h f'(x) + O(h^2)", "f(x) + h f'(x) + O(h^3)"),
        ("", r"\arctan(1 + h)", r"\frac{\pi}{4} + O(h)", r"\frac{\pi}{4} + O(h^2)"),
        ("", r"\log x", r"x - 1 + \mathcal{O}((x - 1)^2)", r"1 - x + \mathcal{O}((x - 1)^2)"),
        (
            "",
            r"\arctan(1 + hx)",
            r"\frac{\pi}{4} + \frac{hx}{2} + O(h^2)",
            r"\frac{\pi}{4} + hx + O(h^2)",
        ),
        ("", "e^h", "1 + h + o(h)", "1 + o(h)"),
        ("", r"\frac{h + O(h^3)}{h}", "1 + O(h^2)", "1 + O(h^3)"),
        ("", r"\sum_{k=1}^n k", r"\frac{n^2}{2} + O(n)", "n^2 + O(n)"),
        (r"As $x \to \infty$,", "(x + 1)^2", "x^2 + O(x)", "1 + O(x)"),
        ("", r"\cos x", r"1 - \frac{x^2}{2} + \dots", r"1 - x^2 + \dots"),
    ],
)
def test_a_right_limit_holds_and_its_twin_is_refuted(checked, words, left, right, slip):
    for side, verdict in ((right, "holds"), (slip, "refuted")):
        claims = checked(f"{left} = {side}", words)["claims"]
        assert [claim["verdict"] for claim in claims] == [verdict]


@pytest.mark.parametrize(
    ("words", "formula"),
    [
        ("", r"\sum_{k=0}^\infty (-1)^k = 0"),
        ("", r"\sum_{k=0}^\infty (-1)^k = \frac12"),
        ("", r"\sum_{k=1}^\infty \frac1k = 7"),
        (r"Let $x \in \mathbb{R}$.", r"\sum_{k=0}^\infty x^k = \frac{1}{1 - x}"),
        ("", r"\lim_{n \to \infty} (-1)^n = 1"),
        ("", r"\lim_{x \to \infty} \cos(2 \pi x) = 1"),
        ("", r"\lim_{x \to 0} \frac{|x|}{x} = 1"),
        ("", r"\lim_{x \to \infty} \frac{1}{\log x} = 0"),
    ],
)
def test_what_has_not_settled_is_inconclusive(checked, words, formula):
    assert [claim["verdict"] for claim in checked(formula, words)["claims"]] == ["inconclusive"]


@pytest.mark.parametrize(
    ("words", "formula", "message"),
    [
        ("Let $f$ be smooth.", r"\lim_{x \to \infty} \frac{f(x)}{x} = 0", "has no formula"),
        (r"Let $x \in \mathbb{R}^n$.", r"\lim_{n \to \infty} \frac{\|x\|}{n} = 0", "size of x"),
        ("", r"\lim_{a \to 0} \lim_{b \to 0} \frac{a}{a + b} = 1", "inside another"),
        ("", r"\lfloor \lim_{x \to 0^+} (1 - x) \rfloor = 1", "jumps"),
        ("", r"\sum_{k=1}^\infty \frac{1}{k^2} \le 2", "only in an equality"),
        ("", "a - b = O(h)", "nothing here but the remainder"),
        ("", r"[a t]_0^1 = a", "which variable"),
    ],
)
def test_what_values_cannot_show_is_not_read(checked, words, formula, message):
    result = checked(formula, words)
    assert not result["claims"]
    assert message in result["unread"][0]["message"]
