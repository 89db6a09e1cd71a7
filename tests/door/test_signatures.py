"""Masks, keys, flags, batch axes and plain values among the inputs, and advice on errors."""

import json
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings

import verify
from verify import Boolean, Choice, InvalidClaim, Key, Real, Refuted, check_equal, check_gradient

TWO = {"N": 2}


@dataclass
class Config:
    scale: object


def refutation(check, *args, **options):
    with pytest.raises(Refuted) as failure:
        check(*args, **options)
    return failure.value.report


def squares(x, *, reduction):
    return jnp.mean(x**2) if reduction == "mean" else jnp.sum(x**2)


def slope(x, reduction):
    return 2 * x / (x.size if reduction == "mean" else 1)


def test_a_mistake_under_one_choice_and_two_batch_axes_is_shown_and_replayed():
    def wrong(x, reduction):
        return slope(x, "mean" if x.ndim > 2 else reduction)

    inputs = {"x": Real("... N"), "reduction": Choice("mean", "sum")}
    assert check_gradient(squares, wrong, inputs, sizes={"...": (0, 1), "N": 2}).largest["..."] == 1
    report = refutation(check_gradient, squares, wrong, inputs, sizes=TWO)
    assert report.counterexample.sizes == {"...": 2, "N": 2}
    assert report.counterexample.choices == {"reduction": "sum"}
    assert "2 batch axes" in str(report)
    assert "reduction = 'sum'" in str(report)
    saved = json.loads(json.dumps(report.to_dict()))
    assert refutation(check_gradient, squares, wrong, inputs, examples=[saved]).points == 1


def test_every_combination_of_choices_is_tried():
    inputs = {"x": Real(), "a": Choice(1, 2, 3), "b": Choice(None, "u", "v"), "c": Choice(0, 1)}

    def wrong(x, a, b, c):
        return x + ((a, b, c) == (3, None, 1))

    report = refutation(check_equal, lambda x, a, b, c: x, wrong, inputs)
    assert report.counterexample.choices == {"a": 3, "b": None, "c": 1}


def test_a_choice_may_stand_beside_at():
    inputs, at = {"reduction": Choice("mean", "sum")}, {"x": [1.0, 2.0]}
    check_gradient(squares, slope, inputs, at=at)
    refutation(check_gradient, squares, lambda x, reduction: x, inputs, at=at)


def test_masks_keys_and_plain_values_reach_the_function_as_they_are():
    config = Config(scale=3.0)

    def kept(key, mask):
        return jax.random.bernoulli(key, 0.5, mask.shape) & ~mask

    def f(given, key, x, mask, bias):
        assert given is config
        assert bias is None
        return given.scale * jnp.sum(x * kept(key, mask))

    inputs = {"given": config, "key": Key(), "x": Real("N"), "mask": Boolean("N"), "bias": None}
    check_gradient(f, lambda c, key, x, mask, b: 3.0 * kept(key, mask), inputs, sizes=TWO)
    refutation(check_gradient, f, lambda c, key, x, mask, b: 3.0 * ~mask, inputs, sizes=TWO)


def test_a_flag_passes_over_a_parameter_with_a_default():
    def scaled(x, scale=2.0, negate=False):
        return -scale * x if negate else scale * x

    inputs = {"x": Real(), "negate": Choice(False, True)}
    check_equal(scaled, lambda x, negate: (-2 if negate else 2) * x, inputs)
    refutation(check_equal, scaled, lambda x, negate: 2 * x, inputs)


@settings(max_examples=10, deadline=None)
@given(verify.points({"x": Real("... N"), "mask": Boolean("..."), "mode": Choice("a", "b")}))
def test_points_share_their_batch_axes(point):
    assert point["x"].shape[:-1] == point["mask"].shape
    assert point["mask"].dtype == bool
    assert point["mode"] in ("a", "b")


@pytest.mark.parametrize(
    ("domain", "right", "wrong"),
    [
        (verify.Orthogonal("N N"), lambda a: a @ a.T @ a, lambda a: a * jnp.linalg.det(a)),
        (verify.UpperTriangular("N N"), jnp.triu, jnp.tril),
        (verify.LowerTriangular("N N", diagonal=verify.Positive()), jnp.tril, jnp.abs),
        (verify.Diagonal("N N"), jnp.transpose, jnp.abs),
        (verify.NonNegative("N"), jnp.abs, lambda a: a + (a == 0)),
        (verify.ClosedInterval("N", low=0, high=1), lambda a: a.clip(0, 1), lambda a: a % 1),
    ],
    ids=lambda given: type(given).__name__,
)
def test_a_domain_has_its_members_and_no_others(domain, right, wrong):
    check_equal(lambda a: a, right, {"a": domain}, sizes=TWO)
    refutation(check_equal, lambda a: a, wrong, {"a": domain}, sizes=TWO)


def test_a_tangent_of_a_skew_matrix_is_skew():
    inputs = {"a": verify.SkewSymmetric("3 3")}
    verify.check_jvp(jnp.transpose, lambda a, t: -t, inputs)
    refutation(verify.check_jvp, jnp.transpose, lambda a, t: t, inputs)


def test_a_random_function_is_named_although_its_first_draws_agree():
    rng = np.random.default_rng(0)

    def dropout(x):
        return x * (rng.random(len(x)) < 0.8)

    with pytest.raises(InvalidClaim, match=r"dropout returns a different value .* Key\(\)"):
        check_equal(dropout, lambda x: x, {"x": Real("N")})


def test_advice_on_sizes_is_given_only_if_it_works():
    def corner(x):
        return np.asarray(x)[2, 1]

    inputs = {"x": Real("N D")}
    with pytest.raises(IndexError) as failure:
        check_equal(corner, corner, inputs)
    assert failure.value.__notes__[-1].endswith('pass sizes={"N": (3, 6), "D": (2, 6)}.')
    check_equal(corner, corner, inputs, sizes={"N": (3, 6), "D": (2, 6)})

    with pytest.raises(KeyError) as failure:
        check_equal(lambda x: {}["missing"], corner, inputs)
    assert "sizes=" not in " ".join(failure.value.__notes__)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Real("N ..."), "only be the first axis"),
        (lambda: verify.Simplex("..."), "needs an axis"),
        (lambda: verify.Orthonormal("N"), "needs two axes"),
        (lambda: verify.Diagonal("N N", diagonal=1), "such as Positive"),
        (lambda: Choice(), "needs values"),
        (lambda: Choice(["a", "b"]), r"Write Choice\(\*"),
        (lambda: Choice(None, Real()), "not domains"),
        (lambda: check_equal(abs, abs, {"x": "N"}), r"write Real\('N'\)"),
        (lambda: check_equal(abs, abs, {"x": Config(Real())}), "Config is not a pytree"),
        (lambda: check_gradient(max, max, {"x": Real(), "n": 2}, wrt="n"), "n cannot be varied"),
    ],
)
def test_a_malformed_input_says_what_to_write(call, message):
    with pytest.raises(InvalidClaim, match=message):
        call()
