"""Steps that are no identities, but are true where they stand."""

import pytest

from tests.notes import check, verdicts

BLOCKS = r"\begin{bmatrix} A & B \\ C & D \end{bmatrix}"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            r"$$\prod_{i=1}^n t^{k_i} e^{-t} \cdot b e^{-b t}"
            r"= b e^{-(n + b) t} \prod_{i=1}^n t^{k_i}$$",
            "is meant",
        ),
        (r"Let $T(n) = 3^k + 2$. $$T(1) + k = 1 + k$$", "does not show its argument"),
        (r"$$\prod_i x_i c = \prod_i (x_i c) \, c^{1 - n}$$", "n is the size"),
        (r"$$2 Y_i = 2 Y_i^1 A_i + 2 Y_i^0 (1 - A_i) + 0 A_i$$", "may be a label"),
        (r"Integrating, $$e^{x^2 + C} = C e^{x^2}$$", "another constant"),
        (r"Everything is mod 13: $$7^2 + 51 = 9$$", "nothing shows that this is a slip"),
        (r"So $dA = dx \, dy = r \, dr \, d\theta$.", "element of area"),
        (r"$$\frac12 I \omega^2 = \frac12 (m R^2) \omega^2 + 0 m R$$", "may be a number"),
        (
            r"Let $P = \begin{bmatrix} 0.9 & 0.1 \\ 0.5 & 0.5 \end{bmatrix}$. $$\pi = \pi P$$",
            "may be a vector",
        ),
        (
            r"When $x = 6$ we have $y = 8$, so $$-\frac{x}{y} \frac{dx}{dt} = -\frac68 \cdot 2$$",
            "not defined in terms of t",
        ),
        (
            r"Maximise over unit vectors. Setting the gradient to zero gives $Sw = \lambda w$."
            r"$$w^T S w = \lambda w^T w = \lambda$$",
            "has length one",
        ),
        (
            r"Let $\lambda > 0$. For $x > 0$ the optimality condition is $x - v + \lambda = 0$, "
            r"and for $x < 0$ it is $x - v - \lambda = 0$.",
            "another equation",
        ),
        (
            r"$p_i = \frac12 p_{i-1} + \frac12 p_{i+1}$ says that $$p_{i+1} - p_i = p_i - p_{i-1}"
            r"= p_i - p_{i-1} + p_0$$",
            "may rest on",
        ),
    ],
)
def test_it_is_not_refuted(text, reason):
    *_, last = links = check(text).claims
    assert "refuted" not in [link.report.verdict for link in links]
    assert reason in last.report.reason


@pytest.mark.parametrize(
    ("start", "words", "formula"),
    [
        ("", "The noise is unrelated to all else, so", r"E[(s + n)^2] = E[s^2] + E[n^2]"),
        ("", "A fair coin gives", r"p^k (1 - p)^{n - k} = p^n"),
        ("", "Les suites sont nulles, donc", r"(a + b)^2 = a^2 + b^2"),
        ("Let $J = a^2 + b^2$.", "Most libraries use", r"J = a^2 + \frac12 b^2"),
        ("Let $T = G / (1 + G H)$.", "If the wires are swapped,", r"T = \frac{G}{1 - G H}"),
    ],
)
def test_words_that_were_not_understood_may_be_the_reason(start, words, formula):
    assert verdicts(f"{start} {words}\n$${formula}$$") == ["inconclusive"]
    assert verdicts(f"{start} So\n$${formula}$$") == ["refuted"]


def test_a_slip_is_found_after_such_words_too():
    assert verdicts("A fair coin gives $$(a - b)^2 = a^2 + 2ab + b^2$$") == ["refuted"]


def test_an_equation_is_known_by_its_solution():
    text = "$$3p + (1 - p) = p + 2(1 - p)$$ So $p = @$."
    assert verdicts(text.replace("@", "1/3"))[0] == "inconclusive"
    assert verdicts(text.replace("@", "1/4"))[0] == "refuted"


def test_a_side_of_an_equation_may_be_rewritten():
    step = r"Substituting, $$u^T (\lambda_2 v) = \lambda_1 u^T v$$"
    names = r"Let $\lambda_1, \lambda_2 \in \mathbb{R}$ and $A \in \mathbb{R}^{n \times n}$."
    *_, last = check(rf"{names} Then $$u^T A v = \lambda_1 u^T v$$ {step}").claims
    assert last.report.verdict == "inconclusive"


def test_a_constant_is_renamed_only_where_constants_are_spoken_of():
    assert verdicts(r"$$e^{x^2 + C} = C e^{x^2}$$") == ["refuted"]


def test_a_noun_before_an_equals_sign_is_its_left_side():
    text = "Precision $= 40/50 = 0.8$, recall $= 40/80 = @$"
    assert verdicts(text.replace("@", "0.5")) == ["holds", "holds"]
    assert verdicts(text.replace("@", "0.8")) == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$\int x e^x dx = x e^x - e^x = e^x (x @ 1) + C$$", "-", "+"),
        (
            r"Let $r = \sqrt{x^2 / d}$. $$\frac{\partial r}{\partial x} = \frac{@}{d\,r}$$",
            "x",
            "2x",
        ),
        (
            r"$X$ is $n \times d$, and $l = \|X\|_F^2$. The differential is"
            r"$$dl = @ \mathrm{tr}(X^T dX)$$",
            "2",
            "3",
        ),
        (r"$$\int_0^\pi \sin nx \, dx = \frac{1 @ (-1)^n}{n}$$", "-", "+"),
        (
            r"$$\frac{1}{2\pi} \int_{-\pi}^{\pi} e^x e^{-inx} \, dx = "
            r"\frac{(-1)^n (e^\pi @ e^{-\pi})}{2\pi (1 - in)}$$",
            "-",
            "+",
        ),
        (r"设 $A$ 为方阵。$$(E - A)(E + A + A^2) = E @ A^3$$", "-", "+"),
        (
            r"Let $\mathbf{v}_i \in \mathbb{R}^n$ for $i = 1, \dots, n$."
            r"$$\det(2 (\mathbf{v}_1 \cdots \mathbf{v}_n))"
            r"= @ \det(\mathbf{v}_1 \cdots \mathbf{v}_n)$$",
            "2^n",
            "2",
        ),
        (
            r"The query $q$ and key $k$ are independent, with mean 0 and variance 1."
            r"$$E[q^2] E[k^2] = @$$",
            "1",
            "2",
        ),
        (r"$$P(- \mid D) = @ - P(+ \mid D)$$", "1", "2"),
        (r"$$a (b + c) = a b @ a c \qquad \text{$a, b$ real}$$", "+", "-"),
        (
            r"With $H_n$ the harmonic number, $$\sum_{k=1}^n \frac{1}{k + 1} = H_{n+1} @ 1$$",
            "-",
            "+",
        ),
        (
            r"$$(X^T X)^{-1} X^T S [(X^T X)^{-1} X^T]^T = (X^T X)^{-1} X^T S X (X^T X)^{@}$$",
            "-1",
            "1",
        ),
        (
            r"A layer gives $Y = XW$, and the upstream gradient is $G = \partial L / \partial Y$."
            r"$$dL = \mathrm{tr}(G^T dX W) = @ \mathrm{tr}(W G^T dX)$$",
            "",
            "2",
        ),
        (
            r"Up to rounding, $$\frac{60}{1.08} + \frac{1060}{1.08^2} = 55.56 + @$$",
            "908.78",
            "1908",
        ),
        (r"In bits, $$x \ln 2 \cdot \ln \frac12 = -x @$$", r"(\ln 2)^2", r"\ln 2"),
        (
            r"$$\frac{v v^T}{\|v\|^3} g = \frac{v^T g}{\|v\|^@} v$$",
            "3",
            "2",
        ),
        (r"$$\sum_{k \ge 1} 2^{-k} = @$$", "1", "2"),
        (r"$$\sum_{k > 0} \frac{x^k}{k!} = e^x @$$", "- 1", ""),
        (r"$$P(D \mid +) = \frac{P(+ \mid D) P(D)}{@}$$", "P(+)", "P(D)"),
        (
            r"$$E[(X - \mu_X)^2] + E[(Y - \mu_Y)^2] = \mathrm{Var}(X) @ \mathrm{Var}(Y)$$",
            "+",
            "-",
        ),
        (r"Solving $a/D - b/(1 - D) = 0$, $$D^* = \frac{@}{a + b}$$", "a", "b"),
        (
            r"$X$ is uniform. $$E[X^2] = \frac{b^3 - a^3}{3(b - a)} = \frac{a^2 + @ ab + b^2}{3}$$",
            "",
            "2",
        ),
        (
            rf"$$\begin{{bmatrix}} I & 0 \\ -CA^{{-1}} & I \end{{bmatrix}} {BLOCKS} = "
            r"\begin{bmatrix} A & B \\ 0 & D - @ \end{bmatrix}$$",
            "CA^{-1}B",
            "BA^{-1}C",
        ),
    ],
)
def test_a_step_holds_and_its_twin_is_refuted(text, right, wrong):
    assert verdicts(text.replace("@", right))[-1] == "holds"
    assert verdicts(text.replace("@", wrong))[-1] == "refuted"


def test_the_capitals_of_a_table_do_not_commute():
    text = r"$$\begin{bmatrix} A & B \end{bmatrix} \begin{bmatrix} C \\ D \end{bmatrix} = @$$"
    assert verdicts(text.replace("@", "AC + BD")) == ["holds"]
    assert verdicts(text.replace("@", "CA + DB")) == ["inconclusive"]


@pytest.mark.parametrize("command", [r"\Prob", r"\Prob*"])
def test_the_argument_of_an_unknown_command_is_no_chain(command):
    assert not check(rf"$${command}{{Y = 1}} - {command}{{Y = 0}} = \frac24 - \frac14$$").claims


def test_a_range_beside_a_formula_is_its_condition():
    text = r"$$|2x - 1| = 2x - 1, \quad \frac{1}{@} \le x \le 1$$"
    assert verdicts(text.replace("@", "2")) == ["holds"]
    assert verdicts(text.replace("@", "4")) == ["refuted"]


def test_exchanged_laws_are_repaired():
    text = r"Let $p, q \in \Delta^K$. $$\sum_k p_k \ln \frac{p_k}{q_k} = D_{KL}(q \| p)$$"
    (link,) = check(text).claims
    assert link.repair.latex == r"D_{KL}(p \| q)"


@pytest.mark.parametrize(
    "text",
    [
        r"设 $A$ 为方阵, $E$ 为误差矩阵。$$(A + E)^2 = A^2 + 2AE + E^2$$",
        r"Let $A, E \in \mathbb{R}^{n \times n}$ be 矩阵. $$(A + E)(A - E) = A^2 - E^2$$",
        r"$$\int 2(x + c) \, dx = (x + c)^2 = x^2 + 2cx + c$$",
        r"Let $\mu_X$ be the median of $X$. $$E[(X - \mu_X)^2] = \mathrm{Var}(X)$$",
    ],
)
def test_a_custom_gives_way_to_what_the_note_says(text):
    assert verdicts(text)[-1] != "holds"


def test_a_size_d_stays_one_beside_words_for_differentials():
    text = r"$X$ is $n \times d$, and $k > 0$. We use differentials. $$dk + dk = 2kd$$"
    assert verdicts(text) == ["holds"]
