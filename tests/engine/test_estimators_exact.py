"""The judge that sums over an estimator's discrete choices."""

import jax
import jax.numpy as jnp
import pytest
from jax import random

from verify import InvalidClaim, Real, Refuted, Simplex, check_estimator

INPUTS = {"p": Simplex(3), "x": Real(3)}


def weighted(p, x):
    return p @ x


def plain(p, x):
    return x.mean()


def mapped(key, p, x):
    return x @ jax.vmap(random.bernoulli)(random.split(key, 3), p)


def gumbel_max(key, p, x):
    return x[jnp.argmax(jnp.log(p) + random.gumbel(key, (3,)))]


def walk(key, p, x):
    def step(i, place):
        return place + random.bernoulli(random.fold_in(key, i), p[0])

    return jax.lax.fori_loop(0, 40, step, 0) / 40


DRAWS = {
    "bernoulli": (weighted, lambda key, p, x: x @ random.bernoulli(key, p)),
    "bernoulli under vmap": (weighted, mapped),
    "threshold": (weighted, lambda key, p, x: x @ (1 - p < random.uniform(key, (3,)))),
    "categorical": (
        weighted,
        lambda key, p, x: x[random.categorical(key, jnp.log(p), shape=(2,))].mean(),
    ),
    "Gumbel-max": (weighted, gumbel_max),
    "choice": (weighted, lambda key, p, x: random.choice(key, x, p=p)),
    "choice without weights": (plain, lambda key, p, x: random.choice(key, x, (2,)).mean()),
    "randint": (plain, lambda key, p, x: x[random.randint(key, (), 0, 3)]),
    "permutation": (plain, lambda key, p, x: random.permutation(key, x)[:2].mean()),
    "rademacher": (lambda p, x: x @ x, lambda key, p, x: (x @ random.rademacher(key, (3,))) ** 2),
    "2^40 paths that merge": (lambda p, x: p[0], walk),
    "no choice at all": (plain, lambda key, p, x: x.sum() / 3),
}


@pytest.mark.parametrize(("target", "draw"), DRAWS.values(), ids=DRAWS)
def test_a_bias_of_one_in_a_billion_is_told_from_none(target, draw):
    assert check_estimator(target, draw, INPUTS, exact=True).method == "exact"
    with pytest.raises(Refuted, match="biased by -1e-09"):
        check_estimator(lambda p, x: target(p, x) + 1e-9, draw, INPUTS, exact=True)


def test_a_rare_event_is_counted():
    def draw(key):
        return random.bernoulli(key, 1e-12) / 1e-12

    assert check_estimator(lambda: 1.0, draw, {}, exact=True).points == 1
    with pytest.raises(Refuted):
        check_estimator(lambda: 0.0, draw, {}, exact=True)


def twice(key):
    u = random.uniform(key)
    return 1.0 * (u < 0.3) + (u < 0.6)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (random.normal, "calls jax.random.normal"),
        (random.uniform, "uses uniform noise as a real number"),
        (lambda key: jax.nn.softmax(random.gumbel(key, (2,)))[0], "gumbel noise"),
        (twice, "same uniform noise twice"),
        (lambda key: (random.uniform(key) < jnp.array([0.3, 0.6])).sum(), "noise twice"),
        (lambda key: random.bernoulli(key, 0.3) & random.bernoulli(key, 0.6), "one key for two"),
        (lambda key: random.bernoulli(key, 0.5, (30,)).sum(), "more than 1,048,576 outcomes"),
        (lambda key: random.bits(key) % 2, "too many outcomes"),
    ],
)
def test_what_cannot_be_enumerated_is_refused_with_the_reason(draw, words):
    with pytest.raises(InvalidClaim, match=words):
        check_estimator(lambda: 0.5, draw, {}, exact=True)
