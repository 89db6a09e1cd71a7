"""Notes through the whole product."""

import json

import pytest

from tests.notes import check, note

SOFTMAX = r"z \in \mathbb{R}^K ;; i, j = 1, \dots, K", r"p_i = \frac{e^{z_i}}{\sum_k e^{z_k}}"
DIAGONAL = r"\frac{\partial p_i}{\partial z_j} = p_i (1 - p_i)"


def verdicts(*parts, **options):
    return [link.report.verdict for link in check(note(*parts), **options).claims]


@pytest.mark.parametrize(
    ("declarations", "displays", "right", "wrong"),
    [
        (
            r"x, w \in \mathbb{R}",
            ["a = 1/(1 + e^{-wx})", r"L = \log(1 - a)", r"\frac{\partial L}{\partial a} = @"],
            r"\frac{1}{a - 1}",
            r"\frac{1}{1 - a}",
        ),
        (r"x \in \mathbb{R}", [r"\frac{d}{dx} \max(0, x) = @"], r"\mathbb{1}[x > 0]", "1"),
        (r"x \in \mathbb{R}", [r"\frac{x^2}{x} = @"], "x", "|x|"),
        (
            r"x \in \mathbb{R}^D ;; x_1, \dots, x_N \in \mathbb{R}^D",
            [r"\nabla_x \sum_i \|x - x_i\|^2 = @"],
            r"2 \sum_i (x - x_i)",
            r"2 N x",
        ),
        (
            r"x_i \in \mathbb{R} ;; x \in \mathbb{R} ;; i = 1, \dots, N",
            [r"\sum_i (x - x_i) = @"],
            r"N x - \sum_i x_i",
            "0",
        ),
        (
            r"x_i \in \{0, 1\} ;; i = 1, \dots, N ;; x \in \mathbb{R}^N",
            [r"x^T x = @"],
            r"\sum_i x_i",
            "N",
        ),
        (
            r"x \in \mathbb{R}^N ;; x_i \in \mathbb{R}",
            [r"x^T x = @"],
            r"\sum_i x_i^2",
            r"\sum_i x_i",
        ),
        (r"x \in \mathbb{R}", [r"\ln x^2 = @"], r"2 \ln |x|", r"2 \ln x"),
        (SOFTMAX[0], [SOFTMAX[1], r"\sum_i \nabla_z p_i = @"], "0", "p"),
        (
            r"S \in \mathbb{S}^D_{++} ;; A \in \mathbb{R}^{D \times D}",
            [r"\nabla_S \operatorname{tr}(AS) = @"],
            r"\frac{A + A^T}{2}",
            "A + A^T",
        ),
        (r"q \in \Delta^K", [r"\nabla_q \sum_k q_k \ln q_k = @"], r"\ln q", r"-\ln q"),
        (r"x, y \in \mathbb{R}^D", [r"\nabla_x x^T y = @"], "y", "y^T"),
        (
            r"y_i, m \in \mathbb{R} ;; i = 1, \dots, N",
            [r"\arg\min_m \sum_i (y_i - m)^2 = @"],
            r"\frac1N \sum_i y_i",
            r"\sum_i y_i",
        ),
        (r"a > 0", [r"\int_0^\infty t e^{-at} dt = @"], "a^{-2}", "a^{-1}"),
        (
            r"\phi: \mathbb{R} \to \mathbb{R} ;; x \in \mathbb{R}",
            [r"\frac{d}{dx} \phi(x^2) = @"],
            r"2x \phi'(x^2)",
            r"\phi'(x^2)",
        ),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_a_link_holds_and_its_twin_is_refuted(declarations, displays, right, wrong):
    for side, verdict in ((right, "holds"), (wrong, "refuted")):
        assert verdicts(declarations, *(d.replace("@", side) for d in displays)) == [verdict]


def test_the_result_names_the_first_wrong_link_and_speaks_in_the_notes_symbols():
    text = note(r"y \in \{1, \dots, K\} ;; w \in \mathbb{R}^K", "w_y + 0 = w_y\n= w_1\n= 1 w_1")
    saved = json.loads(json.dumps(check(text).to_dict(), allow_nan=False))
    assert (saved["verdict"], saved["line"]) == ("refuted", 3)
    assert [claim["verdict"] for claim in saved["claims"]] == ["holds", "refuted", "holds"]
    example = saved["claims"][1]["counterexample"]
    assert (example["sizes"], example["inputs"]["y"]) == ({"K": 2}, 2)


def test_a_layout_that_nothing_shows_is_never_guessed():
    text = note(
        r"A \in \mathbb{R}^{n \times n} ;; x \in \mathbb{R}^n",
        r"\frac{\partial Ax}{\partial x} = A",
    )
    assert check(text).verdict == "inconclusive"
    assert check("<!-- verify: layout: denominator -->" + text).verdict == "refuted"
    assert check("<!-- verify: layout: numerator -->" + text).verdict == "holds"


def test_a_display_marked_wrong_must_have_a_link_that_fails():
    marked = "$x > 0$\n<!-- verify: wrong -->\n$$x + x = 2x = @$$\n"
    assert check(marked.replace("@", "x^2")).verdict == "holds"
    result = check(marked.replace("@", "x 2"))
    assert (result.verdict, result.place.line) == ("refuted", 3)


def test_a_note_with_no_claim_is_inconclusive_and_refuted_outranks_unreadable():
    assert check("# Nothing\n").verdict == "inconclusive"
    result = check(note("x > 0", "x + 1 = q", "x + 1 = x"))
    assert (result.verdict, result.place.line) == ("refuted", 3)


def test_assume_restricts_the_next_display_only():
    text = note(*SOFTMAX) + f"<!-- verify: assume i = j -->\n$${DIAGONAL}$$\n$${DIAGONAL}$$\n"
    assert [link.report.verdict for link in check(text).claims] == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (note(*SOFTMAX) + f"When $i = j$,\n$${DIAGONAL}$$", "holds"),
        (note(*SOFTMAX) + f"When $i \\ne j$,\n$${DIAGONAL}$$", "refuted"),
        (note("x > 0", "f(x) = x^2 - x", "f'(x) = 0"), "inconclusive"),
        (note("x > 0", "f(x) = x^2", "f(x) = x^3"), "refuted"),
    ],
)
def test_a_link_needs_no_marker_to_be_read_in_its_circumstances(text, verdict):
    assert [link.report.verdict for link in check(text).claims] == [verdict]


def test_a_derivative_of_a_name_that_was_never_defined_is_inconclusive():
    (link,) = check(note(r"x, y \in \mathbb{R}", r"\frac{dy}{dx} = 2x")).claims
    assert link.report.verdict == "inconclusive"
    assert "y is not defined in terms of x" in link.report.reason


def test_the_dimension_of_an_integral_is_listed_as_an_assumption():
    result = check(note(r"x \in (0, 1)^D", r"\int x^T x \, dx = \frac{D}{3}"))
    assert (result.verdict, result.claims[0].report.shapes) == ("holds", 2)
    assert "over 1 and 2 only" in result.assumptions[0].message


def test_a_rounded_number_is_not_refuted_unless_its_digits_are_wrong():
    assert verdicts("", r"\ln 2 = 0.693", r"\ln 2 = 0.683") == ["holds", "refuted"]


def test_a_fault_of_ours_costs_one_link_and_never_passes(monkeypatch):
    def failing_once(*arguments):
        monkeypatch.undo()
        raise KeyError("ours")

    monkeypatch.setattr("verify.policy.checker.check_link", failing_once)
    result = check(note("x > 0", "x + x = 2x", "x x = x^2"), infer=False)
    assert [link.report.verdict for link in result.claims] == ["inconclusive", "holds"]
    assert "verify itself failed" in result.claims[0].report.reason
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("declarations", "display", "reason"),
    [
        (r"A \in \mathbb{R}^{n \times n}", "e^{A} e^{-A} = I", "entry by entry"),
        (r"x, b \in \mathbb{R} ;; L = x^2", "L(b) - L(0) = b^2", "read as a product"),
        (r"a > 0 ;; u = 1/a ;; L = \log a", r"\frac{dL}{du} = -1/u", "not defined in terms of u"),
        (r"w, x \in \mathbb{R} ;; z = wx", r"dw = x \, dz", "the name of a gradient"),
        (r"S \in \mathbb{S}^n_{++}", r"\log\det S = \operatorname{tr} \log S", "entry by entry"),
        (
            r"x \in \mathbb{R} ;; f(x) = x^3 ;; g(x) = \sin x",
            r"\frac{d}{dx} f(g(x)) = \frac{df}{dg} \frac{dg}{dx}",
            "f is not defined in terms of g",
        ),
    ],
)
def test_a_usual_other_reading_withholds_the_refutation(declarations, display, reason):
    (link,) = check(note(declarations, display)).claims
    assert link.report.verdict == "inconclusive"
    assert reason in link.report.reason


def test_a_bracket_after_the_derivative_of_a_plain_value_is_refused_if_it_could_be_a_point():
    result = check(note(r"x \in \mathbb{R} ;; y = x^2", r"\frac{dy}{dx}(x) = 2x"))
    assert "could be a point or a factor" in result.unread[0].message


AMBIGUOUS = r"a, b, \sigma > 0 ;; A, B \in \mathbb{R}^{n \times n} ;; x \in \mathbb{R}^n"


@pytest.mark.parametrize(
    ("displays", "meant"),
    [
        ([r"\log(a + b)^3 = 3 \log(a + b)"], r"\log((a + b)^{3})"),
        ([r"L = \log(ab)^3", r"\frac{dL}{da} = 3/a"], r"\log((a b)^{3})"),
        ([r"\log a / b = \log a - \log b"], r"\log(\frac{a}{b})"),
        ([r"1/2a = \frac{a}{2}"], r"\frac{1}{2} a"),
        ([r"\operatorname{tr}(A - B)^T (A - B) = \|A - B\|^2"], r"\tr((A - B)^T (A - B))"),
        ([r"\sum_{ij} x_i A_{ij}^{-1} x_j = x^T A^{-1} x"], "(A^{-1})_{i,j}"),
        ([r"\nabla_x (Ax)^2 = 2 A^T A x"], r"\lVert A x \rVert^{2}"),
        ([r"\prod_i x_i \prod_j x_j = \prod_i x_i^2"], r"(\prod_{i} x_i) (\prod_{j} x_j)"),
        (
            [r"\prod_i \prod_j e^{x_i x_j} \prod_j x_j = e^{(\sum_i x_i)^2} \prod_i x_i"],
            r"(\prod_{i} \prod_{j} e^{x_i x_j}) (\prod_{j} x_j)",
        ),
        ([r"\prod_i x_i / a = \frac1a \prod_i x_i"], r"\frac{\prod_{i} x_i}{a}"),
        ([r"\nabla_a a^2 + ab = 2a + b"], r"\nabla_{a} (a^{2} + a b)"),
        ([r"\frac{d}{da} a^3 = a^2 + \frac{d}{da} [a^2] a"], r"\mathrm{d} a}) a"),
        ([r"\mathbb{E}_{z \sim \mathcal{N}(a, b)} (z - a)^2 = b"], "[(z - a)^{2}]"),
        ([r"\mathbb{E}_{z \sim \mathcal{N}(0, \sigma)} [z^2] = \sigma^2"], r"(0, \sigma^{2})"),
        ([r"x^T x \odot x = \sum_i x_i^3"], r"x^T (x \odot x)"),
        ([r"\nabla_x \sum_i x_i^3 = 3 x \cdot x"], r"3 x \odot x"),
        ([r"\nabla_{A_{i,:}} (Ax)_i = x"], "A_i"),
        ([r"2 x^i = 2 x_i"], "x_i"),
        (["p(a) = a^2", r"\log p(a) b = 2b \log a"], r"\log(p(a)) b"),
        (["p(a) = a^2", r"\nabla_a \log p(a) (a + b) = 2 (1 + b/a)"], ") (a + b)"),
    ],
)
def test_ambiguous_notation_is_refuted_only_if_each_reading_fails(displays, meant):
    (link,) = check(note(AMBIGUOUS, *displays)).claims
    assert link.report.verdict == "inconclusive"
    assert meant in link.report.reason
    assert verdicts(AMBIGUOUS, *displays[:-1], displays[-1] + r" \cdot 2") == ["refuted"]


@pytest.mark.parametrize(
    "display",
    [
        r"\frac{d}{da} \sin(a) a = \cos(a) a",
        r"\sum_i (x_i - a) = \sum_i x_i - a",
        r"\prod_i a x_i = a \prod_i x_i",
        r"\mathbb{E}_{z \sim \mathcal{N}(a, b)} [z]^2 = a^2 + b",
    ],
)
def test_a_classic_mistake_is_not_excused_as_another_reading(display):
    assert verdicts(AMBIGUOUS, display) == ["refuted"]
