"""The values of a random function that is convex, concave, smooth or Lipschitz."""

from __future__ import annotations

from typing import Any

from verify.conventions.phrases import Trait
from verify.terms.graph import Term
from verify.worlds.frames import Frame


def value(frame: Frame, term: Term, traits: frozenset[Trait]) -> Any:
    """A mix of the member that meets the bound everywhere, and of ridges that stay within it."""
    xp, (heights, phases, frequencies, x, tilt, mix, most, least) = frame.xp, frame.reals(term)
    x, axes = xp.asarray(x), tuple(range(1, frequencies.ndim))
    # No ridge is steeper than one, and their shares add up to less than one.
    lengths = xp.sqrt(1e-2 + xp.sum(frequencies * frequencies, axes))
    along = xp.tensordot(frequencies, x, len(axes)) / lengths + phases
    squares = heights * heights
    shares, bowl = squares / (1e-2 + squares.sum()), xp.sum(x * x) / 2
    sign = -1.0 if Trait.CONCAVE in traits else 1.0
    bends_one_way = bool(traits & {Trait.CONVEX, Trait.CONCAVE})
    if Trait.LIPSCHITZ in traits:
        ridges = xp.sqrt(1 + along * along) if bends_one_way else xp.sin(along)
        slope = xp.sum(tilt * x) / xp.sqrt(1e-6 + xp.sum(tilt * tilt))
        return sign * most * (mix * slope + (1 - mix) * (shares @ ridges)) + least * bowl
    if not bends_one_way:
        signed = 2 * mix - 1
        bent = signed * bowl + (1 - signed * signed) / 2 * (shares @ xp.cos(along))
        return most * bent + xp.sum(tilt * x) + phases[0]
    room = most - least if Trait.SMOOTH in traits else squares.sum()
    bent = mix * bowl + (1 - mix) * (shares @ xp.sqrt(1 + along * along))
    return sign * (least * bowl + room * bent) + xp.sum(tilt * x) + phases[0]
