"""Steps that are no identities, but are true where they stand."""

import pytest

from tests.notes import check, verdicts

BLOCKS = r"\begin{bmatrix} A & B \\ C & D \end{bmatrix}"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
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
            '"unit"',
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
        (
            r"Therefore $$u^T A v = a u^T v$$ Substitute for the middle: $$u^T (b v) = a u^T v$$",
            "may rewrite one side",
        ),
    ],
)
def test_it_is_not_refuted(text, reason):
    *_, last = links = check(text).claims
    assert "refuted" not in [link.report.verdict for link in links]
    assert reason in last.report.reason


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
