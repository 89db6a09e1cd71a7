"""A link is checked in every world that the words allow."""

import pytest

from tests.notes import check, note, verdicts
from verify.policy.checking import check_note
from verify.policy.options import Options

FUNCTION = r"f: \mathbb{R} \to \mathbb{R} ;; x \in \mathbb{R}"
SQUARE = r"A \in \mathbb{R}^{n \times n}"


@pytest.mark.parametrize(
    ("opened", "closed", "display"),
    [
        ("x > 0", r"x \ge 0", r"\operatorname{sign}(x) = 1"),
        (r"x \in (0, 0.3)", r"x \in (0, 0.3]", r"\mathbb{1}[x < 0.3] = 1"),
        (
            rf"{SQUARE} ;; A \succ 0",
            rf"{SQUARE} ;; A \succeq 0",
            r"\operatorname{sign}(\det A) = 1",
        ),
    ],
)
def test_a_closed_domain_includes_its_edge(opened, closed, display):
    assert verdicts(note(opened, display)) == ["holds"]
    assert verdicts(note(closed, display)) == ["refuted"]


@pytest.mark.parametrize("bound", ["0.1", "0.7"])  # whose floats lie above and below them
def test_a_bound_that_is_no_float_is_the_same_number_in_a_link(bound):
    right, wrong = rf"\mathbb{{1}}[x \ge {bound}] = 1", rf"\operatorname{{sign}}(x - {bound}) = 1"
    assert verdicts(note(rf"x \ge {bound}", right, wrong)) == ["holds", "refuted"]


def test_an_edge_where_a_side_has_no_value_refutes_nothing():
    right, wrong = r"\log x^2 = 2 \log x", r"\log x^2 = 3 \log x"
    assert verdicts(note(r"x \ge 0", right, wrong)) == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("declarations", "right", "wrong"),
    [
        pytest.param(
            FUNCTION,
            r"\max(f(x), 600) + \min(f(x), 600) = f(x) + 600",
            r"\max(f(x), 600) = 600",
            id="a function takes values of any size",
        ),
        pytest.param(
            r"\theta, x \in \mathbb{R} ;; f_\theta: \mathbb{R} \to \mathbb{R}",
            r"\partial_\theta f_\theta(x)^2 = 2 f_\theta(x) \partial_\theta f_\theta(x)",
            r"\partial_\theta f_\theta(x)^2 = 5 f_\theta(x) \partial_\theta f_\theta(x)",
            id="a function depends on its subscript",
        ),
        pytest.param(
            r"V, dO \in \mathbb{R}^{N \times d} ;; L = \langle dO, 2V \rangle",
            r"\frac{\partial L}{\partial V} = 2 \, dO",
            r"\frac{\partial L}{\partial V} = dO",
            id="a declared name is no product",
        ),
        pytest.param(
            "w > 0 ;; w^{gt} > 0",
            r"\frac{\partial}{\partial w} (w - w^{gt})^2 = 2 (w - w^{gt})",
            r"\frac{\partial}{\partial w} (w - w^{gt})^2 = 2 (w^{gt} - w)",
            id="a declared name is no power",
        ),
        pytest.param(
            r"g \in \mathbb{R}^{N \times K} ;; N_k = \sum_{n=1}^N g_{nk}",
            r"\sum_k N_k = \sum_n \sum_k g_{nk}",
            r"\sum_k N_k = N",
            id="a size with a subscript is another name",
        ),
        pytest.param(
            "", "10^{13} + 1 = 10000000000001", "10^{13} + 1 = 10^{13}", id="whole numbers"
        ),
        pytest.param(
            "", "2^{64} + 2 = 2 (2^{63} + 1)", "2^{64} + 1 = 2^{64}", id="beyond a float's digits"
        ),
        pytest.param(
            "", "e^{-800} e^{-100} = e^{-900}", "e^{-800} = e^{-900}", id="below a float's range"
        ),
        pytest.param(
            r"x \in \mathbb{R} ;; u = x^2 ;; L = x u",
            r"\frac{dL}{dx} = \frac{\partial L}{\partial x}"
            r" + \frac{\partial L}{\partial u} \frac{du}{dx}",
            r"\frac{dL}{dx} = \frac{\partial L}{\partial u} \frac{du}{dx}",
            id="a partial derivative beside a total one",
        ),
        pytest.param(
            r"x, S \in \mathbb{R}",
            r"\nabla_x x^T S x = 2 S x",
            r"\nabla_x x^T S x = S x",
            id="the transpose of a number",
        ),
        pytest.param(
            r"x_0, x_1, x_2 \in \mathbb{R} ;; a, b > 0"
            r" ;; q(x_2 \mid x_1) = \mathcal{N}(x_2; x_1, a)"
            r" ;; q(x_2 \mid x_0) = \mathcal{N}(x_2; x_0, b)",
            r"\log q(x_2 \mid x_1) = -\frac{1}{2} \log(2 \pi a) - \frac{(x_2 - x_1)^2}{2a}",
            r"\log q(x_2 \mid x_0) = -\frac{1}{2} \log(2 \pi a) - \frac{(x_2 - x_0)^2}{2a}",
            id="two conditionals are two functions",
        ),
        pytest.param(
            r"q \in \mathbb{R} ;; a, b \in \Delta^K ;; J(p, q) = D_{KL}(q \| p)",
            r"J(a, b) = D_{KL}(b \| a)",
            "J(a, b) = J(b, a)",
            id="a parameter hides a variable",
        ),
    ],
)
def test_a_link_means_what_its_author_does(declarations, right, wrong):
    assert verdicts(note(declarations, right, wrong)) == ["holds", "refuted"]


def test_a_counterexample_shows_a_function_by_its_values():
    (link,) = check(note(FUNCTION, r"\frac{d}{dx} f(x)^2 = 2 f(x)")).claims
    example = link.report.counterexample
    assert [name.partition("(")[0] for name in example.inputs] == ["x", "f", "f'"]
    _, value, slope = example.inputs.values()
    assert example.expected == pytest.approx(2 * value * slope, rel=1e-4, abs=1e-6)
    assert example.claimed == pytest.approx(2 * value, rel=1e-4, abs=1e-6)


def test_a_loss_with_no_formula_does_not_hold_as_a_constant():
    text = (
        "Let $x \\in \\mathbb{R}$ and $y = 2x$, and let $L \\in \\mathbb{R}$ be a loss.\n"
        "$$\\frac{\\partial L}{\\partial x} = 7 \\frac{\\partial L}{\\partial y}$$\n"
    )
    assert verdicts(text) in (["inconclusive"], ["refuted"])


def test_a_decimal_comma_is_not_refuted():
    result = check(note(r"b \in \mathbb{R}", r"b / 2 = 0,5 \, b"))
    assert result.claims or result.unread or result.skipped
    assert result.verdict != "refuted"


def test_a_section_owes_nothing_to_an_unread_formula_before_it():
    result = check(
        "Let $z \\in \\mathbb{R}^{20}$ and $b \\in \\mathbb{R}^8$,"
        " and let $\\sigma(z) = \\mystery{z + b}$.\n\n# The logistic function\n"
        "For $z \\in \\mathbb{R}$, let $\\sigma(z) = 1 / (1 + e^{-z})$. Then\n"
        "$$\\sigma'(z) = \\frac{e^{-z}}{(1 + e^{-z})^2} = \\frac{-e^{-z}}{1 + e^{-z}}$$\n"
    )
    assert [link.report.verdict for link in result.claims] == ["holds", "refuted"]


def test_a_marker_for_a_line_that_the_note_lacks_excuses_nothing(tmp_path):
    path = tmp_path / "note.md"
    path.write_text("$$1 + 1 = 3$$\n\n$$1 + 1 = 2$$\n")
    (tmp_path / "note.md.verify").write_text("skip line 99\n")
    result = check_note(str(path), Options())
    assert [link.report.verdict for link in result.claims] == ["refuted", "holds"]
