"""Ways of writing that decide a verdict. Each note has a right ending and a wrong one."""

import pytest

from tests.notes import check, verdicts

CASES = {
    "an aside after suppose": (
        "$$v = 2a / (a + b)$$\n\n## Equal\n\nSuppose, just for this section, that $a = b$.\n\n"
        "## Unequal\n\nLet $a$ and $b$ be positive. $$(a + b) v = @$$",
        "2a",
        "a + b",
    ),
    "a restatement that rests on a special case": (
        "Let $x, c$ be real, and $S = (x - c)^2$.\n\n## At zero\n\nAssume that $c = 0$.\n\n"
        "$$S = x^2$$\n\n## Elsewhere\n\n$$2S = @$$",
        "2 (x - c)^2",
        "2 x^2",
    ),
    "a definition that limits the domain": (
        r"Let $v$ be real, and $g = \sqrt{1 - v^2}$. $$g^2 + v^2 = @$$",
        "1",
        "2",
    ),
    "the root of a matrix": (
        r"Let $S$ be symmetric positive definite. $$S^{-1/2} S S^{-1/2} = @$$",
        "I",
        "S",
    ),
    "projections that need not commute": (
        r"Let $P$ and $Q$ be $n \times n$ orthogonal projections. $$(PQ)^T = @$$",
        "QP",
        "PQ",
    ),
    "a symmetric matrix with bounded entries": (
        r"$W$ is a symmetric $n \times n$ matrix with non-negative entries. $$|W_{ij}| = @$$",
        "W_{ji}",
        "W_{ii}",
    ),
    "the first and the second": (
        r"Let $S$ and $K$ be $n \times n$ matrices, the first symmetric and the second "
        r"skew-symmetric. $$(S + K)^T = @$$",
        "S - K",
        "K - S",
    ),
    "writing a name for": (
        r"The label $y$ is either $+1$ or $-1$. Writing $s$ for the logistic function, "
        r"$$y^2 s(y) + s(-y) = @$$",
        "1",
        "y",
    ),
    "a family that forms one vector": (
        r"The shares $p_1, \dots, p_K$ form a probability vector. $$\sum_k (1 - p_k) = @$$",
        "K - 1",
        "K",
    ),
    "a count before the entries": (
        r"$m$ is a vector of $n$ probabilities summing to one. $$2 \sum_i m_i = @$$",
        "2",
        "1",
    ),
    "a step size is no size": (
        r"The step size $\eta$ is a positive scalar. $$|\eta| \eta = @$$",
        r"\eta^2",
        r"\eta",
    ),
    "any, in a later section": (
        "## One\n\n$A$ is a symmetric matrix. $$A + A^T = 2A$$\n\n## Two\n\n"
        "It also rotates, so in this section $A$ is any square matrix. $$(A + A)^T = @$$",
        "2 A^T",
        "2 A",
    ),
    "from now on": (
        "## One\n\nLet $c > 0$. $$|c| = c$$\n\n## Two\n\n"
        r"From now on $c$ is a nonzero real number. $$\sqrt{c^2} = @$$",
        "|c|",
        "c",
    ),
    "a whole number passes the thresholds": (
        r"Let $k$ be a non-negative integer. $$\min(k, 10) = @$$",
        r"10 - \max(10 - k, 0)",
        "k",
    ),
}


@pytest.mark.parametrize(("text", "right", "wrong"), CASES.values(), ids=CASES)
def test_the_right_ending_holds_and_the_wrong_one_is_refuted(text, right, wrong):
    assert set(verdicts(text.replace("@", right))) == {"holds"}
    assert verdicts(text.replace("@", wrong))[-1] == "refuted"


def test_what_is_true_only_of_real_numbers_does_not_hold_for_complex_ones():
    text = r"Let $z \in \mathbb{C}$. $$(z + 1)^2 = z^2 + 2z + 1$$ $$|z|^2 + 1 = z^2 + 1$$"
    assert verdicts(text) == ["holds", "inconclusive"]


def test_a_trait_with_no_clear_subject_withholds_a_refutation():
    text = r"$A \in \mathbb{R}^{n \times n}$. Everything here is symmetric. $$A A^T = A^2$$"
    (link,) = check(text).claims
    assert link.report.verdict == "inconclusive"
    assert 'If "symmetric" (line 1) means that' in link.report.reason


def test_a_gap_that_floats_cannot_show_is_spelled_out():
    (link,) = check("$$e^{-800} = e^{-900}$$").claims
    assert "differ by 3.67e-348" in link.report.counterexample.remark
