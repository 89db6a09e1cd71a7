"""Whether sides differ only because numbers in them were rounded or cut short."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

import numpy as np

from verify.policy.alternative import Alternative
from verify.problems import Unreadable
from verify.syntax.differences import Pair, innermost_parts
from verify.syntax.numerals import has_decimals, shown_in, significant
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    Add,
    Fraction,
    Integral,
    Negate,
    Node,
    Number,
    Power,
    Product,
    Symbol,
)
from verify.terms.links import Link
from verify.terms.operations import Entrywise
from verify.worlds.claims import quick_value

_NEARLY = 0.999  # a gap of one whole unit is no rounding
_HALF = 0.501  # of a unit, with room for the error of floats
_CLOSE, _ROUGH = 0.025, 0.1  # shares of a value, by which one after = or an estimate may be off
_SLIGHT = 0.01
_ROUNDED = 3  # digits, not counting the 0 of 0.5. With fewer, only in a rounded quotient


def shows_its_digits(link: Link) -> bool:
    """Whether one side is the other, rounded: as a whole, in one factor, or term by term."""
    if link.sign != "=":
        return False
    left, right = link.nodes
    factors = _without_shared_factors(link.nodes)
    with suppress(Unreadable), np.errstate(all="ignore"):
        if any(map(shown_in, factors)):
            return _is_its_value(link.with_sides(*factors))
        if isinstance(left, Add) and isinstance(right, Add) and len(left.terms) == len(right.terms):
            terms = [(a, b) for a, b in zip(left.terms, right.terms, strict=True) if a != b]
            are_values = all(_is_its_value(link.with_sides(*pair)) for pair in terms)
            return are_values and _is_closed(link) and _is_within(link, _CLOSE)
    return False


def _is_its_value(link: Link) -> bool:
    place = 1 if shown_in(link.nodes[1]) else 0
    shown = shown_in(link.nodes[place])
    if not (shown and significant(shown) and _is_closed(link)) or shown_in(link.nodes[1 - place]):
        return False
    if not (link.is_approximate or ("." in shown.digits and _is_within(link, _CLOSE))):
        return False
    values, decimals = _values(link), shown.digits.partition(".")[2]
    last = -len(decimals) if decimals else len(shown.digits) - len(shown.digits.rstrip("0"))
    units = float(values[1 - place] / values[place] - 1) * float(shown.digits) / 10.0**last
    may_be_cut = significant(shown) >= _ROUNDED
    return -_HALF <= units < (_NEARLY if may_be_cut else _HALF)


def _is_closed(link: Link) -> bool:
    return not (link.inputs or link.sizes or any(side.shape for side in link.sides))


def _is_within(link: Link, share: float) -> bool:
    left, right = _values(link)
    return bool(np.allclose(left, right, rtol=share, atol=0))


def is_nearly_right(link: Link) -> bool:
    """Whether decimals, or a power of ten, are off by what rounding in passing explains."""
    if link.inputs or link.sizes or not link.same_shape or link.sign != "=":
        return False
    result = link.nodes[1]
    is_an_order = isinstance(result, Power) and result.base == Number("10")
    share = _ROUGH if is_an_order else _SLIGHT
    with np.errstate(all="ignore"):
        return (is_an_order or has_decimals(*link.nodes)) and _is_within(link, share)


def _reads_a_table(link: Link) -> bool:
    """Of the normal law, whose argument is rounded first."""
    return any(term.op == Entrywise("erf") for term in link.terms)


def rounding_doubts(link: Link) -> Iterator[Alternative]:
    with np.errstate(all="ignore"):
        is_rough = _is_closed(link) and (link.is_approximate or _reads_a_table(link))
        is_lost = (
            is_rough and link.is_approximate and not np.isfinite(np.log(np.abs(_values(link)[1])))
        )
        is_close = is_rough and _is_within(link, _ROUGH)
    if is_lost:
        yield Alternative("its numbers are too large or too small to be rounded here.")
    elif is_close:
        yield Alternative("the sides are close, but do not agree to the digits shown.")
    elif _may_be_a_quadrature(link):
        yield Alternative(r"the sides are close, as after a rule of quadrature. Write \approx.")
    elif _is_a_round_figure(link) or all(map(is_rounded, _with_each_sign(link))):
        yield Alternative("the sides agree only as far as their rounded numbers allow.")


def _may_be_a_quadrature(link: Link) -> bool:
    """A sum of a few values takes the place of an integral. A slip seldom comes so near."""
    left, right = link.nodes
    is_summed = any(left.find(Integral)) and any(right.find(Add)) and not any(right.find(Integral))
    return is_summed and link.sign == "=" and _is_closed(link) and _is_within(link, _SLIGHT)


def _is_a_round_figure(link: Link) -> bool:
    """As in 48 \\times 21 = 1000, where the zeros stand for digits that are not known."""
    result = link.nodes[1]
    if not (isinstance(result, Number) and result.digits.endswith("00") and _is_closed(link)):
        return False
    zeros = len(result.digits) - len(result.digits.rstrip("0"))
    is_whole = link.sign == "=" and result.digits.isdigit()
    return is_whole and bool(abs(_gap(link)) <= _HALF * 10**zeros) and _is_within(link, _ROUGH)


def _with_each_sign(link: Link) -> list[Link]:
    """An interval, such as 7.8 \\pm 4.3, is two calculations."""
    either = Symbol(r"\pm")
    if [variable.symbol for variable in link.variables] != [either]:
        return [link]
    choices: list[dict[Node, Node]] = [{either: ONE}, {either: MINUS_ONE}]
    return [link.with_sides(*(side.rewritten(c.get) for side in link.nodes)) for c in choices]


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
    result = link.nodes[1].operand if isinstance(link.nodes[1], Negate) else link.nodes[1]
    if (shown := shown_in(result)) and shown is not result:
        found.add(shown.digits)
    return found


def _gap(link: Link) -> np.ndarray:
    left, right = _values(link)
    return left - right


def _values(link: Link) -> list[np.ndarray]:
    return [np.asarray(quick_value(link, side, {}, []), float) for side in link.compared]


def _one_unit_up(link: Link, digits: str) -> Link:
    """In the last place of that number, wherever it stands."""
    places = len(digits.partition(".")[2])
    places -= places > _ROUNDED and digits.endswith("0")  # it may only fill out a column
    new = Number(f"{Decimal(digits) + Decimal(10) ** -places:f}")
    return link.with_sides(
        *(s.rewritten(lambda n: new.at(n) if n == Number(digits) else None) for s in link.nodes)
    )
