"""A strict bound is searched as if it were not, so its sides must be kept from meeting."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from verify.errors import InvalidClaim
from verify.evaluate.notices import Unconverged
from verify.report_data import Counterexample
from verify.terms.links import Link
from verify.worlds.claims import claim_of, quick_value

_PLAIN_VALUES = (0.0, 1.0, -1.0, 2.0, 0.5)  # where sides meet as a rule, and floats are exact
_MOST_INPUTS = 3


def as_equality(link: Link) -> Link | None:
    """Of a strict bound, which must not be one."""
    if link.sign not in ("<", ">", r"\succ", r"\prec"):
        return None
    return replace(link.chain, signs=()).link(link.position)


def meeting_point(link: Link, seed: int) -> Counterexample | None:
    """Plain numbers at which the sides of a strict bound are equal."""
    shapes = (term.shape for term in (*link.inputs, *link.compared))
    if link.sign not in ("<", ">") or link.sizes or any(shapes):
        return None
    domains, names = claim_of(link, seed).inputs, [term.label for term in link.inputs]
    values = [np.asarray(value) for value in _PLAIN_VALUES]
    allowed = [list(filter(domains[name].contains, values)) for name in names]
    for point in product(*allowed) if len(names) <= _MOST_INPUTS else ():
        with suppress(InvalidClaim, Unconverged, ArithmeticError):
            left, right = (quick_value(link, side, {}, point) for side in link.compared)
            is_allowed = not link.where or quick_value(link, link.where, {}, point)
            if left == right and np.isfinite(left) and is_allowed:
                return Counterexample({}, dict(zip(names, point, strict=True)), left, right)
    return None
