"""Formulas as equation editors and hurried authors type them."""

import pytest

from tests.notes import check, verdicts

# The @ stands for the right text, and then for the wrong one.
FORMS = [
    (r"$$\frac{d}{dy} y^4 = {@y}^{3}$$", "4", "3"),
    (r"$$\frac{d}{dx} e^{ax} = { ae }^{ @ }$$", "ax", "x"),
    (r"$${X^T X}^{-1} X^T X w = @ w$$", "", "2"),
    (r"$$(x+1)(x-1) = x^2 {\color{red} @ 1}$$", "-", "+"),
    (r"$$\frac{d}{dx} \ln x = \frac{@}{x} \quad for \quad x > 0$$", "1", "2"),
    (r"$$(a+1)^2 = a^2+2a+1 \ and \ (a-1)^2 = a^2 @ 2a + 1$$", "-", "+"),
    (r"$$\cos t - 2 \sin t \cos t = \cos t\,(1 @ 2\sin t)$$", "-", "+"),
    (r"$|x| =$ $$\begin{cases} @x & x \ge 0 \\ -x & x < 0 \end{cases}$$", "", "2"),
    (r"$$\Sigma_{i=1}^n (x_i + 1) = \Sigma_{i=1}^n x_i + @$$", "n", "1"),
    (r"$$lim_{x \to 0} \frac{\sin x}{x} = @$$", "1", "0"),
    (r"$$\begin{align} & \text{[2]} & (x+1)^2 &= x^2 + 2x @ 1 \end{align}$$", "+", "-"),
    (r"$$\text{(3) } (x+1)^2 = x^2 + 2x @ 1$$", "+", "-"),
    (r"$$(x+1)^2 = (x+1)(x+1)$$ which simplifies to $= x^2 + 2x @ 1$", "+", "-"),
    (r"$$(x-1)^2 = x^2 @ 2x + 1$$ Its numerator $= 0$ at a root.", "-", "+"),
    (
        r"$$\begin{array}{rl} & (x+1)^2 - (x-1)^2 \\ & \quad (x-1)^2 = x^2 - 2x + 1 \\"
        r"= & @ x \end{array}$$",
        "4",
        "2",
    ),
    (
        r"Let $X \sim N(0, 1)$ and $Y = 2X$. $F_Y(y) = P[Y \le y] = P[X \le y/2] = F_X(@)$",
        "y/2",
        "2y",
    ),
    (
        r"Let $z_t = W_{out} h_t$ and $E = \frac12 \sum_t \|z_t\|^2$. "
        r"$$\frac{\partial E}{\partial W_{out}} = @ \sum_t z_t h_t^T$$",
        "",
        "2",
    ),
    (r"其中$A$是一个非奇异对称矩阵，则 $$\nabla_x x^T A x = @ A x$$", "2", ""),
]


@pytest.mark.parametrize(("text", "right", "wrong"), FORMS)
def test_a_form_holds_and_its_twin_is_refuted(text, right, wrong):
    assert set(verdicts(text.replace("@", right))) == {"holds"}
    assert "refuted" in verdicts(text.replace("@", wrong))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (r"$$3x - 12 = 4 - x$$", "an equation to solve"),
        (r"$$\frac{d}{dx} (e^x \sin x) = \sin x e^x + \cos x e^x$$", r"\sin(x) e^{x} is meant"),
        (
            r"The Jacobian is $$\left|\begin{matrix} 0 & 1 \\ v & u \end{matrix}\right| = v$$",
            "positive",
        ),
        (r"$$\sqrt{2^2 + (1+i)(1-i)} = \sqrt{6}$$", "imaginary unit"),
        (r"$$\frac{n}{4} \log 4 = \frac{n}{2}$$", "base 2"),
        (r"Here is a table, where $\sum_j p_j^2 = \sum_j p_j^3 = 1$.", "supposed"),
        (
            r"$$\frac1n \sum_{i=1}^n x_i^2 = (\frac1n \sum_{i=1}^n x_i)^2 + Var(x_i)$$",
            "of the sample",
        ),
        (r"The lifetime is $X$. $$P(X < c) = 1 - e^{-c/10}$$", "not read"),
        (r"Let $X \sim WEI(a)$. $$P(X^2 \le y^2) = P(X \le |y|)$$", "not read"),
        (
            r"$$\frac{P(A) P(B | A)}{P(B)} = \frac{\frac{1}{3} P(B | A)}{P(B)}$$",
            "values of a law",
        ),
        (
            r"$$KL(P(X, Y) \| Q(X, Y)) = KL(P(X) \| Q(X)) + KL(P(Y|X) \| Q(Y|X))$$",
            r"\mathbb{E}_{P(X)}",
        ),
    ],
)
def test_what_may_be_right_is_not_refuted(text, reason):
    report = check(text).claims[0].report
    assert report.verdict == "inconclusive"
    assert reason in report.reason


@pytest.mark.parametrize("text", [r"$$2(x + 1) = 2x + 1$$", r"$$2x + 3x = 6x$$"])
def test_a_linear_step_that_rewrites_is_no_equation_to_solve(text):
    assert verdicts(text) == ["refuted"]


@pytest.mark.parametrize("gap", [r"\ \ \ ", "~~~~", r"\hspace{1cm}", r"\;\;\;"])
def test_a_wide_gap_parts_two_equations(gap):
    text = rf"$$(a+1)^2 = a^2 + 2a + 1 {gap} (b-1)^2 = b^2 - @ b + 1$$"
    assert verdicts(text.replace("@", "2")) == ["holds", "holds"]
    assert verdicts(text.replace("@", "3")) == ["holds", "refuted"]


def test_words_between_rows_end_the_first():
    text = r"""\begin{align*} (a+1)^2 &= a^2 + 2a + 1
    \intertext{and likewise} (b-1)^2 &= b^2 - @ b + 1 \end{align*}"""
    assert verdicts(text.replace("@", "2"), name="note.tex") == ["holds", "holds"]
    assert verdicts(text.replace("@", "3"), name="note.tex") == ["holds", "refuted"]


def test_a_display_that_names_its_left_side_in_words_starts_afresh():
    first = "$$(a+1)^2 = a^2 + 2a + 1$$\n\nAnother rate:\n\n"
    assert verdicts(first + r"$$\text{share of misses} = \frac{b}{a + b}$$") == ["holds"]
    assert verdicts(first + r"$$= a (a + 2) + 2$$") == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("text", "rounded", "wrong"),
    [
        (r"\sqrt{\frac{500}{3}} = \sqrt{@}", "167", "169"),
        (r"\frac{11^2 + 14^2}{2} = @", "158", "156"),
    ],
)
def test_a_rounded_part_is_no_mistake(text, rounded, wrong):
    assert verdicts(f"$${text}$$".replace("@", rounded)) == ["inconclusive"]
    assert verdicts(f"$${text}$$".replace("@", wrong)) == ["refuted"]


@pytest.mark.parametrize("words", [r"\text{all }", r"\text{for all } ", r"\forall "])
def test_a_sum_over_all_values_has_one_counter(words):
    text = rf"$$\sum_{{{words}i}} (a_i + b_i) = \sum_i a_i @ \sum_i b_i$$"
    assert verdicts(text.replace("@", "+")) == ["holds"]
    assert verdicts(text.replace("@", "-")) == ["refuted"]


def test_a_range_after_a_thin_space_is_no_factor():
    text = r"$$\sum_{k=0}^\infty x^k = \frac{1}{1 @ x} \; x \in (-1, 1)$$"
    assert verdicts(text.replace("@", "-")) == ["holds"]
    assert verdicts(text.replace("@", "+")) == ["refuted"]


def test_a_dot_between_two_rows_is_their_inner_product():
    text = r"$$(a, b) \cdot (c, d) = a c @ b d$$"
    assert verdicts(text.replace("@", "+")) == ["holds"]
    assert verdicts(text.replace("@", "-")) == ["refuted"]


def test_a_question_mark_over_a_sign_claims_nothing():
    assert verdicts(r"$$\frac{8 - 2}{3} \stackrel{?}{=} \frac{9 - 1}{4}$$") == ["holds"]
    assert verdicts(r"$$\frac{8 - 2}{3} \stackrel{?}{=} \frac{9 - 1}{2}$$") == ["inconclusive"]


def test_decimals_in_place_of_symbols_may_work_an_example():
    assert verdicts(r"Take a factor $x$. $$\sum_{k=0}^2 x^k = 1 + 0.8 + 0.64$$") == ["inconclusive"]
    assert verdicts(r"Let $x = 0.8$. $$\sum_{k=0}^2 x^k = 1 + 0.8 + 0.46$$") == ["refuted"]


def test_a_letter_in_square_brackets_may_be_its_whole_part():
    assert verdicts(r"$$\int_0^2 (1 + [x]) \, dx = 3$$") == ["inconclusive"]
    assert verdicts(r"$$\int_0^2 (1 + x) \, dx = 3$$") == ["refuted"]


def test_a_number_in_brackets_after_a_space_labels_the_equation():
    text = r"$$\frac{a^2 - b^2}{a - b} = a @ b\ (3.12)$$"
    assert verdicts(text.replace("@", "+")) == ["holds"]
    assert verdicts(text.replace("@", "-")) == ["refuted"]


def test_the_next_cell_of_a_table_is_no_part_of_a_result():
    table = r"$$\begin{array}{cc} \frac{10 \times 7}{4} = @ & 100 \end{array}$$"
    assert verdicts(table.replace("@", "17.5")) == ["holds"]
    assert verdicts(table.replace("@", "15.5")) == ["refuted"]


def test_what_follows_a_wide_gap_may_be_no_factor():
    assert verdicts(r"$$(x + 1)^2 = x^2 + 2x + 1 \qquad x$$") == ["inconclusive"]
    assert verdicts(r"$$(x + 1)^2 = x^2 + 2x + 1 \, x$$") == ["refuted"]


def test_dots_between_two_numbers_are_no_product():
    result = check(r"$$9 / 2 = 4 \dots 1$$")
    assert not result.claims
    assert "a range or a remainder" in result.unread[0].message


def test_a_constraint_after_a_bare_s_t_is_no_claim():
    text = r"$$\min_w \|w\|^2 \\ @ t_n (w^T x_n + b) \ge 1 \quad \forall n$$"
    assert not check(text.replace("@", r"s.t. \quad")).claims
    assert check(text.replace("@", "")).claims


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"So $2 \cdot 3 \cdot 4 = 6$ $\cdot 4$.", "holds"),
        (r"So $2 \cdot 3 \cdot 4 = 6$ $\cdot 5$.", "refuted"),
        (r"So $(2, 4) = 2$$\begin{pmatrix} 1 & 2 \end{pmatrix}$.", "holds"),
        (r"So $(2, 4) = 2$$\begin{pmatrix} 1 & 3 \end{pmatrix}$.", "refuted"),
        (r"So $3$ $\times$ $4$ $= 12$.", "holds"),
        (r"So $3 +$ $4 = 8$.", "refuted"),
        (r"So $3$ + $4 = 7$.", "holds"),
        (r"So $3$ + $4 = 8$.", "refuted"),
        (r"Take $\times$. $3 + 4 = 7$.", "holds"),
        (r"So $2$$(3 + 4) = 14$.", "inconclusive"),
        (r"So $3 + 4 = 14$ $(1)$.", "refuted"),
    ],
)
def test_a_side_may_go_on_in_the_formula_beside_it(text, expected):
    assert verdicts(text) == [expected]


@pytest.mark.parametrize(
    ("meant", "wrong"),
    [
        (r"(a + b) + c = a + (b + c)  \mathbf(1.10)", r"(a + b) + c = a - (b + c)  \mathbf(1.10)"),
        (r"0^0 = 0 \text{ or } 1", "2^0 = 0"),
        ("1001 | 0111 | 1010 = 9 + 7 + 10", "1001 |111| = 9 + 7 + 10"),
        (r"1 + \cancel{6} + 2 = 3", r"\frac{2 \cdot \cancel{6}}{\cancel{6}} = 3"),
        (r"[2, 1] \cdot [2, 1] + [1, 0] = [5, 4]", r"2 \cdot [2, 1] + [1, 0] = [5, 4]"),
        (r"3 \cdot 4 = 13?", r"3 \cdot 4 = 13."),
        (r"\frac12 \log 3 = 0.79251", r"\frac12 \log 3 = 0.89251"),
    ],
)
def test_a_tag_a_choice_or_a_last_digit_is_no_gross_mistake(meant, wrong):
    assert verdicts(f"$${meant}$$") == ["inconclusive"]
    assert verdicts(f"$${wrong}$$") == ["refuted"]


def test_a_name_that_is_given_in_words_does_not_run_on_into_the_next_formula():
    result = check(r"$$y = \text{the response}$$ $$x = 2 + z$$ $$2 y = 4 + 2 z$$")
    assert [remark.message for remark in result.definitions] == ["x := 2 + z"]
    assert "holds" not in [link.report.verdict for link in result.claims]
    assert verdicts("$$y =$$ $$2 + z$$ $$2 y = 4 + 2 z$$") == ["holds"]


def test_blank_entries_may_be_left_out():
    product = r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}^2"
    claim = rf"$${product} = \begin{{bmatrix}} 7 & \\ & @ \end{{bmatrix}}$$"
    assert verdicts(claim.replace("@", "22")) == ["inconclusive"]
    assert verdicts(claim.replace("@", "20")) == ["refuted"]


def test_a_condition_on_a_function_binds_whatever_its_argument():
    claim = r"Prove that $$\int_0^1 f(x) dx > \frac34$$"
    said = r"Let $f: [0, 1] \to [0, 1]$ be continuous (not necessarily differentiable)"
    assert verdicts(rf"{said} such that $f(f(x)) = 1$. {claim}") == ["inconclusive"]
    assert verdicts(f"{said}. {claim}") == ["refuted"]


def test_numbered_quantities_on_one_side_only_make_a_condition():
    assert verdicts(r"$$\frac{V_1}{V_2} = \frac{V_4}{V_3}$$") == ["inconclusive"]
    assert verdicts(r"$$\frac{V_1 + V_2}{V_2} = \frac{V_1}{V_2} - 1$$") == ["refuted"]


def test_a_supposition_about_i_does_not_make_it_real_for_good():
    claim = "Suppose $i > 0$. $$(a + ib)(a - ib) = a^2 + @ b^2$$"
    assert verdicts(claim.replace("@", "")) == ["inconclusive"]
    assert verdicts(claim.replace("@", "2")) == ["refuted"]


def test_conditions_on_another_name_do_not_keep_a_length_from_being_positive():
    claim = r"Suppose $x \le 0$ and $x \ge L$. $$\sqrt{L^2 / 4} = L / @$$"
    assert verdicts(claim.replace("@", "2")) == ["inconclusive"]
    assert verdicts(claim.replace("@", "3")) == ["refuted"]


def test_a_bracket_after_a_derivative_may_be_a_factor():
    claim = r"Let $f(y) = y^3$. $$\frac{df}{dy} (2y)^2 = @ y^4$$"
    assert verdicts(claim.replace("@", "12")) == ["inconclusive"]
    assert verdicts(claim.replace("@", "13")) == ["refuted"]


@pytest.mark.parametrize("gap", [" ", "\n"])
@pytest.mark.parametrize(("sign", "verdict"), [("-", "holds"), ("+", "refuted")])
def test_a_row_break_may_have_lost_a_backslash(gap, sign, verdict):
    rows = rf"(a + b)^2 &= a^2 + 2ab + b^2 \{gap} (a - b)^2 &= a^2 {sign} 2ab + b^2"
    assert verdicts(rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$") == ["holds", verdict]


@pytest.mark.parametrize(
    "text",
    [
        r"$$\sum_{i=1}^m 2i - 1 + 2m + 1 = (m + 1)^2$$",
        r"$$e b = b$$",
        r"In a group $G$, $$(a b)^2 c = a^2 b$$ has been shown for these three elements alone.",
        r"$$L(a, b) = a^2 b$$"
        r"$$\nabla L = [\frac{\partial L}{\partial b}, \frac{\partial L}{\partial a}]$$",
    ],
)
def test_a_loose_way_of_writing_is_not_refuted(text):
    assert verdicts(text) == ["inconclusive"]


@pytest.mark.parametrize(("arguments", "verdict"), [("a", "inconclusive"), ("a, b", "refuted")])
def test_one_name_may_be_two_functions_of_more_and_fewer_arguments(arguments, verdict):
    note = rf"Let $a, b > 0$ and $K(a, b) = a b$. $$2 K(a, b) = K({arguments}) + 3 a b$$"
    assert verdicts(note) == [verdict]


@pytest.mark.parametrize(("value", "verdict"), [("x^2", "holds"), ("2 x^2", "refuted")])
def test_a_row_may_open_with_its_number_and_a_point(value, verdict):
    rows = rf"&1. \int 1 dx = x + C \\ &2. \int 2x dx = {value} + C"
    assert verdicts(rf"$$\begin{{align}} {rows} \end{{align}}$$") == ["holds", verdict]


@pytest.mark.parametrize(
    ("text", "meant", "verdict", "slip"),
    [
        (r"$0. 482 - 0.461 = @$", "0.021", "holds", "0.031"),
        (r"$$2a \sin(x) / 2a e^x = @$$", r"\sin(x) / e^x", "inconclusive", r"\cos(x) / e^x"),
        (r"E quindi abbiamo che $2^{20} = @$ milione di pagine", "1", "inconclusive", "3"),
        (
            r"So $4 / 280 = 1/70$. @ is $\approx 0.24$.",
            "The chance of a 3 or more",
            "holds",
            "That",
        ),
    ],
)
def test_where_a_number_a_divisor_or_a_chain_ends(text, meant, verdict, slip):
    assert verdicts(text.replace("@", meant))[-1] == verdict
    assert verdicts(text.replace("@", slip))[-1] == "refuted"


def test_bounds_that_are_called_equivalent_are_not_chained():
    assert "refuted" not in verdicts(r"$$(1 + 1)^3 \ge 4^1 \equiv 8 \ge 4$$")
    assert "refuted" in verdicts(r"$$(1 + 1)^3 \ge 4^1 \equiv 8$$")


@pytest.mark.parametrize(("value", "verdict"), [("42", "holds"), ("7", "refuted")])
def test_a_display_that_ends_in_an_operator_goes_on_in_the_next(value, verdict):
    assert verdicts(rf"$$2 \cdot 3 \cdot$$ $$(3 + 4) = {value}$$") == [verdict]
