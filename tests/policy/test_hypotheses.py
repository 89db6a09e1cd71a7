"""A step may rest on something that its note says, and that cannot be imposed."""

import pytest

from tests.notes import check, verdicts
from tests.policy.test_long_documents import PADDING

NUMBERS = r"Let $x, y \in \mathbb{R}$. "
VECTORS = r"Let $x, y \in \mathbb{R}^n$ and $A \in \mathbb{R}^{n \times n}$. "
SQUARE = r"$$(x + y)^2 = x^2 + 2xy + y^2 = x^2 + y^2$$"
POLISH = (
    "Macierz nazywamy trójkątną, jeśli pod przekątną ma same zera. Wtedy łatwo policzyć jej "
    "wyznacznik, bo wystarczy pomnożyć kolejne wyrazy stojące na głównej osi."
)


def last(text):
    return check(text).claims[-1].report


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (NUMBERS + r"For @, $$(1 + x)^2 = 1 + 2x$$", r"x \ll 1"),
        (NUMBERS + r"$$(x + y)^2 = x^2 + 2xy$$ because of @.", r"y \ll x"),
        (NUMBERS + r"Since @, $$(x + y)^2 = 4xy$$", r"x \approx y"),
        (NUMBERS + r"When @, $$(x + y)^2 = 4xy$$", r"x \to y"),
        (VECTORS + r"If @, $$(x^T y)^2 = \|x\|^2 \|y\|^2$$", r"x \parallel y"),
        (VECTORS + r"Suppose @. We go on. $$\|x + y\|^2 = \|x\|^2 + \|y\|^2$$", r"x \perp y"),
        (VECTORS + r"If @ then $$\|x + Ax\|^2 = \|x\|^2$$", r"x \in \mathcal{N}(A)"),
        (r"Let $a, b$ be positive integers. If @, $$\gcd(a, b) \cdot b = ab$$", r"a \mid b"),
    ],
)
def test_a_formula_that_ties_its_symbols_is_named(text, said):
    report = last(text.replace("@", f"${said}$"))
    assert report.verdict == "inconclusive"
    assert said in report.reason
    assert last(text.replace("@", r"$u \ll v$")).verdict == "refuted"


def test_such_a_formula_ends_with_its_sentence():
    assert last(NUMBERS + r"Often $y \ll x$. We expand: " + SQUARE).verdict == "refuted"


def test_independence_is_read_and_excuses_no_slip():
    text = r"Let $X, Y$ be random variables, and suppose $X \perp Y$. $$\mathrm{Var}(X - Y) = @$$"
    assert verdicts(text.replace("@", r"\mathrm{Var}(X) + \mathrm{Var}(Y)")) == ["holds"]
    assert verdicts(text.replace("@", r"\mathrm{Var}(X) - \mathrm{Var}(Y)")) == ["refuted"]


APPEALS = [
    "By the constraint, @",
    "By the previous lemma, @",
    "Using (3), @",
    "In the limit, @",
    "Since the cross term is zero, @",
    "@ where the last step uses the hypothesis.",
    "@ The cross term vanishes.",
]


@pytest.mark.parametrize("words", APPEALS)
def test_a_step_that_appeals_to_a_fact_may_drop_a_term_but_not_change_a_sign(words):
    text = PADDING * (APPEALS.index(words) % 2) + NUMBERS + words  # short and long notes in turn
    assert verdicts(text.replace("@", SQUARE)) == ["holds", "inconclusive"]
    flipped = SQUARE.replace("x^2 + y^2", "x^2 + y^2 - 2xy")
    assert verdicts(text.replace("@", flipped)) == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        (r"x^2 + 2xy + y^2 = x^2 + y^2", "refuted"),
        (r"x^2 + 2xy + y^2 \overset{(a)}{=} x^2 + y^2", "inconclusive"),
        (r"x^2 + 2xy + y^2 = x^2 + y^2 \quad \text{by (3)}", "inconclusive"),
        (r"x^2 + \cancelto{0}{2xy} + y^2 = x^2 + y^2", "inconclusive"),
        (r"\underbrace{x^2 + y^2}_{1} + 2xy = 1 + 2xy", "inconclusive"),
    ],
)
def test_a_mark_on_a_step_appeals_to_a_fact(step, verdict):
    assert verdicts(f"{NUMBERS}$$(x + y)^2 = {step}$$") == ["holds", verdict]


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (POLISH, "inconclusive"),
        ("The matrix is given, and we work out what its determinant is. " * 3, "refuted"),
    ],
)
def test_words_in_any_other_language_may_give_the_reason(words, verdict):
    text = r"$T \in \mathbb{R}^{n \times n}$. @ $$\det(T) = \prod_{i=1}^n T_{ii}$$"
    assert verdicts(text.replace("@", words)) == [verdict]


@pytest.mark.parametrize(
    ("used", "verdict"), [("x + y = 1", "inconclusive"), ("u + v = 1", "refuted")]
)
def test_an_equation_may_be_named_after_the_step_that_uses_it(used, verdict):
    step = r"$$x e^x + y e^x - x y = (x + y) e^x - x y = e^x - x y$$"
    second = check(f"{NUMBERS}{step}\n\nIn the last part we used ${used}$.").claims[1]
    assert second.report.verdict == verdict
    assert verdict == "refuted" or "was not understood" in second.report.reason


def test_a_step_may_put_in_a_derivative_that_an_equation_gave():
    given = r"Let $y = x^3$. On a path, $u/v = \frac{dy}{dx} = \frac{y^2 - x}{y}$. "
    step = r"$$-e^x y + e^x \frac{dy}{dx} = -e^x \frac{x}{y}$$"
    assert last(given + step).verdict == "inconclusive"
    assert last("Let $y = x^3$. " + step).verdict == "refuted"


@pytest.mark.parametrize(("name", "verdict"), [("y", "inconclusive"), ("z", "refuted")])
def test_a_name_whose_derivative_was_given_is_not_held_constant(name, verdict):
    text = rf"Let $u = x + y$ and $x, y \in \mathbb{{R}}$. We have $\frac{{d{name}}}{{dx}} > 0$."
    assert last(text + r"$$\frac{du}{dx} = 1 + \sin u$$").verdict == verdict


def test_a_numbered_constant_may_give_way_to_the_next():
    assert last(r"$$(1 + x^2) C_1 = (1 + x^2) C_2$$").verdict == "inconclusive"
    assert last(r"$$(1 + x^2) C_1 = (1 - x^2) C_1$$").verdict == "refuted"


def test_words_that_lead_to_the_next_display_say_nothing_of_this_one():
    text = NUMBERS + SQUARE + r" Now use the constraint, $$x + y = y + x$$"
    assert verdicts(text) == ["holds", "refuted", "holds"]


def test_a_constraint_that_was_read_excuses_nothing():
    text = r"Let $x, y \in \mathbb{R}$ with $x > y$. By the constraint, $$|x - y| + y = x + @$$"
    assert verdicts(text.replace("@", "0")) == ["holds"]
    assert verdicts(text.replace("@", "x y^2")) == ["refuted"]


@pytest.mark.parametrize(
    ("text", "meant", "slip"),
    [
        ("$$E[X] = @$$", r"P(X = 1) + 2 P(X = 2) + 3 P(X = 3)", "E[X^2]"),
        (r"$$\int p(y | x) p(x) dx = @$$", "E_X[p(y | x)]", "2 p(y)"),
    ],
)
def test_a_mean_may_be_written_loosely(text, meant, slip):
    words = "Let $X$ and $Y$ be random variables. "
    assert last(words + text.replace("@", meant)).verdict != "refuted"
    assert last(words + text.replace("@", slip)).verdict == "refuted"


@pytest.mark.parametrize(("order", "verdict"), [("2", "holds"), ("3", "refuted")])
def test_where_a_name_goes_is_read_beside_a_remainder(order, verdict):
    assert verdicts(rf"As $h \to 0$, $$e^h = 1 + h + O(h^{order})$$") == [verdict]


def test_no_fact_excuses_a_lost_factor_of_two():
    step = r"$$(x + y)^2 - (x - y)^2 \overset{(a)}{=} 2xy$$"
    assert verdicts(NUMBERS + step) == ["refuted"]


@pytest.mark.parametrize(
    ("aside", "verdict"), [("& (x > x_0 = f(y))", "inconclusive"), ("", "refuted")]
)
def test_a_bound_may_rest_on_one_that_stands_beside_it(aside, verdict):
    rows = rf"(x + y)^2 &= x^2 + 2xy + y^2 {aside} \\ &\le 2x^2 + y^2"
    assert last(rf"{NUMBERS}\begin{{align}} {rows} \end{{align}}").verdict == verdict
