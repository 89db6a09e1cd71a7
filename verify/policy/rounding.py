"""Whether sides differ only because numbers in them were rounded or cut short."""

from __future__ import annotations

from contextlib import suppress
from decimal import Decimal

import numpy as np

from verify.problems import Unreadable
from verify.syntax.differences import Pair, innermost_parts
from verify.syntax.tree import Fraction, Number, Power, Product
from verify.terms.links import Link
from verify.worlds.claims import quick_value

_NEARLY = 0.999  # a gap of one whole unit is no rounding
_ROUNDED = 3  # digits, not counting the 0 of 0.5. With fewer, only in a rounded quotient


def is_rounded(link: Link) -> bool:
    """As in \\ln 2 = 0.693, or in x \\ln 2 = 0.7 x."""
    if not (link.same_shape and any(any(side.find(Number)) for side in link.nodes)):
        return False
    parts = innermost_parts(*_without_shared_factors(link.nodes))
    with np.errstate(all="ignore"):
        return _is_within_its_digits(link) or all(_rounds_one_value(link, pair) for pair in parts)


def _rounds_one_value(link: Link, pair: Pair) -> bool:
    """One is a calculation, and the other its first digits."""
    shown = [part.digits for part in pair if isinstance(part, Number)]
    if len(shown) != 1 or not ("." in shown[0] or len(shown[0]) > 1):
        return False
    with suppress(Unreadable):
        own = link.with_sides(*pair)
        if own.same_shape and not (own.inputs or own.sizes):
            return bool(np.abs(_gap(own)).max() < 10.0 ** -len(shown[0].partition(".")[2]))
    return False


def _without_shared_factors(pair: Pair) -> Pair:
    left, right = pair
    if isinstance(left, Product) and isinstance(right, Product):
        own = [factor for factor in left.factors if factor not in right.factors]
        other = [factor for factor in right.factors if factor not in left.factors]
        if len(own) == len(other) == 1 and len(left.factors) == len(right.factors):
            return own[0], other[0]
    return pair


def _is_within_its_digits(link: Link) -> bool:
    """A rounded number carries its error through the arithmetic that uses it."""
    if link.inputs or link.sizes:
        return False
    numerals = [number.digits for side in link.nodes for number in side.find(Number)]
    places = [len(digits.partition(".")[2]) for digits in numerals if "." in digits]
    gap, last = _gap(link), len(numerals[-1].partition(".")[2])
    room = sum(np.abs(_gap(_one_unit_up(link, digits)) - gap) for digits in _rounded_in(link))
    room = np.maximum(room, 10.0 ** -max(last, min(places))) if places else room
    is_near = np.abs(gap) < _NEARLY * room
    return bool(np.any(is_near) and np.all(is_near | (gap == 0)))


def _rounded_in(link: Link) -> set[str]:
    """Long decimals, and the results: new decimals, the 9 of 9 \\times 10^5 and the 67 of 67\\%."""
    left, right = ({number.digits for number in side.find(Number)} for side in link.nodes)
    divides = any(any(side.find(Fraction)) for side in link.nodes)
    fewest = _ROUNDED - (divides and any("." in digits for digits in right))
    long = {n for n in left | right if len(n.lstrip("0").replace(".", "")) >= fewest}
    found = {digits for digits in long | (right - left) if "." in digits}
    match link.nodes[1]:
        case (
            Product([Number(digits), Power(Number("10"))])
            | Fraction(Number(digits), Number("100"))
            | Fraction(Product([Number(digits), _]), Number("180"))
        ):
            found.add(digits)
    return found


def _gap(link: Link) -> np.ndarray:
    left, right = (quick_value(link, side, {}, []) for side in link.compared)
    return left - right


def _one_unit_up(link: Link, digits: str) -> Link:
    """In the last place of that number, wherever it stands."""
    places = len(digits.partition(".")[2])
    places -= places > _ROUNDED and digits.endswith("0")  # it may only fill out a column
    new = Number(f"{Decimal(digits) + Decimal(10) ** -places:f}")
    return link.with_sides(
        *(s.rewritten(lambda n: new.at(n) if n == Number(digits) else None) for s in link.nodes)
    )
