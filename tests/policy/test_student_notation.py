"""Notation of homework and lecture notes, each in a right form and in a wrong one."""

import pytest

from tests.notes import check, verdicts
from tests.policy.test_long_documents import PADDING

PAIR = r"\begin{{pmatrix}} {} \\ {} \end{{pmatrix}}".format
SQUARE = r"\begin{{pmatrix}} {} & {} \\ {} & {} \end{{pmatrix}}".format
TABLES = "By the table of the standard normal distribution, "


def found(text):
    return [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$(x^5)^{(3)} = @ x^2$$", "60", "20"),
        (r"$$(\sin 2x)^{(2)} = @ \sin 2x$$", "-4", "4"),
        (r"$$(AB)^T_{ij} = (AB)_{@}$$", "ji", "ij"),
        (r"$$(A + B)_{ij}^\top = A_{@} + B_{ji}$$", "ji", "ij"),
        (r"$$\binom{a_1}{a_2} \cdot \binom{b_1}{b_2} = a_1 b_1 @ a_2 b_2$$", "+", "-"),
        (TABLES + r"$$\Phi(2) - \Phi(-1) = \Phi(2) @ \Phi(1) - 1$$", "+", "-"),
        (TABLES + r"$$\Phi(1) - \Phi(-1) = @$$", "0.6827", "0.3413"),
        (r"If $x$ is negative then $|x| = @x$, if $x$ is positive, then $|x| = x$.", "-", "-2"),
        (r"Let $X \sim N(0, 4)$. $$std(X) = @$$", "2", "4"),
        (r"$$(a + b)^2$$ Let $c = 1$ $$= a^2 @ 2ab + b^2$$", "+", "-"),
        (r"Let $y = x^2$. $$\frac{d}{dx} (C y) = @ C x$$ $$\frac{d}{dx} C = 0$$", "2", "3"),
    ],
)
def test_notation_that_is_decided(text, right, wrong):
    assert verdicts(text.replace("@", right))[0] == "holds"
    assert verdicts(text.replace("@", wrong))[0] == "refuted"


def test_phi_is_any_function_where_it_maps_to_features():
    assert found(TABLES + r"with features $$\Phi(x) + \Phi(-x) = 1$$") != ["holds"]


@pytest.mark.parametrize(
    ("formula", "meant", "wrong"),
    [
        (r"\frac{d}{dx} \ln \ln x = @/x \ln x", "1", "-1"),
        (r"\frac{d}{dx} \arctan x = 1/1 @ x^2", "+", "-"),
        (r"6 / 3 \times 10^2 = @", "0.02", "0.05"),
        (r"\sqrt{-3^2 + 4^2} = @", "5", "6"),
        (r"(-1^2) \cdot 4 + (-3^2) \cdot 2 = @", "22", "24"),
        (r"2 (\sum_{i=1}^n i + 1) = n (n @ 1) + 2n", "+", "-"),
        (r"\tan A = @\tan(180 - A)", "-", ""),
        (r"(2) (a + b)^2 = a^2 @ 2ab + b^2", "+", "-"),
        (r"3 \times {2^2 - 3} = @", "9", "7"),
        (r"3 \binom{3}{1} + \binom{4}{2} = \binom{@}{5}", "13", "14"),
        (f"{PAIR(5, 2)} + {PAIR(5, 3)} = {PAIR('@', 3)}", "6", "7"),
    ],
)
def test_a_reading_excuses_only_what_holds_under_it(formula, meant, wrong):
    assert verdicts(f"$${formula.replace('@', meant)}$$") == ["inconclusive"]
    assert verdicts(f"$${formula.replace('@', wrong)}$$") == ["refuted"]


def test_an_equals_sign_may_join_two_bounds():
    assert verdicts(r"$$3^3 \ge 3^2 = 27 \ge 9$$")[1] == "inconclusive"
    assert verdicts(r"$$3^3 \ge 3^2 = 12 \ge 9$$")[1] == "refuted"


@pytest.mark.parametrize(
    ("meant", "slip"),
    [
        (r"$$(e^{2x})^{(n)} = 2^n e^{2x}$$", r"$$(e^{2x})^{n} = 2^n e^{2x}$$"),
        (
            r"$$\delta(x - a) + \delta(a - x) = 2 \delta(x - a)$$",
            r"$$k(x - a) + k(a - x) = 2 k(x - a)$$",
        ),
        (r"For a subspace, $$c (v + U) = c v + U$$", r"$$c (v + U) = c v + U$$"),
        (r"Let $p$ be the proposition $12 + 5 = 18$.", r"The total is $12 + 5 = 18$."),
        (
            r"$$2 \cdot 7 \text{ erg} = 14 \cdot 10^{-7} \text{ J}$$",
            r"$$2 \cdot 7 \text{ J} = 14 \cdot 10^{-7} \text{ J}$$",
        ),
        (r"In big-O terms, $$(n + 1)^2 = n^2$$", r"$$(n + 1)^2 = n^2$$"),
        (r"$$P(Y < y) = P(2X < y)$$", r"$$P(X < y) = P(2X < y)$$"),
        (
            PADDING + r"$$(x - 1)^2 + y = (x + 1)^2 + y$$ $$x^2 - 2x + y = x^2 + 2x + y$$",
            PADDING + r"$$(x - 1)^2 + y = x^2 + 2x + 1 + y$$ $$(x - y)^2 = x^2 + 2xy + y^2$$",
        ),
        (
            PADDING + r"$$z = 3 \cdot 33 \\ \text{Interval} \\ = 40 + 12$$",
            PADDING + r"$$z = 3 \cdot 33 \\ \text{(by adding)} \\ = 40 + 12$$",
        ),
        (
            PADDING + r"Circle all that are true. $$12 \cdot 12 = 124$$",
            PADDING + r"Count them all. $$12 \cdot 12 = 124$$",
        ),
        (
            PADDING + r"Given $x y = x + y$. $$\frac{d}{dx} (x y) = \frac{d}{dx} (x + y)$$",
            PADDING + r"Given $x$ and $y$. $$\frac{d}{dx} (x y) = \frac{d}{dx} (x + y)$$",
        ),
        (PADDING + r"$$2 (3) + 4 = 12$$ $$10 = 12$$", PADDING + r"$$2 (3) + 4 = 12$$ $$x = 3$$"),
        (r"$$7^{\underline{2}} = 7 \cdot 6$$", r"$$7^{2} = 7 \cdot 6$$"),
        (r"$$3 \odot (1, 2) = (3 - 8, 6 - 6)$$", r"$$3 (1, 2) = (3 - 8, 6 - 6)$$"),
        (r"$$\int t e^{-t^2} dt = \frac12$$", r"$$\int t e^{-t^2} dt = \frac13$$"),
        (r"Is $3^2 + 4^2 = 6^2$?", r"So $3^2 + 4^2 = 6^2$."),
        (
            rf"$${SQUARE(2, 4, 3, 6)} - {SQUARE(1, 2, 1, 2)} = {SQUARE(1, 2, 0, 0)}$$",
            rf"$${SQUARE(2, 4, 3, 7)} - {SQUARE(1, 2, 1, 2)} = {SQUARE(1, 2, 0, 0)}$$",
        ),
        (rf"$$\frac12 {PAIR(1, 3)} = {PAIR(1, 3)}$$", rf"$$\frac12 {PAIR(2, 4)} = {PAIR(1, 3)}$$"),
        (
            rf"$${SQUARE(1, 2, 2, 1)} {PAIR('x', 'y')} = 3 {PAIR('x', 'y')}$$",
            rf"$${SQUARE(1, 2, 2, 1)} {PAIR('x', 'y')} = {PAIR('x + 2y', '2x - y')}$$",
        ),
        (r"$$2 \cdot 3 = 6 \\ -5 \cdot 2 = -10$$", r"$$2 \cdot 3 = 6 -5 \cdot 2 = -10$$"),
        (r"$$pmf(k) + 1 = 1 - pmf(k)$$", r"$$p m (k + 1) + 1 = 1 - p m (k + 1)$$"),
        (PADDING + r"Take $2^2 = 2$.", PADDING + r"So $12^2 = 124$."),
    ],
    ids=lambda text: text[-30:],
)
def test_what_is_meant_otherwise_is_not_refuted_and_a_like_slip_is(meant, slip):
    assert "refuted" not in found(meant)
    assert "refuted" in found(slip)


def test_a_member_may_be_written_in_either_case():
    text = r"$$L = \sum_i x_i^2 / t$$ $$\frac{\partial L}{\partial t} = @ \sum_i X_i^2 / t^2$$"
    assert "refuted" not in found(text.replace("@", "-"))


def test_an_estimate_that_calls_an_unknown_function_is_no_fault_of_ours():
    text = r"Let $f$ be a function. $$\frac{f(2.1) - f(1.9)}{0.2} \approx 22.229$$"
    assert not any("itself" in (link.report.reason or "") for link in check(text).claims)


def test_a_name_whose_formula_has_a_differential_is_no_fault_of_ours():
    result = check(r"$$(x + dx)^2 - x^2 = 2x \, dx + dx^2$$")
    assert "itself" not in str([(c.report.reason, c.report.warnings) for c in result.claims])


def test_notation_that_fails_wherever_it_is_worked_out_is_misread():
    norms = PADDING + r"$$\|(3, 4)\| = 3 + 4$$ $$\|(5, 12)\| = 5 + 12$$ $$\|(6, 8)\| = @$$"
    assert found(norms.replace("@", "6 + 8")) == ["inconclusive"] * 3
    assert found(norms.replace("@", "10")) == ["refuted", "refuted", "holds"]
