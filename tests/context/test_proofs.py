"""A proof has what its theorem supposes, and not what it concludes."""

import pytest

from tests.notes import check

SQUARE = r"Let $A, B \in \mathbb{R}^{n \times n}$. "
THEOREM = SQUARE + "If $A$ is symmetric, then $B$ is symmetric.\n\n"
STEP = r"$$(AA)^T = AA$$"


def last(text, name="note.md"):
    return check(text, name).claims[-1].report.verdict


@pytest.mark.parametrize(
    "opening",
    ["## Proof\n\n", "**Proof.** ", "Proof:\n\n", "# 2.1 Proof:\n", "# Proof of the theorem\n"],
)
def test_a_proof_has_the_hypothesis_of_its_theorem(opening):
    assert last(THEOREM + opening + STEP) == "holds"
    assert last(THEOREM + opening + "$$(AA)^T = -AA$$") == "refuted"
    assert last(THEOREM + opening + "$$(BB)^T = BB$$") != "holds"


def test_a_proof_environment_has_it_too_until_it_ends():
    text = rf"\begin{{theorem}} {THEOREM} \end{{theorem}} \begin{{proof}} @ \end{{proof}} #"
    assert last(text.replace("@", STEP).replace("#", ""), "note.tex") == "holds"
    assert last(text.replace("@", "Clear.").replace("#", STEP), "note.tex") != "holds"


@pytest.mark.parametrize(
    "between",
    [
        "Clear. $\\blacksquare$\n\n",
        "Clear.\n\nConversely,\n",
        "Clear.\n\nIn general,\n",
        "Clear.\n\nNow for any matrix,\n",
        "Suppose that it is not.\n",
        "Clear.\n\n## Next\n\n",
    ],
)
def test_the_hypothesis_ends_with_the_proof_or_where_it_turns(between):
    assert last(f"{THEOREM}## Proof\n\n{between}{STEP}") != "holds"


@pytest.mark.parametrize(
    "theorem",
    [
        "If $B$ is diagonal, then so is its square. If $A$ is symmetric, then so is its square.",
        "If $A$ is symmetric, then so is its inverse, and conversely.",
    ],
)
def test_a_theorem_in_parts_lends_no_hypothesis_to_its_whole_proof(theorem):
    assert last(f"{SQUARE}{theorem}\n\n## Proof\n\n{STEP}") == "inconclusive"


@pytest.mark.parametrize(
    ("heading", "verdict"),
    [
        ("Solution", "holds"),
        ("Solution of another", "refuted"),
        ("Solution 2", "refuted"),
        ("Solution\nClear.\n## Solution", "refuted"),
    ],
)
def test_a_heading_that_only_answers_ends_no_special_case(heading, verdict):
    problem = SQUARE + "\n$$(A^T)^T = A$$\nNow suppose that $A$ is symmetric.\n$$A^T A = A^2$$\n"
    assert last(f"{problem}\n## {heading}\n\n{STEP}") == verdict
