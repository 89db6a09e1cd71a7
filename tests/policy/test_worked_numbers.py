"""Results that are rounded, cut short or only estimated."""

import pytest

from tests.notes import check, verdicts
from tests.policy.test_long_documents import PADDING


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"\frac{25}{36} = @", "0.6944", "0.6494"),
        (r"\frac{2}{3} = @", "0.666", "0.656"),
        (r"123456 \times 7 = @ \times 10^5", "8.6", "8.9"),
        (r"\frac{x}{y} \ln 3 = @ \frac{x}{y}", "1.1", "1.3"),
        (r"\frac{0.0095}{0.059} \approx @", "0.161", "0.116"),
        (r"12 \times 7{,}077{,}888 \approx 8.5 \times 10^@", "7", "8"),
        (r"\frac{2}{3} \approx @\%", "67", "76"),
        (r"\frac{1.204}{0.000121} \approx @", "9950", "995"),
        (r"\frac{50}{1.04} + \frac{50}{1.04^2} \approx 48.08 + @", "46.23", "64.23"),
        (r"\sqrt{2} = @\ldots", "1.414", "1.514"),
        (r"@\ldots = 1", "0.999", "0.888"),
        (r"2{,}5 \times 1{,}2 = @", "3", "3{,}5"),
    ],
)
def test_a_result_holds_to_the_digits_shown(text, right, wrong):
    assert verdicts(f"$${text}$$".replace("@", right)) == ["holds"]
    assert verdicts(f"$${text}$$".replace("@", wrong)) == ["refuted"]


def test_an_equals_sign_that_rounds_gets_a_note():
    (link,) = check(r"$$\ln 2 = 0.693$$").claims
    assert link.report.warnings == ["this holds to the digits shown"]


@pytest.mark.parametrize(
    "text",
    [r"\frac{1000}{1.04^3} \approx 933.45", r"\frac{25}{36} = 0.6945", r"0.5 \times 0.5 = 0.2"],
)
def test_a_result_that_is_only_close_does_not_hold(text):
    assert verdicts(f"$${text}$$") == ["inconclusive"]


@pytest.mark.parametrize(
    "text",
    [r"e^{0.5} \approx 1.5", r"x / 3 \approx 2", r"10^3 \ll 2 \times 3000", r"1/9 \approx 0"],
)
def test_any_other_approximation_is_skipped(text):
    result = check(f"$${text}$$")
    assert not result.claims
    assert [remark.message for remark in result.skipped] == ["an approximation"]


def test_a_result_may_be_given_in_a_smaller_unit():
    assert verdicts(r"It is $0.02 \times 5 = 100$ mV.") == ["inconclusive"]
    assert verdicts(r"It is $0.02 \times 5 = 100$ V.") == ["refuted"]


def test_arithmetic_is_no_equation_to_solve():
    text = "The loan must have this value. You pay, of which $431676 - 200000 = @$ is interest."
    assert verdicts(text.replace("@", "231676")) == ["holds"]
    assert verdicts(text.replace("@", "213676")) == ["refuted"]


def test_a_repair_of_a_short_fraction_gets_its_braces():
    (link,) = check(r"$$\frac{3x}{5} = \frac68 x$$").claims
    assert link.repair.latex == r"\frac6{10} x"


@pytest.mark.parametrize(
    "text",
    [
        r"\sin(1000\pi) = \sin(1000 \cdot 3.14)",
        r"(1 + 0.009)^{365} = 1.00^{365}",
        r"\frac{10}{3} - 3.3 = 3.3 - 3.3",
        r"1000 \times (1 + 0.05) = 1000 \times 1.0",
        r"1.25 + 1.34 = 2.5",
    ],
)
def test_rounding_that_changes_the_value_does_not_hold(text):
    assert verdicts(f"$${text}$$") != ["holds"]


@pytest.mark.parametrize("text", [r"\frac53 \approx 2", r"\sqrt{6} = 2.44\ldots"])
def test_a_result_may_be_short(text):
    assert verdicts(f"$${text}$$") == ["holds"]


@pytest.mark.parametrize(
    ("formula", "meant", "wrong"),
    [
        ("(-8)^{1/3} = @", "-2", "2"),
        ("1.000 + 2.500 = @", "3500", "3600"),
        (r"\frac{5.4}{2.1} = @", "10", "11"),
    ],
)
def test_numbers_that_hold_in_another_notation_are_not_refuted(formula, meant, wrong):
    assert verdicts(f"$${formula.replace('@', meant)}$$") == ["inconclusive"]
    assert verdicts(f"$${formula.replace('@', wrong)}$$") == ["refuted"]


@pytest.mark.parametrize(
    ("text", "meant", "wrong"),
    [
        (r"$$12.5 - 3.1 ± 2.100 × 1.07 = 9.4 ± @$$", "2.25", "3.25"),
        (r"$$\frac{2^{40}}{2^8} = 4 \text{@ pages}$$", "Gi", "whole"),
        (r"$$\begin{vmatrix} @ 1 & @ 5 \\ @ 3 & 7 \end{vmatrix} = 7$$", r"\color{gray}", ""),
    ],
)
def test_a_number_may_be_rounded_scaled_or_left_out(text, meant, wrong):
    assert verdicts(text.replace("@", meant)) == ["inconclusive"]
    assert verdicts(text.replace("@", wrong)) == ["refuted"]


def test_an_unknown_sign_does_not_cut_its_side_in_two():
    result = check("$$1 ⊕ 1 + 2 = 2$$")
    assert (result.claims, len(result.unread)) == ([], 1)


def test_subscripts_x_and_y_may_name_components():
    assert verdicts(r"Let $u \in \mathbb{R}^n$. $$u^T u = u_x^2 + u_y^2$$") == ["inconclusive"]
    assert verdicts(r"Let $u \in \mathbb{R}^n$. $$u^T u = u_i^2 + u_j^2$$") == ["refuted"]


@pytest.mark.parametrize(
    ("text", "meant", "slip"),
    [
        (r"As an estimate, $48 \times 21 = @$.", "1000", "1200"),
        (r"The slope is $5 - 1 / 3 - 1 = @$.", "2", "3"),
        (r"The mean is $2 + 4 + 6 / 3 = @$.", "4", "5"),
        (r"The chance is $1 / 2 \cdot 3 = @$.", "1/6", "1/5"),
        (r"We pay $200 - 15\% = @$.", "170", "160"),
        (r"It takes $512 \times 8 = 4$ @.", "KB", "cells"),
        (r"The share is $\frac{45}{60} = 75$@.", "%", ""),
        (r"@ $19 + 7 = 20$.", "In hex,", "In all,"),
        (r"We try $2 \cdot 3 + 1 = 8$, @.", "which fails", "and go on"),
        (r"He claims @ here.", '"$17 \\cdot 23 = 381$"', "$17 \\cdot 23 = 381$"),
        (r"Some say that $@ = 5$.", "2 + 2", "2.5 + 3.5"),
    ],
)
def test_numbers_that_may_be_meant_otherwise(text, meant, slip):
    assert verdicts(PADDING + text.replace("@", meant)) == ["inconclusive"]
    assert verdicts(PADDING + text.replace("@", slip)) == ["refuted"]


@pytest.mark.parametrize(
    "total",
    [
        r"(65 - 64.4)^2 + \cdots + (58 - 64.4)^2",
        r"134 + 220 + \cdots + 320",
        r"29^2 + \dots + 33^2",
    ],
)
def test_dots_between_data_are_not_counted_through(total):
    result = check(f"$${total} = 316$$")
    assert not result.claims
    assert len(result.unread) == 1


@pytest.mark.parametrize("total", [r"1 + \dots + 10", r"10 + \dots + 1", r"9 + 10 + \dots + 13"])
def test_dots_that_count_are_read(total):
    assert verdicts(f"$${total} = 55$$") == ["holds"]
    assert verdicts(f"$${total} = 56$$") == ["refuted"]
