"""The series that `1 - 1/2 + 1/3 - \\dots` stands for, if its terms leave no doubt."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    Add,
    Apply,
    Dots,
    Fraction,
    Infinity,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Symbol,
)
from verify.syntax.trees import equation, is_plain, product_of, whole_number

_COUNTER = Symbol(r"\iota")
_FEWEST_TERMS = 3  # that a pattern must fit
_MOST_NUMBERS = 4  # in the last term
_SQUARES = -1
_STEPS = (0, 1, 2, _SQUARES)  # by which each of them may rise from term to term
_FIRSTS = range(4)  # values at which the letter of a last term may start
_AHEAD = 3  # terms on which all patterns that fit must agree


def with_tail(terms: Sequence[Node]) -> list[Node]:
    """Closing dots, as the sum of the terms that continue those before them."""
    *shown, dots = terms
    if not isinstance(dots, Dots) or len(shown) < _FEWEST_TERMS:
        return list(terms)
    if any(_COUNTER in term.walk() for term in shown):
        return list(terms)
    # Only a first term may stand apart from the pattern.
    for run in (shown, shown[1:]):
        fitting = [p for p in _patterns(run) if len(run) >= _FEWEST_TERMS and _fits(p, run)]
        ahead = [[_value(p, k + 1) for k in range(_AHEAD)] for p in fitting]
        if fitting and all(all(map(math.isclose, ahead[0], other)) for other in ahead):
            tail = Over("sum", fitting[0], (equation(_COUNTER, ONE),), Infinity())
            return [*shown, _placed(tail, dots)]
    return list(terms)


def with_general_term(terms: Sequence[Node]) -> list[Node]:
    """1 + 3 + ... + (2n - 1), whose last term gives the numbers that are shown."""
    if len(terms) < 4 or not isinstance(terms[-2], Dots):
        return list(terms)
    *shown, dots, last = terms
    letters = set(last.find(Symbol))
    if len(letters) != 1 or any(any(term.find(Symbol)) for term in shown):
        return list(terms)
    (letter,) = letters
    pattern = last.rewritten(lambda node: _COUNTER if node == letter else None)
    firsts = [first for first in _FIRSTS if _gives(pattern, first, shown)]
    if len(firsts) != 1 or not is_plain(letter):
        return list(terms)
    made = Over("sum", pattern, (equation(_COUNTER, Number(str(firsts[0]))),), letter)
    return [replace(_placed(made, dots), start=shown[0].start, end=last.end)]


def _gives(pattern: Node, first: int, shown: Sequence[Node]) -> bool:
    with suppress(ArithmeticError, ValueError):
        numbered = enumerate(shown, first)
        return all(math.isclose(_value(pattern, k), _value(term, 0)) for k, term in numbered)
    return False


def _placed(node: Node, place: Node) -> Node:
    return node.mapped(lambda child: _placed(child, place)).at(place)


def _patterns(shown: Sequence[Node]) -> Iterator[Node]:
    """General terms, which give the last one shown where the counter is zero."""
    last = shown[-1]
    numbers = [node for node in last.find(Number) if whole_number(node) is not None]
    if len(numbers) <= _MOST_NUMBERS:
        for steps in product(_STEPS, repeat=len(numbers)):
            rising = _rising(last, iter(steps))
            yield rising
            yield product_of([Power(MINUS_ONE, _COUNTER), rising])
    yield product_of([last, Power(Fraction(last, shown[-2]), _COUNTER)])


def _rising(node: Node, steps: Iterator[int]) -> Node:
    if whole_number(node) is None:
        return node.mapped(lambda child: _rising(child, steps))
    step = next(steps)
    if step == _SQUARES:
        root = math.isqrt(whole_number(node) or 0)
        is_square = root > 2 and root**2 == whole_number(node)
        return Power(Add((Number(str(root)), _COUNTER)), Number("2")) if is_square else node
    return Add((node, product_of([Number(str(step)), _COUNTER]))) if step else node


def _fits(pattern: Node, shown: Sequence[Node]) -> bool:
    with suppress(ArithmeticError, ValueError):
        for ahead in range(_AHEAD):
            _value(pattern, ahead + 1)
        earlier = enumerate(reversed(shown))
        return all(math.isclose(_value(pattern, -k), _value(term, 0)) for k, term in earlier)
    return False


def _value(node: Node, counter: int) -> float:
    """With each name at an arbitrary number of its own."""
    parts = [_value(child, counter) for child in node.children]
    match node:
        case Number(digits):
            return float(digits)
        case Symbol(name) if is_plain(node):
            return counter if node == _COUNTER else 1.1 + zlib.crc32(name.encode()) / 2**33
        case Add():
            return sum(parts)
        case Negate():
            return -parts[0]
        case Product():
            return math.prod(parts)
        case Fraction():
            return parts[0] / parts[1]
        case Power():
            return math.pow(*parts)
        case Apply("factorial"):
            return math.gamma(parts[0] + 1)
        case Apply("exp" | "sqrt" | "sin" | "cos" as name):
            return float(getattr(math, name)(parts[0]))
    raise ValueError("this has no value without its context")
