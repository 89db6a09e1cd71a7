"""The rules of named laws. A polynomial is averaged exactly, from its values at whole numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from verify.conventions.laws import BETA, NORMAL, Law, Support
from verify.errors import InvalidClaim
from verify.terms.graph import Term
from verify.terms.operations import Average
from verify.worlds.frames import Frame

_MOST_POINTS = 4096  # of one rule


def log_density(frame: Frame, term: Term, law: Law) -> Any:
    point, *parameters = term.args
    x = frame.value(point) if law.support is Support.CLASSES else frame.real(point)
    values = [frame.xp.asarray(frame.real(parameter)) for parameter in parameters]
    return frame.xp.sum(law.log_density(frame.backend.stats(), x, *values))


@cache
def _lagrange(degree: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes, and the coefficients of their basis polynomials times degree!, which are whole."""
    nodes = np.arange(degree + 1.0) - degree // 2
    rows = [
        np.polynomial.polynomial.polyfromroots(np.delete(nodes, k))
        * math.comb(degree, k)
        * (-1) ** (degree - k)
        for k in range(degree + 1)
    ]
    return nodes, np.array(rows)


def average(frame: Frame, term: Term, op: Average) -> Any:
    xp, (variable, body) = frame.xp, term.args[:2]
    parameters = [xp.asarray(frame.real(parameter)) for parameter in term.args[2:]]
    shape, degree = frame.shape(variable), op.degree
    law, own, placed = _in_independent_parts(xp, op, parameters)
    assert law.moment
    if (degree + 1) ** math.prod(shape) > _MOST_POINTS:
        raise InvalidClaim(f"{variable.label} has too many entries to average over")
    nodes, basis = _lagrange(degree)
    moments = [
        xp.broadcast_to(law.moment(j, *own) if j else 1.0, shape).ravel() for j in range(degree + 1)
    ]
    shares = basis @ xp.stack(moments) / math.factorial(degree)  # by node, then by entry
    picks = np.array(list(itertools.product(range(degree + 1), repeat=math.prod(shape))))
    chosen = (picks[..., None] == np.arange(degree + 1)).astype(float)
    weights = xp.prod(xp.sum(chosen * shares.T, -1), -1)
    values = frame.backend.each(
        lambda x: xp.asarray(frame.inner({variable: placed(x)}).real(body)),
        nodes[picks].reshape(len(picks), *shape),
    )
    return xp.tensordot(weights, values, 1)


def _in_independent_parts(
    xp: Any, op: Average, parameters: Sequence[Any]
) -> tuple[Law, Sequence[Any], Callable[[Any], Any]]:
    """A law for each entry, its parameters, and the map from such entries to the variable."""
    if op.law is NORMAL:
        mean, variance = parameters
        if not op.jointly:
            return NORMAL, (0.0, 1.0), lambda x: mean + xp.sqrt(variance) * x
        root = xp.linalg.cholesky(variance)
        return NORMAL, (0.0, 1.0), lambda x: mean + xp.sum(root * x[..., None, :], -1)
    if op.law.support is not Support.SIMPLEX:
        return op.law, parameters, lambda x: x
    counts = parameters[0]  # a stick is broken, at a beta share of what is left each time
    later = np.triu(np.ones((counts.shape[-1],) * 2), 1)
    return (
        BETA,
        (counts, xp.sum(later * counts[..., None, :], -1)),
        lambda x: x * xp.prod(1 - later.T * x[..., None, :], -1),
    )


def replaced(frame: Frame, term: Term) -> Any:
    old, new, first, last = map(frame.value, term.args)
    positions = (np.arange(len(old)) + term.starts[0]).reshape(-1, *[1] * (old.ndim - 1))
    return frame.xp.where(frame.xp.logical_and(first <= positions, positions <= last), new, old)
