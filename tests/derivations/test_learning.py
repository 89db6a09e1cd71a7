"""Sampling the gradient of an RBM, estimating its Z, and the Hessian of log Z."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from verify import Binary, Real, Refuted, check_equal, check_estimator, check_hessian
from verify.derivations import partition
from verify.derivations.partition import BOLTZMANN, RBM, VISIBLE, Model

THETA = {"theta": {"W": Real("V H"), "a": Real("V"), "b": Real("H")}}
TILTED = Model(lambda x, theta: theta * x - x**4, lambda _: Real())
SMALL = {"V": 2, "H": (1, 2)}
log_z, z = partial(partition.log_z, VISIBLE), partial(partition.z, VISIBLE)


def gradient(theta, v):
    return jax.grad(partition.log_likelihood, 1)(VISIBLE, theta, v[None])


def bias_in(failure):
    example = failure.value.report.counterexample
    gaps = jax.tree.map(np.subtract, example.claimed, example.expected)
    return np.concatenate([np.ravel(gap) for gap in jax.tree.leaves(gaps)])


def test_the_hidden_units_sum_out():
    check_equal(partial(partition.log_z, RBM), log_z, THETA, sizes={"V": (1, 3), "H": (1, 3)})


@pytest.mark.parametrize(("steps", "exact"), [(0, False), (0, True), (1, True)])
def test_the_negative_phase_is_unbiased_from_a_chain_that_starts_at_the_model(steps, exact):
    draw = partial(partition.sampled_negative_phase, steps=steps)
    check_estimator(jax.grad(log_z), draw, THETA, sizes=SMALL, exact=exact)


def test_sampling_sees_the_bias_of_cd_1():
    with pytest.raises(Refuted, match="biased"):
        check_estimator(
            gradient, partition.contrastive_divergence, THETA | {"v": Binary("V")}, sizes=SMALL
        )


def test_the_bias_of_cd_falls_with_the_number_of_steps_but_does_not_vanish():
    rng = np.random.default_rng(0)
    theta = {"W": rng.normal(size=(4, 3)), "a": rng.normal(size=4), "b": rng.normal(size=3)}
    v = np.array([1.0, 0, 0, 1])
    sizes = []
    for steps in (1, 2, 5):
        with pytest.raises(Refuted) as failure:
            check_estimator(
                lambda: gradient(jax.tree.map(jnp.asarray, theta), v),
                partial(partition.contrastive_divergence, theta=theta, v=v, steps=steps),
                {},
                exact=True,
            )
        sizes.append(np.linalg.norm(bias_in(failure)))
    assert sizes[0] > 2 * sizes[1] > 50 * sizes[2] > 0


def test_persistent_chains_approach_the_exact_maximum_likelihood():
    states = np.array([[i >> 2, i >> 1 & 1, i & 1] for i in range(8)], np.float32)
    data = jnp.asarray(np.repeat(states, [8, 1, 2, 1, 1, 2, 1, 8], 0))
    start = {"W": 0.3 * jax.random.normal(jax.random.key(0), (3, 1))}
    start |= {"a": jnp.zeros(3), "b": jnp.zeros(1)}
    likelihood = jax.jit(lambda theta: partition.log_likelihood(VISIBLE, theta, data))

    def ascend(_, theta):
        return jax.tree.map(jnp.add, theta, jax.grad(likelihood)(theta))

    best = jax.lax.fori_loop(0, 20_000, ascend, start)
    rates = jnp.linspace(0.5, 0, 20_000)
    trained = partition.train_persistent(jax.random.key(1), start, data, rates)
    assert likelihood(best) - likelihood(start) > 0.2
    assert abs(likelihood(best) - likelihood(trained)) < 0.003


@pytest.mark.parametrize("estimate", [partition.importance_z, partition.annealed_z])
def test_an_estimate_is_unbiased_for_z_and_so_too_low_for_log_z(estimate):
    check_estimator(z, estimate, THETA, sizes=SMALL, exact=True)
    with pytest.raises(Refuted) as failure:
        check_estimator(log_z, lambda key, theta: jnp.log(estimate(key, theta)), THETA, sizes=SMALL)
    assert bias_in(failure) < 0


def test_annealing_is_biased_if_it_weighs_after_moving():
    with pytest.raises(Refuted):
        check_estimator(z, partition.flawed_annealed_z, THETA, sizes=SMALL, exact=True)


@pytest.mark.parametrize(("model", "theta"), [(BOLTZMANN, Real("D D")), (TILTED, Real())])
def test_in_natural_parameters_the_hessian_of_log_z_is_the_covariance(model, theta):
    sizes = dict.fromkeys(theta.size_names(), (1, 3))
    functions = (partial(f, model) for f in (partition.log_z, partition.score_covariance))
    check_hessian(*functions, {"theta": theta}, sizes=sizes)


def test_in_other_parameters_the_hessian_has_a_second_term():
    model = Model(lambda x, theta: jnp.tanh(theta @ x), lambda theta: Binary(len(theta)))
    f, inputs = partial(partition.log_z, model), {"theta": Real("D")}
    check_hessian(f, partial(partition.log_z_hessian, model), inputs)
    with pytest.raises(Refuted):
        check_hessian(f, partial(partition.score_covariance, model), inputs)
