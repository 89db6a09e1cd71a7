"""What running text says in passing is not refuted, though the same slip in a display is."""

import pytest

from tests.notes import verdicts


@pytest.mark.parametrize(
    ("before", "formula"),
    [
        (r"Let $x > 0$. $$y = 2x$$ Many samples belong to the other class ", "y = 0"),
        (r"$$f(x) = x^T x$$ The next objective function is ", "f(x) = 3 x^T x"),
    ],
)
def test_a_formula_in_a_sentence_may_be_an_example(before, formula):
    assert "refuted" not in verdicts(f"{before}(${formula}$).")


def test_a_displayed_restatement_is_still_a_claim():
    assert verdicts(r"$$f(x) = x^T x$$ $$f(x) = 3 x^T x$$") == ["refuted"]


def test_a_sum_that_is_set_to_one_may_be_a_condition():
    text = r"Let $y \in \mathbb{R}^K$. $$\sum_{j=1}^K @ = 1$$"
    assert verdicts(text.replace("@", "y_j")) == ["inconclusive"]
    assert verdicts(text.replace("@", r"\frac{y_j^2}{K}")) == ["refuted"]
