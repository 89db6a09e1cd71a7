"""One rule for each kind of term."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, assert_never

import jax
import jax.scipy.special
import numpy as np

from verify.context.sizes import Shape
from verify.conventions.phrases import Trait
from verify.errors import InvalidClaim
from verify.terms.graph import Term
from verify.terms.operations import (
    Across,
    Along,
    Approach,
    Average,
    Blocks,
    Bound,
    Compare,
    Curved,
    Decimal,
    Entry,
    Entrywise,
    Input,
    LogDensity,
    MatrixPower,
    Member,
    Named,
    Op,
    Optimum,
    Recurrence,
    Reduce,
    Remainder,
    Series,
    Slope,
    Spread,
    Stack,
    Waves,
    Weights,
    Whole,
    WholePower,
)
from verify.worlds import binders, curvature, laws, limits
from verify.worlds.frames import Frame, Rule

_COMPARE = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_COMPARE |= {r"\le": operator.le, r"\ge": operator.ge, r"\ne": operator.ne}
_EIGENVALUE_NOISE = 1e-14  # relative to the largest entry
_RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh"}


def _entrywise(frame: Frame, term: Term, name: str) -> Any:
    xp, special = frame.xp, frame.backend.special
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
    if name in ("gamma", "erf", "logit", "digamma"):
        return getattr(special, name)(x)
    return (
        others[name](x)
        if name in others
        else getattr(xp, name.replace("ar", "arc", name[-1] == "h"))(x)
    )


def _whole_power(frame: Frame, term: Term, exponent: int) -> Any:
    base = term.args[0]
    if base.op is Op.NORM and exponent % 2 == 0:
        # A square root has no derivative at zero, though the squared norm has.
        return _squares(frame, base) ** (exponent // 2)
    return frame.xp.power(frame.xp.asarray(frame.real(base)), exponent)


def _squares(frame: Frame, norm: Term) -> Any:
    x = frame.real(norm.args[0])
    return frame.xp.sum(frame.xp.multiply(x, x))


def _entry(frame: Frame, term: Term, axis: int, start: int) -> Any:
    array, index = frame.value(term.args[0]), frame.value(term.args[1])
    if np.ndim(array) <= axis:
        raise InvalidClaim("a subscript stands on a random variable that is only one number")
    if not np.shape(array)[axis]:
        raise InvalidClaim("a subscript stands on an array with no entries")
    if frame.xp is np:
        return np.asarray(array).take(index - start, axis, mode="clip")
    return _take(array, index, start, axis)


# Under `jit`, JAX remembers how it batched and differentiated this, for every later entry.
@partial(jax.jit, static_argnums=(2, 3))
def _take(array: Any, index: Any, start: int, axis: int) -> Any:
    return jax.lax.dynamic_index_in_dim(
        array, index - start, axis, False, allow_negative_indices=False
    )


def _blocks(frame: Frame, term: Term, axis: int, extents: Sequence[Shape]) -> Any:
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


def _eigenvalues(frame: Frame, term: Term) -> Any:
    xp, (matrix,) = frame.xp, frame.reals(term)
    is_symmetric = xp.abs(matrix - matrix.T).max() <= _EIGENVALUE_NOISE * xp.abs(matrix).max()
    return xp.where(is_symmetric, xp.linalg.eigvalsh(matrix), math.nan)


def _singular_values(frame: Frame, term: Term) -> Any:
    values = frame.xp.linalg.svd(frame.real(term.args[0]), compute_uv=False)
    return values[np.minimum(np.arange(frame.shape(term)[0]), len(values) - 1)]


def _symmetric_power(frame: Frame, term: Term) -> Any:
    xp, (matrix, exponent) = frame.xp, frame.reals(term)
    variable = term.args[0].root.variable
    if variable and Trait.DIAGONAL in variable.space.traits:
        return xp.diagonal(matrix) ** exponent * frame.backend.identity(len(matrix))
    values, vectors = xp.linalg.eigh(matrix)
    # Rounding must not make a zero eigenvalue negative, or a product asymmetric.
    noise = _EIGENVALUE_NOISE * xp.abs(matrix).max()
    values = xp.where(xp.abs(values) <= noise, 0.0, values)
    powers = xp.where(xp.abs(matrix - matrix.T).max() <= noise, values**exponent, math.nan)
    return (vectors * powers) @ vectors.T


def _waves(frame: Frame, term: Term, steep: bool) -> Any:
    heights, angles, *pairs = frame.reals(term)
    if steep:  # ordinary heights stay as they are, and large ones become huge
        heights = heights * (1 + (heights / 4) ** 6)
    for frequencies, x in zip(pairs[::2], pairs[1::2], strict=True):
        angles = angles + frequencies.reshape(len(frequencies), -1) @ frame.xp.asarray(x).ravel()
    return heights @ frame.xp.sin(angles)


def _on_diagonal(frame: Frame, term: Term) -> Any:
    x = frame.real(term.args[0])
    return x * frame.backend.identity(len(x))


def _diag(frame: Frame, term: Term) -> Any:
    matrix = _on_diagonal(frame, term)
    return matrix.sum(0) if frame.real(term.args[0]).ndim == 2 else matrix


def _softmax(frame: Frame, term: Term) -> Any:
    powers = frame.xp.exp(frame.real(term.args[0]))
    return powers / powers.sum(-1, keepdims=True)


def _reduce(frame: Frame, term: Term, operator: str) -> Any:
    x = frame.xp.asarray(frame.real(term.args[0]))
    return (
        frame.xp.log(frame.xp.exp(x).sum()) if operator == "logsumexp" else getattr(x, operator)()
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


_RULES: dict[Op, Rule] = {
    Op.SAME: lambda frame, term: frame.value(term.args[0]),
    Op.REAL: lambda frame, term: frame.real(term.args[0]),
    Op.FILL: lambda frame, term: frame.xp.broadcast_to(frame.real(term.args[0]), frame.shape(term)),
    Op.RESHAPE: lambda frame, term: frame.xp.reshape(frame.real(term.args[0]), frame.shape(term)),
    Op.IDENTITY: lambda frame, term: frame.backend.identity(frame.shape(term)[0]),
    Op.HELD: lambda frame, term: frame.apart({}).real(term.args[0]),
    Op.NEGATE: _combined("negative"),
    Op.ADD: _combined("add"),
    Op.MULTIPLY: _combined("multiply"),
    Op.DIVIDE: _combined("divide"),
    Op.REMAINDER: _combined("remainder"),
    Op.POWER: _combined("power"),
    Op.SYMMETRIC_POWER: _symmetric_power,
    Op.EIGENVALUES: _eigenvalues,
    Op.SINGULAR_VALUES: _singular_values,
    Op.MATMUL: _combined("matmul"),
    Op.OUTER: _combined("outer"),
    Op.KRONECKER: lambda frame, term: frame.xp.kron(*frame.reals(term)).reshape(frame.shape(term)),
    Op.MAXIMUM: _combined("maximum"),
    Op.MINIMUM: _combined("minimum"),
    Op.TRANSPOSE: _on_reals(lambda xp, x: x.T),
    Op.DET: _on_reals(lambda xp, x: xp.linalg.det(x)),
    Op.TRACE: lambda frame, term: _on_diagonal(frame, term).sum(),
    Op.DIAG: _diag,
    Op.NORM: lambda frame, term: frame.xp.sqrt(_squares(frame, term)),
    Op.SOFTMAX: _softmax,
    Op.LOG_NORMAL: _log_normal,
    Op.ALL: lambda frame, term: reduce(operator.and_, map(frame.value, term.args)),
    Op.ANY: lambda frame, term: reduce(operator.or_, map(frame.value, term.args)),
    Op.INDICATOR: lambda frame, term: frame.real(term.args[0]),
    Op.WHERE: lambda frame, term: frame.xp.where(
        frame.value(term.args[0]), *map(frame.real, term.args[1:])
    ),
    Op.OUTCOME: lambda frame, term: frame.value(term.args[0]),
    Op.REPLACED: laws.replaced,
    Op.CHOLESKY: _on_reals(lambda xp, x: xp.linalg.cholesky(x)),
    Op.EACH: binders.each,
    Op.INTEGRAL: binders.integral,
    Op.LIMIT: lambda frame, term: frame.real(term.args[0]),
    Op.ALONG: binders.along,
    Op.ELSEWHERE: binders.elsewhere,
}


def evaluate(frame: Frame, term: Term) -> Any:
    op = term.op
    match op:
        case Op():
            return _RULES[op](frame, term)
        case Whole(size):
            return frame.size(size)
        case Decimal(value):
            return value
        case Named():
            return frame.value(term.args[0])
        case Entrywise(function):
            return _entrywise(frame, term, function)
        case WholePower(exponent):
            return _whole_power(frame, term, frame.size(exponent))
        case MatrixPower(exponent):
            return frame.xp.linalg.matrix_power(frame.real(term.args[0]), frame.size(exponent))
        case Compare(sign):
            return frame.xp.asarray(_COMPARE[sign](*map(frame.value, term.args)))
        case Entry(axis, first):
            return _entry(frame, term, axis, first)
        case Reduce(name):
            return _reduce(frame, term, name)
        case Across(name):
            return binders.across(frame, term, name)
        case Stack():
            return binders.stack(frame, term)
        case Blocks(axis, extents):
            return _blocks(frame, term, axis, extents)
        case Slope(held):
            return binders.derivative(frame, term, held)
        case Recurrence(families):
            return binders.recurrence(frame, term, families)
        case Member(number):
            return frame.value(term.args[0])[number]
        case Along(name, axis):
            return getattr(frame.xp, name)(frame.real(term.args[0]), axis=axis)
        case Spread(axis):
            vector = frame.xp.expand_dims(frame.real(term.args[0]), 1 - axis)
            return frame.xp.broadcast_to(vector, frame.shape(term))
        case Curved(traits):
            return curvature.value(frame, term, traits)
        case Approach():
            return limits.QUICK[op]
        case Series(name):
            return limits.series(frame, term, name)
        case Remainder(at=at):
            return limits.remainder(frame, term, at)
        case LogDensity(law):
            return laws.log_density(frame, term, law)
        case Average():
            return laws.average(frame, term, op)
        case Waves(steep):
            return _waves(frame, term, steep)
        case Optimum():
            raise InvalidClaim("it rests on an optimum, which has no formula")
        case Input() | Weights() | Bound():
            raise ValueError(f"{term.label} has no value of its own")
    assert_never(op)
