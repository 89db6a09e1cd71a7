"""Notation that people use without a thought, each with a right claim and a wrong one."""

import pytest

from tests.notes import check, statements, verdicts


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$\sin 30^\circ = @$$", r"\frac12", r"\frac13"),
        (r"$$\cos(180^{\circ} - t) = @\cos t$$", "-", ""),
        (r"$$\tan 45° = @$$", "1", "2"),
        (r"$$20\% \times 50 = @$$", "10", "12"),
        (r"$$1,000 \times 1.05^2 = @$$", "1,102.5", "1,210.5"),
        (r"$$10{,}000 \cdot \$3 = \$@$$", "30{,}000", "3{,}000"),
        (r"$$1.5e-3 \times 2 = @$$", "0.003", "0.03"),
        (r"$$0.1\overline{6} = @$$", r"\frac16", r"\frac17"),
        (r"$$1 + r + \dots + r^{@} = \frac{1 - r^n}{1 - r}$$", "n - 1", "n"),
        (r"$$a + a r + \dots + a r^{n-1} = a \frac{1 - r^{@}}{1 - r}$$", "n", "n - 1"),
        (r"$$\frac12 \cdot \frac23 \cdots \frac{n - 1}{n} = \frac{1}{@}$$", "n", "n + 1"),
        (r"$$1 \cdot 3 \cdots (2n - 1) = \frac{(2n)!}{@^n n!}$$", "2", "4"),
        (r"Let $x(t) = x_0 e^{kt}$. $$x'(t) = @ x_0 e^{kt}$$", "k", "2k"),
        (r"Let $y = y_0 + v t$. $$2y = 2 y_0 + @ v t$$", "2", "3"),
        (r"$$\Var(X) = \E\left[X^2\right] @ \E[X]^2$$", "-", "+"),
        (r"$$\underbrace{(a + b)^2}_\text{a square} = a^2 + @ a b + b^2$$", "2", "3"),
        (r"$$\tg x \cos x = @ x$$", r"\sin", r"\cos"),
        (
            r"$$\begin{pmatrix} n \\ k \end{pmatrix} = \left(\begin{array}{c} n \\ @ \end{array}"
            r"\right)$$",
            "n - k",
            "k + 1",
        ),
        (
            r"$$\begin{bmatrix} 2 \times 3 \\ 1 + 4 \end{bmatrix} = \begin{bmatrix} 6 \\ @"
            r"\end{bmatrix}$$",
            "5",
            "7",
        ),
        (r"$$\nabla x^T A x = (A + @) x$$", "A^T", "2A^T"),
        (r"$$\nabla \|Ax - b\|^2 = @ A^T (Ax - b)$$", "2", "3"),
        (r"$$\nabla \|Xw - y\|^2 = @ X^T (Xw - y)$$", "2", "3"),
        (
            r"Let $J(w) = w_0^2 + 3 w_0 w_1$. $$\nabla_w J(w) = \begin{bmatrix} 2 w_0 + 3 w_1 \\"
            r"@ \end{bmatrix}$$",
            "3 w_0",
            "3 w_1",
        ),
        (r"Let $f(x, y) = x^2 y$. $$\nabla f(x, y) = (2xy, @)$$", "x^2", "2x"),
        (r"Let $f(x, y) = x^2 y$. $$\nabla f(1, 2) = (4, @)^T$$", "1", "3"),
        (r"Let $u(x, t) = \sin(x - ct)$. $$u_{tt} = @ u_{xx}$$", "c^2", "c"),
        (r"Let $f(x, y) = x^2 y$. $$f_x(1, 3) = @$$", "6", "3"),
        (
            r"Let $f(x, y) = x^2 + y^2$ and $y = 1 - x$."
            r"$$\frac{\partial f}{\partial x} - \frac{\partial f}{\partial y} = 2x - @(1 - x)$$",
            "2",
            "3",
        ),
        (r"$$\int 2 \sin x \cos x \, dx = \sin^2 x + C = @\cos^2 x + C$$", "-", ""),
        (r"$$-\sum_x p(x) \log p(x) = E[@\log p(X)]$$", "-", ""),
        (r"$$\sum_i (x_i + c) = @ + \sum_i x_i$$", "n c", "c"),
        (r"$$y_i @ \sum_{i \ne j} y_j = \sum_j y_j$$", "+", "-"),
        (r"$a \ge 0, b < 0$ then $|a - b| = |a| @ |b|$", "+", "-"),
    ],
)
def test_it_is_read(text, right, wrong):
    assert set(verdicts(text.replace("@", right))) == {"holds"}
    assert verdicts(text.replace("@", wrong))[-1] == "refuted"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$e^{it} = \cos t @ i \sin t$$", "+", "-"),
        (r"$$(1 + j)^2 = @ j$$", "2", "3"),
        (r"$$|3 + 4i| = @$$", "5", "6"),
        (r"$$\frac{1}{a + ib} = \frac{a @ ib}{a^2 + b^2}$$", "-", "+"),
        (r"$$\frac{d}{dt} e^{i w t} = @ w e^{i w t}$$", "i", "-i"),
    ],
)
def test_an_undeclared_i_may_be_the_imaginary_unit(text, right, wrong):
    assert verdicts(text.replace("@", right)) == ["holds"]
    assert verdicts(text.replace("@", wrong)) == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [r"$$|e^{iz}| = 1$$", r"Let $i > 0$ be the rate of interest. $$(1 + i)^2 = 2i$$"],
)
def test_what_is_true_only_of_other_numbers_does_not_hold(text):
    assert verdicts(text) != ["holds"]


@pytest.mark.parametrize(
    ("text", "meant", "wrong"),
    [
        (r"$$\frac23 = @\%$$", "67", "76"),
        (r"$$\frac{30}{40} \times 100 = @\%$$", "75", "57"),
        (r"$$-48.52 = 68.52 \cdot (@)$$", "-0.71", "-0.78"),
        (r"$$2 \sqrt{2} = @$$", "2,828", "2,288"),
        (r"$$(32 - 5)/2 + 1 = @$$", "14", "16"),
        (r"$$\log \frac{1}{Z} \exp(x) = x @ \log Z$$", "-", "+"),
        (r"$$\arctan 1 = @$$", "45", "54"),
        (r"$$\lg 100 = @$$", "2", "3"),
        (r"$$(12, 18) = @$$", "6", "7"),
        (r"$$3 + 4 = @ + 2 = 9$$", "7", "8"),
        (r"$$E[X - E[X]]^2 = E[X^2] @ E[X]^2$$", "-", "+"),
        (r"With $A \in \mathbb{R}^{n \times n}$, $$\det(A - c) = \det(A @ c I)$$", "-", "+"),
    ],
)
def test_what_is_right_in_another_usual_sense_is_not_refuted(text, meant, wrong):
    assert verdicts(text.replace("@", meant))[0] == "inconclusive"
    assert verdicts(text.replace("@", wrong))[0] == "refuted"


@pytest.mark.parametrize(
    ("words", "formula"),
    [
        ("Solve", r"x^2 - 5x + 6 = e^x"),
        ("The curves meet where", r"x^2 + 1 = 3x - 1"),
        ("To first order,", r"(1 + h)^2 = 1 + 2h"),
        ("For small angles,", r"\sin t = t"),
        ("By Taylor's theorem,", r"e^x = 1 + x + \frac{x^2}{2}"),
        ("In the second quadrant,", r"\sqrt{1 - \sin^2 t} = -\cos t"),
        (r"Take $\ln(1 + x) \approx x$. Then", r"3 \ln(1 + x) + x^2 = x (3 + x)"),
        ("For dual numbers,", r"(3 + 4\epsilon)^2 = 9 + 24\epsilon"),
        ("In a Boolean algebra,", "A + A = A"),
        (r"Working in $\mathbb{Z}_5$,", "2 + 3 = 0"),
    ],
)
def test_words_can_keep_a_link_from_being_refuted(words, formula):
    assert verdicts(f"$${formula}$$") == ["refuted"]
    assert verdicts(f"{words} $${formula}$$") == ["inconclusive"]


def test_an_expansion_that_shows_its_remainder_is_a_claim():
    assert verdicts(r"By Taylor's theorem, $$\sin x = x + x^3 + O(x^5)$$") == ["refuted"]


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("(ab)^{-1} = b^{-1} a^{-1}", "holds"),
        ("(ab)^{-1} = a^{-1} b^{-1}", "inconclusive"),
        ("(ab)^n = a^n b^n", "inconclusive"),
    ],
)
def test_the_elements_of_a_group_need_not_commute(formula, verdict):
    assert verdicts(f"Let $G$ be a group. Then $${formula}$$") == [verdict]


def test_a_marginal_density_is_no_partial_derivative():
    text = r"$$f(x, y) = x + y$$ $$f_x(x) = x + \frac12$$ $$\int_0^1 f_x(x) dx = 1$$"
    assert verdicts(text) == ["holds"]


def test_a_gradient_of_a_free_name_is_not_read():
    (remark,) = check(r"$$\nabla a^T x = a$$").unread
    assert "a has no formula to take the gradient of" in remark.message


@pytest.mark.parametrize(
    "text",
    [
        r"$$\begin{aligned} x + y &= 2x - y \\ x^2 + y^2 &= 3xy + 1 \end{aligned}$$",
        r"$$x_{n+1} - x_n = 3 x_n - x_{n-1}$$",
        r"$$n = n / 2$$",
        r"$$(m \times n)(n \times p) = m \times p$$",
        r"Find all $p$ with $$p^2 = 1 - p$$",
    ],
)
def test_what_is_plainly_no_identity_is_not_refuted(text):
    assert set(verdicts(text)) == {"inconclusive"}


def test_two_wrong_identities_in_one_display_are_no_system():
    rows = r"(a + b)^2 &= a^2 - 2ab + b^2 \\ (a - b)^2 &= a^2 + 2ab + b^2"
    assert verdicts(rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$") == ["refuted"] * 2


@pytest.mark.parametrize(
    "formula",
    [
        r"2 \begin{pmatrix} m \\ n \end{pmatrix} = \begin{pmatrix} 2m \\ 2n \end{pmatrix}",
        r"\nabla \|Ax - b\|^2 = 2 (Ax - b) x^T",
    ],
)
def test_a_customary_reading_gives_way_to_one_that_holds(formula):
    assert verdicts(f"$${formula}$$") == ["inconclusive"]


@pytest.mark.parametrize(
    "formula", [r"\gcd(12,100) = 4", "1.5e + 2 = 2 + 1.5e", "a_{1,100} + 0 = a_{1, 100}"]
)
def test_what_only_looks_like_one_number_is_not_joined(formula):
    assert verdicts(f"$${formula}$$") == ["holds"]


def test_a_sum_with_no_limits_and_no_entries_is_counted_by_its_letter():
    text = r"$$\sum_i P(X = x_i) = \sum_i \frac1k = \frac{@}{k}$$"
    assert verdicts(text.replace("@", "k"))[-1] == "holds"
    assert verdicts(text.replace("@", "k + 1"))[-1] == "refuted"


def test_a_second_formula_in_a_special_case_is_no_mistake():
    text = r"$$s = (a + b)^2$$ @ $$s = 4ab$$"
    assert verdicts(text.replace("@", "Hence")) == ["refuted"]
    assert verdicts(text.replace("@", "In the special case of equal shares,")) == ["inconclusive"]


def test_a_member_of_a_sequence_is_no_partial_derivative():
    text = r"$$h(x, t) = x t$$ $$2 h_t = x + x$$"
    assert r"\partial" in "".join(statements(text))
    assert r"\partial" not in "".join(statements(text + " Start from $$h_0 = 1$$"))


def test_a_subscript_that_is_never_closed_costs_only_its_formula():
    result = check(r"$$u(x, t) = x t$$ $$u_{x{t} = 1$$ $$u_x = t$$")
    assert [link.report.verdict for link in result.claims] == ["holds"]
    assert len(result.unread) == 1


def test_a_bra_and_a_ket_are_not_read_as_a_product():
    result = check(r"$$\langle ab | v | ij \rangle = \langle ba | v | ji \rangle$$")
    assert not result.claims
    assert result.unread[0].message == "a bra and a ket are not read"
    assert verdicts(r"$$\langle 2 |x|^2 \rangle = 2 \langle |x|^2 \rangle$$") == ["holds"]
