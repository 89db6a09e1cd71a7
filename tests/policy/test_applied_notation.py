"""Notation of physics, engineering and computing, each in a right form and in a wrong one."""

import pytest

from tests.notes import check, verdicts
from tests.policy.test_long_documents import PADDING


def found(text):
    return [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"\frac{d}{dt} (b \cos \omega t \hat{x}) = @ b \omega \sin \omega t \hat{x}", "-", ""),
        (r"\frac{d}{dt} (\sin 2t \hat{n_y}) = @ \cos 2t \hat{n_y}", "2", "4"),
        (r"\frac{d}{dx} \sin x^2 = \cos x^2 @x", "2", "3"),
    ],
)
def test_notation_that_is_decided(text, right, wrong):
    assert verdicts(f"$${text.replace('@', right)}$$") == ["holds"]
    assert verdicts(f"$${text.replace('@', wrong)}$$") == ["refuted"]


@pytest.mark.parametrize(
    ("text", "meant", "wrong"),
    [
        (r"\frac{d}{d\theta} (\sin\theta m g) = @ \cos\theta m g", "", "-"),
        (r"\log_2 (2^3)^{1/2} = @", r"\frac32", r"\frac23"),
        (r"\int_0^\pi \sin\theta \cos\theta^2 d\theta = @", r"\frac23", r"\frac13"),
        (r"\frac{d}{dy} \frac{1}{y/d + \sigma} = \frac{@d}{(y + d\sigma)^2}", "-", ""),
        (r"(1@2)(1@3) = (1@3@2)", r"\,", ""),
        (r"(2, \pi/4) = (2, @\pi/4)", "9", "3"),
        (r"\sum_{k=1}^n (a k + b) h = \sum_{k=1}^n a k h @ b h", "+", "-"),
        (r"\sum_{i=1}^n c (x_i - m) = c \sum_{i=1}^n x_i @ m", "-", "+"),
        (r"\int_{-1}^1 e^x dx = e^{-1/\sqrt{3}} @ e^{1/\sqrt{3}}", "+", "-"),
        (r"\frac{\partial}{\partial x} (x @) = @ + \frac{x^2}{@}", "r", "a"),
        (r"\langle (a, b), (c, @) \rangle = ac - b@", "d", "b"),
    ],
)
def test_notation_that_may_be_meant_is_not_refuted(text, meant, wrong):
    assert found(f"$${text.replace('@', meant)}$$") == ["inconclusive"]
    assert found(f"$${text.replace('@', wrong)}$$") == ["refuted"]


def test_a_binary_search_divides_whole_numbers():
    assert found("The binary search tries $$(0 + 9) / 2 = 4$$") == ["inconclusive"]
    assert found("The mean is $$(0 + 9) / 2 = 4$$") == ["refuted"]


def test_a_sum_that_loses_its_count_is_still_refuted():
    assert found(r"$$\sum_{i=1}^n (x_i - m) = \sum_{i=1}^n x_i - m$$") == ["refuted"]


def test_either_sign_between_shapes_that_differ_is_no_fault_of_ours():
    (remark,) = check(r"$$(1, 2, 3) = (1, \pm 2)$$").unread
    assert remark.message.startswith("cannot add")


def test_an_equation_is_not_blamed_for_a_wrong_solution():
    rows = [r"\frac{d}{dt} (t^2 S) = 3 t^2", "t^2 S = t^3 + C", "C = 4", "u = t^2"]
    text = "\n\nNext,\n\n".join(f"$${row}$$" for row in [*rows, "S(t) = t + 4 t^2"])
    assert "refuted" not in found(f"{PADDING}\n\n{text}")[-len(rows) :]


def test_a_mean_that_is_called_a_constant_is_still_the_mean():
    text = r"Here $\bar x$ is a constant. $$\sum_{i=1}^n (x_i - \bar x) @ = 0$$"
    assert verdicts(text.replace("@", "")) == ["holds"]
    assert verdicts(text.replace("@ = 0", r"= n \bar x")) == ["refuted"]


def test_a_derivative_within_a_chain_may_end_at_its_bracket():
    text = (
        r"$$\frac{d}{dx} e^{x^2 + x} = \frac{d}{dx} (x^2 + x) e^{x^2 + x} = (2x @ 1) e^{x^2 + x}$$"
    )
    assert "refuted" not in found(text.replace("@", "+"))
    assert found(text.replace("@", "-"))[-1] == "refuted"


def test_a_step_that_puts_in_numbers_is_no_slip_of_an_index():
    first = r"We have $x_3 = 0$ and $x_1 = (1, 1)$."
    step = r"$$\frac{x_3 \cdot x_1}{|x_1|^2} x_1 = \frac{4 - 2 + 2}{4} x_1 = x_1$$"
    assert "refuted" not in found(f"{first}\n\n{PADDING}\n\nProject it.\n\n{step}")
