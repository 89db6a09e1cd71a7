"""The general term of `1 - 1/2 + 1/3 - \\dots` or `1 + r + \\dots + r^n`, found from its values."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from verify.problems import Unreadable
from verify.syntax.ellipsis import expand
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
    Run,
    Symbol,
    Upper,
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


def without_dots(entries: Sequence[Node], operator: str) -> list[Node]:
    """The terms of a sum or the factors of a product, with each ellipsis made an operator."""
    at = next((i for i, entry in enumerate(entries) if isinstance(entry, Dots)), 0)
    # After 1 + 2, the 2^n is no last number to count up to.
    after_numbers = not any(any(entry.find(Symbol)) for entry in entries[:at])
    general = _by_general_term(entries, at, operator) if after_numbers else None
    try:
        return expand(general or entries, partial(over_run, operator))
    except Unreadable:
        if after_numbers or not (general := _by_general_term(entries, at, operator)):
            raise
        return expand(general, partial(over_run, operator))


def over_run(operator: str, run: Run) -> Over:
    return Over(operator, run.entry, (equation(run.counter, run.first),), run.last)


def _by_general_term(entries: Sequence[Node], at: int, operator: str) -> list[Node] | None:
    """1 + r + ... + r^n, whose last term gives those that are shown. `at` is where the dots are."""
    if not 1 < at < len(entries) - 1 or any(_COUNTER in entry.walk() for entry in entries):
        return None
    for start in range(at - 1):
        if len(runs := list(_runs(entries[start:at], entries[at + 1]))) == 1:
            made = _placed(over_run(operator, runs[0]), entries[at])
            made = replace(made, start=entries[start].start, end=entries[at + 1].end)
            return [*entries[:start], made, *entries[at + 2 :]]
    return None


def _runs(shown: Sequence[Node], last: Node) -> Iterator[Run]:
    """A letter that only the last term has counts from a small number, or from another letter."""
    before = {s for entry in shown for s in entry.find(Symbol) if is_plain(s)}
    after = {s for s in last.find(Symbol) if is_plain(s)}
    firsts: list[Node] = [Number(str(first)) for first in _FIRSTS]
    firsts += [own for s in before - after for own in (s, Add((s, ONE)), Add((s, MINUS_ONE)))]
    for letter, first in product(after - before, firsts):
        counted: dict[Node, Node] = {letter: _COUNTER}
        if _gives(pattern := last.rewritten(counted.get), first, shown):
            yield Run(pattern, _COUNTER, first, letter)


def _gives(pattern: Node, first: Node, shown: Sequence[Node]) -> bool:
    with suppress(ArithmeticError, ValueError):
        values = (_value(pattern, _value(first, 0) + step) for step in range(len(shown)))
        return all(map(math.isclose, values, (_value(term, 0) for term in shown)))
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


def _value(node: Node, counter: float) -> float:
    """With each name at an arbitrary number of its own."""
    parts = [_value(child, counter) for child in node.children]
    match node:
        case Number(digits):
            return float(digits)
        case Symbol(name) if is_plain(node):
            return counter if node == _COUNTER else 1.1 + zlib.crc32(name.encode()) / 2**33
        case Symbol(name):
            return 1.1 + zlib.crc32(f"{name}{[round(part, 6) for part in parts]}".encode()) / 2**33
        case Upper():
            return parts[0]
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
