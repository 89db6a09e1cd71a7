import pytest

from tests.notes import check, note, read


@pytest.mark.parametrize(
    ("display", "lines"),
    [
        (
            r"\nabla_w \|Xw - y\|^2 = 2 X^T (Xw - y)",
            [r"X \in \mathbb{R}^{D \times M}", r"w \in \mathbb{R}^M", r"y \in \mathbb{R}^D"],
        ),
        (r"(AB)^T = B^T A^T", [r"A \in \mathbb{R}^{D \times M}", r"B \in \mathbb{R}^{M \times P}"]),
        (r"\ln(ab) = \ln a + \ln b", [r"a \in \mathbb{R}_{>0}", r"b \in \mathbb{R}_{>0}"]),
        (r"\frac{d}{dp} \ln(1 - p) = \frac{1}{p - 1}", [r"p \in (0, 1)"]),
        (r"\nabla_S \ln\det S = S^{-1}", [r"S \in \mathbb{S}^D_{++}"]),
        (
            r"\sum_{i=1}^n w^T x_i = w^T \sum_{i=1}^n x_i",
            [r"w \in \mathbb{R}^D", r"x_1, \dots, x_n \in \mathbb{R}^D"],
        ),
        (
            r"\sum_{k=1}^K 1\{y_i = k\} a_k = a_{y_i}",
            [r"y_1, \dots, y_N \in \{1, \dots, K\}", r"a_1, \dots, a_K \in \mathbb{R}"],
        ),
        (r"\frac{d}{dx} f(2x) = 2 f'(2x)", [r"x \in \mathbb{R}", r"f: \mathbb{R} \to \mathbb{R}"]),
    ],
)
def test_shapes_and_domains_are_inferred_from_use(display, lines):
    assert sorted(read(note("", display)).lacking()) == sorted(lines)


def test_a_refusal_prints_one_comment_that_makes_the_note_readable_when_pasted():
    text = note(
        "", r"L = \|Xw - y\|^2 + \lambda w^T w", r"\nabla_w L = 2 X^T (Xw - y) + 2 \lambda w"
    )
    refused = check(text, infer=False)
    assert refused.verdict == "unreadable"
    assert check(f"{refused.declarations}\n{text}", infer=False).verdict == "holds"


def test_inferred_shapes_are_general_enough_to_expose_a_transposition():
    (link,) = check(note("", r"\nabla_x a^T W x = W a")).claims
    assert link.report.verdict != "holds"
    (link,) = check(note("", "(AB)^T = A^T B^T")).claims
    assert link.report.verdict == "refuted"
    assert len(link.assuming) == 2


@pytest.mark.parametrize(
    ("displays", "reason"),
    [
        ([r"\nabla_x x^T A x = 2 A x"], "it holds if A is symmetric"),
        (["X^T A Y = Y^T A^T X"], "it holds if X and Y have one column"),
        (["x^T H^T H x = x^T H x"], "it holds if H is a projection"),
        ([r"\|x - (x^T u) u\|^2 = x^T x - (x^T u)^2"], "it holds if u has length one"),
        (["(U S U^T)^{-1} = U S^{-1} U^T"], "it holds if U is orthogonal"),
        ([r"x^T Q^T Q x + \|Q x\| = x^T x + \|Q x\|"], "it holds if Q has orthonormal columns"),
        ([r"|a| b = a b"], "it holds if a is positive"),
        ([r"y^2 b = y b"], "it holds if y is 0 or 1"),
        ([r"\sum_k t_k (c + t_k) = c + \sum_k t_k^2"], "it holds if t sums to one"),
        ([r"\frac{d}{dx} x^2 = u x"], "a definition of u is probably missing"),
        (
            [r"\sigma'(x) = \sigma(x) (1 - \sigma(x))"],
            r"a definition of \sigma is probably missing",
        ),
        (
            [r"\frac1m \sum_i (x_i + c) + \sum_j y_j = c + \frac1m \sum_i x_i + \sum_j y_j"],
            "it holds if m is the size",
        ),
        ([r"\nabla_x \|x\|^2 = 2 x^T"], "layout: numerator"),
        ([r"\frac{d}{dx} (x^2 - x) = 0"], "an equation to solve"),
    ],
)
def test_a_link_that_a_usual_condition_would_save_is_inconclusive(displays, reason):
    (link,) = check(note("", *displays)).claims
    assert link.report.verdict == "inconclusive"
    assert reason in link.report.reason


@pytest.mark.parametrize(
    "text",
    [
        "$w \\in \\mathbb{R}^n$ has length one, $w^T w = 1$. $$2a = a + a$$",
        r"$$-E[a - x^2] = -a + E[x^2]$$",
        r"$$\sum_{k=0}^n \begin{pmatrix} n \\ k \end{pmatrix} a^k = (1 + a)^n$$",
        r"$$x^T x - n \bar{x}^2 = \sum_{i=1}^n (x_i - \bar{x})^2$$",
        r"$$f = u + a = 2a$$ $$f a = 2 a^2 + u - u$$",
        r"$$\mathbf{x} = (x_1, \dots, x_n)$$ $$\mathbf{x}^T \mathbf{x} = \sum_i x_i^2$$",
        "$$X^{-1} = (X^T X)^{-1} X^T$$ $$X^T y = y^T X$$",
        r"$$y = b x + \epsilon$$ $$\frac{d}{db} (y^2 + b^2) = 2b + 0 y$$",
        r"$$y = b x + E$$ $$\frac{d}{db} (y^2 + b^2) = 2b + 0 y$$",
        r"$$f(x_i) = 1$$ $$f(2 - a) + a = (2 - a)^2 + a$$",
        r"$u \in \mathbb{R}^n$ is a unit vector. $$\|x - (x^T u) u\|^2 = x^T x - (x^T u)^2$$",
        r"$$B(v) = v^2$$ $$B(v^*) = v^*$$",
    ],
)
def test_the_habits_of_published_prose_raise_no_false_alarm(text):
    result = check(text)
    assert result.claims or result.unread
    assert result.verdict != "refuted"
