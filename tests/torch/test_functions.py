import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from verify import Complex, InvalidClaim, Real, Refuted, check_custom_rule


def product(fault=None):
    class Product(torch.autograd.Function):
        @staticmethod
        def forward(ctx, a, b):
            ctx.save_for_backward(a, b)
            return a * b + (fault == "value" and any(ctx.needs_input_grad))

        @staticmethod
        def backward(ctx, g):
            a, b = (x if fault == "conjugate" else x.conj() for x in ctx.saved_tensors)
            return g * b, g * a if ctx.needs_input_grad[fault != "index"] else None

    return Product


def test_a_complex_function_is_held_to_torchs_conjugate_convention():
    inputs = {"a": Complex(), "b": Complex()}
    assert check_custom_rule(product(), inputs).verdict == "holds"
    with pytest.raises(Refuted, match="torch's convention"):
        check_custom_rule(product("conjugate"), inputs)


@pytest.mark.parametrize(("fault", "message"), [("value", "same value"), ("index", "input alone")])
def test_faults_that_depend_on_which_inputs_need_a_gradient_are_refuted(fault, message):
    with pytest.raises(Refuted, match=message):
        check_custom_rule(product(fault).apply, {"a": Real(), "b": Real()})


def doubling(backward_factor=2, tangent_factor=2):
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(x, shift):
            return 2 * x + shift, x.sign()

        @staticmethod
        def setup_context(ctx, inputs, output):
            ctx.mark_non_differentiable(output[1])

        @staticmethod
        def backward(ctx, g, _):
            return backward_factor * g, None

        @staticmethod
        def jvp(ctx, tangent, _):
            return tangent_factor * tangent, None

    return Double


def test_both_rules_are_checked_at_the_users_tensors():
    at = {"x": torch.tensor([0.3, -1.2], requires_grad=True), "shift": 1}
    check_custom_rule(doubling(), at=at)
    with pytest.raises(Refuted, match="pullback"):
        check_custom_rule(doubling(backward_factor=1), at=at)
    with pytest.raises(Refuted, match="pushforward"):
        check_custom_rule(doubling(tangent_factor=1), at=at)


def test_a_function_is_found_inside_a_lambda():
    right, wrong = doubling(), doubling(3)
    check_custom_rule(lambda x: right.apply(x, 1)[0].sin(), {"x": Real()})
    with pytest.raises(Refuted):
        check_custom_rule(lambda x: wrong.apply(x, 1)[0].sin(), {"x": Real()})


def test_torch_code_without_a_function_is_refused():
    with pytest.raises(InvalidClaim, match="has no custom rule"):
        check_custom_rule(torch.sin, {"x": Real()})


def test_torch_is_imported_only_on_use():
    code = """
import sys, jax, verify
verify.check_custom_rule(jax.nn.softplus, {"x": verify.Real()})
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_page_on_torch_runs_and_prints_what_it_shows(capsys):
    page = (Path(__file__).parents[2] / "docs/torch/README.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\n```text\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```python") == 2
    for code, shown in examples:
        exec(code, {})
        assert capsys.readouterr().out == shown
