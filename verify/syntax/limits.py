"""The notation of limits: `\\lim`, `[F]_a^b`, `O(h)`, and the dots that end a power series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from verify.problems import Unreadable
from verify.syntax import brackets
from verify.syntax.cursor import Cursor
from verify.syntax.lexicon import SIGNS, TRANSPOSES, is_letter, word
from verify.syntax.tokens import Token, closing, spelled, split, text_at
from verify.syntax.tree import (
    Add,
    Apply,
    Between,
    Dots,
    Negate,
    Node,
    Over,
    Power,
    Relation,
    Symbol,
)
from verify.syntax.trees import free_names, is_plain, subscripts_of, whole_number

LIMIT = "lim"  # the operator of an `Over`
BIG_O, LITTLE_O, HIGHER_TERMS = "big O", "little o", "higher terms"  # the functions of an `Apply`
REMAINDERS = (BIG_O, LITTLE_O, HIGHER_TERMS)
TO, FROM_ABOVE, FROM_BELOW = r"\to", r"\downarrow", r"\uparrow"

_ARROWS = {TO: TO, FROM_ABOVE: FROM_ABOVE, FROM_BELOW: FROM_BELOW}
_ARROWS |= {r"\searrow": FROM_ABOVE, r"\nearrow": FROM_BELOW}
_ONE_SIDED = {"+": FROM_ABOVE, "-": FROM_BELOW}
_ORDERS = dict.fromkeys(("O", r"\mathcal{O}", word("O")), BIG_O)
_ORDERS |= dict.fromkeys(("o", word("o")), LITTLE_O)


def limit(cursor: Cursor, start: int, below: list[Token]) -> Node:
    """What follows `\\lim` and its subscript."""
    arrows = [_ARROWS[token.text] for token in below if token.text in _ARROWS]
    halves = split(below, *_ARROWS)
    if len(arrows) != 1 or len(halves) != 2 or not all(halves):
        raise Unreadable(r"a limit is read only in the form \lim_{x \to a}", start)
    arrow, (name, target) = arrows[0], halves
    for mark, way in _ONE_SIDED.items():
        for ending in (["^", "{", mark, "}"], ["^", mark], [mark]):
            if [token.text for token in target[-len(ending) :]] == ending:
                arrow, target = way, target[: -len(ending)]
    tends = Relation((arrow,), (cursor.whole(name), cursor.whole(target)), start=name[0].start)
    here = cursor.here
    body = cursor.since(here, Negate(cursor.product())) if cursor.accept("-") else cursor.product()
    return cursor.since(start, Over(LIMIT, body, (tends,)))


def remainder(cursor: Cursor) -> Node | None:
    """`O(h)`, as a whole term of a sum. In `o(1 - o)` the letter is a value."""
    name, tokens = cursor.peek(), cursor.tokens
    is_own = len(name) == 1 and cursor.vocabulary.owns(name)
    if name not in _ORDERS or cursor.peek(1) != "(" or is_own:
        return None
    before = cursor.peek(-1) if cursor.position else ""
    after = text_at(tokens, closing(tokens, cursor.position + 1) + 1)
    bare = any(t.text == name and text_at(tokens, i + 1) != "(" for i, t in enumerate(tokens))
    if bare or (_ORDERS[name] == LITTLE_O and not {before, after} <= {"", "/", *SIGNS}):
        return None
    start = cursor.take().start
    return cursor.since(start, Apply(_ORDERS[name], (brackets.bracket(cursor),)))


def between(cursor: Cursor, body: Node, below: list[Token], above: list[Token]) -> Node:
    ends = [split(script, "=") for script in (below, above)]
    names = {cursor.whole(end[0]) for end in ends if len(end) == 2}
    if len(names) > 1 or not all(map(is_plain, names)) or any(len(end) > 2 for end in ends):
        raise Unreadable("these two ends do not set one variable", below[0].start)
    low, high = (cursor.whole(end[-1]) for end in ends)
    return cursor.since(body.start, Between(body, low, high, next(iter(names), None)))


def under_one_bar(terms: list[Node]) -> list[Node]:
    """In x + x^2 |_0^1 the bar takes in the terms before it that would leave x free."""
    *before, last = terms
    bar = last.children[0] if isinstance(last, Negate) else last
    if not isinstance(bar, Between) or bar.bracketed or bar.body.bracketed:
        return terms
    names = free_names(bar.variable or bar.body) - free_names(bar.low) - free_names(bar.high)
    names -= {"e", r"\pi"}
    still_open = takewhile(lambda term: not any(term.find(Between)), reversed(before))
    using = [i for i, term in enumerate(still_open, 1) if free_names(term) & names]
    if not using or len(names) > 1:  # we cannot yet tell which is the variable
        return terms
    own = bar.body if bar is last else Negate(bar.body, start=last.start, end=bar.body.end)
    inside = (*before[-using[-1] :], own)
    start = inside[0].start
    body = Add(inside, start=start, end=bar.body.end)
    return [*before[: -using[-1]], replace(bar, body=body, start=start)]


def are_ends(body: Node, below: list[Token], above: list[Token]) -> bool:
    """Whether scripts on a square bracket are not those of `[Ax]_i^2` or `[x_i]_{i=1}^n`."""
    if not (below and above) or spelled(below) in SIGNS or len(split(below, ",")) > 1:
        return False
    if text_at(below, 1) == "=":
        return not any(Symbol(below[0].text) in subscripts_of(node) for node in body.walk())
    letters = all(is_letter(token.text) for token in below)
    power = spelled(above) in ("2", "-1", *TRANSPOSES) or above[0].text == "("
    return not (letters and power)


def with_higher_terms(terms: Sequence[Node]) -> list[Node]:
    """Dots after rising powers of one base stand for terms of a higher order than the last."""
    *shown, dots = terms
    if not isinstance(dots, Dots) or len(shown) < 2 or any(any(t.find(Dots)) for t in shown):
        return list(terms)
    powers = _powers(shown[-1])
    if len(powers) != 1 or any(s.indices for s in shown[-1].find(Symbol) if _has_digit(s)):
        return list(terms)
    ((base, order),) = powers.items()
    if any(_powers(term).get(base, 0) >= order for term in shown[:-1]):
        return list(terms)
    return [*shown, Apply(HIGHER_TERMS, (shown[-1], base)).at(dots)]


def _has_digit(symbol: Symbol) -> bool:
    """Whether it is a numbered coefficient, as in a_2 or r_{t+2}. In x_0 the digit is a label."""
    return any(whole_number(part) for index in symbol.indices for part in index.walk())


def _powers(term: Node) -> dict[Node, int]:
    """The whole powers of a name, or of a name less a centre."""
    found: dict[Node, int] = {}
    for power in term.find(Power):
        match power.base:
            case Symbol() | Add([Symbol(), Negate()]) if order := whole_number(power.exponent):
                found[power.base] = order
    return found
