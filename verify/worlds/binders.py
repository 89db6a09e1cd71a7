"""The rules of the terms that evaluate their bodies in inner frames."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from verify.context.sizes import Size
from verify.domains import Interval, Positive, Real
from verify.errors import InvalidClaim
from verify.terms.graph import Term
from verify.terms.operations import Decimal, Op, Slope
from verify.worlds.frames import Frame

MOST_STATES = 2**12  # of a variable with several entries
MOST_VALUES = 2**20  # of one index


_NEUTRAL = {"sum": 0.0, "prod": 1.0, "max": -math.inf, "min": math.inf}


def _members(frame: Frame, variable: Term) -> np.ndarray:
    span = variable.range
    levels = range(frame.size(span.first), frame.size(span.last) + 1) if span else (-1.0, 1.0)
    shape = frame.shape(variable)
    most = MOST_STATES if shape else MOST_VALUES
    if len(levels) ** min(math.prod(shape), 64) > most:
        raise InvalidClaim(
            f"{variable.label} takes more than {most:,} values here. Write a letter for its "
            "size or its limit, as in \\sum_{i=1}^n: mistakes show at small ones."
        )
    states = list(itertools.product(levels, repeat=math.prod(shape)))
    return np.array(states, int if span else float).reshape(len(states), *shape)


def each(frame: Frame, term: Term) -> Any:
    xp, (variable, body, entries) = frame.xp, term.args
    array = xp.asarray(frame.real(entries))
    values = frame.backend.each(
        lambda x: xp.asarray(frame.inner({variable: x}).real(body)), array.ravel()
    )
    return values.reshape(array.shape)


def stack(frame: Frame, term: Term) -> Any:
    variable, body = term.args
    states = _members(frame, variable)
    if not len(states):
        return frame.xp.zeros(frame.shape(term))
    return frame.backend.each(
        lambda i: frame.xp.asarray(frame.inner({variable: i}).value(body)), states
    )


def across(frame: Frame, term: Term, operator: str) -> Any:
    xp, (variable, body, *tests) = frame.xp, term.args
    states, neutral = _members(frame, variable), _NEUTRAL[operator.removeprefix("arg")]
    if not len(states):
        return xp.full(frame.shape(term), neutral)

    def at(state: Any) -> Any:
        inner = frame.inner({variable: state})
        value = inner.real(body)
        return xp.where(inner.value(tests[0]), value, neutral) if tests else xp.asarray(value)

    result = getattr(xp, operator)(frame.backend.each(at, states), axis=0)
    return result + int(states[0]) if operator.startswith("arg") else result


def recurrence(frame: Frame, term: Term, families: int) -> list[Any]:
    """All members of each family. Those that are yet to come are zero, and nothing reads them."""
    xp, step = frame.xp, term.args[0]
    so_far, following, firsts, nudges = (
        term.args[1 + i * families : 1 + (i + 1) * families] for i in range(4)
    )
    assert step.range
    steps = range(frame.size(step.range.first), frame.size(step.range.last) + 1)
    changes = [frame.real(nudge) for nudge in nudges]
    members = [
        [frame.real(first) + change[0]] if len(change) > len(steps) else []
        for first, change in zip(firsts, changes, strict=True)
    ]

    def stacked(i: int) -> Any:
        missing = np.zeros((len(changes[i]) - len(members[i]), *changes[i].shape[1:]))
        return xp.concatenate([*(xp.asarray(x)[None] for x in members[i]), missing])

    arrays = {array: stacked(i) for i, array in enumerate(so_far)}
    for number in steps:
        for i, formula in enumerate(following):
            value = frame.inner({step: number, **arrays}).real(formula)
            members[i].append(value + changes[i][len(members[i])])
            arrays[so_far[i]] = stacked(i)
    return list(arrays.values())


def integral(frame: Frame, term: Term) -> Any:
    """Each variable is mapped onto a fixed domain, so limits may move, cross or nest."""
    layers = [term]
    while layers[-1].args[1].op is Op.INTEGRAL:
        layers.append(layers[-1].args[1])
    body, variables = layers[-1].args[1], sum(layer.args[0].bit for layer in layers)
    _evaluate_constants(frame, body, variables)
    infinite = [
        tuple(isinstance(end.op, Decimal) and math.isinf(end.op.value) for end in layer.args[2:])
        for layer in layers
    ]
    # Floats are dense at zero. Beside any other limit they would all round to it, poles and all.
    starts = [int(layer.args[2].whole != Size(0)) for layer in layers]
    domains = [
        Real(shape)
        if all(ends)
        else Positive(shape)
        if any(ends)
        else Interval(shape, low=start, high=start + 1)
        for ends, start, shape in zip(
            infinite, starts, (frame.shape(layer.args[0]) for layer in layers), strict=True
        )
    ]

    def integrand(point: list[Any]) -> Any:
        inner, weight = frame.inner({}), 1.0  # what is traced here must not be kept outside
        for layer, (no_low, no_high), start, u in zip(layers, infinite, starts, point, strict=True):
            low, high = (inner.real(end) for end in layer.args[2:])
            if no_low or no_high:
                way = math.copysign(1, high if no_high else -low)
                x = u if no_low and no_high else (low + way * u if no_high else high - way * u)
                weight = weight * way
            else:
                x, weight = low + (high - low) * (u - start), weight * (high - low) ** u.size
            inner = inner.inner({layer.args[0]: x})
        return weight * frame.xp.asarray(inner.real(body))

    return frame.backend.integral(integrand, domains)


def _evaluate_constants(frame: Frame, body: Term, variables: int) -> None:
    """What does not vary, such as a normaliser, is computed once and outside the integral."""
    known, waiting, seen = sum(term.bit for term in frame.given), [body], 0
    while waiting:
        term = waiting.pop()
        if seen & term.bit:
            continue
        seen |= term.bit
        if not term.unbound & (variables | ~known):
            if any(part.op is Op.INTEGRAL for part in term.walk()):
                frame.value(term)
        elif not isinstance(term.op, Slope):
            waiting += term.args


def derivative(frame: Frame, term: Term, held: int) -> Any:
    body, target = term.args

    def varied(offset: Any) -> Any:
        return frame.xp.asarray(frame.inner({}, {target: offset}, held).real(body))

    return frame.backend.derivative(varied, np.zeros(frame.shape(target)))


def along(frame: Frame, term: Term) -> Any:
    body, *pairs = term.args
    changes = {
        target: frame.real(change) for target, change in zip(pairs[::2], pairs[1::2], strict=True)
    }

    def varied(length: Any) -> Any:
        offsets = {target: length * change for target, change in changes.items()}
        return frame.xp.asarray(frame.inner({}, offsets).real(body))

    return frame.backend.derivative(varied, np.zeros(()))


def elsewhere(frame: Frame, term: Term) -> Any:
    body, *pairs = term.args
    values = dict(zip(pairs[::2], map(frame.value, pairs[1::2]), strict=True))
    return frame.inner(values).real(body)
