from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest

from verify import Interval, Real, Refuted, check_gradient
from verify.derivations import partition
from verify.derivations.__main__ import main
from verify.derivations.statements import STATEMENTS

REFUTED = {"S4a", "S5a", "S7c", "S8a", "S9b", "P2f", "P5a", "P5b", "P5c"}


def test_every_row_of_both_derivations_is_stated():
    rows = {label.rstrip("abcdef") for label in STATEMENTS}
    assert rows == {f"S{i}" for i in range(1, 11)} | {f"P{i}" for i in range(1, 7)}
    assert {label for label, s in STATEMENTS.items() if s.expected == "refuted"} == REFUTED


@pytest.mark.parametrize("label", STATEMENTS)
def test_a_statement_gets_its_verdict(label):
    assert STATEMENTS[label].report().verdict == ("refuted" if label in REFUTED else "holds")


@pytest.mark.parametrize(("label", "step"), [("S4a", None), ("S5a", 1)])
def test_the_flawed_gradient_fails_first_with_one_sample_and_two_classes(label, step):
    report = STATEMENTS[label].report()
    assert (report.step, report.counterexample.sizes) == (step, {"N": 1, "K": 2, "D": 1})


@pytest.mark.parametrize(
    "model",
    [
        partition.Model(lambda x, t: -x + 0 * t, lambda t: Interval(low=0.0, high=t)),
        partition.Model(lambda x, t: jnp.where(x < t, -(x**2), -jnp.inf), lambda _: Real()),
        partition.Model(
            lambda x, t: jnp.where((t < 1.7) | (x < t), -(x**2), -jnp.inf), lambda _: Real()
        ),
    ],
    ids=["as a limit", "as a mask", "as a mask, for some parameters only"],
)
def test_the_check_of_the_log_z_identity_fails_where_the_support_moves(model):
    with pytest.raises(Refuted) as failure:
        check_gradient(
            lambda t: partition.log_z(model, t),
            lambda t: partition.negative_phase(model, t),
            {"t": Interval(low=0.5, high=2.0)},
        )
    example = failure.value.report.counterexample
    assert example.expected > 1e-3
    np.testing.assert_allclose(example.claimed, 0, atol=1e-12)


def test_the_command_prints_each_verdict_and_the_flawed_chain_in_full(capsys):
    assert main([STATEMENTS["S2b"], STATEMENTS["S5a"]]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[:2] for line in lines[:2]] == [["S2b", "holds"], ["S5a", "refuted"]]
    assert any("counterexample" in line for line in lines)


def test_the_command_fails_on_an_unexpected_verdict(capsys):
    assert main([replace(STATEMENTS["S4a"], expected="holds")]) == 1
    assert "Unexpected verdicts: S4a." in capsys.readouterr().out
