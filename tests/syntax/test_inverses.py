"""A -1 on the name of a function."""

import pytest

from tests.notes import verdicts


@pytest.mark.parametrize(
    ("function", "slope"),
    [
        (r"\cot^{-1} x", r"\frac{-1}{1 + x^2}"),
        (r"\operatorname{arccot}(x)", r"\frac{-1}{1 + x^2}"),
        (r"\sec^{-1} x", r"\frac{1}{|x| \sqrt{x^2 - 1}}"),
        (r"\arccsc x", r"\frac{-1}{|x| \sqrt{x^2 - 1}}"),
        (r"\coth^{-1} x", r"\frac{1}{1 - x^2}"),
    ],
)
def test_the_inverse_of_a_reciprocal_function(function, slope):
    text = rf"Let $x > 1$. $$\frac{{d}}{{dx}} {function} = @{slope}$$"
    assert verdicts(text.replace("@", "")) == ["holds"]
    assert verdicts(text.replace("@", "2 ")) == ["refuted"]


def test_the_inverse_cotangent_may_be_of_either_convention():
    assert verdicts(r"$$\cot^{-1} x = \frac{\pi}{2} - \tan^{-1} x$$") == ["holds"]
    assert verdicts(r"$$\cot^{-1} x = \tan^{-1} \frac{1}{x}$$") == ["inconclusive"]
    assert verdicts(r"$$\cot^{-1}(-x) = -\cot^{-1} x$$") == ["inconclusive"]


def test_that_of_a_logarithm_is_ambiguous():
    assert verdicts(r"$$\ln^{-1}(x) = e^x$$") == ["inconclusive"]
    assert verdicts(r"$$(\ln x)^{-1} = e^x$$") == ["refuted"]
