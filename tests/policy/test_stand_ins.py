"""Series with no formula for their terms, and sums whose limits are whole only for some sizes."""

import pytest

from tests.notes import check
from tests.policy.test_long_documents import PADDING


def verdicts(text):
    return [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$z \sum_{i=0}^\infty F_i z^i = \sum_{i=@}^\infty F_{i-1} z^i$$", "1", "2"),
        (
            r"$$\frac{d}{dx} \sum_{k=0}^\infty a_k x^k = \sum_{k=0}^\infty (k+1) a_{k@1} x^k$$",
            "+",
            "-",
        ),
        (
            r"$$\sum_{k=0}^\infty \gamma^k R_{t+k+1}"
            r"= R_{t+1} + \gamma \sum_{k=0}^\infty \gamma^k R_{t+k+@}$$",
            "2",
            "1",
        ),
        (
            r"$$\sum_{n=-\infty}^\infty x_n h_{k-n} = \sum_{m=-\infty}^\infty @ x_{k-m} h_m$$",
            "",
            "-",
        ),
        (r"$$\sum_{i=0}^{\lg n - 1} 2^i = n @ 1$$", "-", "+"),
        (r"$$\sum_{i=1}^{n/2} (2i @ 1) = \frac{n^2}{4}$$", "-", "+"),
    ],
)
def test_a_sum_holds_and_its_twin_is_refuted(text, right, wrong):
    assert verdicts(PADDING + text.replace("@", right)) == ["holds"]
    assert verdicts(PADDING + text.replace("@", wrong)) == ["refuted"]


def test_a_formula_for_one_step_gives_the_next():
    text = r"$$G_t = \sum_{k=0}^\infty \gamma^k R_{t+k+1}$$ So $$G_t = R_{t+1} + @ G_{t+1}$$"
    assert verdicts(text.replace("@", r"\gamma")) == ["holds"]
    assert "holds" not in verdicts(text.replace("@", ""))


def test_the_verdict_says_what_it_rests_on():
    (link,) = check(r"$$\sum_{i=0}^{\lg n - 1} 2^i = n - 1$$").claims
    assert link.report.warnings == ["this holds if n is a power of 2"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$z \sum_{i=0}^\infty F_i z^i = \sum_{i=0}^\infty F_{i-1} z^i$$",
        r"$$\sum_{k=0}^\infty A_k B_k = \sum_{k=0}^\infty B_k A_k$$",
        r"$$\sum_{k=0}^\infty 2 a_k = 2 \sum_{k=0}^9 a_k$$",
        r"$$\sum_{k=0}^\infty (a_k + 2^{-k}) = \sum_{k=0}^\infty a_k + 2 - 2^{-16}$$",
        r"$$\sum_{k=0}^\infty (a_k - a_{k+1}) = a_0 + \lim_{n \to \infty} a_n$$",
        r"$$E[\sum_{k=0}^\infty \gamma^k R_{k+1}] = \sum_{k=1}^\infty \gamma^{k-1} R_k$$",
    ],
)
def test_what_needs_the_other_members_to_be_zero_gets_no_verdict(text):
    assert not {"holds", "refuted"} & set(verdicts(text))
