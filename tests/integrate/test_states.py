import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logsumexp, softmax

from verify import Binary, Labels, OneHot, Spins, expectation, log_partition
from verify.integrate import total

RNG = np.random.default_rng(0)
FIELD, TABLE = RNG.normal(size=5), RNG.normal(size=(8, 3))


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64(True):
        yield


@pytest.mark.parametrize(
    ("over", "log_density", "expected"),
    [
        (Binary(5), lambda x: FIELD @ x, np.logaddexp(0, FIELD).sum()),
        (Binary(), lambda x: 900 * x, 900),
        (Spins(5), lambda x: FIELD @ x, np.log(2 * np.cosh(FIELD)).sum()),
        (Labels(classes=5), lambda k: jnp.asarray(FIELD)[k], logsumexp(FIELD)),
        (OneHot((2, 3)), lambda x: (TABLE[:2] * x).sum(), logsumexp(TABLE[:2], 1).sum()),
        # 3**8 states are one block and part of another.
        (OneHot((8, 3)), lambda x: (TABLE * x).sum(), logsumexp(TABLE, 1).sum()),
    ],
)
def test_independent_variables_match_their_closed_form(over, log_density, expected):
    assert_allclose(jax.jit(lambda: log_partition(log_density, over))(), expected, 1e-13)


def test_an_rbm_is_summed_over_both_layers():
    weights = TABLE[:4]
    visible = np.array(list(itertools.product([0, 1], repeat=4)))
    marginal = softmax(np.logaddexp(0, visible @ weights).sum(1))
    moments = jax.jit(
        lambda: expectation(
            lambda x: {"vh": jnp.outer(x["v"], x["h"]), "on": x["v"] > 0},
            lambda x: x["v"] @ weights @ x["h"],
            over={"v": Binary(4), "h": Binary(3)},
        )
    )()
    assert_allclose(moments["vh"], visible.T * marginal @ expit(visible @ weights), 1e-13)
    assert_allclose(moments["on"], marginal @ visible, 1e-13)


def test_blocks_have_the_right_hessian():
    field = TABLE.ravel()[:13]
    hessian = jax.jit(jax.hessian(lambda h: log_partition(lambda x: h @ x, Binary(13))))(field)
    assert_allclose(hessian, np.diag(expit(field) * expit(-field)), atol=1e-13)


@pytest.mark.parametrize("size", [3, 13])
def test_a_statistic_may_be_undefined_in_impossible_states(size):
    def mean():
        return expectation(lambda x: 1 / x[-1], lambda x: jnp.log(x[-1]), Binary(size))

    assert_allclose(jax.jit(mean)(), 1, 1e-13)


@pytest.mark.parametrize("classes", [4, 5000])
def test_a_total_counts_every_state_once(classes):
    summed = jax.jit(lambda: total(lambda k: k - 1, Labels(classes=classes)))()
    assert summed == classes * (classes - 3) / 2


def test_the_gradient_over_a_million_states_keeps_one_block_in_memory():
    def log_z(coupling):
        return log_partition(lambda x: x @ coupling @ x, Spins(20))

    compiled = jax.jit(jax.grad(log_z)).lower(np.zeros((20, 20))).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 20e6
