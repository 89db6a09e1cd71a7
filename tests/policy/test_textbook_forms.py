"""Identities as textbooks print them, with nothing declared. Each has a twin with one slip."""

import pytest

from tests.notes import check, read, verdicts

# The @ stands for the right text, and then for the wrong one.
FORMS = [
    (
        r"For $x = 0, \dots, n$, $$\binom{n}{x} = \frac{n (n-1) (n-2) \dots (n-x+1)}{@}$$",
        "x!",
        "x! + 1",
    ),
    (r"$$(y - t) y (1 - y) = @ (t - y) y (1 - y)$$", "-", ""),
    (r"$$2 (Q^\pi(s, a) - V^{\pi}(s)) = 2 Q^{\pi}(s, a) @ 2 V^\pi(s)$$", "-", "+"),
    (r"$$\sum_{\substack{n=1 \\ n \text{ odd}}}^\infty \frac{1}{2^n} = \frac{@}{3}$$", "2", "1"),
    (r"$$\sum_{n=1, n \text{ even}}^\infty \frac{1}{2^n} = \frac{@}{3}$$", "1", "4"),
    (r"$$\frac{d}{dx} (x^2 y) = x^2 \frac{dy}{dx} @ 2 x y$$", "+", "-"),
    (r"$$\sum_{i=1}^{\lfloor n/2 \rfloor} (2i @ 1) = \lfloor n/2 \rfloor^2$$", "-", "+"),
    (r"$$\sum_{k=\lceil n/2 \rceil}^n 2 = 2 (n - \lceil n/2 \rceil @ 1)$$", "+", "-"),
    (r"$$(1 - r) \sum_{j=0}^{T-t} r^j = 1 - r^{T-t@}$$", "+1", ""),
    (r"$$\max(x_1, \dots, x_n) + c = \max(x_1 @ c, \dots, x_n @ c)$$", "+", "-"),
    (r"$$\frac{d}{dx} \int_0^{x^2} f(t) dt = @ f(x^2)$$", "2x", "x"),
    (r"Let $y = e^{rx}$. Then $$y'' - 6y' = r^2 e^{rx} @ 6 r e^{rx}$$", "-", "+"),
    (r"$$\left[ \frac{e^{-st}}{-s} \right]_{t=0}^\infty = \frac{@}{s}$$", "1", "2"),
    (r"$$[1, \dots, 1] [x_1, \dots, x_n]^T = @$$", r"\sum_{i=1}^n x_i", r"2 \sum_{i=1}^n x_i"),
    (
        r"$$g(x; \sigma^2) = \frac{x}{\sigma}$$ With $\sigma > 0$, $$\sigma g(x; 4) = \sigma x @$$",
        "/ 2",
        "/ 4",
    ),
    (r"$$p(x) = \prod_{t=@}^T p(x_t \mid x_{<t})$$", "1", "2"),
    (r"$$p(x_1, \dots, x_T) = \prod_{t=@}^T p(x_t \mid x_1, \dots, x_{t-1})$$", "1", "2"),
    (r"$$P(x_1, \dots, x_t) = P(x_1, \dots, x_{t-1}) @ P(x_t \mid x_{t-1}, \dots, x_1)$$", "", "/"),
    (r"The number $e$ is a constant. $$\frac{d e^{2x}}{dx} = @ e^{2x}$$", "2", ""),
    (r"Let $e = y - x$ be the error. $$\frac{d}{dx} e^{2x} = @ e^{2x}$$", "2", "4"),
    (r"$$\sum_{k=1}^{2n} a_k = \sum_{k=1}^n a_{2k} @ \sum_{k=1}^n a_{2k-1}$$", "+", "-"),
    (r"$$\sum_{i=1}^{n-1} x_i @ x_n = \sum_{i=1}^n x_i$$", "+", "-"),
    (r"$$\sum_{i=1}^n (x_{i+1} - x_i) = x_{n+1} @ x_1$$", "-", "+"),
    (r"$$\lfloor n/2 \rfloor + \lceil n/2 \rceil = @$$", "n", "n + 1"),
    (
        r"Let $f: \mathbb{R}^m \to \mathbb{R}$ and $g: \mathbb{R}^n \to \mathbb{R}^m$. With the "
        r"Jacobian, $$\nabla (f \circ g)(x) = @ J_g(x)^T \nabla f(g(x))$$",
        "",
        "2",
    ),
    (r"Let $f(x) = A x + x$. Its Jacobian is $$J_f(x) = A @ I$$", "+", "-"),
    (r"$$1 + r + r^2 + \cdots + r^{n-1} = \frac{1 - r^{@}}{1 - r}$$", "n", "n+1"),
    (r"$$(x^n \sin x)' = n x^{n-1} \sin x @ x^n \cos x$$", "+", "-"),
    (r"$$\left(\frac{f(t)}{g(t)}\right)' = \frac{f'(t) g(t) @ f(t) g'(t)}{g(t)^2}$$", "-", "+"),
    (r"$$y = f(x) = x^2$$ $$f'(x) = @ x$$", "2", "3"),
    (r"Let $z = f(x, y) = x^2 y$. Then $$f(3, 2) = @$$", "18", "12"),
    (r"$$a = g(z) = \frac{1}{1 + e^{-z}}$$ $$\frac{da}{dz} = a (1 @ a)$$", "-", "+"),
    (r"$$\nabla (x^2 y) = \begin{pmatrix} @ x y \\ x^2 \end{pmatrix}$$", "2", "3"),
    (
        r"Let $f(x, y) = x^2 y + y^3$. "
        r"$$\nabla^2 f(1, 2) = \begin{pmatrix} 4 & 2 \\ 2 & @ \end{pmatrix}$$",
        "12",
        "6",
    ),
    (r"$$\frac{d}{dx} \cosec x = @ \cosec x \cot x$$", "-", ""),
    (r"$$s = s(t) = 5t^2$$ $$s'(t) = @ t$$", "10", "5"),
    (r"$$\min_w J(w) = \|Xw - y\|^2$$ $$\nabla_w J(w) = @ X^T (Xw - y)$$", "2", ""),
    (r"Let $J(w, b) = w^2 b$. $$\nabla J(w, b) = (@ w b, w^2)$$", "2", "3"),
    (r"$$F = (x^2, xy, z)$$ $$\nabla \cdot F = @ x + 1$$", "3", "2"),
    (r"$$r(t) = \langle t, t^2, t^3 \rangle$$ $$r'(t) = \langle 1, @ t, 3t^2 \rangle$$", "2", "3"),
    (r"Let $y = x^3$. By the chain rule, $$y' = @ x^2$$", "3", "2"),
    (r"$$\text{minimize} \quad f(w) = \|Xw - y\|^2$$ $$\nabla f(w) = @ X^T (Xw - y)$$", "2", ""),
    (r"Let $g(z)$ denote $\frac{1}{1 + e^{-z}}$. $$g'(z) = g(z) (1 @ g(z))$$", "-", "+"),
    (r"Let $u$ be $x^2 + 1$. $$\frac{du}{dx} = @ x$$", "2", "3"),
    (r"Write $r$ for $y - Xw$. $$\nabla_w r^T r = @ 2 X^T r$$", "-", ""),
    (r"We define $m$ as $\frac{a + b}{2}$, the midpoint. $$m - a = \frac{b @ a}{2}$$", "-", "+"),
    (r"$$(e^{2x})'' = @ e^{2x}$$", "4", "2"),
    (r"$$P(X > x) = 1 @ P(X \le x)$$", "-", "+"),
    (r"$$P(A) + P(A^c) = @$$", "1", "2"),
    (r"Let $A \in \mathbb{R}^{n \times n}$. $$\|A\|_2 @ \|A\|_F$$", r"\le", "="),
    (r"$$(A \otimes B)(C \otimes D) = @ \otimes BD$$", "AC", "CA"),
    (r"$$\mathrm{vec}(AXB) = (@ \otimes A) \mathrm{vec}(X)$$", "B^T", "B"),
    (r"$$\nabla_x \|x\| = \frac{x}{\|x\|@}$$", "", "^2"),
    (r"$$\frac{\partial}{\partial X} \mathrm{tr}(A X) = @$$", "A^T", "A"),
    (r"$$\nabla_w^2 \|X w - y\|^2 = @ X^T X$$", "2", ""),
    (r"$$\sum_i \frac{e^{z_i}}{\sum_j e^{z_j}} = @$$", "1", "0"),
    (r"Let $T(x) = x^2$. $$\frac{\partial}{\partial \eta} \eta^T T(x) = @$$", "x^2", "2x"),
    (r"$$p(X) = \sum_{k=1}^K p(X \| M_k) p(M_k)@$$", "", "^2"),
    (r"$$1 + 3 + 5 + \dots + (2n - 1) = @$$", "n^2", "n(n + 1)"),
    (r"$$\frac12 + \frac16 + \dots + \frac{1}{n(n+1)} = \frac{n}{@}$$", "n + 1", "2n"),
    (r"$$\min_x (x^2 + b x) = -\frac{b^2}{@}$$", "4", "2"),
    (r"For $y > 0$, $$\sup_x (x y - e^x) = y \log y @ y$$", "-", "+"),
    (r"For every integer $n \ge 10$, $$2^n @ n^3$$", r"\ge", r"\le"),
    (r"For every integer $n \ge 2$, $$2^n \le @$$", "n^n", "n^3"),
    (r"For every positive integer $n$, $$n \bmod 10 = @$$", r"n - 10 \lfloor n/10 \rfloor", "n"),
    (r"For every positive integer $n$, $$\sum_{k=1}^n \frac{1}{k@} \le 3$$", "^2", ""),
    (r"$$\begin{aligned} 2 l - 2 &= 2 (l - @) \\ &= l + l - 2 \end{aligned}$$", "1", "2"),
    (r"$$E((X - EX)(Y - EY)) = E(XY) @ EX \cdot EY$$", "-", "+"),
    (r"$$\cos(n \pi) = (-1)^{@}$$", "n", "n + 1"),
    (r"$$\int_0^\infty e^{-\lambda t} dt = \frac{1}{@}$$", r"\lambda", r"\lambda^2"),
    (r"$$\sum_{k=@}^\infty x^k = \frac{1}{1 - x}$$", "0", "1"),
    (r"$$\sum_{i=1}^n (x_i - \bar x_n)^2 = \sum_{i=1}^n x_i^2 @ n \bar x_n^2$$", "-", "+"),
    (
        r"$$\begin{aligned} 2 \text{tr}(A + B) &= 2 (\text{tr} A @ \text{tr} B) \\"
        r"&= \text{tr}(2A + 2B) \end{aligned}$$",
        "+",
        "-",
    ),
]


@pytest.mark.parametrize(("text", "right", "wrong"), FORMS)
def test_a_form_holds_and_its_twin_is_refuted(text, right, wrong):
    assert set(verdicts(text.replace("@", right))) == {"holds"}
    assert verdicts(text.replace("@", wrong))[0] == "refuted"


@pytest.mark.parametrize(
    ("text", "guess"),
    [
        (r"$$\lfloor n/2 \rfloor + \lceil n/2 \rceil = n$$", r"n \in \{1, \dots, 7\}"),
        (r"$$\sum_{k=0}^\infty x^k = \frac{1}{1 - x}$$", r"x \in (-1, 1)"),
    ],
)
def test_a_narrower_domain_is_said_and_can_be_declared(text, guess):
    assert check(text).claims[0].assuming == (guess,)
    assert verdicts(f"<!-- verify\n{guess}\n-->\n{text}", infer=False) == ["holds"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$e^{i \theta} = \cos \theta + i \sin \theta$$",
        r"$$\mathbb{E}[\mathbf{1}_A] = P(A)$$",
        r"$$\frac{3}{2} = 1\frac{1}{2}$$",
        r"$$\log 1000 = 3$$",
        r"For random variables, $$P(X + Y = n) = \sum_{i=0}^n P(X = i, Y = n - i)$$",
        r"$$\mathbf{a} \times \mathbf{b} = -\mathbf{b} \times \mathbf{a}$$",
        r"$$(y - a x)' = y' - a x'$$",
        r"$$a \times b = -b \times a$$",
        r"On $[0, 2]$ we have $$\max_x x^2 = 4$$",
        r"$$\mathbb{1}[x > 100] = 1$$",
        r"Over the sphere, $$\max_u u^T a = \|a\|$$",
        r"$$c_i - \sum_{i=1}^n a_i^2 = -\frac12 \sum_{i=1}^n 2 a_i^2 + c_i$$",
        r"Under our $\langle \cdot, \cdot \rangle$, $$\langle (1, 0), (0, 1) \rangle = 2$$",
        r"The proof relies on the property $p(x \mid y) = p(x \mid y, z)$.",
        r"Here $c$ is the normalising constant. $$\int_0^1 c x^2 dx = 1$$",
        r"With class probabilities, $$\sum_k p_k(x) (1 - p_k(x)) = 1 - \sum_k p_k(x)^2$$",
        r"$$KL(q \| p) = -H(q, p) - H(q)$$ The cross-entropy is $H(q, p) = \int q(x) \log p(x)$.",
        r"$$e^{1 + 0.25 12} = e^4$$",
        r"Let $K$ be positive definite. $$\frac{\partial}{\partial K} \log \|K\| = K^{-1}$$",
        r"$$R(w) = \sum_{i=1}^N f_i(w)^2$$ $$R(w) = \sum_{i=1}^N R_i = \sum_{i=1}^N f_i(w)^2$$",
        r"$$\frac{d}{dx} (x^2 + \sin y) = 2x + 1$$",
        r"$$\frac{\partial}{\partial w} w g(w^2) = g(w^2) + w \frac{\partial}{\partial w} g(u)$$",
        r"Let $z$ have the density $p(z) = e^{-z}$, and $y = 3z$. $$p(y) = p(y/3) \cdot \frac13$$",
        r"$$\min_x (a x^2 + b x + c) = c - \frac{b^2}{4a}$$",
    ],
)
def test_a_true_form_that_cannot_be_checked_is_not_refuted(text):
    assert "refuted" not in [link.report.verdict for link in check(text).claims]


def test_an_entry_of_a_product_is_worked_out_and_not_supposed():
    text = r"It is the matrix such that $$[a b^T]_{ij} = @$$"
    assert verdicts(text.replace("@", "a_i b_j")) == ["holds"]
    assert verdicts(text.replace("@", "a_j b_i")) == ["inconclusive"]


@pytest.mark.full_search
@pytest.mark.parametrize(("factor", "verdict"), [(r"3 \sqrt{n}", "holds"), ("3", "refuted")])
def test_a_constant_in_a_bound_is_tried_on_long_vectors(factor, verdict):
    assert verdicts(rf"Let $x \in \mathbb{{R}}^n$. $$\|x\|_1 \le {factor} \|x\|_2$$") == [verdict]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$\langle Ax, y \rangle = \langle x, @ y \rangle$$", "A^T", "A"),
        (r"$$(AB)^{-1} = @$$", "B^{-1} A^{-1}", "A^{-1} B^{-1}"),
        (r"$$A^{-1} - B^{-1} = @$$", "A^{-1} (B - A) B^{-1}", "(B - A) A^{-1} B^{-1}"),
    ],
)
def test_capitals_that_act_as_matrices_are_not_taken_for_numbers(text, right, wrong):
    assert verdicts(text.replace("@", right)) == ["holds"]
    assert verdicts(text.replace("@", wrong)) == ["inconclusive"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$e^{A + B} = e^A e^B$$ for matrices $A$ and $B$.",
        r"Let $A, B$ be positive definite matrices. $$\log(AB) = \log A + \log B$$",
        r"Let $X \in \mathbb{R}^{n \times p}$. $$(X^T X)^{-1} = X^{-1} X^{-T}$$",
    ],
)
def test_what_is_true_only_of_numbers_or_of_square_matrices_does_not_hold(text):
    assert "holds" not in [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$$\int_1^3 (1 - t) \, dt = t - \frac{t^2}{2} \Big|_1^3 = -2$$", ["holds", "holds"]),
        (r"$$\int_1^3 (1 - t) \, dt = t - \frac{t^2}{2} \Big|_1^3 = -4$$", ["holds", "refuted"]),
        (r"$$5 + \int_0^1 2t \, dt = 5 + t^2 \Big|_0^1 = 6$$", ["holds", "holds"]),
        (r"$$c + \int_0^1 2ct \, dt = c + c t^2 \Big|_0^1 = 2c$$", ["holds", "holds"]),
    ],
)
def test_an_evaluation_bar_takes_in_the_terms_in_its_variable(text, expected):
    assert verdicts(text) == expected


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"$$W_2 (W_1 x) = W_1 W_2 x$$", "inconclusive"),
        (r"$$W_2 (W_1 x) = W_2 W_1 x$$", "holds"),
        (r"$$(A + B)^2 = A^2 + 2AB + B^2$$", "inconclusive"),
        (r"For real numbers $A$ and $B$, $$(A + B)^2 = A^2 + 2AB + B^2$$", "holds"),
        (r"$$A(x + 1) + B(x - 1) = (A + B)x + A - B$$", "holds"),
    ],
)
def test_capitals_commute_only_if_they_are_said_to_be_numbers(text, verdict):
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("<!-- verify\nx \\in \\mathbb{R}\n-->\n$$x^2 + 1 > 2x$$", "refuted"),
        (r"$$e^x > 1 + x$$", "inconclusive"),
        (r"For distinct $a, b > 0$, $$a^2 + b^2 > 2ab$$", "inconclusive"),
        (r"For $x > 0$, $$e^x > 1 + x$$", "holds"),
        (r"For real $x \ne 0$, $$e^x > 1 + x$$", "holds"),
    ],
)
def test_a_strict_bound_does_not_hold_where_its_sides_meet(text, verdict):
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(("factor", "verdict"), [("x", "holds"), ("(x + 1)", "refuted")])
def test_a_known_function_stays_known_though_it_is_called_a_function(factor, verdict):
    text = rf"The function $\Gamma(x)$ is well known. $$\Gamma(x + 1) = {factor} \Gamma(x)$$"
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(
    ("meets", "stays_clear"),
    [("(x - 1/3)^2 > 0", "(x - 1/3)^2 > -1"), ("x^2 + 9 > 6x", "x^2 + 10 > 6x")],
)
def test_a_strict_bound_is_tried_at_the_numbers_that_it_shows(meets, stays_clear):
    assert verdicts(f"$${meets}$$") == ["inconclusive"]
    assert verdicts(f"$${stays_clear}$$") == ["holds"]


@pytest.mark.full_search
def test_a_bound_in_two_whole_numbers_is_tried_far():
    text = r"For all integers $m, n \ge 1$, $$m n \le @$$"
    assert verdicts(text.replace("@", "4 (m + n)")) == ["refuted"]
    assert verdicts(text.replace("@", "(m + n)^2")) == ["holds"]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$\int_{-1}^1 \frac{1}{\sqrt{1 - x^2}} dx = @$$", r"\pi", "3.2"),
        (r"$$\int_{-1}^1 \frac{dx}{(3 - x) \sqrt{1 - x^2}} = \frac{\pi}{\sqrt{@}}$$", "8", "9"),
        (r"For $a = b = 0$, $$(x + a)(x + b) = @$$", "x^2", "2 x^2"),
        (r"$$\arg\max_y p(y | x) = \arg\max_y p(x | y) @$$", "p(y)", ""),
        (
            r"Let $\sigma > 0$. With variance $\sigma^2$, let $X \sim \mathcal{N}(\mu, \sigma^2)$."
            r"$$\frac{X - \mu}{\sigma} \sim \mathcal{N}(0, @)$$",
            "1",
            "2",
        ),
        (
            r"Let $m \le p$ and $x \in \mathbb{R}^{m \times p}$."
            r"$$\frac{87}{27} \cdot 2.96 = @$$",
            "9.54",
            "9.94",
        ),
    ],
)
def test_a_usual_result_holds_and_its_twin_does_not(text, right, wrong):
    assert verdicts(text.replace("@", right)) == ["holds"]
    assert verdicts(text.replace("@", wrong)) == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$\frac{d}{dt} \sum_k (\ln(t x_k) - t x_k) = \sum_k \frac{d}{dt} \ln(t x_k) - t x_k$$",
        r"For a vector $x$, $$\frac{\partial (x^T x)}{\partial x} = 2 x^T$$",
        r"Let $F(t) = 1 - e^{-t}$. $$\frac{P(T > 5)}{P(T > 4)} = \frac{1 - F(5)}{1 - F(4)}$$",
        r"By months, $$N = 12$$ By days instead: $$N = 365$$",
        r"$$(109.4 + X)(e^{0.63} - 1) = X$$",
        r"Let $c$ be the normalising constant. $$\sum_{k=1}^m c \, e^{x_k} = 1$$",
        r"Let $x_1, \dots, x_n$ be a sample. $$T = n \cdot 0.41 = 10 \cdot 0.41$$",
    ],
)
def test_what_an_author_may_well_mean_is_not_refuted(text):
    assert "refuted" not in verdicts(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"Define $a * b = a + b - 1$. Then $$(a * b) * c = a + b + c - 2$$", "holds"),
        (r"Define $a * b = a + b - 1$. Then $$(a * b) * c = a + b + c - 1$$", "refuted"),
        (r"Define $a * b = a - b$. Then $$(a * b) * c = a * (b * c)$$", "refuted"),
        (r"Let $x \circ y = x + y + xy$. Then $$2x \circ y = y + 2x (1 + y)$$", "holds"),
        (r"Define $a \cdot b = a + 2b$. Then $$a \cdot b = b \cdot a$$", "refuted"),
        (r"Let $\langle x, y \rangle = 2 x^T y$. $$\langle x, x \rangle = 2 x^T x$$", "holds"),
        (r"Let $\langle x, y \rangle = 2 x^T y$. $$\langle x, x \rangle = x^T x$$", "refuted"),
        (r"Let $\langle x, y \rangle = 2 x^T y$. $$\|x\|^2 = \langle x, x \rangle$$", "holds"),
        (
            r"Let $x \in \mathbb{R}^n$. Define $\|x\| = \max_i |x_i|$. $$\|x\|^2 = x^T x$$",
            "refuted",
        ),
        (
            r"Let $x \in \mathbb{R}^n$. Define $\|x\| = \sum_i |x_i|$. $$\|2x\| = 2\|x\|_1$$",
            "holds",
        ),
        (r"$$x \ast y := 2x + y$$ $$x \ast y = y \ast x$$", "refuted"),
    ],
)
def test_a_sign_that_the_note_defines_stands_for_its_formula(text, expected):
    assert verdicts(text) == [expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Define $a * b = a - b$.\n\n# Next\n\n$$a * b = b * a$$", "an earlier section"),
        (r"Define $f * g = \int f(s) g(t - s) ds$. $$(f * g) h = f * (g h)$$", "was not read"),
        (r"Define $a * b = \foo{a}{b}$. $$a * b = b * a$$", "was not read"),
        ("Define $a * b = a^a + a b$. $$" + " * ".join("xyzxyzxyz") + " = x y$$", "too long"),
    ],
)
def test_a_defined_sign_that_cannot_be_written_out_is_no_product(text, cause):
    result = check(text)
    assert not result.claims
    assert any(cause in remark.message for remark in result.unread)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [(r"\sqrt{\sum_i x_i^2}", "holds"), (r"\sum_i x_i^2", "refuted")],
)
def test_the_usual_norm_spelled_out_is_a_claim(formula, expected):
    assert verdicts(rf"Let $x \in \mathbb{{R}}^n$. Define $$\|x\| = {formula}$$") == [expected]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$\vec a \times \vec b = @ \vec b \times \vec a$$", "-", ""),
        (r"$$(1, 2, 3) \times (4, 5, 6) = (-3, @, -3)$$", "6", "-6"),
        (
            r"$$\mathbf a \times (\mathbf b \times \mathbf c) = @$$",
            r"(\mathbf a \cdot \mathbf c) \mathbf b - (\mathbf a \cdot \mathbf b) \mathbf c",
            r"(\mathbf a \times \mathbf b) \times \mathbf c",
        ),
        (
            r"For the cross product, $$a \cdot b \times c = c \cdot @$$",
            r"a \times b",
            r"b \times a",
        ),
    ],
)
def test_times_between_vectors_is_the_cross_product(text, right, wrong):
    assert verdicts(text.replace("@", right)) == ["holds"]
    assert verdicts(text.replace("@", wrong)) == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$f \circ g = g \circ f$$",
        r"Let $*$ be a binary operation. $$a * b = b * a$$",
        r"Let $p, q$ be quaternions. $$pq = qp$$",
    ],
)
def test_a_product_of_things_that_we_cannot_draw_is_undecided(text):
    assert verdicts(text) == ["inconclusive"]


@pytest.mark.parametrize(("slope", "expected"), [("2x", "holds"), ("3x", "refuted")])
def test_a_nabla_may_wear_an_arrow(slope, expected):
    assert verdicts(rf"Let $f(x) = x^T x$. $$\vec\nabla f(x) = {slope}$$") == [expected]


@pytest.mark.parametrize(
    "formula",
    [r"a \wedge b = b \wedge a", r"\min(s, t) = s \wedge t", r"s + t - \min(s, t) = s \vee t"],
)
def test_a_wedge_between_values_cuts_no_side_short(formula):
    result = check(f"$${formula}$$")
    assert not result.claims
    assert "is not notation" in result.unread[0].message


def test_a_wedge_between_relations_joins_them():
    text = r"$$x + x = 2x \wedge (x + 1)^2 = x^2 + 2x - 1$$"
    assert verdicts(text) == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\frac64 = 3 : (1 + 1)", "inconclusive"),
        (r"3 \cdot 4 = 10 \sim 15", "inconclusive"),
        (r"\frac64 = 3:", "refuted"),
    ],
)
def test_a_ratio_or_a_range_is_not_taken_for_its_first_number(formula, expected):
    assert verdicts(f"$${formula}$$") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        r"Take a matrix-vector product. $$A \times (x + y) = A \times x + A \times y$$",
        r"Define $A \odot B = [\foo]$. $$A \odot (B + C) = A \odot B + A \odot C$$",
    ],
)
def test_a_sign_keeps_its_usual_meaning_where_no_other_is_given(text):
    assert check(text).claims[-1].report.verdict == "holds"


@pytest.mark.parametrize("v", [r"\vec ", r"\mathbf "])
def test_single_bars_around_a_vector_are_its_length(v):
    lengths = rf"({v}a \cdot {v}b)^2 = |{v}a|^2 |{v}b|^2"
    assert verdicts(rf"$${lengths} - |{v}a \times {v}b|^2$$") == ["holds"]
    assert verdicts(rf"$${lengths}$$") == ["refuted"]


@pytest.mark.parametrize(
    ("left", "right", "wrong"),
    [("1 & 2 & 3", "6", "7"), (r"1&0&0 \\ 0&2&0 \\ 0&0&3", r"1 \\ 2 \\ 3", r"1 \\ 2 \\ 4")],
)
def test_times_after_a_row_or_a_matrix_is_no_cross_product(left, right, wrong):
    def matrix(entries):
        return rf"\begin{{bmatrix}} {entries} \end{{bmatrix}}"

    product = matrix(left) + r" \times " + matrix(r"1 \\ 1 \\ 1")
    assert verdicts(f"$${product} = {matrix(right)}$$") == ["holds"]
    assert verdicts(f"$${product} = {matrix(wrong)}$$") == ["refuted"]


@pytest.mark.parametrize(("sign", "expected"), [("-", "inconclusive"), ("+", "refuted")])
def test_a_slash_may_divide_the_angle_of_a_squared_sine(sign, expected):
    assert verdicts(rf"$$1 {sign} \cos t = 2 \sin^2 t/2$$") == [expected]


@pytest.mark.parametrize(("below", "holds"), [("1 - r", True), ("1 + r", False)])
def test_a_lower_bound_does_not_send_a_series_to_infinity(below, holds):
    result = check(rf"Let $r > 0.5$. $$1 + r + r^2 + \dots = \frac{{1}}{{{below}}}$$")
    found = [link.report.verdict for link in result.claims]
    assert ("refuted" if holds else "holds") not in found


@pytest.mark.parametrize(
    "text",
    [
        "Let $f(x) = (x + 1)^2$. $$y = f(x) = x^2 + x + 1$$",
        "<!-- verify\nf(x) = (x + 1)^2\n-->\n\n# Later\n\n$$y = f(x) = x^2 + x + 1$$",
        r"Let $\sigma$ be the sigmoid. $$a = \sigma(z) = \frac{1}{1 + e^z}$$",
    ],
)
def test_the_middle_of_a_chain_is_a_claim_once_it_has_a_formula(text):
    assert verdicts(text) == ["refuted"]


def test_a_function_named_in_the_middle_does_not_take_a_later_formula():
    text = r"$$y = g(z) = e^z$$ $$g'(z) = g(z)$$ Now let $g(z) = z^2$. $$g'(z) = 2z$$"
    assert verdicts(text) == ["holds", "holds"]


@pytest.mark.parametrize(("power", "expected"), [("1", "holds"), ("2", "inconclusive")])
def test_a_squared_nabla_that_comes_to_zero_may_be_the_laplacian(power, expected):
    text = rf"$$\nabla^2 \frac{{1}}{{\sqrt{{x^2 + y^2 + z^2}}^{power}}} = 0$$"
    assert verdicts(text.replace("^1", "")) == [expected]


@pytest.mark.parametrize(("corner", "expected"), [("4", "inconclusive"), ("2 + 2", "refuted")])
def test_a_matrix_of_numerals_may_be_under_a_row_operation(corner, expected):
    before = rf"\begin{{bmatrix}} 1 & 2 \\ 3 & {corner} \end{{bmatrix}}"
    after = r"\begin{bmatrix} 1 & 2 \\ 0 & -2 \end{bmatrix}"
    assert verdicts(f"$${before} = {after}$$") == [expected]


@pytest.mark.parametrize(
    "formula",
    [
        r"\mathbf{i} \times \mathbf{j} = @ \mathbf{k}",
        r"\vec i \times (\vec j \times \vec i) = @ (\vec i \cdot \vec i) \vec j",
        r"(2\hat i + 3\hat j) \cdot (\hat j - \hat i) = @ 1",
    ],
)
def test_marked_letters_may_be_unit_vectors(formula):
    assert verdicts(f"$${formula.replace('@', '')}$$") == ["holds"]
    assert verdicts(f"$${formula.replace('@', '-')}$$") != ["holds"]


def test_the_value_of_a_minimum_defines_no_function():
    result = check(r"Let $f(x) = x^2 + 1$. $$\min_x f(x) = x_0^2$$ $$f(2) = 5$$")
    assert [link.report.verdict for link in result.claims] == ["holds"]


@pytest.mark.parametrize(
    "text",
    [
        r"Let $A$ be $(n + 1) \times n$.",
        "Let $x$ be $n + 1$-dimensional.",
        "Let $X$ be $N(0, 1/2)$.",
        "It may be that $u$ be $x + 1$.",
        r"$$\arg\min_w J(w) = w^*$$",
    ],
)
def test_words_that_describe_a_name_do_not_define_it(text):
    assert not read(text).reading.origins


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$\langle 3, -4 \rangle + \langle 1, 2 \rangle = \langle @ \rangle$$", "4, -2", "5, -2"),
        (r"$$\|\langle 3, -4 \rangle\| = @$$", "5", "12"),
        (r"Let $f(x, y) = x^2 y$. $$\nabla f = \langle @ x y, x^2 \rangle$$", "2", "-2"),
        (r"Let $S_n = n (n + 1) / 2$. Then $$S_{10} = @$$", "55", "45"),
        (r"Let $f: x \mapsto x^2$. $$f'(x) = @ x$$", "2", "3"),
        (r"$$x^2 + 1 =: f(x)$$ $$f'(x) = @ x$$", "2", "3"),
        (r"The product rule: $$(uv)' = u'v @ uv'$$", "+", "-"),
        (r"The quotient rule: $$\left(\frac{f}{g}\right)' = \frac{f'g @ fg'}{g^2}$$", "-", "+"),
    ],
)
def test_a_form_of_school_calculus(text, right, wrong):
    assert verdicts(text.replace("@", right)) == ["holds"]
    assert verdicts(text.replace("@", wrong)) == ["refuted"]


def test_a_first_member_may_be_an_exception_to_its_formula():
    assert verdicts(r"Let $a_n = 1 / n^2$, and $$a_1 = 0$$") == []


def test_a_gradient_in_two_parameters_is_not_its_part_in_one():
    note = r"Let $L(w, @) = (w x + b - y)^2$. $$\nabla L(w, @) = 2 (w x + b - y) x$$"
    assert verdicts(note.replace("@", "x")) == ["holds"]
    assert check(note.replace("@", "b")).claims == []
