"""Large shapes: the sizes at which blocked code breaks, reached only where they are affordable."""

import itertools
import json
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from verify import Real, Refuted, check_equal, check_gradient

pytestmark = pytest.mark.full_search

VECTOR = {"x": Real("N")}


@dataclass
class Config:
    block: int


def refutation(check, *args, **options):
    with pytest.raises(Refuted) as failure:
        check(*args, **options)
    return failure.value.report


def test_a_dropped_last_block_is_found_shrunk_and_replayed():
    def blocked(count):
        return lambda x: sum(x[i * 32 : (i + 1) * 32].sum() for i in range(count(len(x))))

    right, wrong = blocked(lambda n: -(-n // 32)), blocked(lambda n: max(n // 32, 1))
    report = check_equal(jnp.sum, right, VECTOR)
    assert report.to_dict()["largest"] == {"N": 129}
    assert "up to N=129" in str(report)

    report = refutation(check_equal, jnp.sum, wrong, VECTOR)
    assert report.counterexample.sizes == {"N": 33}
    saved = json.loads(json.dumps(report.to_dict()))
    del saved["largest"]  # as earlier versions saved it
    assert refutation(check_equal, jnp.sum, wrong, VECTOR, examples=[saved]).points == 1
    assert check_equal(jnp.sum, wrong, VECTOR, sizes={"N": (1, 3)}).largest == {"N": 3}


@pytest.mark.parametrize(
    ("wrong", "size"),
    [
        (lambda x, config: x[: config.block].sum(), 201),
        (lambda x, config: jax.jit(lambda x: x[len(x) % 22 == 0 :].sum())(x), 22),
        (lambda x, config: np.asarray(x)[:12].sum(), 13),
    ],
    ids=["in a config", "under jit", "untraced"],
)
def test_the_integers_that_code_holds_are_passed(wrong, size):
    inputs = VECTOR | {"config": Config(block=200)}
    report = refutation(check_equal, lambda x, config: x.sum(), wrong, inputs)
    assert report.counterexample.sizes == {"N": size}


@pytest.mark.parametrize("xp", [jnp, np], ids=["traced", "untraced"])
def test_a_sum_over_all_states_stays_small_while_another_size_grows(xp):
    def enumerated(x, y):
        assert len(x) < 24
        states = np.array(list(itertools.product([0.0, 1.0], repeat=len(x))))
        return (states @ xp.asarray(x)).mean() + y.sum()

    inputs = VECTOR | {"y": Real("D")}
    report = check_equal(enumerated, lambda x, y: x.sum() / 2 + y.sum(), inputs)
    assert not report.warnings
    assert 6 < report.largest["N"] < 24 < report.largest["D"]


def test_an_error_at_a_large_size_is_a_warning():
    table = np.ones(10)
    report = check_gradient(jnp.sum, lambda x: 0 * x + table[: len(x)], VECTOR)
    assert "which was passed over" in report.warnings[0]
    assert report.largest["N"] <= 10


def test_the_noise_of_a_long_untraced_sum_refutes_nothing():
    def soft_maximum(x):
        return np.log(np.exp(np.array(x) / 50).sum())

    def gradient(x):
        return jax.nn.softmax(x / 50) / 50

    assert check_gradient(soft_maximum, gradient, VECTOR).largest["N"] > 32
