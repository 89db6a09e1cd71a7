"""A strict bound is searched as if it were not, so its sides must be kept from meeting."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from verify.errors import InvalidClaim
from verify.evaluate.notices import Unconverged
from verify.report_data import Counterexample
from verify.syntax.tree import Number
from verify.terms.links import Link
from verify.worlds.claims import claim_of, quick_value

_PLAIN_VALUES = (0.0, 1.0, -1.0, 2.0, 0.5)  # where sides meet as a rule, and floats are exact
_MOST_INPUTS = 3
_MOST_POINTS = 125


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
    values = [np.asarray(value) for value in _likely_values(link)]
    most = max(len(_PLAIN_VALUES), int(_MOST_POINTS ** (1 / max(len(names), 1))))
    allowed = [list(filter(domains[name].contains, values))[:most] for name in names]
    for point in product(*allowed) if len(names) <= _MOST_INPUTS else ():
        with suppress(InvalidClaim, Unconverged, ArithmeticError):
            left, right = (quick_value(link, side, {}, point) for side in link.compared)
            is_allowed = not link.where or quick_value(link, link.where, {}, point)
            if left == right and np.isfinite(left) and is_allowed:
                return Counterexample({}, dict(zip(names, point, strict=True)), left, right)
    return None


def _likely_values(link: Link) -> list[float]:
    """The plain ones, and then the numbers that it shows and their ratios, with either sign."""
    shown = sorted({float(n.digits) for side in link.nodes for n in side.find(Number)} - {0} | {1})
    ratios = (top / bottom for bottom in shown for top in shown)
    return list(dict.fromkeys([*_PLAIN_VALUES, *(v for r in ratios for v in (r, -r))]))
