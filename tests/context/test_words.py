"""Facts that a note gives in words."""

import pytest

from tests.notes import accounted, check, verdicts
from verify.cli import main
from verify.conventions.phrases import DESCRIPTIONS, KINDS, Trait

MATRIX = r"$A \in \mathbb{R}^{n \times n}$"
TALL = r"$A \in \mathbb{R}^{m \times n}$"
VECTOR = r"$x \in \mathbb{R}^n$"
# These traits are kept as bounds, and shown as such.
BOUNDS = {
    Trait.POSITIVE: "is above 0",
    Trait.NON_NEGATIVE: "is at least 0",
    Trait.NEGATIVE: "is below 0",
    Trait.NON_POSITIVE: "is at most 0",
    Trait.PROBABILITY: "is at least 0 and is at most 1",
}


def twins(words, right, wrong):
    return verdicts(f"{words}\n$${right}$$\n$${wrong}$$\n")


def facts(text):
    return [fact.message.partition(', from "')[0] for fact in accounted(text).facts]


# The right claim needs the fact. Its twin would hold in a narrower domain, where there is one.
@pytest.mark.parametrize(
    ("words", "right", "wrong"),
    [
        ("Here $x$ is real.", r"\sqrt{x^2} = |x|", r"\sqrt{x^2} = x"),
        ("Let $x$ be a row vector.", r"x x^\top = \|x\|^2", r"x x^\top = \|x\|"),
        ("Let $a$ and $b$ be non-negative integers.", r"(-1)^{2a} = 1", r"(-1)^{a + b} = 1"),
        ("The label $y$ is binary.", "y^2 = y", "y^2 = 1"),
        ("Let $x$ be a positive number.", r"\operatorname{sign}(x) = 1", r"\max(x, 1) = x"),
        ("Let $x$ be a non-negative number.", "|x| = x", r"\operatorname{sign}(x) = 1"),
        ("Let $x$ be a negative number.", "|x| = -x", "|x| = x"),
        ("Let $x$ be a probability.", "|1 - x| = 1 - x", "|1 - 2x| = 1 - 2x"),
        (f"Let {VECTOR} be a unit vector.", r"x^\top x = 1", r"\sum_i x_i^4 = 1"),
        (f"Let {VECTOR} be one-hot.", r"\sum_i x_i^3 = 1", r"\sum_i i x_i = 1"),
        (f"Let {VECTOR} be a probability vector.", r"\sum_i |x_i| = 1", r"x^\top x = 1"),
        (f"The entries of {VECTOR} sum to zero.", r"\sum_i (x_i + 1) = n", r"x^\top x = 0"),
        (f"Let {MATRIX} be symmetric.", r"A A^\top = A^2", r"|\det A| = \det A"),
        (f"Let {MATRIX} be skew-symmetric.", r"A A^\top = -A^2", r"A A^\top = A^2"),
        (f"Let {MATRIX} be symmetric positive definite.", r"|\det A| = \det A^\top", "A^2 = A"),
        (f"Let {MATRIX} be diagonal.", r"A^2 = A \odot A", r"A^2 = A"),
        (f"Let {MATRIX} be lower triangular.", r"\det A = \prod_i A_{ii}", r"A A^\top = A^2"),
        (f"Let {MATRIX} be orthogonal.", r"A A^\top = I", r"\det A = 1"),
        (f"Let {MATRIX} be a rotation matrix.", r"\det A = 1", r"A^2 = I"),
        (f"Let {MATRIX} be a permutation matrix.", r"A \odot A = A", r"A^2 = I"),
        (f"Let {MATRIX} be idempotent.", "A^3 = A^2", r"\sum_{i,j} A_{ij}^2 = \sum_i A_{ii}"),
        (f"Let {TALL} have orthonormal columns.", r"A^\top A = I", r"A A^\top = I"),
        (
            f"Let {TALL} be of full column rank.",
            r"(A^\top A)^{-1} A^\top A = I",
            r"A (A^\top A)^{-1} A^\top = I",
        ),
        (f"The rows of {TALL} sum to one.", r"\sum_j A_{ij} = 1", r"\sum_i A_{ij} = 1"),
        (
            r"Here $\sigma$ is the logistic function and $x$ is real.",
            r"\sigma(-x) = 1 - \sigma(x)",
            r"\sigma(-x) = -\sigma(x)",
        ),
        (rf"Let {VECTOR}, and let $J$ be the $n \times n$ identity.", "2 J x = 2x", "2 J x = x"),
    ],
)
def test_a_claim_that_rests_on_words_holds_and_its_twin_is_refuted(words, right, wrong):
    assert twins(words, right, wrong) == ["holds", "refuted"]


NAMED = {t for traits in DESCRIPTIONS.values() if len(traits) == 1 for t in traits}


@pytest.mark.parametrize("trait", sorted(NAMED - KINDS - {Trait.UNKNOWN}, key=str))
def test_every_phrase_of_the_table_gives_its_fact(trait):
    wanted = BOUNDS.get(trait, trait.value)
    subject = TALL if "RANK" in trait.name else "$A$"
    phrases = [" ".join(p) for p, traits in DESCRIPTIONS.items() if traits == {trait}]
    found = {p: facts(f"Suppose that {subject} is {p}.") for p in phrases if p.isascii()}
    assert found
    assert {p: said for p, said in found.items() if wanted not in " ".join(said)} == {}


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        ("The entries of $A$ are positive.", "A is above 0"),
        ("The columns of $A$ sum to one.", "A has columns that sum to one"),
        ("The columns of $A$ are linearly independent.", "A has full column rank"),
        ("The rows of $A$ are orthonormal.", "A has orthonormal rows"),
        ("The diagonal entries of $A$ are positive.", "A has a positive diagonal"),
        ("Let $v$ be the variance.", "v is at least 0"),
        ("Let $s$ be the standard deviation.", "s is above 0"),
    ],
)
def test_a_part_or_a_role_says_something_of_the_whole(words, fact):
    assert facts(words) == [fact]


@pytest.mark.parametrize(
    "words",
    [
        "Let $A$ be symmetric.",
        "Take a symmetric matrix $A$.",
        "For symmetric $A$,",
        "The matrix $A$ is real and symmetric.",
        "Consider $A$, a symmetric matrix.",
        "Consider a matrix $A$, which is symmetric.",
        "By the symmetry of $A$,",
        "Let $A$ be *symmetric*.",
        "设 $A$ 为对称矩阵。",
    ],
)
def test_the_words_may_come_before_the_symbol_or_after_it(words):
    assert [fact for fact in facts(words) if "is symmetric" in fact] == ["A is symmetric"]


def test_words_that_end_the_sentence_of_a_display_apply_to_it():
    text = f"Let {MATRIX}. Then\n$$A A^\\top = A^2 = A$$\nwhere $A$ is symmetric.\n"
    assert verdicts(text) == ["holds", "refuted"]


@pytest.mark.parametrize(
    "words",
    [
        "Let $A$, $B$ and $M$ be symmetric matrices.",
        "Let $A, B, M$ be symmetric.",
        "Take symmetric matrices $A$, $B$ and $M$.",
    ],
)
def test_one_phrase_describes_several_symbols(words):
    assert facts(words) == [f"{name} is symmetric" for name in "ABM"]


def test_each_symbol_keeps_to_its_own_words():
    words = r"Let $A, B \in \mathbb{R}^{n \times n}$, where $A$ is symmetric and $B$ is orthogonal."
    assert twins(words, r"B^\top B A^\top = A", r"A B^\top = A B") == ["holds", "refuted"]


@pytest.mark.parametrize(
    "denial",
    [
        "The matrix $A$ is not necessarily symmetric.",
        "We do not assume that $A$ is symmetric.",
        r"We do not assume $A = A^\top$.",
        "Note that $A$ need not be symmetric.",
    ],
)
def test_a_denied_condition_is_no_fact_and_no_excuse(denial):
    right, wrong = r"(A^2)^\top = A^\top A^\top", r"A A^\top = A^2"
    assert twins(f"Let {MATRIX}. {denial}", right, wrong) == ["holds", "refuted"]


def test_an_adjective_of_a_category_says_nothing_of_the_values():
    words = r"Let $x \in \mathbb{R}$ be a positive example."
    assert twins(words, "|x|^2 = x^2", "|x| = x") == ["holds", "refuted"]


def test_verbose_shows_each_fact_with_the_words_that_gave_it(tmp_path, capsys):
    path = tmp_path / "note.md"
    path.write_text(f"Let {MATRIX}.\nSuppose that $A$ is orthogonal.\n$$A A^\\top = I$$\n")
    assert main(["check", str(path)]) == 0
    assert "fact" not in capsys.readouterr().out.replace(str(path), "")
    assert main(["check", "-v", str(path)]) == 0
    printed = capsys.readouterr().out
    (line,) = [line for line in printed.splitlines() if ":2: fact: " in line]
    fact, _, quoted = line.partition(", from ")
    assert fact.endswith("A is orthogonal")
    assert "$A$ is orthogonal" in quoted
    assert "1 link holds" in printed


@pytest.mark.parametrize("condition", ["$A$ is nilpotent", "$A$ is quasi-frobnicated"])
def test_an_unread_condition_withholds_only_a_refutation_that_it_may_bear_on(condition):
    result = check(
        f"Let {MATRIX} and {VECTOR}. Suppose that {condition}.\n"
        "$$A + A = 2A$$\n$$\\det A = 0$$\n$$x + x = 3x$$\n"
    )
    assert [link.report.verdict for link in result.claims] == ["holds", "inconclusive", "refuted"]
    assert condition in result.claims[1].report.reason
