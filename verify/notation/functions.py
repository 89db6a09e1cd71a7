"""Evaluate terms: with JAX, to make the functions of a claim, or with NumPy, for a quick look."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import scipy.integrate
import scipy.special

from verify.domains import Domain, Interval, Positive, Real
from verify.errors import InvalidClaim
from verify.evaluate.marked import derivative
from verify.integrate.operators import integral
from verify.notation.meaning.sizes import Size, Unifier
from verify.notation.meaning.terms import Term
from verify.shapes import Sizes

MOST_STATES = 2**12  # of one variable, or values of one index

_COMPARE = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_COMPARE |= {r"\le": operator.le, r"\ge": operator.ge, r"\ne": operator.ne}
_RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh"}
_NEUTRAL = {"sum": 0.0, "prod": 1.0, "max": -math.inf, "min": math.inf}


@dataclass(frozen=True)
class Backend:
    xp: Any
    special: Any
    each: Callable[[Callable[[Any], Any], Any], Any]  # maps a function over the first axis
    derivative: Callable[[Callable[[Any], Any], Any], Any]
    integral: Callable[[Callable[[Any], Any], Any], Any]


def _central_difference(function: Callable[[Any], Any], x: Any) -> Any:
    steps = 1e-4 * np.eye(x.size).reshape(-1, *x.shape)
    slopes = np.stack([(function(x + h) - function(x - h)) / 2e-4 for h in steps], -1)
    return slopes.reshape(slopes.shape[:-1] + x.shape)


def _rough_integral(integrand: Callable[[Any], Any], domains: list[Domain]) -> Any:
    if len(domains) > 1 or math.prod(domains[0].shape) > 1:
        raise InvalidClaim("a quick look cannot integrate in two dimensions")
    shape = domains[0].shape
    ends = {Real: (-np.inf, np.inf), Positive: (0, np.inf)}.get(type(domains[0]), (0, 1))
    return scipy.integrate.quad_vec(
        lambda u: np.nan_to_num(integrand([np.full(shape, u)])), *ends, epsrel=1e-6, limit=12
    )[0]


JAX = Backend(jnp, jax.scipy.special, lambda f, xs: jax.vmap(f)(xs), derivative, integral)
NUMPY = Backend(
    np,
    scipy.special,
    lambda f, xs: np.array([f(x) for x in xs]),
    _central_difference,
    _rough_integral,
)


class Frame:
    """The values of terms, given the inputs and what the enclosing operators bind or vary."""

    def __init__(
        self, backend: Backend, unifier: Unifier, sizes: Sizes, given: Mapping[Term, Any]
    ) -> None:
        self.backend, self.xp, self._unifier, self._sizes = backend, backend.xp, unifier, sizes
        self._given, self._offsets = dict(given), dict[Term, Any]()
        self._parent: Frame | None = None
        self._changed = 0  # the bits of the terms whose values differ from the parent's
        self._known: dict[Term, Any] = {}

    def inner(self, given: Mapping[Term, Any], offsets: Mapping[Term, Any] | None = None) -> Frame:
        frame = Frame(self.backend, self._unifier, self._sizes, {**self._given, **given})
        frame._parent, frame._offsets = self, dict(self._offsets)
        for term, offset in (offsets or {}).items():
            frame._offsets[term] = self._offsets[term] + offset if term in self._offsets else offset
        frame._changed = sum(term.bit for term in (*given, *(offsets or ())))
        return frame

    def size(self, size: Size) -> int:
        return self._unifier.resolve(size).at(self._sizes)

    def shape(self, term: Term) -> tuple[int, ...]:
        return tuple(max(self.size(size), 0) for size in term.shape)

    def value(self, term: Term) -> Any:
        frame: Frame | None = self
        while frame:
            if term in frame._known:
                return frame._known[term]
            frame = None if term.contains & frame._changed else frame._parent
        value = self._given[term] if term in self._given else _RULES[term.op](self, term)
        # A value is kept only in this frame, since it may belong to a trace that ends with it.
        self._known[term] = value + self._offsets[term] if term in self._offsets else value
        return self._known[term]

    def real(self, term: Term) -> Any:
        value = self.value(term)
        if isinstance(value, int | float):
            return float(value)
        return value if value.dtype.kind == "f" else value.astype(float)

    def reals(self, term: Term) -> list[Any]:
        return [self.real(arg) for arg in term.args]

    def logarithm(self, term: Term) -> Any:
        """Without forming exponentials, which underflow far out in the tails of an integral."""
        if term not in self._offsets and _is_exponential(term):
            if term.op == "apply":
                return self.real(term.args[0])
            logs = [self.logarithm(arg) for arg in term.args]
            return logs[0] - logs[1] if term.op == "divide" else reduce(operator.add, logs)
        return self.xp.log(self.real(term))


def _is_exponential(term: Term) -> bool:
    """Whether it is an exponential, scaled by what is surely positive."""
    if term.op in ("multiply", "divide", "named"):
        kinds = [_is_exponential(arg) or (_is_positive(arg) and None) for arg in term.args]
        return True in kinds and False not in kinds
    return term.op == "apply" and term.data == "exp"


def _is_positive(term: Term) -> bool:
    if term.op in ("multiply", "divide", "named", "add"):
        return term.depth < 12 and all(map(_is_positive, term.args))
    if term.op in ("integral", "over"):
        return (
            len(term.args) != 3 and _is_positive(term.args[1]) and term.shape == term.args[1].shape
        )
    if term.op in ("index", "power", "whole_power"):
        return _is_positive(term.args[0])
    if term.op == "input":
        return hasattr(term.data, "space") and (
            term.data.space.low >= 0 or term.data.space.kind == "simplex"
        )
    if term.op == "whole":
        return (
            term.data.constant >= 0
            and term.data != Size()
            and all(k > 0 for _, k in term.data.parts)
        )
    return (
        term.data > 0
        if term.op == "number"
        else term.op == "apply" and term.data in ("exp", "sqrt")
    )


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


def _members(frame: Frame, variable: Term, kind: str | None) -> np.ndarray:
    span = variable.range
    levels = range(frame.size(span.first), frame.size(span.last) + 1) if span else (-1.0, 1.0)
    shape = frame.shape(variable)
    if len(levels) ** min(math.prod(shape), 64) > MOST_STATES:
        raise InvalidClaim(f"{variable.data[0]} takes more than {MOST_STATES} values here")
    states = list(itertools.product(levels, repeat=math.prod(shape)))
    return np.array(states, int if span else float).reshape(len(states), *shape)


def _over(frame: Frame, term: Term) -> Any:
    xp, (operation, kind), (variable, body, *rest) = frame.xp, term.data, term.args
    if operation == "each":
        array = xp.asarray(frame.real(rest[0]))
        values = frame.backend.each(
            lambda x: xp.asarray(frame.inner({variable: x}).real(body)), array.ravel()
        )
        return values.reshape(array.shape)
    states, neutral = (
        _members(frame, variable, kind),
        _NEUTRAL.get(operation.removeprefix("arg"), 0.0),
    )
    if not len(states):
        return xp.full(frame.shape(term), neutral)

    def at(state: Any) -> Any:
        inner = frame.inner({variable: state})
        value = inner.value(body) if operation == "stack" else inner.real(body)
        return xp.where(inner.value(rest[0]), value, neutral) if rest else xp.asarray(value)

    values = frame.backend.each(at, states)
    if operation == "stack":
        return values
    result = getattr(xp, operation)(values, axis=0)
    return result + int(states[0]) if operation.startswith("arg") else result


def _integral(frame: Frame, term: Term) -> Any:
    """Each variable is mapped onto a fixed domain, so limits may move, cross or nest."""
    layers = [term]
    while layers[-1].args[1].op == "integral":
        layers.append(layers[-1].args[1])
    body, variables = layers[-1].args[1], sum(layer.args[0].bit for layer in layers)
    _evaluate_constants(frame, body, variables)
    infinite = [
        tuple(end.op == "number" and math.isinf(end.data) for end in layer.args[2:])
        for layer in layers
    ]
    domains = [
        Real(shape)
        if all(ends)
        else Positive(shape)
        if any(ends)
        else Interval(shape, low=0, high=1)
        for ends, shape in zip(
            infinite, (frame.shape(layer.args[0]) for layer in layers), strict=True
        )
    ]

    def integrand(point: list[Any]) -> Any:
        inner, weight = frame, 1.0
        for layer, (no_low, no_high), u in zip(layers, infinite, point, strict=True):
            low, high = (inner.real(end) for end in layer.args[2:])
            if no_low or no_high:
                way = math.copysign(1, high if no_high else -low)
                x = u if no_low and no_high else (low + way * u if no_high else high - way * u)
                weight = weight * way
            else:
                x, weight = low + (high - low) * u, weight * (high - low) ** u.size
            inner = inner.inner({layer.args[0]: x})
        return weight * frame.xp.asarray(inner.real(body))

    return frame.backend.integral(integrand, domains)


def _evaluate_constants(frame: Frame, body: Term, variables: int) -> None:
    """What does not vary, such as a normaliser, is computed once and outside the integral."""
    known, waiting, seen = sum(term.bit for term in frame._given), [body], 0
    while waiting:
        term = waiting.pop()
        if seen & term.bit:
            continue
        seen |= term.bit
        if not term.unbound & (variables | ~known):
            frame.value(term) if any(part.op == "integral" for part in term.walk()) else None
        elif term.op != "derivative":
            waiting += term.args


def _derivative(frame: Frame, term: Term) -> Any:
    body, target = term.args

    def varied(offset: Any) -> Any:
        return frame.xp.asarray(frame.inner({}, {target: offset}).real(body))

    return frame.backend.derivative(varied, np.zeros(frame.shape(target)))


def _along(frame: Frame, term: Term) -> Any:
    body, *pairs = term.args
    changes = {
        target: frame.real(change) for target, change in zip(pairs[::2], pairs[1::2], strict=True)
    }

    def varied(length: Any) -> Any:
        offsets = {target: length * change for target, change in changes.items()}
        return frame.xp.asarray(frame.inner({}, offsets).real(body))

    return frame.backend.derivative(varied, np.zeros(()))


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


def _combined(name: str) -> Callable[[Frame, Term], Any]:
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


def _on_reals(function: Callable[..., Any]) -> Callable[[Frame, Term], Any]:
    return lambda frame, term: function(frame.xp, *frame.reals(term))


_RULES: dict[str, Callable[[Frame, Term], Any]] = {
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
    "over": _over,
    "integral": _integral,
    "derivative": _derivative,
    "along": _along,
    "blocks": _blocks,
    "log_normal": _log_normal,
    "waves": _waves,
    "softmax": _softmax,
    "reduce": _reduce,
}
