import json
import re
import traceback
from pathlib import Path

import jax.numpy as jnp
import pytest

import verify
from verify import InvalidClaim, Labels, Real, Refuted, check_equal, check_gradient, check_steps

REGRESSION = {"w": Real("D"), "X": Real("N D"), "y": Real("N")}


def loss(w, X, y):
    return jnp.mean((X @ w - y) ** 2)


def summed(w, X, y):
    return 2 * X.T @ (X @ w - y)


def averaged(w, X, y):
    return summed(w, X, y) / len(y)


@pytest.fixture(scope="module")
def refutation():
    with pytest.raises(Refuted) as failure:
        check_gradient(loss, summed, REGRESSION)
    return failure.value


@pytest.mark.full_search
def test_a_default_check_judges_20_shapes_and_300_points():
    report = check_gradient(loss, averaged, REGRESSION)
    assert report.verdict == "holds"
    assert report.shapes >= 20
    assert report.points >= 300


def test_a_refutation_is_shrunk_to_small_sizes_and_whole_numbers(refutation):
    example = refutation.report.counterexample
    assert example.sizes == {"D": 1, "N": 2}
    assert all(set(value.flat) <= {0, 1} for value in example.inputs.values())


def test_the_message_shows_sizes_inputs_both_values_and_a_replay(refutation):
    message = str(refutation)
    assert "summed is the gradient of loss in w" in message
    assert "D=1, N=2" in message
    for name in ("w", "X", "y", "expected", "claimed"):
        assert re.search(rf"^  {name} += ", message, re.MULTILINE)
    replay = eval(f"dict({message.split('Replay: pass ')[1]})")
    with pytest.raises(Refuted) as again:
        check_gradient(loss, summed, REGRESSION, **replay)
    assert again.value.report.points == 1


def test_no_traceback_leads_through_the_engine(refutation):
    assert len(traceback.extract_tb(refutation.__traceback__)) == 2


def test_a_report_is_strict_json_with_the_same_names_as_its_attributes(refutation):
    saved = json.loads(json.dumps(refutation.report.to_dict(), allow_nan=False))
    promised = "format verdict shapes points seed reason warnings step counterexample diagnosis"
    assert set(promised.split()) <= set(saved)
    assert all(hasattr(refutation.report, name) for name in saved)
    assert set(saved["counterexample"]) == {"sizes", "inputs", "expected", "claimed"}


def test_inputs_follow_the_parameters_when_those_are_their_names():
    inputs = {"a": Real(), "b": Real()}
    check_equal(lambda b, a: a - b, lambda u, v: u - v, inputs)
    with pytest.raises(Refuted):
        check_equal(lambda b, a: a - b, lambda v, u: u - v, inputs)


def test_a_chain_names_its_first_wrong_step():
    steps = {
        "square": lambda a, b: (a + b) ** 2,
        "expand": lambda a, b: a * a + 2 * a * b + b * b,
        "slip": lambda a, b: a * a + b * b,
        "tidy": lambda a, b: b**2 + a**2,
    }
    inputs = {"a": Real(), "b": Real()}
    assert check_steps(list(steps.values())[:2], inputs).step is None
    with pytest.raises(Refuted, match=r"step 2 \(slip\) equals step 1 \(expand\)") as failure:
        check_steps(steps, inputs)
    assert failure.value.report.step == 2


def test_nothing_broadcasts_to_hide_a_wrong_shape():
    with pytest.raises(Refuted, match="shapes differ"):
        check_gradient(jnp.sum, lambda x: 1.0, {"x": Real("N")})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"wrt": "W"}, "wrt='W' is not an input. The choices are: w, X, y"),
        ({"sizes": {"M": 3}}, "no input has a size 'M'"),
        ({"sizes": {"N": (4, 2)}}, r"range \(4, 2\) of N is empty"),
        ({"sizes": {"N": 0}}, "sizes start at 1"),
        ({"seed": "one"}, "seed must be an integer"),
        ({"f": summed}, r"needs a scalar, but summed returns shape .* check_jacobian"),
        ({"f": lambda w: w @ w}, "Give it one parameter for each"),
        ({"claim": 3}, "claim must be a function"),
        ({"inputs": REGRESSION | {"w": Real}}, r"not a domain. Call it: Real\(\)"),
        ({"inputs": REGRESSION | {"w": Labels("D", classes=2)}}, "no derivative in w"),
    ],
)
def test_a_malformed_call_names_the_argument_and_the_mend(changes, message):
    with pytest.raises(InvalidClaim, match=message):
        check_gradient(**{"f": loss, "claim": averaged, "inputs": REGRESSION} | changes)


def test_there_is_no_tolerance_argument():
    with pytest.raises(TypeError, match="no tolerance to tune"):
        check_gradient(loss, averaged, REGRESSION, atol=1e-3)


def test_an_exception_in_the_users_function_is_theirs_with_the_sizes():
    def mismatched(w, X, y):
        return X @ (X @ w - y)

    with pytest.raises(ValueError, match="matmul") as failure:
        check_gradient(loss, mismatched, REGRESSION, sizes={"N": 2, "D": 3})
    assert failure.value.__notes__ == ["This was raised by your function mismatched at D=3, N=2."]


def test_every_public_name_resolves():
    assert all(getattr(verify, name).__name__ == name for name in verify.__all__)


def test_the_reference_has_every_public_name_and_every_field_of_a_report(refutation):
    page = (Path(__file__).parent.parent / "docs/api.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"`(\w+)[`(]", page))
    assert {*verify.__all__, *refutation.report.to_dict()} - documented == set()
