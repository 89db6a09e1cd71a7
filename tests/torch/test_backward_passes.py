import pytest
import torch
from torch.autograd.function import once_differentiable

from verify import Real, Refuted, check_custom_rule, from_torch

X = {"x": Real()}


def rule(forward, backward):
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Rule", (torch.autograd.Function,), methods)


def square(ctx, x):
    ctx.save_for_backward(x)
    ctx.slope = 2 * x
    return x * x


def square_of_input(ctx, x):
    ctx.save_for_backward(x)
    return x * x


def two_outputs(ctx, x):
    ctx.set_materialize_grads(False)
    return 2 * x, 3 * x


def takes_none(ctx, g, h):
    terms = [factor * part for factor, part in ((2, g), (3, h)) if part is not None]
    return sum(terms) if terms else None


@pytest.mark.parametrize(
    ("forward", "backward", "message"),
    [
        (two_outputs, lambda ctx, g, h: 2 * g + 3 * h, "(?s)output 0 is None.*raises TypeError"),
        (square, lambda ctx, g: ctx.slope.mul_(g), "second backward pass"),
        (square, lambda ctx, g: g.mul_(ctx.slope), "leaves its cotangent unchanged"),
        (square_of_input, lambda ctx, g: 2 * g * ctx.saved_tensors[0].detach(), "double backward"),
    ],
)
def test_a_rule_that_is_right_only_in_one_plain_pass_is_refuted(forward, backward, message):
    with pytest.raises(Refuted, match=message):
        check_custom_rule(rule(forward, backward), X)


@pytest.mark.parametrize(
    ("forward", "backward"),
    [
        (two_outputs, takes_none),
        (square, once_differentiable(lambda ctx, g: ctx.slope * g)),
        (square_of_input, lambda ctx, g: 2 * g * ctx.saved_tensors[0]),
    ],
)
def test_its_twin_holds_without_a_warning(forward, backward):
    with torch.inference_mode():
        assert check_custom_rule(from_torch(rule(forward, backward)), X).warnings == []


def test_a_rule_that_saves_a_result_off_the_graph_is_warned_of_double_backward():
    (warning,) = check_custom_rule(rule(square, lambda ctx, g: ctx.slope * g), X).warnings
    assert "@once_differentiable" in warning
