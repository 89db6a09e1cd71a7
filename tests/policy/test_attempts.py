"""Links that their whole note leaves undecided. Each way to a verdict is tried on a wrong twin."""

import pytest

from tests.notes import check, verdicts


def last(text):
    return check(text).claims[-1]


def outcomes(text):
    return [link.report.verdict for link in check(text).claims]


STALE = r"""Let $x$ be a number.

# Sums

$$\sum_i (x_i + 1)^2 = \sum_i x_i^2 + @ \sum_i x_i + \sum_i 1$$"""


def test_a_stale_declaration_does_not_hide_a_step():
    assert last(STALE.replace("@", "2")).report.verdict == "holds"
    wrong = last(STALE.replace("@", "3"))
    assert (wrong.report.verdict, wrong.repair is not None) == ("refuted", True)


def test_a_verdict_from_an_excerpt_says_so():
    text = "Let $x \\in \\mathbb{R}^3$ throughout.\n\n# Sums\n\n"
    link = last(text + r"$$\sum_{i=0}^n x_i = x_0 + \sum_{i=1}^n x_i$$")
    assert link.report.verdict == "holds"
    assert "read only from line 3" in link.report.warnings[0]


def test_algebra_holds_whatever_its_parts_stand_for():
    step = r"$$\int_S \log \frac{\mu(s)}{2} ds = \int_S \log \mu(s) ds - \int_S \log @ \, ds$$"
    assert outcomes(step.replace("@", "2")) == ["holds"]
    assert "holds" not in outcomes(step.replace("@", "s"))


def test_numbers_never_stand_in_for_matrices():
    text = r"Let $A, B \in \mathbb{R}^{n \times n}$. $$\frac{A B}{\odd} = \frac{@}{\odd}$$"
    assert outcomes(text.replace("@", "A (2B - B)")) == ["holds"]
    assert outcomes(text.replace("@", "B A")) == []


def test_an_equation_may_be_quoted():
    text = r"$$f(u) + g(u) = a + b \tag{1}$$ By (1), $$2 (f(u) + g(u)) = @$$"
    assert last(text.replace("@", "2a + 2b")).report.verdict == "holds"
    assert "holds" not in outcomes(text.replace("@", "2a + b"))


def test_a_proof_may_not_quote_its_own_theorem():
    theorem = r"$$r = \frac{s}{1 + t}$$ and $$s = r (1 - t)$$"
    step = r"$$s^2 = r^2 (1 - t)^2$$"
    assert "holds" in outcomes(f"{theorem} Squaring, {step}")
    assert "holds" not in outcomes(f"**Theorem.** Then {theorem}\n\n**Proof.** Clearly {step}")


REARRANGED = r"$$a u + b = c (u + b)$$ which implies that $$(a - c) u = @$$"


def test_an_equation_may_be_the_last_one_rearranged():
    right = last(REARRANGED.replace("@", "b (c - 1)"))
    assert right.report.verdict == "holds"
    assert "rests on" in right.report.warnings[0]
    assert last(REARRANGED.replace("@", "b c - 1")).report.verdict == "refuted"


def test_a_second_equation_of_a_system_is_not_refuted():
    assert "refuted" not in outcomes(r"$$a u + b = c (u + b)$$ and $$(a - c) u = b c - 1$$")


def test_a_condition_that_cannot_be_imposed_does_not_excuse_a_near_miss():
    text = r"Let $x$ be a centred vector. $$\sum_i (x_i - 1)^2 = \sum_i (@)$$"
    near = last(text.replace("@", "x_i^2 - 2 x_i - 1"))
    assert near.report.verdict == "refuted"
    assert near.repair.latex == r"\sum_i (x_i^2 - 2 x_i + 1)"
    assert outcomes(text.replace("@", "x_i^2 + 1")) == ["inconclusive"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$E[X] = E\Big[\sum_{i = 1}^n X_i\Big]$$",
        r"$$c_t = c_0$$",
        "$a$ " * 30 + r"It is normal ($A A^T = A^T A$).",
        r"Suppose $B \subseteq A$ are events. $$P(A) = P(B \cup (A \setminus B))$$",
        r"Let $X$ have the density $p$. $$\mathbb{P}(a \le X \le b) = \int_a^b p(x) dx$$",
        r"""$$\begin{aligned} \|u + v\|^2 &= \|u\|^2 + \langle u, v \rangle + \|v\|^2
        && \text{since } \langle u, v \rangle = 0 \\ &= \|u\|^2 - \langle u, v \rangle + \|v\|^2
        \end{aligned}$$""",
    ],
    ids=[
        "a total",
        "two names",
        "a gloss",
        "a subset",
        "ordered limits",
        "a reason in another row",
    ],
)
def test_what_its_author_would_call_right_is_not_refuted(text):
    assert "refuted" not in outcomes(text)


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        (r"\int x e^x dx = x e^x @ \int e^x dx", "-", "+"),
        (r"\int \cos(2x) dx = @ \sin 2x + C", r"\frac12", ""),
        (r"x^T A x \le \lambda_{\@}(A) \, x^T x", "max", "min"),
        (r"\sigma_{\max}(2B)^2 = @ \lambda_{\max}(B^T B)", "4", "2"),
        (r"\frac{e^{z_i}}{\sum_j e^{@z_j}} = \mathrm{softmax}(z_i)", "", "-"),
        (r"\sum_{i=1}^n (x - x_i) = @ x - \sum_{i=1}^n x_i", "n", "2"),
        (r"P(A \mathbin{\dot{\cup}} A^c) = P(A) @ P(A^c)", "+", "-"),
        (r"\Pr(A \cup A^c) @ \Pr(\Omega) = 2 \Pr(A) + 2 \Pr(A^c)", "+", "-"),
    ],
)
def test_notation_that_needs_no_declaration(claim, right, wrong):
    assert verdicts(f"$${claim.replace('@', right)}$$") == ["holds"]
    assert verdicts(f"$${claim.replace('@', wrong)}$$") == ["refuted"]


def test_eigenvalues_of_any_matrix_are_not_judged_on_the_symmetric_ones():
    text = r"Let $A \in \mathbb{R}^{n \times n}$. $$\lambda_{\max}(A) \le \lambda_{\min}(A)$$"
    assert verdicts(text) == ["inconclusive"]


@pytest.mark.parametrize(
    ("words", "claim", "right", "wrong"),
    [
        (
            r"Let $f$ be convex and $x, y \in \mathbb{R}^n$.",
            r"f(x) @ f(y) + \nabla f(y)^T (x - y)",
            r"\ge",
            r"\le",
        ),
        (
            r"Let $v$ be an eigenvector of $A$ with eigenvalue $\lambda$.",
            r"A v + 2 v = (\lambda @ 2) v",
            "+",
            "-",
        ),
        (r"If $\vec x \perp \vec y$,", r"(\vec x + \vec y)^T \vec x = \|\vec x\|^2 @", "", "+ 1"),
        ("The solution is $y = C_1 e^{2x} + C_2$, so", "y' = 2 C_@ e^{2x}", "1", "2"),
    ],
    ids=["convex", "eigenpair", "orthogonal", "prime"],
)
def test_words_that_stand_for_a_fact(words, claim, right, wrong):
    assert outcomes(f"{words} $${claim.replace('@', right)}$$") == ["holds"]
    assert outcomes(f"{words} $${claim.replace('@', wrong)}$$") in (["refuted"], ["inconclusive"])


def test_an_event_is_no_class_for_sharing_its_letter_with_some():
    text = r"$P(A_i) \ge 0$ for $i = 1, \dots, n$. $$P(A) + P(A^c) = P(A \cup A^c)$$"
    assert outcomes(text)[-1] == "holds"
    assert outcomes(text.replace("+", "-"))[-1] != "holds"


def test_a_sum_over_a_set_is_not_the_sum_over_all():
    assert outcomes(r"$$\sum_{i \in I} 2 x_i = 2 \sum_{i \in I} x_i$$") == ["holds"]
    assert outcomes(r"$$\sum_{i = 1}^n x_i = \sum_{i \in I} x_i$$") == []


def test_a_prime_on_a_density_is_its_derivative():
    text = r"Let $X$ have the density $$f_X(x) = b e^{-b x}$$ $$f'_X(x) = @ b^2 e^{-bx}$$"
    assert outcomes(text.replace("@", "-")) == ["holds"]
    assert outcomes(text.replace("@", "")) == ["refuted"]


def test_a_formula_that_is_put_in_may_bring_the_name_of_another():
    text = r"""$$x = c u + e$$ $$m(x, u) = a x + b u$$ We plug in $u = (x - e) / c$:
    $$m = a x + \frac{b}{c} (x @ e)$$"""
    assert outcomes(text.replace("@", "-"))[-1] == "holds"
    assert outcomes(text.replace("@", "+"))[-1] != "holds"


@pytest.mark.parametrize(
    "text",
    [
        "Let $f(x) = x^2 + 1$.\n\n# Steps\n\nLet $a = f(0)$. Each step sets $a = f(a)^2$.",
        r"Let $x := 1$. $$\frac{d}{dx} \odd{a} a^x = \frac{d}{dx} \odd{a} a^{x^2}$$",
        r"In the limit, $p = 0$. $$\odd{k} p^2 (1 - p) = 2 \odd{k} p^2$$",
    ],
)
def test_a_value_that_makes_both_sides_vanish_proves_nothing(text):
    assert "holds" not in [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    "text",
    [
        r"Let $x > 0$. $$\int_{-1}^1 |x| \, dx = \int_{-1}^1 x \, dx$$",
        r"Let $x = 2$. $$\int_0^1 x^2 \, dx = \int_0^1 2 x \, dx$$",
        r"Let $k = 2$. $$\sum_{k=1}^n \odd{a} k^2 = \sum_{k=1}^n \odd{a} (k + k)$$",
    ],
)
def test_what_is_said_of_a_letter_does_not_reach_under_an_operator_that_binds_it(text):
    assert "holds" not in [link.report.verdict for link in check(text).claims]


def test_a_step_under_one_integral_sign_is_decided_by_its_integrands():
    text = r"$$\int_0^1 e^{a x} e^{b x} \, dx = \int_0^1 e^{(a @ b) x} \, dx$$"
    (link,) = check(text.replace("@", "+")).claims
    assert (link.report.verdict, r"\int" in link.report.statement) == ("holds", False)
    assert verdicts(text.replace("@", "-")) == ["refuted"]


@pytest.mark.parametrize(
    ("note", "verdict"),
    [
        ("$$@$$", "holds"),
        (r"For all $x$ with $|x| < 1$, $$@$$", "holds"),
        ("For all $x$, $$@$$", "inconclusive"),
        (r"$$@ \quad \forall x$$", "inconclusive"),
    ],
)
def test_a_series_that_is_claimed_for_all_values_is_not_narrowed(note, verdict):
    assert verdicts(note.replace("@", r"\sum_{n=0}^\infty x^n = \frac{1}{1-x}")) == [verdict]
