import json
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import find, given, settings
from jaxtyping import Array, ArrayLike, Bool, Float, Int
from scipy.optimize import rosen, rosen_der, rosen_hess_prod

import verify
from verify import (
    Inconclusive,
    InvalidClaim,
    Labels,
    Real,
    Refuted,
    Simplex,
    check_equal,
    check_gradient,
    check_jvp,
)

VECTOR = {"x": Real("N")}
SMALL = {"N": 2, "D": (1, 2)}
AFFINE = {"params": {"w": Real("D"), "b": Real()}, "X": Real("N D")}


def affine(params, X):
    return jnp.sum((X @ params["w"] + params["b"]) ** 2)


def affine_gradient(params, X):
    twice = 2 * (X @ params["w"] + params["b"])
    return {"w": twice @ X, "b": twice.sum()}


def halved_bias(params, X):
    return affine_gradient(params, X) | {"b": affine_gradient(params, X)["b"] / 2}


def test_a_pytree_gradient_names_its_wrong_leaf_and_the_saved_report_replays():
    with pytest.raises(Refuted, match=r'claimed for params\["b"\]') as failure:
        check_gradient(affine, halved_bias, AFFINE, sizes=SMALL)
    saved = json.loads(json.dumps(failure.value.report.to_dict()))
    for example in (saved, failure.value.report, {"params": {"w": [1], "b": 2}, "X": [[3]]}):
        with pytest.raises(Refuted) as again:
            check_gradient(affine, halved_bias, AFFINE, examples=[example])
        assert again.value.report.points == 1
    check_gradient(affine, affine_gradient, AFFINE, sizes=SMALL, examples=[saved])


@pytest.mark.parametrize("pack", [lambda w, b: (w, b), lambda w, b: {"w": w, "bias": b}])
def test_leaves_are_never_paired_by_position_with_those_of_a_dict(pack):
    with pytest.raises(InvalidClaim, match=r"pytree like params, with the leaves \[\"b\"\]"):
        check_gradient(affine, lambda params, X: pack(**affine_gradient(params, X)), AFFINE)


def test_a_tangent_is_a_pytree_like_its_input():
    def pushforward(gradient):
        def pushed(params, X, tangent):
            return sum(jnp.vdot(g, tangent[key]) for key, g in gradient(params, X).items())

        return pushed

    check_jvp(affine, pushforward(affine_gradient), AFFINE, sizes=SMALL)
    with pytest.raises(Refuted):
        check_jvp(affine, pushforward(halved_bias), AFFINE, sizes=SMALL)


def test_an_example_reaches_a_mistake_that_no_search_would():
    head, sizes = lambda x: x[:8].sum(), {"N": (1, 6)}
    check_equal(jnp.sum, head, VECTOR, sizes=sizes)
    with pytest.raises(Refuted):
        check_equal(jnp.sum, head, VECTOR, sizes=sizes, examples=[{"x": np.ones(9)}])


def test_a_result_may_mix_integers_and_reals():
    check_equal(lambda x: (x.max(), x.argmax()), lambda x: (x.max(), (-x).argmin()), {"x": Real(2)})
    with pytest.raises(Refuted):
        check_equal(lambda x: (x.max(), x.argmax()), lambda x: (x.max(), x.argmin()), VECTOR)


class Layer(NamedTuple):
    w: Float[Array, "*batch"]
    b: float


def test_annotations_supply_the_inputs():
    def masked(layer: Layer, mask: 'Bool[Array, "*batch"]', x: Float[ArrayLike, ""], power=2):
        return jnp.where(~mask, 0, layer.w**power).sum() + layer.b * x

    check_gradient(masked, lambda layer, mask, x: Layer(2 * layer.w * mask, x))
    with pytest.raises(Refuted, match=r"claimed for layer\.w") as failure:
        check_gradient(masked, lambda layer, mask, x: Layer(2 * layer.w, x))
    assert failure.value.report.counterexample.sizes == {"batch": 1}


def test_integers_need_a_domain_and_the_rest_still_come_from_annotations():
    def picked(z: Float[Array, "K"], y: Int[Array, ""]):
        return z[y]

    with pytest.raises(InvalidClaim, match=r'inputs=\{"y": Labels'):
        check_gradient(picked, lambda z, y: z)
    labels = {"y": Labels(classes="K")}
    check_gradient(picked, lambda z, y: jax.nn.one_hot(y, len(z)), labels)
    with pytest.raises(Refuted):
        check_gradient(picked, lambda z, y: jax.nn.one_hot(0, len(z)), labels)


def test_shapes_may_use_arithmetic_and_no_axis_is_left_empty():
    inputs = {"x": Real("2*N"), "gaps": Real("N-1")}
    report = check_equal(lambda x, gaps: len(x), lambda x, gaps: 2 * len(gaps) + 2, inputs)
    assert report.shapes >= 5
    with pytest.raises(Refuted, match="N=2"):
        check_equal(lambda x, gaps: len(x), lambda x, gaps: 2 * len(gaps), inputs)
    with pytest.raises(InvalidClaim, match="N-K of x would have no entries"):
        check_equal(jnp.sin, jnp.sin, {"x": Real("N-K")})


def test_where_restricts_the_domain_and_says_when_it_rejects_too_much():
    inputs = {"a": Real(), "b": Real()}
    check_equal(jnp.maximum, lambda a, b: a, inputs, where=lambda a, b: a > b)
    with pytest.raises(Refuted) as failure:
        check_equal(jnp.maximum, lambda a, b: a, inputs, where=lambda a, b: a > b - 1)
    found = failure.value.report.counterexample.inputs
    assert found["b"] - 1 < found["a"] < found["b"]
    with pytest.raises(Inconclusive, match="`where` rejects"):
        check_equal(jnp.maximum, lambda a, b: a, inputs, where=lambda a, b: a == b + np.pi)


def test_scipys_rosenbrock_derivatives_hold_on_weaker_evidence():
    report = check_jvp(rosen_der, rosen_hess_prod, VECTOR, sizes={"N": 2})
    assert report.method == "measured noise"
    with pytest.raises(Refuted):
        check_gradient(rosen, lambda x: rosen_der(x[::-1]), VECTOR, sizes={"N": 3})
    with pytest.raises(IndexError) as failure:
        check_gradient(rosen, rosen_der, VECTOR)
    assert 'pass sizes={"N": (2, 6)}' in failure.value.__notes__[-1]


def verdict(scale):
    try:
        return check_gradient(jnp.mean, lambda x: jnp.ones_like(x) * scale(len(x)), VECTOR)
    except Refuted as failure:
        return failure.report


def right_and_wrong(run=map):
    return [report.to_dict() for report in run(verdict, [lambda n: 1 / n, lambda n: 1] * 2)]


@settings(max_examples=1, deadline=None, database=None)
@given(verify.points(VECTOR))
def test_checks_run_inside_a_hypothesis_test(point):
    assert [report["verdict"] for report in right_and_wrong()[:2]] == ["holds", "refuted"]
    check_gradient(lambda x: x @ x, lambda x: 2 * x, at=point)


def test_checks_in_threads_give_the_same_reports():
    with ThreadPoolExecutor(4) as pool:
        assert right_and_wrong(pool.map) == right_and_wrong()


@settings(max_examples=50, deadline=None, database=None)
@given(verify.points({"tree": [Simplex("N K")], "y": Labels("N", classes="K")}, sizes={"K": 3}))
def test_points_lie_in_their_domains(point):
    (p,), y = point["tree"], point["y"]
    assert p.shape == (len(y), 3)
    assert (p.sum(1) == 1).all()
    assert set(y) <= {0, 1, 2}


def test_points_shrink_to_small_sizes():
    quiet = settings(database=None, derandomize=True)
    found = find(verify.points(VECTOR), lambda point: len(point["x"]) > 2, settings=quiet)
    assert found["x"].shape == (3,)
