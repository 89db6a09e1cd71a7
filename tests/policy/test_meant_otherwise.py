"""Sides that differ as they are read, where the author has made no mistake."""

import pytest

from tests.notes import check, verdicts
from tests.policy.test_long_documents import PADDING

SQUARE = r"(a + b)^2 = a^2 - 2ab + b^2"
TABLE = r"\begin{{bmatrix}} {} \\ 0 & 1 \end{{bmatrix}}"
SLOPE = r"$$\frac{\partial}{\partial w} (y - wx)^2 = @(y - wx) x$$"


@pytest.mark.parametrize(
    ("formula", "meant", "wrong"),
    [
        (r"\frac{\pi}{2} = @", "90", "80"),
        (r"400^\circ - 10^\circ = @^\circ", "30", "40"),
        (r"\theta = \frac{5\pi}{4} + \pi = \frac{@\pi}{4}", "", "5"),
        (r"\arctan(\frac{1}{-1}) = @^\circ", "135", "45"),
        (r"\cos(30 + 30) = \frac{1}{@}", "2", "3"),
        (r"\frac{d}{dx} \log x = \frac{@}{x \ln 10}", "1", "-1"),
        (r"\sin 30^0 = @", "0.5", "0.7"),
        (r"\log_2 8 \cdot 4 = @", "5", "7"),
        (r"5! / 3! 2! = @", "10", "12"),
        (
            TABLE.format("1 & 3") + "*" + TABLE.format("1 & 3") + "=" + TABLE.format("1 & @"),
            "9",
            "7",
        ),
    ],
)
def test_a_reading_excuses_only_what_holds_under_it(formula, meant, wrong):
    assert verdicts(f"{PADDING}$${formula.replace('@', meant)}$$") == ["inconclusive"]
    assert verdicts(f"{PADDING}$${formula.replace('@', wrong)}$$") == ["refuted"]


@pytest.mark.parametrize("formula", [r"9 + @ = \sqrt{25} = 5", r"@ - 8 = \frac{8}{2} = 4"])
def test_a_calculation_may_be_carried_on(formula):
    assert verdicts(f"$${formula.replace('@', '16')}$$") == ["inconclusive", "holds"]
    assert verdicts(f"$${formula.replace('@', '17')}$$") == ["refuted", "holds"]


def test_a_root_covers_all_the_digits_that_touch():
    assert verdicts(r"$$\sqrt 25 + 1 = 6$$ $$\sqrt 25 = 5 \sqrt 2$$") == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"@${SQUARE}$@", "~~"),
        (f"@ $${SQUARE}$$", "❌"),
        (f"- @ ${SQUARE}$", "[ ]"),
        (f"@\n\nA. $${SQUARE}$$", "Which of the following is right?"),
        (r"@ $$3 \cdot 4 = 13$$", "Find the error:"),
        ("We get $$2 + 3 = 4$$ @", "which is impossible."),
        ("We get $$17 / 5 = 3$$ @", "with remainder 2."),
        ("Si ha $$17 / 5 = 3$$ @", "con resto 2."),
        ("@ $$127 + 1 = -128$$", "With overflow,"),
        (SLOPE.replace("@", "-") + "\n\n@", "We ignore the factor of 2."),
    ],
)
def test_words_and_marks_may_take_a_formula_back(text, words):
    assert verdicts(PADDING + text.replace("@", words)) == ["inconclusive"]
    assert verdicts(PADDING + text.replace("@", "")) == ["refuted"]


def test_a_dropped_factor_excuses_no_sign():
    text = SLOPE.replace("@", "2") + "\n\nWe will ignore the factor of 2."
    assert verdicts(PADDING + text) == ["refuted"]


@pytest.mark.parametrize(
    "formula",
    [
        "(0, 1)^2 = (-1, 0)",
        r"\sum_{i=1}^n (y_i - \bar y)^2 = \sum_{i=1}^n (y_i - \hat y)^2"
        r" + \sum_{i=1}^n (\hat y - \bar y)^2",
    ],
)
def test_notation_with_a_second_meaning_is_not_refuted(formula):
    assert verdicts(f"{PADDING}$${formula}$$") == ["inconclusive"]


def test_two_fractions_in_lowest_terms_are_being_compared():
    assert verdicts(PADDING + r"$$\frac19 = \frac13$$") == ["inconclusive"]
    assert verdicts(PADDING + r"$$\frac69 = \frac13$$") == ["refuted"]


def test_rows_that_all_fail_are_being_solved_even_in_a_short_note():
    rows = r"\frac{9 - Ub}{3} &= \frac{Ub}{6} \\ 6 (9 - Ub) &= 3 Ub \\ 54 - 6 Ub &= 3 Ub"
    text = "$$U = c d$$\n\n" + rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$"
    assert verdicts(text) == ["inconclusive", "holds", "holds"]


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("Hence", "refuted"),
        ("In the second case", "inconclusive"),
        ("Quindi nel secondo caso, che è simile, abbiamo", "inconclusive"),
    ],
)
def test_a_second_formula_with_the_other_sign_may_be_another_case(words, verdict):
    first, second = r"$$S = \log(a + b) - \exp(a b)$$", r"$$S = \exp(a b) - \log(a + b)$$"
    assert verdicts(f"{PADDING}{first}\n\n{words}\n\n{second}") == [verdict]


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("Nul(-4 - A) = Nul(4 + A)", "inconclusive"),
        ("Nul(2A + 2B) = 2 Nul(A + B)", "inconclusive"),
        ("abc(a + b) = a^2 bc + a b^2 c", "holds"),
        ("abc(a + b) = a^2 bc - a b^2 c", "refuted"),
        ("mgh(1 - x) = mgh(x - 1)", "refuted"),
    ],
)
def test_a_word_before_a_bracket_is_no_product_of_its_letters(formula, verdict):
    assert verdicts(f"$${formula}$$") == [verdict]


@pytest.mark.parametrize(
    ("chain", "verdict"),
    [
        (r"y (w^T x + b) = y w^T x + y b \ge 1", "inconclusive"),
        (r"\sum_j c x_j + c b = c (\sum_j x_j + b) \le 0", "inconclusive"),
        (r"a^2 - 2ab + b^2 = (a - b)^2 \le 0", "refuted"),
        (r"a^2 - 2ab + b^2 = (a - b)^2 \ge 1", "refuted"),
    ],
)
def test_a_bound_on_what_is_linear_in_a_free_symbol_is_a_condition(chain, verdict):
    assert verdicts(f"$${chain}$$") == ["holds", verdict]


@pytest.mark.parametrize(
    ("words", "verdict"), [("With a temperature $T$ we get", "inconclusive"), ("So", "refuted")]
)
def test_a_symbol_that_words_bring_in_makes_another_version(words, verdict):
    first, second = r"$$s = \frac{1}{1 + e^{-z}}$$", r"$$s = \frac{1}{1 + e^{-z/T}}$$"
    assert verdicts(f"Let $T > 0$.\n\n{first}\n\n{words}\n\n{second}") == [verdict]


@pytest.mark.parametrize(
    ("side", "verdict"), [(r"\sin a + \cos b", "inconclusive"), ("a^2 - 2ab + b^2", "refuted")]
)
def test_a_display_after_words_goes_on_only_if_it_is_nearly_right(side, verdict):
    assert verdicts(f"$$(a + b)^2 = (b + a)^2$$\n\nand then\n\n$$= {side}$$") == ["holds", verdict]


@pytest.mark.parametrize(("variance", "verdict"), [(36, "holds"), (6, "refuted")])
def test_a_normal_law_may_name_its_deviation(variance, verdict):
    law = r"Let $X \sim N(\mu = 10, \sigma = 6)$."
    assert verdicts(rf"{law} $$\mathrm{{Var}}(X) = {variance}$$") == [verdict]


def test_a_count_of_members_that_pass_a_test_may_rest_on_their_values():
    chain = r"\sum_{j=1}^n 1 = \sum_{j=1}^{n} (2 - 1) = \sum_{j=1}^n [s_j \le s_n]"
    assert verdicts(f"{PADDING}$${chain}$$") == ["holds", "inconclusive"]


@pytest.mark.parametrize(
    ("law", "variance", "verdict"),
    [
        (r"\sigma", r"\sigma^2", "inconclusive"),
        (r"\sigma", r"2 \sigma^2", "refuted"),
        (r"\sigma^2", r"\sigma^4", "refuted"),
    ],
)
def test_a_bare_sigma_may_be_the_deviation(law, variance, verdict):
    text = rf"Let $X \sim N(\mu, {law})$. $$\mathrm{{Var}}(X) = {variance}$$"
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("Growth:", "Decay:", "inconclusive"),
        ("**Growth**", "**Decay**", "inconclusive"),
        ("a)", "b)", "inconclusive"),
        ("The gain is", "and the loss is", "inconclusive"),
        ("We find", "or", "inconclusive"),
        ("Model:", "Simplified:", "refuted"),
        ("Step 1:", "Step 2:", "refuted"),
        ("The gain is", "which is", "refuted"),
    ],
)
def test_formulas_that_are_listed_side_by_side_are_versions(first, second, verdict):
    text = f"{first}\n\n$$y = a e^{{k t}}$$\n\n{second}\n\n$$y = a e^{{-k t}}$$"
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(("end", "verdict"), [("", "inconclusive"), ("^6", "refuted")])
def test_a_sum_with_no_upper_limit_may_end_anywhere(end, verdict):
    text = rf"For $k = 1, \dots, 6$, $$\sum_{{k=1}}{end} \frac16 = \frac36$$"
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(("letter", "verdict"), [("i", "inconclusive"), ("t", "refuted")])
def test_an_inner_product_may_conjugate_a_lone_i(letter, verdict):
    column = rf"\begin{{pmatrix}} {letter} \\ 0 \end{{pmatrix}}"
    assert verdicts(rf"$$\langle {column}, {column} \rangle = -{letter}^2$$") == [verdict]


@pytest.mark.parametrize(("slope", "verdict"), [(r"\cos x", "holds"), (r"-\cos x", "refuted")])
def test_the_argument_of_a_function_ends_before_its_differential(slope, verdict):
    assert verdicts(rf"$$y = \sin x$$ $$dy = {slope} dx$$") == [verdict]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("The square of $3 + 1 = 16$.", "inconclusive"),
        (r"$$\text{magnitude of } 3 - 7 = 4$$", "inconclusive"),
        ("We make use of $3 + 1 = 16$.", "refuted"),
        (r"$$\text{and so } 3 - 7 = 4$$", "refuted"),
    ],
)
def test_words_may_be_part_of_the_left_side(text, verdict):
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(("unit", "verdict"), [("mM", "inconclusive"), ("aM", "refuted")])
def test_letters_after_a_number_may_be_a_scaled_unit(unit, verdict):
    given = r"Let $m, a, M \in \mathbb{R}$."
    assert verdicts(rf"{given} $$4 \cdot 5 \, {unit} = 2 \cdot 10^{{-2}} \, M$$") == [verdict]


@pytest.mark.parametrize(("factor", "verdict"), [("h(s)", "inconclusive"), ("e^s", "refuted")])
def test_a_symmetry_may_be_that_of_a_function_with_no_formula(factor, verdict):
    text = f"Let $h$ be a function. $$g(s) = s (s - 1) {factor}$$ Then $$g(s) = g(1 - s)$$"
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"$$\nabla^2 (x^2 + y^2) = 4$$", "holds"),
        (r"$$\nabla^2 (x^2 + y^2) = 5$$", "inconclusive"),
        (r"Let $x \in \mathbb{R}^3$. $$\nabla^2 \|x\|^2 = 6$$", "holds"),
        (r"Let $x \in \mathbb{R}^3$. $$\nabla^2 \|x\|^2 = 6 I$$", "refuted"),
        (r"$$u = x^2$$ $$du = 2x$$", "inconclusive"),
        (r"$$u = x^2$$ $$du = 3x \, dx$$", "refuted"),
        (r"$$0.\dot{3} = \frac13$$", "holds"),
        (r"$$0.\dot{1}2\dot{3} = \frac{123}{999}$$", "holds"),
        (r"$$0.\dot{3} = \frac14$$", "refuted"),
    ],
)
def test_marks_that_schools_use_otherwise(text, verdict):
    assert verdicts(text) == [verdict]


@pytest.mark.parametrize(("last", "verdict"), [("$$x = 3$$", "inconclusive"), ("", "refuted")])
def test_an_equation_may_use_again_the_unknown_of_the_one_before(last, verdict):
    assert verdicts(f"$$x = 2$$\n\n$$3x - 1 = 8$$\n\n{last}")[0] == verdict


@pytest.mark.parametrize(
    ("law", "words", "claim"),
    [
        ("Geom(p)", "be the number of failures", r"E[X] = \frac{1 - p}{p}"),
        ("U(1, 6)", "be a die roll", r"\mathrm{Var}(X) = \frac{35}{12}"),
        (r"N(0, \tau)", "be drawn with precision", r"\mathrm{Var}(X) = \frac{1}{\tau}"),
    ],
)
def test_words_may_give_a_law_another_form(law, words, claim):
    assert verdicts(rf"Let $X \sim {law}$ {words}. $${claim}$$") == ["inconclusive"]
    assert verdicts(rf"Let $X \sim {law}$. $${claim}$$") == ["refuted"]


@pytest.mark.parametrize(("arrow", "found"), [(r"\implies", []), ("", ["refuted"])])
def test_a_plus_after_an_arrow_adds_nothing_to_the_display_before(arrow, found):
    assert verdicts(rf"$$3 \cdot 4$$ $${arrow} +2 \cdot 6 = 12$$") == found


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("5 - 3 = 2", "5 + 3 = 8", ["holds", "inconclusive", "holds"]),
        ("5 - 3 = 2", "5 + 3 = 9", ["holds", "inconclusive", "refuted"]),
        ("5 - 3", "8", ["refuted"]),
    ],
)
def test_rows_that_each_come_to_a_number_may_list_solutions(first, second, expected):
    text = rf"$$\begin{{aligned}} x &= {first} \\ x &= {second} \end{{aligned}}$$"
    assert verdicts(text) == expected


@pytest.mark.parametrize(("factor", "expected"), [("3", "holds"), ("2", "refuted")])
def test_a_nabla_takes_in_the_power_of_a_name(factor, expected):
    text = rf"Let $r = \sqrt{{x^2 + y^2}}$. $$\nabla r^3 = {factor} r^2 \nabla r$$"
    assert verdicts(text) == [expected]


def test_a_counterexample_in_arbitrary_quantities_shows_the_letters_of_the_note():
    left, right = (rf"\sum_{{n = 0}} \frac{{x^n}}{{(n {sign} x)^2}}" for sign in "+-")
    (link,) = check(f"$${left} = {right}$$").claims
    assert "n" in link.report.counterexample.inputs


@pytest.mark.parametrize(
    ("words", "expected"), [(r"\text{The first term:} \\", "inconclusive"), ("", "refuted")]
)
def test_words_between_rows_may_turn_to_one_term(words, expected):
    rows = rf"(x + 1)^2 + 3x \\ {words} = (x + 1)^2"
    assert verdicts(rf"$$\begin{{array}}{{l}} {rows} \end{{array}}$$") == [expected]


@pytest.mark.parametrize(
    ("doubted", "advice", "wrong"),
    [
        (
            r"For $i, j = 1, \dots, N$: $$a_j = b_j + c_j^2$$ $$a_i = b_i - c_i^2$$",
            "another version",
            r"For $i, j = 1, \dots, N$: $$a_j = b_j + c_j^2$$ Hence $$a_i = b_i - c_i^2$$",
        ),
        (
            r"$$\sum_{i \in A} d_i = \sum_i d_i x_i = d^T x$$",
            "only some",
            r"$$\sum_{i \in A} (d_i + 1)^2 = \sum_{i \in A} (d_i^2 - 2 d_i + 1)$$",
        ),
        (
            r"$$\sum_{k=1}^\infty P(X \ge k) = \sum_{k=0}^\infty P(X > k)$$",
            "whole values",
            r"$$P(X > a) = 1 + P(X \le a)$$",
        ),
    ],
)
def test_what_the_author_takes_for_granted_about_indices(doubted, advice, wrong):
    report = check(doubted).claims[0].report
    assert report.verdict == "inconclusive"
    assert advice in report.reason
    assert verdicts(wrong) == ["refuted"]


def test_a_slip_in_the_step_that_defines_a_name_is_refuted_once():
    chain = "T(n) = 2(n/2) + n = 4 T(n/4) + 2n = 8 T(n/8) + 3n"
    assert verdicts(f"$${chain}$$") == ["refuted", "inconclusive"]
