"""Where a fact starts to apply, and where it stops."""

import pytest

from tests.notes import check, verdicts

SQUARE = r"Let $A \in \mathbb{R}^{n \times n}$." + "\n"
IF_SYMMETRIC = r"$$A A^\top = A^2$$" + "\n"


@pytest.mark.parametrize(
    "later",
    [
        "\n# A special case\nNow suppose that $A = A^\\top$.\n",
        "\nNow suppose that $A$ is symmetric.\n",
    ],
)
def test_later_text_never_narrows_an_earlier_link(later):
    assert verdicts(SQUARE + IF_SYMMETRIC + later + IF_SYMMETRIC) == ["refuted", "holds"]


def test_a_later_bound_does_not_reach_back():
    text = "Let $x \\in \\mathbb{R}$.\n$$|x| = x$$\n\nNow let $x > 0$.\n$$|x| = x$$\n"
    assert verdicts(text) == ["refuted", "holds"]


def test_later_text_supplies_a_meaning_that_a_formula_lacks():
    text = "Let $x \\in \\mathbb{R}$. Then\n$$x^2 + 2x + 1 = s^2 = s$$\nwhere $s = x + 1$.\n"
    assert verdicts(text) == ["holds", "refuted"]


def test_a_special_case_ends_at_the_next_heading():
    special = "\nIn the special case where $A$ is symmetric,\n"
    text = SQUARE + special + IF_SYMMETRIC + "\n# The general case\n" + IF_SYMMETRIC
    assert verdicts(text) == ["holds", "refuted"]


def test_a_new_declaration_ends_what_was_said_of_the_letter():
    text = "Let $A$ be a symmetric matrix.\n" + IF_SYMMETRIC + "\n# Next\n" + SQUARE + IF_SYMMETRIC
    assert verdicts(text) == ["holds", "refuted"]


def test_a_letter_changes_its_shape_along_a_note():
    commute = "$$a b = b a$$\n"
    result = check(
        f"Let $a, b \\in \\mathbb{{R}}$.\n{commute}\n"
        f"Now let $a, b \\in \\mathbb{{R}}^{{n \\times n}}$.\n{commute}"
        "$$\\operatorname{tr}(a b) = \\operatorname{tr}(b a)$$\n"
    )
    assert [link.report.verdict for link in result.claims] == ["holds", "refuted", "holds"]
    assert result.claims[1].report.counterexample.sizes == {"n": 2}
