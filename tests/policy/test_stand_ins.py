"""Series with no formula for their terms, sums over sets, and limits that are seldom whole."""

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
        (
            r"$$\sum_{t=0}^\infty \beta^t u(c_t)"
            r"= u(c_0) + \beta \sum_{t=0}^\infty \beta^t u(c_@)$$",
            "{t+1}",
            "t",
        ),
        (
            r"$$y = \sum_{k=0}^\infty a_k x^k$$ Then "
            r"$$y'' = \sum_{k=2}^\infty k (k@1) a_k x^{k-2}$$",
            "-",
            "+",
        ),
        (
            r"$$\sum_{n=-\infty}^\infty x[n-1] z^{-n}"
            r"= z^{@} \sum_{n=-\infty}^\infty x[n] z^{-n}$$",
            "-1",
            "1",
        ),
        (
            r"$$\frac{\partial}{\partial w} \sum_{(x, y) \in D} (y - w x)^2"
            r"= @2 \sum_{(x, y) \in D} x (y - w x)$$",
            "-",
            "",
        ),
        (
            r"$$\frac{\partial}{\partial \mu_k} \sum_{j=1}^K \sum_{x \in C_j} (x - \mu_j)^2"
            r"= @2 \sum_{x \in C_k} (x - \mu_k)$$",
            "-",
            "",
        ),
        (
            r"$$\sum_{y_i = G(x_i)} w_i a + \sum_{y_i \ne G(x_i)} w_i b"
            r"= (b @ a) \sum_{i=1}^N w_i I(y_i \ne G(x_i)) + a \sum_{i=1}^N w_i$$",
            "-",
            "+",
        ),
        (r"$$\sum_{x \in C} (x - m) = \sum_{x \in C} x @ |C| m$$", "-", "+"),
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
    (link,) = check(r"$$\sum_{i=0}^{\lg n - 1} 2^i = n + 1$$").claims
    assert link.report.warnings == [r"L is \log_{2}(n)"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$z \sum_{i=0}^\infty F_i z^i = \sum_{i=0}^\infty F_{i-1} z^i$$",
        r"$$\sum_{k=1}^\infty a_{3k} x^k = a_3 x + a_6 x^2$$",
        r"$$\sum_{k=0}^\infty a_k \min(k, 10) = \sum_{k=0}^\infty k a_k$$",
        r"$$\sum_{x \in A} 2 f(x) = 2 \sum_{x \in B} f(x)$$",
        r"$$\sum_{j \in N(i)} 2 h_j = 2 \sum_{j \in N(k)} h_j$$",
        r"$$f(t) \sin(\pi t) + 2 \sum_{k=0}^\infty f(k) = \sum_{k=0}^\infty 2 f(k)$$",
        r"$$\sum_{k=0}^\infty 2 a_k = 2 \sum_{k=0}^9 a_k$$",
        r"$$\sum_{k=0}^\infty (a_k + 2^{-k}) = \sum_{k=0}^\infty a_k + 2 - 2^{-20}$$",
        r"$$\sum_{k=0}^\infty (a_k - a_{k+1}) = a_0 + \lim_{n \to \infty} a_n$$",
        r"$$E[\sum_{k=0}^\infty \gamma^k R_{k+1}] = \sum_{k=1}^\infty \gamma^{k-1} R_k$$",
    ],
)
def test_what_a_stand_in_cannot_show_gets_no_verdict(text):
    assert not {"holds", "refuted"} & set(verdicts(text))
