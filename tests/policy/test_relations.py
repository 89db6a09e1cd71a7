"""Bounds, solved equations, optima and proportions in notes."""

import pytest

from tests.notes import accounted, check, verdicts

REALS = r"Let $a, b, x \in \mathbb{R}$. "
VECTORS = r"Let $u, v \in \mathbb{R}^n$. "
PARABOLA = r"For $a > 0$ and $b, x \in \mathbb{R}$, let $f(x) = a x^2 + b x$. "
DENSITY = r"Let $t, a, b > 0$ and $p(t) = \frac{b^a}{\Gamma(a)} t^{a-1} e^{-bt}$. "
# Each has a right ending and a wrong one, for its @.
CASES = {
    "a tight bound": (REALS + r"$$@ a b \le a^2 + b^2$$", "2", "2.02"),
    "a mixed chain": (VECTORS + r"$$u^T v = v^T u @ \|u\| \|v\|$$", r"\le", r"\ge"),
    "the order of matrices": (VECTORS + r"$$u u^T + v v^T \succeq @ (u v^T + v u^T)$$", "1", "2"),
    "a hypothesis that ties inputs": (
        r"Let $L > 0$, and take a step size $0 < \eta \le 1/L$. $$L \eta^2 \le @ \eta$$",
        "1",
        "0.9",
    ),
    "a convex function": (
        r"Let $f: \mathbb{R}^n \to \mathbb{R}$ be convex. "
        + VECTORS
        + r"$$f(u) @ f(v) + \nabla f(v)^T (u - v)$$",
        r"\ge",
        r"\le",
    ),
    "a smooth function reaches its bound": (
        r"Let $f: \mathbb{R}^n \to \mathbb{R}$ be $L$-smooth, with $L > 0$. "
        + VECTORS
        + r"$$f(u) \le f(v) + \nabla f(v)^T (u - v) + \frac{L}{@} \|u - v\|^2$$",
        "2",
        "3",
    ),
    "a derivative set to zero": (
        PARABOLA + r"$$f'(x) = 2ax + b$$ Setting this to zero gives $$x = -\frac{b}{@}$$",
        "2a",
        "a",
    ),
    "a solution that some shapes lack": (
        r"Let $X \in \mathbb{R}^{n \times d}$, $y \in \mathbb{R}^n$ and $w \in \mathbb{R}^d$. "
        r"$$X^T (Xw - y) = 0 \Rightarrow w = @ (X^T X)^{-1} X^T y$$",
        "",
        "2",
    ),
    "an implication": (PARABOLA + r"$$a x + b = 0 \Rightarrow x = @ b/a$$", "-", "+"),
    "either sign of a root": (
        r"Let $s > 0$ and $x \in \mathbb{R}$. $$x^2 = s \Rightarrow x = \pm @$$",
        r"\sqrt{s}",
        "s",
    ),
    "the same sign on both sides": (REALS + r"$$(a \pm b)^2 = a^2 @ 2ab + b^2$$", r"\pm", r"\mp"),
    "a minimum that is too low": (PARABOLA + r"$$\min_x f(x) = -\frac{b^2}{@}$$", "4a", "2a"),
    "a maximum that is too low": (PARABOLA + r"$$\frac{b^2}{@} = \max_x (-f(x))$$", "4a", "8a"),
    "a multiplier's constraint is not differentiated": (
        r"Let $x, a \in \mathbb{R}^n$ and $b, \nu \in \mathbb{R}$. Minimise subject to $a^T x = "
        r"b$. "
        r"$$L = \|x\|^2 + \nu (a^T x - b)$$ $$\nabla_x L = 2x @$$",
        r"+ \nu a",
        "",
    ),
    "a proportion": (DENSITY + r"$$p(t) \propto t^{@} e^{-bt}$$", "a-1", "a"),
    "an added constant": (
        DENSITY + r"$$\log p(t) = (a - 1) \log t - @ t + \text{const}$$",
        "b",
        "a",
    ),
}


@pytest.mark.parametrize(("text", "right", "wrong"), CASES.values(), ids=CASES)
def test_a_step_holds_and_its_slip_is_refuted(text, right, wrong):
    assert set(verdicts(text.replace("@", right))) == {"holds"}
    assert verdicts(text.replace("@", wrong))[-1] == "refuted"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (REALS + r"$$x^2 + a^2 = -1 \Rightarrow x = 3 a$$", "no solution was found"),
        (REALS + r"$$x^2 = a^2 \Rightarrow x = a$$", "some solutions"),
        (REALS + r"$$x + a = 0 \iff x^2 = a^2$$", "has other solutions"),
        (REALS + r"$$(a + b)^2 < a^2 + 2ab + b^2$$", "the bound is strict"),
    ],
)
def test_a_step_that_is_not_borne_out_does_not_hold(text, reason):
    (link,) = check(text).claims
    assert link.report.verdict == "inconclusive"
    assert reason in link.report.reason


def test_a_first_proportion_defines_a_new_density():
    result = accounted(
        r"Let $t, k > 0$ and $p(k \mid t) = t e^{-tk}$. $$p(t \mid k) \propto e^{-t} p(k \mid t)$$"
    )
    assert (len(result.definitions), result.unread) == (2, [])


def test_a_letter_that_the_words_only_name_may_be_an_index():
    text = VECTORS + r"Look at a single state $s$. $$u_s^2 @ \|u\|^2$$"
    assert verdicts(text.replace("@", r"\le")) == ["holds"]
    assert verdicts(text.replace("@", r"\ge")) == ["refuted"]


def test_a_candidate_that_is_called_stationary_is_checked():
    text = PARABOLA + r"The candidate $$\hat x = -\frac{b}{@}$$ is stationary: $$f'(\hat x) = 0$$"
    assert verdicts(text.replace("@", "2a")) == ["holds"]
    assert verdicts(text.replace("@", "a")) != ["holds"]


def test_equations_are_solved_only_at_sizes_that_suit_them_all():
    words = r"Let $x \in \mathbb{R}^n$, $y \in \mathbb{R}^{n-2}$ and $c \in \mathbb{R}$."
    step = r"$$c \, x^T x = 1 \Rightarrow c \, y^T y = \frac{@ y^T y}{x^T x}$$"
    assert verdicts(words + step.replace("@", "")) == ["holds"]
    assert verdicts(words + step.replace("@", "2")) == ["refuted"]
