"""The judge that samples."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import random

from verify import Inconclusive, Interval, InvalidClaim, Real, Refuted, check_estimator

X = {"x": Real("N")}
UNIT = {"p": Interval(low=0.2, high=0.8)}
TWO = {"N": (1, 2)}


def same(x):
    return x


def noisy(key, x):
    return x + random.normal(key, x.shape)


def refuted(*args, **options):
    with pytest.raises(Refuted) as failure:
        check_estimator(*args, **options)
    return failure.value.report


def test_a_pass_states_the_bias_that_it_would_have_seen():
    report = check_estimator(same, noisy, X, sizes=TWO)
    assert (report.method, report.shapes) == ("sampling", 2)
    assert "0.023 standard deviations" in report.warnings[0]


def test_a_refutation_gives_the_bias_its_interval_and_its_assumption():
    report = refuted(same, lambda key, x: noisy(key, x) + 0.03, X)
    assert (report.counterexample.sizes, report.diagnosis.kinds) == ({"N": 1}, ["bias"])
    low, high = json.loads(report.diagnosis.message.split("within ")[1].split(". ")[0])
    assert 0 < low < 0.03 < high
    assert "assuming that outcomes not yet drawn" in report.diagnosis.message
    assert json.dumps(report.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("factor", "kind", "words"),
    [(lambda x: -1, "sign", "opposite sign"), (len, "scale", "is N times the target")],
)
def test_a_sign_or_a_factor_is_named(factor, kind, words):
    report = refuted(same, lambda key, x: factor(x) * noisy(key, x), X)
    assert report.diagnosis.kinds == ["bias", kind]
    assert words in report.diagnosis.message


def test_a_reused_key_is_a_bias():
    def product(first, second, p):
        return random.bernoulli(first, p) & random.bernoulli(second, p)

    check_estimator(jnp.square, lambda key, p: product(*random.split(key), p), UNIT)
    assert refuted(jnp.square, lambda key, p: product(key, key, p), UNIT).method == "sampling"


def test_pytrees_and_complex_draws_are_compared_entry_by_entry():
    def wave(key, p):
        return {"wave": jnp.exp(1j * (p + random.normal(key))), "p": p}

    check_estimator(lambda p: {"wave": jnp.exp(1j * p - 0.5), "p": p}, wave, UNIT)
    report = refuted(lambda p: {"wave": jnp.exp(-1j * p - 0.5), "p": p}, wave, UNIT)
    assert 'entry ["wave"] in the imaginary part' in report.diagnosis.message


@pytest.mark.parametrize(
    "draw",
    [
        lambda key: random.bernoulli(key, 1e-12) / 1e-12,
        lambda key: jnp.exp(6 * random.normal(key) - 18),
    ],
    ids=["rare event", "heavy tail"],
)
def test_an_unbiased_estimator_that_rests_on_rare_events_is_inconclusive(draw):
    with pytest.raises(Inconclusive, match="rare"):
        check_estimator(lambda: 1.0, draw, {})


def test_a_constant_draw_off_target_is_refuted_only_with_bounds():
    with pytest.raises(Inconclusive, match="constant and off target"):
        check_estimator(lambda: 0.5, lambda key: 0.0, {})
    report = refuted(lambda: 0.5, lambda key: 0.0, {}, bounds=(0, 1))
    assert "given the declared bounds" in report.diagnosis.message


def test_a_bias_on_a_tiny_scale_never_passes():
    def draw(key):
        return 1e-8 * random.uniform(key)

    with pytest.raises(Inconclusive, match="bounds="):
        check_estimator(lambda: 1e-8, draw, {})
    assert refuted(lambda: 1e-8, draw, {}, bounds=(0, 1e-8)).diagnosis.kinds == ["bias"]


def test_one_shape_with_a_constant_wrong_draw_keeps_the_claim_from_holding():
    def draw(key, x):
        return noisy(key, x) if len(x) > 1 else 0 * x

    with pytest.raises(Inconclusive, match="constant"):
        check_estimator(same, draw, X, sizes=TWO)


def test_a_draw_with_no_value_is_refuted_but_one_that_overflows_is_not():
    report = refuted(jnp.log, lambda key, p: jnp.log(1.0 * random.bernoulli(key, p)), UNIT)
    assert report.diagnosis.kinds == ["non-finite"]
    with pytest.raises(Inconclusive, match="overflows"):
        check_estimator(lambda: 0.0, lambda key: jnp.log1p(jnp.expm1(400 * random.normal(key))), {})


def test_shapes_must_match():
    assert refuted(jnp.sum, noisy, X).diagnosis.kinds == ["shape"]


@pytest.mark.parametrize(
    ("draw", "options", "words"),
    [
        (same, {}, r"\(key, p\)"),
        (noisy, {"bounds": (1, 0)}, "bounds must be"),
        (noisy, {"bounds": lambda p: (p - 1, p + 1)}, "but noisy drew"),
        (noisy, {"exact": "yes"}, "True or False"),
        (lambda key, p: np.float64(random.bernoulli(key, p)), {}, "cannot be traced"),
    ],
)
def test_a_malformed_call_is_refused(draw, options, words):
    with pytest.raises(InvalidClaim, match=words):
        check_estimator(same, draw, UNIT, **options)


def test_the_seed_decides_the_draws():
    def mean(seed):
        return refuted(lambda: 1.0, random.normal, {}, seed=seed).counterexample.claimed

    assert mean(0) == mean(0) != mean(1)
    assert not jax.config.jax_enable_x64
