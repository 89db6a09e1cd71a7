import math

import pytest
import torch
from torch.nn import functional

import verify
from verify import InvalidClaim, Real, Refuted, from_torch

X = {"x": Real("2")}
ROOT = torch.tensor(math.sqrt(2))


def twins(check, f, claim, inputs):
    """`claim` takes a factor first, and is right if that is 1."""
    assert check(from_torch(f), from_torch(lambda *x: claim(1, *x)), inputs).verdict == "holds"
    with pytest.raises(Refuted):
        check(from_torch(f), from_torch(lambda *x: claim(1.001, *x)), inputs)


def test_labels_arrive_as_torchs_losses_need_them():
    twins(
        verify.check_gradient,
        functional.cross_entropy,
        lambda c, z, y: c * (z.softmax(-1) - functional.one_hot(y, 2)),
        {"z": Real("1 2"), "y": verify.Labels("1", classes=2)},
    )


def test_masks_go_in_and_dicts_come_out():
    twins(
        verify.check_equal,
        lambda x, mask: {"kept": x.masked_fill(mask, 0), "top": x.max(0)},
        lambda c, x, mask: {"kept": c * x * ~mask, "top": (x.amax(), x.argmax())},
        {"x": Real("1"), "mask": verify.Boolean("1")},
    )


def test_a_float32_module_is_checked_and_left_as_it_was():
    layer = torch.nn.Linear(1, 2)
    twins(verify.check_jacobian, layer, lambda c, x: c * layer.weight, {"x": Real("1")})
    assert (layer.weight.dtype, layer.weight.grad) == (torch.float32, None)


def test_a_float32_constant_stands_for_the_number_that_it_rounds():
    twins(verify.check_equal, lambda x: ROOT * x, lambda c, x: c * math.sqrt(2) * x, X)


def test_the_shortcut_in_softplus_counts_as_rounding():
    softplus, options = from_torch(functional.softplus), {"examples": [{"x": 22.0}]}
    verify.check_gradient(softplus, from_torch(torch.sigmoid), {"x": Real()}, **options)
    with pytest.raises(Refuted):
        verify.check_equal(softplus, lambda x: x, {"x": Real()}, **options)


def test_a_complex_pullback_is_held_to_torchs_convention():
    square, inputs = from_torch(torch.square), {"z": verify.Complex()}
    verify.check_vjp(square, from_torch(lambda z, g: 2 * z.conj() * g), inputs)
    with pytest.raises(Refuted):
        verify.check_vjp(square, from_torch(lambda z, g: 2 * z * g), inputs)


def test_detach_holds_a_value_constant():
    twins(verify.check_gradient, lambda x: x * x.detach(), lambda c, x: c * x, {"x": Real()})


def test_autograd_does_not_vouch_for_a_claim_that_shares_its_mistake():
    with pytest.raises(Refuted):
        verify.check_gradient(from_torch(lambda x: x * x.item()), lambda x: x, {"x": Real()})


def test_code_that_never_joins_the_graph_means_its_values():
    square = from_torch(torch.no_grad()(lambda x: x * x))
    with pytest.raises(Refuted):
        verify.check_gradient(square, lambda x: 0 * x, {"x": Real()})


def test_a_check_changes_nothing_global_and_runs_in_inference_mode():
    def state():
        modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
        random = torch.get_rng_state().tolist()
        return torch.get_default_dtype(), torch.get_num_threads(), modes, random

    norm = torch.nn.BatchNorm1d(1).double()
    with torch.inference_mode():
        before = state()
        verify.check_gradient(from_torch(torch.sin), from_torch(torch.cos), {"x": Real()})
        with pytest.raises(InvalidClaim, match=r"random|different value"):
            verify.check_equal(from_torch(torch.randn_like), lambda x: x, X)
        from_torch(norm)(torch.ones(2, 1).numpy())
        assert state() == before
    assert (norm.num_batches_tracked, norm.running_mean) == (0, 0)


def test_what_is_not_callable_is_refused():
    with pytest.raises(InvalidClaim, match="takes a function or a module"):
        from_torch(ROOT)
