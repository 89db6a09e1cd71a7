"""Every statement of the two derivations, with its check and the verdict that it should get."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp

from verify.checks import check_argmax, check_equal, check_gradient, check_jacobian, check_steps
from verify.derivations import partition, softmax
from verify.derivations.partition import BOLTZMANN, NEURAL, QUARTIC, RBM, Model
from verify.domains import Binary, Interval, OneHot, Positive, Real, Simplex
from verify.errors import Inconclusive, Refuted
from verify.report import Report
from verify.report_data import Verdict


@dataclass(frozen=True)
class Statement:
    label: str
    words: str
    expected: Verdict
    check: Callable[[], Report]

    def report(self) -> Report:
        try:
            return self.check()
        except (Refuted, Inconclusive) as failure:
            return failure.report


def _holds(label: str, words: str, check: Any, *args: Any, **options: Any) -> Statement:
    return Statement(label, words, "holds", partial(check, *args, **options))


def _fails(label: str, words: str, check: Any, *args: Any, **options: Any) -> Statement:
    return Statement(label, words, "refuted", partial(check, *args, **options))


def _softmax_statements() -> list[Statement]:
    data = {"theta": Real("K D"), "X": Real("N D"), "Y": OneHot("N K")}
    inputs, logits = data | {"decay": Positive()}, {"z": Real("K")}
    j1, j2 = softmax.cost, softmax.cost_from_logits
    right, flawed = softmax.gradient, softmax.flawed_gradient

    def diagonal(z: Any) -> Any:
        return jnp.diag(jax.jacfwd(softmax.softmax)(z))

    def difference(theta: Any, X: Any, Y: Any) -> Any:
        return right(theta, X, Y, jnp.ones(())) - flawed(theta, X, Y, jnp.ones(()))

    def class_sum(gradient: Any) -> Any:
        return lambda theta, X, Y: gradient(theta, X, Y, 0.0).sum(0)

    def zero(theta: Any, X: Any, Y: Any) -> Any:
        return jnp.zeros_like(X[0])

    return [
        _holds("S1", "J1 is the mean negative log likelihood, plus the penalty",
               check_equal, j1, softmax.cost_from_likelihood, inputs),
        _holds("S2a", "dP_j/dz_j = P_j - P_j^2",
               check_equal, diagonal, softmax.softmax_own_slope, logits),
        _holds("S2b", "dP_k/dz_j = P_k (delta_jk - P_j)",
               check_jacobian, softmax.softmax, softmax.softmax_jacobian, logits),
        _holds("S3a", "the (Y - P) formula is the gradient of J1",
               check_gradient, j1, right, inputs),
        _holds("S3b", "the (Y - P) formula is the gradient of J2",
               check_gradient, j2, right, inputs),
        _fails("S4a", "the Y (1 - P) formula is the gradient of J1",
               check_gradient, j1, flawed, inputs),
        _holds("S4b", "the Y (1 - P) formula is the gradient, with one class",
               check_gradient, j1, flawed, inputs, sizes={"K": 1}),
        _fails("S5a", "the chain that leads to Y (1 - P)",
               check_steps, softmax.FLAWED_STEPS, inputs),
        _holds("S5b", "the same chain after its first link",
               check_steps, dict(list(softmax.FLAWED_STEPS.items())[1:]), inputs),
        _holds("S6", "the two formulas differ by the samples of other classes",
               check_equal, difference, softmax.dropped_term, data),
        _holds("S7a", "J1 = J2 for one-hot labels",
               check_equal, j1, j2, inputs),
        _holds("S7b", "J1 = J2 for soft labels",
               check_equal, j1, j2, inputs | {"Y": Simplex("N K")}),
        _fails("S7c", "J1 = J2 when labels need not sum to one",
               check_equal, j1, j2, inputs | {"Y": Binary("N K")}),
        _fails("S8a", "the likelihood, with 1/Z inside the product over classes",
               check_equal, softmax.likelihood, softmax.flawed_factored_likelihood, data),
        _holds("S8b", "the likelihood, with 1/Z outside that product",
               check_equal, softmax.likelihood, softmax.factored_likelihood, data),
        _holds("S9a", "without decay, (Y - P) sums to zero over classes",
               check_equal, zero, class_sum(right), data),
        _fails("S9b", "without decay, Y (1 - P) sums to zero over classes",
               check_equal, zero, class_sum(flawed), data),
        _holds("S10", "J1 gives (Y - P) step by step, if every class is kept",
               check_steps, softmax.STEPS, inputs),
    ]  # fmt: skip


def _partition_statements() -> list[Statement]:
    machine, well = {"theta": Real("D D")}, {"theta": Real(2)}
    observed, measured = machine | {"data": Binary("N D")}, well | {"data": Real("N")}
    layers = {"W": Real("V H"), "a": Real("V"), "b": Real("H")}
    network = {"W": Real("H D"), "b": Real("H"), "out": Real("H")}
    examples: list[tuple[str, Model, dict[str, Any], dict[str, Any]]] = [
        ("a Boltzmann machine", BOLTZMANN, machine | {"x": Binary("D")}, {}),
        ("an RBM", RBM, {"theta": layers, "x": (Binary("V"), Binary("H"))},
         {"V": (1, 3), "H": (1, 3)}),
        ("a neural energy", NEURAL, {"theta": network, "x": Binary("D")},
         {"D": (1, 3), "H": (1, 3)}),
        ("a quartic well on the line", QUARTIC, well | {"x": Real()}, {}),
    ]  # fmt: skip
    log_z, cost = partial(partition.log_z, BOLTZMANN), partial(partition.log_likelihood, BOLTZMANN)

    # On binary data the likelihood often has no maximiser, but a mean on the line always does.
    located = Model(lambda x, theta: theta * x - x**4, lambda _: Real())
    sample = {"theta": Real(), "data": Interval("N", low=-1, high=1)}
    objectives = partition.objectives(BOLTZMANN)
    few = {"N": (1, 3)}

    return [
        _holds("P1a", "p sums to one",
               check_equal, lambda theta: 1.0, partial(partition.mass, BOLTZMANN), machine),
        _holds("P1b", "p integrates to one",
               check_equal, lambda theta: 1.0, partial(partition.mass, QUARTIC), well),
        *(
            _holds(f"P2{letter}", f"same maximisers: {before}, and {after}",
                   check_argmax, objectives[before], objectives[after], observed,
                   sizes={"D": (1, 3)})
            for letter, (before, after) in zip("abcde", pairwise(objectives), strict=True)
        ),
        _fails("P2f", "same maximisers if the N before log Z is dropped",
               check_argmax, partial(partition.log_likelihood, located),
               partial(partition.flawed_log_likelihood, located), sample, sizes=few),
        _holds("P3", "grad l = mean of grad log p-hat over the data, less grad log Z",
               check_gradient, cost, partial(partition.gradient_with_log_z, BOLTZMANN), observed),
        *(
            _holds(f"P4{letter}", f"grad log Z = E_p[grad log p-hat] in six links, for {name}",
                   check_steps, partition.log_z_steps(model), inputs, sizes=sizes)
            for letter, (name, model, inputs, sizes) in zip("abcd", examples, strict=True)
        ),
        _fails("P5a", "grad log Z is that mean under the uniform law",
               check_gradient, log_z, partial(partition.flawed_uniform_phase, BOLTZMANN), machine),
        _fails("P5b", "grad log Z is that mean under the data",
               check_gradient, lambda theta, data: log_z(theta),
               partial(partition.positive_phase, BOLTZMANN), observed),
        _fails("P5c", "grad log Z is that sum weighted by p-hat",
               check_gradient, log_z, partial(partition.flawed_unnormalised_phase, BOLTZMANN),
               machine),
        _holds("P6a", "grad l = positive phase - negative phase, for sums",
               check_gradient, cost, partial(partition.gradient, BOLTZMANN), observed),
        _holds("P6b", "grad l = positive phase - negative phase, for integrals",
               check_gradient, partial(partition.log_likelihood, QUARTIC),
               partial(partition.gradient, QUARTIC), measured, sizes=few),
    ]  # fmt: skip


STATEMENTS = {found.label: found for found in (*_softmax_statements(), *_partition_statements())}
FLAWED_CHAIN = STATEMENTS["S5a"]
