"""The values of a side at each stage on the way to its limit."""

from __future__ import annotations

from typing import Any

import numpy as np

from verify.claim import COUNTS, MOST_COUNT, OCTAVES, ROUTES, Asymptotics
from verify.errors import InvalidClaim
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Approach, Remainder
from verify.worlds.frames import Frame

# For a quick look in floats, which cannot go far.
QUICK = {
    Approach.COUNT: 128,
    Approach.WHOLE: 2.0**22,
    Approach.FAR: 2.0**22,
    Approach.SIDE: 1.0,
    Approach.REMAINDERS: 0.0,
}
_UNEVEN = 64  # a real variable is off a whole number by a multiple of one over this
_STRIDE = 23  # through those multiples, so that no period keeps pace with the stages
_WEIGHTS = 61  # different ones for remainders, so that O(h) - O(h) does not cancel


def asymptotics_of(link: Link) -> Asymptotics | None:
    ways = {term.op for term in link.terms if isinstance(term.op, Approach)}
    if not ways:
        return None
    if link.maximise:
        raise InvalidClaim("a maximiser cannot be sought together with a limit")
    found = [[t.op for t in side.walk() if isinstance(t.op, Remainder)] for side in link.sides]
    if any(len({op.little for op in side}) > 1 for side in found):
        raise InvalidClaim("one side has remainders of two kinds")
    return Asymptotics(
        counted=Approach.COUNT in ways,
        far=(_goes_far(link.sides[0]), _goes_far(link.sides[1])),
        remainders=(bool(found[0]), bool(found[1])),
        little=(any(op.little for op in found[0]), any(op.little for op in found[1])),
        dots=any(op.dots for side in found for op in side),
    )


def _goes_far(side: Term) -> bool:
    return any(term.op in (Approach.FAR, Approach.WHOLE) for term in side.walk())


def staged(frame: Frame, side: Term, plan: Asymptotics) -> Any:
    """Shaped (layers * routes * stages, *side). The second layer has its remainders in."""
    xp = frame.xp
    layer, route, stage = np.indices((plan.layers, ROUTES, len(COUNTS))).reshape(3, -1)
    fraction = (1 + 2 * _STRIDE * (stage + len(COUNTS) * route)) % _UNEVEN / _UNEVEN
    large = xp.power(2.0, np.array(OCTAVES, float)[stage])
    values = {
        Approach.COUNT: np.array(COUNTS)[stage] + route,
        Approach.WHOLE: large + route.astype(float),
        Approach.FAR: large + fraction,
        Approach.SIDE: np.where(route == ROUTES - 1, -1.0, 1.0),
        Approach.REMAINDERS: layer.astype(float),
    }
    moving = {term: values[term.op] for term in side.walk() if isinstance(term.op, Approach)}
    if not moving:
        value = xp.asarray(frame.real(side))
        return xp.broadcast_to(value, (len(stage), *value.shape))

    def at(row: list[Any]) -> Any:
        return xp.asarray(frame.inner(dict(zip(moving, row, strict=True))).real(side))

    return frame.backend.each(at, list(moving.values()))


def series(frame: Frame, term: Term, operator: str) -> Any:
    """The partial sum or product, of as many terms as the stage asks for."""
    xp, (offset, body, count) = frame.xp, term.args
    reach = QUICK[Approach.COUNT] if xp is np else MOST_COUNT
    terms = frame.backend.each(
        lambda k: xp.asarray(frame.inner({offset: k}).real(body)), np.arange(int(reach))
    )
    partial = xp.cumsum(terms, axis=0) if operator == "sum" else xp.cumprod(terms, axis=0)
    return partial[frame.value(count) - 1]


def remainder(frame: Frame, term: Term, at: int) -> Any:
    size, present = frame.reals(term)
    return frame.xp.multiply(size, present) * (1 + at % _WEIGHTS / _UNEVEN)
