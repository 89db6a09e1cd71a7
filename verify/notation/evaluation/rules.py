"""One rule for each kind of term."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import jax
import jax.scipy.special
import numpy as np

from verify.notation.evaluation import binders
from verify.notation.evaluation.frames import Frame, Rule
from verify.notation.meaning.terms import Term

_COMPARE = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_COMPARE |= {r"\le": operator.le, r"\ge": operator.ge, r"\ne": operator.ne}
_RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh"}


def _apply(frame: Frame, term: Term) -> Any:
    xp, special, name = frame.xp, frame.backend.special, term.data
    if name == "log":
        return frame.logarithm(term.args[0])
    x = frame.real(term.args[0])
    if name in _RECIPROCALS:
        return 1 / getattr(xp, _RECIPROCALS[name])(x)
    others = {
        "sigmoid": special.expit,
        "relu": lambda x: xp.maximum(x, 0.0),
        "softplus": lambda x: xp.logaddexp(x, 0.0),
    }
    if name in ("gamma", "erf", "logit"):
        return getattr(special, name)(x)
    return (
        others[name](x)
        if name in others
        else getattr(xp, name.replace("ar", "arc", name[-1] == "h"))(x)
    )


def _whole_power(frame: Frame, term: Term) -> Any:
    base, exponent = term.args[0], frame.size(term.data)
    if base.op == "norm" and exponent % 2 == 0:
        # A square root has no derivative at zero, though the squared norm has.
        return _squares(frame, base) ** (exponent // 2)
    return frame.xp.power(frame.xp.asarray(frame.real(base)), exponent)


def _squares(frame: Frame, norm: Term) -> Any:
    x = frame.real(norm.args[0])
    return frame.xp.sum(frame.xp.multiply(x, x))


def _index(frame: Frame, term: Term) -> Any:
    (axis, start), array, index = term.data, frame.value(term.args[0]), frame.value(term.args[1])
    if frame.xp is np:
        return np.take(array, index - start, axis, mode="clip")
    return jax.lax.dynamic_index_in_dim(
        array, index - start, axis, False, allow_negative_indices=False
    )


def _blocks(frame: Frame, term: Term) -> Any:
    axis, extents = term.data
    parts = zip(frame.reals(term), extents, strict=True)
    blocks = [
        frame.xp.reshape(frame.xp.asarray(x), [frame.size(n) for n in extent])
        for x, extent in parts
    ]
    return frame.xp.concatenate(blocks, axis).reshape(frame.shape(term))


def _log_normal(frame: Frame, term: Term) -> Any:
    xp, (gap, variance) = frame.xp, frame.reals(term)
    if not term.args[0].shape:
        return (
            -(
                xp.divide(xp.multiply(gap, gap), variance)
                + xp.log(xp.multiply(2 * math.pi, variance))
            )
            / 2
        )
    spread = xp.log(xp.linalg.det(2 * math.pi * variance))
    return -(gap @ (xp.linalg.inv(variance) @ gap) + spread) / 2


def _waves(frame: Frame, term: Term) -> Any:
    heights, angles, *pairs = frame.reals(term)
    for frequencies, x in zip(pairs[::2], pairs[1::2], strict=True):
        angles = angles + frame.xp.tensordot(frequencies, frame.xp.asarray(x), frequencies.ndim - 1)
    return heights @ frame.xp.sin(angles)


def _softmax(frame: Frame, term: Term) -> Any:
    powers = frame.xp.exp(frame.real(term.args[0]))
    return powers / powers.sum(-1, keepdims=True)


def _reduce(frame: Frame, term: Term) -> Any:
    x = frame.xp.asarray(frame.real(term.args[0]))
    return (
        frame.xp.log(frame.xp.exp(x).sum()) if term.data == "logsumexp" else getattr(x, term.data)()
    )


def _combined(name: str) -> Rule:
    """Whole numbers stay whole, to serve as indices."""

    def rule(frame: Frame, term: Term) -> Any:
        values = [frame.value(arg) for arg in term.args] if term.range else frame.reals(term)
        function = getattr(frame.xp, name)
        return (
            function(*values)
            if name in ("negative", "matmul", "outer")
            else reduce(function, values)
        )

    return rule


def _on_reals(function: Callable[..., Any]) -> Rule:
    return lambda frame, term: function(frame.xp, *frame.reals(term))


RULES: dict[str, Rule] = {
    "whole": lambda frame, term: frame.size(term.data),
    "number": lambda frame, term: term.data,
    "named": lambda frame, term: frame.value(term.args[0]),
    "same": lambda frame, term: frame.value(term.args[0]),
    "real": lambda frame, term: frame.real(term.args[0]),
    "fill": lambda frame, term: frame.xp.broadcast_to(frame.real(term.args[0]), frame.shape(term)),
    "reshape": lambda frame, term: frame.xp.reshape(frame.real(term.args[0]), frame.shape(term)),
    "identity": lambda frame, term: np.eye(frame.shape(term)[0]),
    "negate": _combined("negative"),
    **{op: _combined(op) for op in ("add", "multiply", "divide", "power", "matmul", "outer")},
    **{op: _combined(op) for op in ("maximum", "minimum")},
    "transpose": _on_reals(lambda xp, x: x.T),
    "det": _on_reals(lambda xp, x: xp.linalg.det(x)),
    "tr": _on_reals(lambda xp, x: xp.sum(x * np.eye(len(x)))),
    "diag": _on_reals(
        lambda xp, x: (x * np.eye(len(x))).sum(0) if x.ndim == 2 else x * np.eye(len(x))
    ),
    "norm": lambda frame, term: frame.xp.sqrt(_squares(frame, term)),
    "matrix_power": lambda frame, term: frame.xp.linalg.matrix_power(
        frame.real(term.args[0]), frame.size(term.data)
    ),
    "compare": lambda frame, term: frame.xp.asarray(
        _COMPARE[term.data](*map(frame.value, term.args))
    ),
    "all": lambda frame, term: reduce(operator.and_, map(frame.value, term.args)),
    "any": lambda frame, term: reduce(operator.or_, map(frame.value, term.args)),
    "indicator": lambda frame, term: frame.real(term.args[0]),
    "where": lambda frame, term: frame.xp.where(
        frame.value(term.args[0]), *map(frame.real, term.args[1:])
    ),
    "apply": _apply,
    "whole_power": _whole_power,
    "index": _index,
    "over": binders.over,
    "integral": binders.integral,
    "derivative": binders.derivative,
    "along": binders.along,
    "blocks": _blocks,
    "log_normal": _log_normal,
    "waves": _waves,
    "softmax": _softmax,
    "reduce": _reduce,
}
