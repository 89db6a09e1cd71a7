"""What is true only of real numbers, smooth functions or the usual norm must not pass for more."""

import pytest

from tests.notes import check, verdicts

PARALLELOGRAM = r"$$\|x+y\|^2 + \|x-y\|^2 = 2\|x\|^2 + 2\|y\|^2$$"

# What must not hold, the advice on it, and a true claim in the same notation.
TWINS = [
    (
        r"Let $f$ be a function. $$\lim_{x \to a^+} f(x) = \lim_{x \to a^-} f(x)$$",
        "if f is continuous",
        r"Let $f$ be continuous. $$\lim_{x \to a^+} f(x) = \lim_{x \to a^-} f(x)$$",
    ),
    (
        r"$$\lim_{x \to a} f(x) = f(a)$$",
        "if f is continuous",
        r"$$\lim_{x \to a} 2 f(x) = 2 \lim_{x \to a} f(x)$$",
    ),
    (f"For any norm, {PARALLELOGRAM}", "not for every norm", f"For vectors, {PARALLELOGRAM}"),
    (
        f"Take a normed space. {PARALLELOGRAM}",
        "not for every norm",
        r"Take a normed space. $$\|x + y\| \le \|x\| + \|y\|$$",
    ),
    (
        r"For these operators, $$\hat x \hat p = \hat p \hat x$$",
        "not for matrices",
        r"For these estimates, $$\hat x \hat p = \hat p \hat x$$",
    ),
    (
        "Let $A$ and $B$ be sets. $$(A - B) + B = A$$",
        "may be sets",
        "Let $A$ and $B$ be areas. $$(A - B) + B = A$$",
    ),
    (r"$$\int_0^T v(t) dt = \frac{v T^2}{2}$$", "may be a function", "$$2 v(t) = v(t) + v(t)$$"),
    ("$$Re(zw) w = Re(z) w^2$$", "", "$$2 Re(z) = Re(z) + Re(z)$$"),
    ("$$y(2t) - y(t) = y(t)$$", "", "$$(x + y) x = x(x) + x(y)$$"),
    ("Let $z = a + bi$. $$|z|^2 = z^2$$", "imaginary unit", "$$|3 + 4i| = 5$$"),
    (
        r"$$(\vec a \cdot \vec b)^2 = \vec a^2 \vec b^2$$",
        "has an arrow",
        r"$$\vec a \cdot \vec b = \vec b \cdot \vec a$$",
    ),
    (r"$$\max(f + g) = \max f + \max g$$", "of one number", r"$$\max(f, g) = \max(g, f)$$"),
    ("$$O(n) - O(n) = 0$$", "remainder is zero", "$$O(n) - O(n) = O(n)$$"),
    ("$$1 + h + O(h^2) = 1 + h$$", "remainder is zero", "$$1 + h + O(h^2) = e^h$$"),
    (r"$$\ln e^{2 \pi i} = 2 \pi i$$", "imaginary unit", r"$$\ln e^{2 \pi x} = 2 \pi x$$"),
    (r"$$(e^{2 \pi i})^x = e^{2 \pi i x}$$", "imaginary unit", r"$$(e^{i x})^n = e^{i n x}$$"),
    (r"$$\nabla (x^2 + y^2) = 2x$$", r"\nabla_{x}", r"$$\nabla (x^2 + y^2) = (2x, 2y)$$"),
    (r"$$\nabla (x y) = y$$", r"\nabla_{x}", r"$$\nabla (x^T y) = y$$"),
    (r"$$\nabla^2 (x^2 + y^2) = 2$$", r"\nabla_{x}", r"$$\nabla^2 (x^2 + y^2) = 4$$"),
    (
        r"Let $f(x, y) = x^2 y$. $$\nabla f = 2xy$$",
        "a column of 2",
        r"Let $f(x, y) = x^2 y$. $$\nabla f = (2xy, x^2)$$",
    ),
    (
        r"Let $F(x) = Ax$. $$\nabla \cdot F(x) = A^T$$",
        "",
        r"$$\nabla_x \cdot (Ax) = \operatorname{tr} A$$",
    ),
    ("For matrices, $$e^{A+B} = e^A e^B$$", "not for matrices", "For areas, $$e^{A+B} = e^A e^B$$"),
    (
        r"Let $y$ be a function of $x$. $$\frac{d}{dx}(xy) = y$$",
        "said to depend on x",
        r"Let $y$ be a function of $x$. $$\frac{d}{dx}(xy) = y + x \frac{dy}{dx}$$",
    ),
    (
        r"Here $u$ depends on $t$. $$\frac{d}{dt}(u t^2) = 2ut$$",
        "said to depend on t",
        r"Here $u$ depends on $s$. $$\frac{d}{dt}(u t^2) = 2ut$$",
    ),
    (
        r"Differentiating implicitly, $$\frac{d}{dx}(x^2 + y^2) = 2x$$",
        "said to depend on x",
        r"Differentiating implicitly, $$\frac{\partial}{\partial x}(x^2 + y^2) = 2x$$",
    ),
    (r"$$\Theta(n) - \Theta(n) = 0$$", "as orders", r"$$\Theta (a + b) = \Theta a + \Theta b$$"),
    ("$$D(fg) = (Df) g$$", "an operator", "$$D(f + g) = Df + Dg$$"),
    (r"$$\delta(xy) = y \delta x$$", "an operator", "$$c(xy) = y c x$$"),
    (r"$$\frac{Dy}{Dx} = \frac{y}{x}$$", "an operator", r"$$\frac{Ay}{Ax} = \frac{y}{x}$$"),
    (r"$$\nabla (r \cos\theta) = -r \sin\theta$$", "", r"$$\nabla (r \theta^2) = 2 r \theta$$"),
    ("$$2 x(t) * h(t) = 2 x(t) h(t)$$", "convolution", "$$2 f(x) * g(x) = 2 f(x) g(x)$$"),
]


@pytest.mark.parametrize(("narrow", "advice", "true"), TWINS)
def test_a_link_does_not_hold_for_a_special_case(narrow, advice, true):
    reports = [link.report for link in check(narrow).claims]
    assert "holds" not in [report.verdict for report in reports]
    assert advice in "".join(report.reason or "" for report in reports)
    assert verdicts(true) == ["holds"]


@pytest.mark.parametrize("formula", [r"\infty - \infty = 0", "4 = 4 : 2"])
def test_what_is_no_arithmetic_stays_unread(formula):
    result = check(f"$${formula}$$")
    assert result.unread
    assert not result.claims


@pytest.mark.parametrize("word", ["increasing", "bounded", "positive", "continuous"])
def test_an_adjective_does_not_make_a_number_of_a_function(word):
    said = f"Let $g$ be {word}."
    assert "holds" not in verdicts(f"{said} $$2 g(x + y) = 2 g(x) + 2 g(y)$$")
    assert verdicts(rf"{said} $$\frac{{d}}{{dx}} g(x)^2 = 2 g(x) g'(x)$$") == ["holds"]


def test_a_step_before_a_sum_in_brackets_stays_a_factor():
    assert verdicts("Let $h > 0$. $$h(x + y) = hx + hy$$") == ["holds"]


@pytest.mark.parametrize(
    ("said", "verdict"),
    [("For all real $x$,", "refuted"), (r"For $x \ne 0$,", "inconclusive"), ("Recall:", "holds")],
)
def test_a_logarithm_does_not_make_positive_what_was_just_called_real(said, verdict):
    assert verdicts(rf"{said} $$\ln x^2 = 2 \ln x$$") == [verdict]
    assert verdicts(rf"{said} $$\ln x^2 = 2 \ln |x|$$") == ["holds"]


@pytest.mark.parametrize(
    "regions", [(r"\Gamma", r"\Lambda", r"\Delta"), ("X", "X_1", "X_2"), ("C", "A", "B")]
)
def test_named_regions_are_not_all_the_whole_line(regions):
    whole, one, other = (rf"\int_{{{region}}} e^{{-x^2}} dx" for region in regions)
    assert verdicts(f"$${whole} = {one} + {other}$$") == ["inconclusive"]
    assert verdicts(f"$${one} + {other} = 2 {whole}$$") == ["inconclusive"]
    assert verdicts(f"$${one} + {one} = 2 {one}$$") == ["holds"]
