"""Large fixed sizes are decided, or refused before any work. `benchmarks/large.py` times them."""

import jax
import jax.numpy as jnp
import pytest

from tests.notes import check, verdicts
from verify import InvalidClaim, PositiveDefinite, Real, Refuted, check_equal

pytestmark = pytest.mark.full_search


def vectors(n):
    return rf"$u, v \in \mathbb{{R}}^{{{n}}}$. "


def matrices(n):
    return rf"$A, B \in \mathbb{{R}}^{{{n} \times {n}}}$. "


@pytest.mark.parametrize(
    ("declarations", "left", "right", "twin"),
    [
        (vectors(10_000), r"\nabla_v \|v\|^2", "2v", "v"),
        (vectors(10_000), r"\sum_i u_i v_i", "u^T v", "u^T u"),
        (vectors(70), r"\nabla_v^2 \|v\|^4", r"8vv^T + 4\|v\|^2 I", "8vv^T"),
        (matrices(70) + "$A$ is orthogonal.", "A^T A B", "B", "B^T"),
    ],
    ids=["gradient", "sum", "Hessian", "orthogonal"],
)
def test_a_large_link_holds_and_its_twin_is_refuted(declarations, left, right, twin):
    text = f"{declarations}\n$${left} = {right}$$\n$${left} = {twin}$$\n"
    assert verdicts(text) == ["holds", "refuted"]


def test_a_kink_in_one_of_many_entries_refutes_nothing():
    text = vectors(100) + r"$$\nabla_v \sum_i |v_i| = \operatorname{sign}(v)$$"
    assert verdicts(text) == ["holds"]


def test_a_long_loop_over_small_arrays_is_not_refused():
    def f(x):
        return jax.lax.fori_loop(0, 30_000, lambda _, y: y + x, 0 * x)

    with pytest.raises(Refuted, match="shape"):
        check_equal(f, lambda x: jnp.stack([x, x]), {"x": Real()})


def test_a_large_gradient_is_repaired():
    (link,) = check(vectors(10_000) + r"$$\nabla_v \|v\|^2 = -2v$$").claims
    assert link.repair.latex == "2v"


@pytest.mark.parametrize(
    ("declarations", "link", "cause"),
    [
        (matrices("N"), "(AB)^T = B^T A^T", "the input A would have 25,000,000 entries"),
        (vectors("N"), "(I + uu^T) v = v + u (u^T v)", "an array inside the side"),
        (vectors("N"), r"\frac{\partial (3v)}{\partial v} = 3I", "the result would have"),
        (vectors("N"), r"\sum_i \sum_j u_i v_j = \sum_j \sum_i u_i v_j", "an array inside"),
    ],
    ids=["product", "identity", "Jacobian", "double sum"],
)
def test_a_link_past_the_memory_limit_is_refused_with_advice_that_works(declarations, link, cause):
    text = f"{declarations.replace('N', '5000')} $${link}$$"
    assert verdicts(text) == ["holds"]  # as a case of all sizes
    (refused,) = check(text, infer=False).claims
    assert refused.report.verdict == "inconclusive"
    assert cause in refused.report.reason
    assert "Write a letter for that size" in refused.report.reason
    assert verdicts(f"{declarations} $${link}$$") == ["holds"]


@pytest.mark.parametrize(
    ("domain", "cause"), [(Real, "Each point"), (PositiveDefinite, "Drawing the inputs")]
)
def test_a_check_past_the_limit_on_work_is_refused(domain, cause):
    with pytest.raises(InvalidClaim, match=f"{cause} would take .* at D ?= ?1500. Lower `sizes`"):
        check_equal(lambda A: A @ A, jnp.square, {"A": domain("D D")}, sizes={"D": 1500})
