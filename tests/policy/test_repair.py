import pytest

from tests.notes import check, note

VECTORS = r"A, B \in \mathbb{R}^{n \times n} ;; x, y \in \mathbb{R}^n ;; S \in \mathbb{S}^n_{++}"
SCALARS = r"x \in \mathbb{R} ;; \beta > 0"


@pytest.mark.parametrize(
    ("declarations", "displays", "repair"),
    [
        (SCALARS, [r"\frac{d}{dx} \cos x^2 = 2x \sin x^2"], r"-2x \sin x^2"),
        (SCALARS, [r"(x - \beta)^2 = x^2 + 2x\beta + \beta^2"], r"x^2 - 2x\beta + \beta^2"),
        (SCALARS, [r"\frac{d}{dx} e^{\beta x} = e^{\beta x}"], r"\beta e^{\beta x}"),
        (SCALARS, [r"\frac{d}{d\beta} \dfrac1\beta = -\dfrac{1}{\beta}"], r"-\dfrac{1}{\beta^2}"),
        (SCALARS, [r"\frac{d}{dx} x^2 = 2 \beta x"], "2 x"),
        (VECTORS, [r"\nabla_x y^\top A x = A y"], r"A^\top y"),
        (VECTORS, [r"\|A^T x\|^2 = x^T A A x"], "x^T A A^T x"),
        (VECTORS, [r"(AB)^T = A^T B^T"], "B^T A^T"),
        (VECTORS, [r"\nabla_x \frac1n \|x\|^2 = 2x"], r"\frac{1}{n} \cdot 2x"),
        (VECTORS, [r"(Ax)_i = \sum_j A_{ji} x_j"], r"\sum_j A_{ij} x_j"),
        (VECTORS, [r"\nabla_S x^T S^{-1} x = -S^{-2} x x^T"], None),
        (
            VECTORS,
            [
                "u = Ax",
                "L = y^T u",
                r"\frac{\partial L}{\partial x_j} = "
                r"\frac{\partial L}{\partial u_j} \frac{\partial u_j}{\partial x_j}",
            ],
            r"\sum_k \frac{\partial L}{\partial u_k} \frac{\partial u_k}{\partial x_j}",
        ),
        (SCALARS, [r"\sin x + 1 = \cos x + 1"], None),
    ],
    ids=lambda value: value[-1][-25:] if isinstance(value, list) else "",
)
def test_a_repair_pasted_back_into_its_note_makes_the_link_hold(declarations, displays, repair):
    text = note(declarations, *displays)
    (link,) = check(text).claims
    assert link.report.verdict == "refuted"
    assert (link.report.diagnosis and link.report.diagnosis.repair) == repair
    if repair:
        start, end = link.repair.span
        assert check(text[:start] + repair + text[end:]).verdict == "holds"
