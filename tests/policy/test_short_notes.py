"""A short page may lean on others. Its slips are refuted, and its laws and exercises are not."""

import pytest

from tests.notes import check, verdicts

PAGE = "These are my notes from the lecture of this week, to be read with the slides.\n\n"


def found(text):
    return [link.report.verdict for link in check(PAGE + text).claims]


@pytest.mark.parametrize(
    "text",
    [
        r"$$P(A \cap B) = P(A) P(B)$$",
        r"$$t = f(t) g(t)$$",
        r"$$\ln \frac{b}{a} \le \frac{b - a}{\sqrt{ab}}$$",
        r"$$\begin{Bmatrix} 5 \\ 2 \end{Bmatrix} = 15$$",
        r"Let $j, k \in \mathbb{Z}$. $$9 k^2 = 3 j^2$$",
        r"$$\min(x) = x_j$$",
        r"A joint policy is a pair $\pi = \langle \pi^1, \pi^2 \rangle$ of two others.",
        r"It is a derivation, since $X(fg) = (Xf)g + f(Xg)$ at each $X_p$.",
        r"The radical is $$\sqrt{(12)} = (6)$$",
        r"$$3 \otimes 5 = 3 + 5$$",
        r"$$2 \cdot \frac 1 36 + \frac 4 36 = \frac{1}{6}$$",
        r"$$\sum_X P(X) f(X) = \int P(X) f(X) dx$$",
        r"Take a load $a$. We get the equation $$\frac{1}{1 - a} = \frac{2}{a} \ln(1 + a)$$",
        r"$$(y_1 + x_1, dots, y_n + x_n) = (y_1, dots, y_n) + (x_1, dots, x_n)$$",
        r"Let $t > 1$. $$t^4 + 1 < t^2 + 1 \\ t^4 < t^2 \\ t^3 < t$$",
        r"$$y = x^3$$ $$y + dy = (x + dx)^3$$",
        r"The derivative of $\large x^3 + x^4 = 3x^2 + 4x^3$.",
        r"Let $C, D \in \mathbb{R}^{n \times n}$ have the property that $CD = I = DC$.",
        r"$$2 + 2 = 2$$ This is a contradiction.",
        r"$$1 - 0.875 = 0.125 \: (12.5\%)$$",
        r"$$X + Y Z = (X + Y)(X + Z)$$",
        r"$$u(x) = C \sin(\pi x)$$ It expands to $$u(x) = C \sin(n \pi x)$$ where $n$ is the mode.",
    ],
)
def test_what_may_be_meant_is_not_refuted(text):
    assert set(found(text)) == {"inconclusive"}


@pytest.mark.parametrize(
    "text",
    [
        r"$$\ln(a + b) = \ln a + \ln b$$",
        r"$$\cos(a + b) = \sin a \cos b + \cos a \sin b$$",
        r"$$a^2 + b^2 \le 2ab$$",
        r"$$2 + 2 = 2$$ This is the total.",
        r"$$1 - 0.875 = 0.625 \: (62.5\%)$$",
        r"$$X + Y Z = (X + Y)(Y + Z)$$",
        r"Let $X \sim \mathrm{Binomial}(n, p)$. $$\mathrm{Var}(X) = n p$$",
        r"Let $u, v \in \mathbb{R}^n$. $$\|u + v\|^2 \le \|u\|^2 + \|v\|^2$$",
    ],
)
def test_a_slip_on_such_a_page_is_refuted(text):
    assert found(text) == ["refuted"]


def test_a_bound_is_refuted_if_all_is_described_or_most_of_its_note_can_be_followed():
    words, lost = r"Let $u, v \in \mathbb{R}^n$.", r"$$\oint_C F = \unknown$$"
    bound = r"$$c^2 \|u + v\|^2 \le c^2 \|u\|^2 + c^2 \|v\|^2$$"
    held = r"$$u + v = v + u = u + 2v - v = 2u + v - u$$"
    assert found(words + bound + lost) == ["inconclusive"]
    assert found(words + bound + lost + held) == ["refuted", "holds", "holds", "holds"]
    assert found(words + r" Let $c \in \mathbb{R}$." + bound + lost) == ["refuted"]


def test_a_formula_with_no_words_around_it_has_no_setting_to_miss():
    assert verdicts(r"$$(a + b)^2 \le a^2 + b^2$$") == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"There are two. $$\begin{gather} g(t) = \sinh t \\ g(t) = \cosh t \end{gather}$$",
        r"To convert an angle, $\phi / 360 = \phi / (2 \pi)$.",
        r"The shapes are $(m \times p) = (m \times n)(n \times p)$.",
        r"$$\sum_z p(y \mid z, x) p(z \mid x) = \sum_z p(y \mid z) p(z \mid x)$$",
    ],
)
def test_what_a_small_edit_would_mend_may_be_meant_too(text):
    assert found(text) == ["inconclusive"]


@pytest.mark.parametrize(
    ("text", "meant", "wrong"),
    [
        (r"$$-8 + 2 + 1 = @$$", "1011", "1001"),
        (r"It takes $500,000 \times 12 = 6$ @.", "megabytes", "bytes"),
        (r"For $n \ge 1$, $$3n(n + 2) = 3(@)(@ + 2)$$", "1", "n + 1"),
        (r"$$@\frac{n}{2}) = \frac{n!}{2! (n - 2)!}$$", "(", "(1 + 1)("),
    ],
)
def test_a_loose_form_is_not_refuted_and_its_twin_is(text, meant, wrong):
    assert found(text.replace("@", meant)) == ["inconclusive"]
    assert found(text.replace("@", wrong)) == ["refuted"]


def test_an_arctangent_in_a_phase_may_be_in_either_half_plane():
    assert "refuted" not in verdicts(r"$$2 e^{i \arctan(1)} = 2 e^{i \frac{5 \pi}{4}}$$")


@pytest.mark.parametrize(("start", "verdict"), [("Sorted:", "inconclusive"), ("Let", "refuted")])
def test_formulas_that_no_words_put_forward_are_no_derivation(start, verdict):
    first = r"$$T(n) = 2n - 1 + 3(n - 1) = 5n - 4$$"
    second = r"$$T(n) = 2n - 1 + 3(n^2 - 1) = 3n^2 + 2n - 4$$"
    assert found(f"{start} {first}\n\nIt is also\n\n{second}") == ["holds", verdict, "holds"]
