"""Whatever has two ends: brackets, bars, tuples, matrices, cases and conditions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from verify.conventions.letters import Custom, is_a
from verify.conventions.words import Cue, has_cue, plain_words
from verify.problems import Unreadable
from verify.syntax.cursor import Cursor
from verify.syntax.ellipsis import expand
from verify.syntax.lexicon import ONES, RELATIONS, SET_OPERATORS, SPAN, is_letter, is_prose, word_of
from verify.syntax.patterned import patterned
from verify.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    spelled,
    split,
    step,
    text_at,
)
from verify.syntax.tree import (
    ZERO,
    Add,
    AllOf,
    AnyOf,
    Apply,
    Bars,
    Cases,
    Column,
    Dots,
    Expectation,
    Fraction,
    Indicator,
    Moment,
    Negate,
    Node,
    Norm,
    Number,
    Product,
    Relation,
    Row,
    Set,
    Symbol,
)
from verify.syntax.trees import is_plain, members, name_of, shifted, subscripts_of

_BARS = ("|", r"\lvert", r"\rvert")
_NORMS = (r"\|", r"\lVert", r"\rVert")
_INDICATORS = ("1", "I", r"\mathbb{1}", r"\mathbf{1}", r"\mathbb{I}", r"\mathbf{I}", r"\delta")
_MATRIX = re.compile(r"\\begin\{([bpvBV]?matrix|smallmatrix|array)\}")


def enclosed(cursor: Cursor) -> Node | None:
    text, start = cursor.peek(), cursor.here
    if text in ("(", "[", "{", r"\{"):
        return bracket(cursor)
    if text in (*_BARS[:2], *_NORMS[:2]):
        return _bars(cursor)
    if text in (r"\lfloor", r"\lceil"):
        return cursor.since(start, Apply(text[2:], (cursor.whole(cursor.inside()),)))
    if text == r"\langle":
        parts = split(cursor.inside(), ",")
        if len(parts) == 1 and _is_a_bra_ket(parts[0]):
            raise Unreadable("a bra and a ket are not read", start)
        pair = tuple(map(cursor.whole, parts))
        if len(pair) == 1:  # a physicist's average
            laws = conditioned(cursor, cursor.argument())[0] if cursor.accept("_") else ()
            return cursor.since(start, Expectation(Moment.MEAN, pair[0], laws))
        if len(pair) == 3:
            return cursor.since(start, Row(pair, has_commas=True))
        if len(pair) != 2:
            raise Unreadable("angle brackets are read only around up to three entries", start)
        return cursor.since(start, Apply("inner", pair))
    if text in (r"\begin{cases}", r"\begin{dcases}"):
        return _cases(cursor)
    return _matrix(cursor) if _MATRIX.fullmatch(text) else None


def _is_a_bra_ket(tokens: Sequence[Token]) -> bool:
    """Its bars stand between names, where those of a mean modulus open or end it."""
    pieces = split(tokens, "|")
    return len(pieces) == 3 and all(pieces) and pieces[2][0].text not in ("^", "+", "-")


def bracket(cursor: Cursor) -> Node:
    opener, start = cursor.peek(), cursor.here
    tokens = cursor.inside()
    if any(token.text in SET_OPERATORS for _, token in outside_brackets(tokens)):
        return replace(_event(cursor, tokens), bracketed=True)
    if _is_condition(tokens):
        if opener not in ("[", r"\{"):
            raise Unreadable(
                r"a relation stands in brackets. For an indicator write \mathbb{1}[..]", start
            )
        return cursor.since(start, Indicator(condition(cursor, tokens)))
    if len(halves := split(tokens, r"\over")) == 2:
        return cursor.since(start, Fraction(*map(cursor.whole, halves)))
    if len(halves := split(tokens, r"\choose")) == 2:
        return cursor.since(start, Apply("binom", tuple(map(cursor.whole, halves))))
    if len(rows := split(tokens, ";")) > 1:
        return cursor.since(start, Column(tuple(expand([_row(cursor, r, ",") for r in rows]))))
    parts = split(tokens, ",")
    if len(parts) > 1 and opener == r"\{":
        return cursor.since(start, Set(tuple(map(cursor.whole, parts))))
    made = patterned(cursor, [parts]) or _row(cursor, tokens, ",")
    made = _as_binomial(made) if opener == "(" else made
    return replace(
        made,
        start=start,
        end=cursor.tokens[cursor.position - 1].end,
        bracketed=opener != "{" or not isinstance(made, Symbol),
    )


def _row(cursor: Cursor, tokens: list[Token], separator: str) -> Node:
    blank = ZERO.at(Symbol("", start=cursor.here, end=cursor.here)) if separator == "&" else None
    entries = [(not part and blank) or cursor.whole(part) for part in split(tokens, separator)]
    if len(entries) == 1:
        return entries[0]
    if not all(isinstance(entry, Dots) for entry in entries):
        entries = expand(entries)
    has_commas = separator == ","
    return Row(tuple(entries), has_commas, start=tokens[0].start, end=tokens[-1].end)


def _table(cursor: Cursor) -> list[list[Token]]:
    is_array = cursor.peek() == r"\begin{array}"
    tokens = cursor.inside()
    tokens = tokens[argument(tokens, 0)[1] :] if is_array and tokens else tokens
    return [row for row in split(tokens, r"\\") if row]


def _matrix(cursor: Cursor) -> Node:
    start, opener = cursor.here, cursor.peek()
    table = _table(cursor)
    if not table:
        raise Unreadable("this matrix is empty", start)
    cells = [split(row, "&") for row in table]
    made = cursor.since(start, patterned(cursor, cells) or _entry_by_entry(cursor, table))
    if opener == r"\begin{Vmatrix}":
        return cursor.since(start, Norm(made))
    if opener == r"\begin{vmatrix}" and _may_be_square(made):
        return cursor.since(start, Apply("det", (made,)))
    return _as_binomial(made) if opener == r"\begin{pmatrix}" else made


def _entry_by_entry(cursor: Cursor, table: list[list[Token]]) -> Node:
    rows: list[Node] = []
    for row in table:
        dots = all(token.text in (r"\dots", "&") for token in row)
        rows.append(Dots(start=row[0].start) if dots else _row(cursor, row, "&"))
    entries = expand(rows)
    return entries[0] if len(rows) == 1 else Column(tuple(entries))


def _as_binomial(table: Node) -> Node:
    """In round brackets, a column of n above k is no vector."""
    if not isinstance(table, Column) or len(table.entries) != 2:
        return table
    parts = [part for entry in table.entries for part in entry.walk()]
    counts = all(
        isinstance(part, Number | Add | Negate | Product)
        or (is_plain(part) and (is_a(part.name, Custom.SIZE) or is_a(part.name, Custom.INDEX)))
        for part in parts
    )
    has_a_size = any(is_a(name_of(part), Custom.SIZE) for part in table.entries[0].walk())
    return Apply("binom", table.entries).at(table) if counts and has_a_size else table


def _may_be_square(table: Node) -> bool:
    """Around numbers in rows of another length, bars are only brackets."""
    rows = table.entries if isinstance(table, Column) else ()
    entries = [entry for row in rows if isinstance(row, Row) for entry in row.entries]
    plain = all(isinstance(entry, Number) or name_of(entry).islower() for entry in entries)
    return not (entries and plain) or len(entries) == len(rows) ** 2


def _cases(cursor: Cursor) -> Cases:
    start, values, conditions = cursor.here, list[Node](), list[Node | None]()
    for row in _table(cursor):
        cuts = (
            i
            for i, t in outside_brackets(row)
            if t.text in ("&", ",", r"\quad") or is_prose(t.text)
        )
        cut = next((i for i in cuts if i), len(row))
        rest = [token for token in row[cut:] if token.text not in ("&", r"\quad")]
        while rest and rest[-1].text in ",.;":
            rest.pop()
        said = "".join(t.text if is_letter(t.text) else word_of(t.text) or " " for t in rest)
        otherwise = has_cue(plain_words(said), Cue.OTHERWISE)
        while rest and (rest[0].text == "," or word_of(rest[0].text)):
            rest.pop(0)
        rest = rest[2:] if spelled(rest[:2]) == "if" else rest
        if not rest and not otherwise:
            raise Unreadable("this case has no condition", row[0].start)
        values.append(cursor.whole(row[:cut]))
        conditions.append(None if otherwise else condition(cursor, rest))
    if not values:
        raise Unreadable("there are no cases here", start)
    return cursor.since(start, Cases(tuple(values), tuple(conditions)))


def _bars(cursor: Cursor) -> Node:
    start, outer = cursor.here, (cursor.closers, cursor.integrals)
    family = _BARS if cursor.take().text in _BARS else _NORMS
    cursor.closers, cursor.integrals = (family[0], family[2]), 0
    body = cursor.expression()
    if not cursor.accept(*cursor.closers):
        raise Unreadable("this bar is never closed", start)
    cursor.closers, cursor.integrals = outer
    if family is _BARS:
        return cursor.since(start, Bars(body) if _may_be_square(body) else body)
    above: list[Token] = []
    if cursor.peek() == "^":  # ^2_2: put the subscript first
        end = argument(cursor.tokens, cursor.position + 1)[1]
        if text_at(cursor.tokens, end) == "_":
            above = cursor.tokens[cursor.position : end]
            del cursor.tokens[cursor.position : end]
    order = spelled(cursor.argument()) if cursor.accept("_") else ""
    made = cursor.since(start, Norm(body, order))
    cursor.tokens[cursor.position : cursor.position] = above
    return made


def _is_condition(tokens: Sequence[Token]) -> bool:
    return any(token.text in RELATIONS for _, token in outside_brackets(tokens))


def indicator(cursor: Cursor) -> Indicator | None:
    """`1\\{c\\}`, `I(c)`, `\\mathbb{1}_{c}` and their like."""
    if cursor.peek() not in _INDICATORS:
        return None
    start, at = cursor.here, cursor.position + 1 + (cursor.peek(1) == "_")
    if cursor.peek() in ONES and cursor.peek(1) == "_" and cursor.peek(2) in ("A", "B"):
        cursor.position = at
        return cursor.since(start, Indicator(cursor.primary()))
    if at >= len(cursor.tokens) or step(cursor.tokens[at]) <= 0:
        return None
    end = closing(cursor.tokens, at)
    tokens = cursor.tokens[at + 1 : end]
    while tokens and step(tokens[0]) > 0 and closing(tokens, 0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    if not _is_condition(tokens):
        return None
    cursor.position = end + 1
    return cursor.since(start, Indicator(condition(cursor, tokens)))


def condition(cursor: Cursor, tokens: Sequence[Token]) -> Node:
    """Relations joined by commas, "and" or "or". A part with no relation is an expression."""
    if not tokens:
        raise Unreadable("a condition is missing here", cursor.here)
    start, end = tokens[0].start, tokens[-1].end
    if len(parts := split(tokens, r"\text{or}")) > 1:
        return AnyOf(tuple(condition(cursor, part) for part in parts), start=start, end=end)
    if any(token.text in SET_OPERATORS for _, token in outside_brackets(tokens)):
        return _event(cursor, tokens)
    if len(parts := split(tokens, ",", ";", ":", r"\\", r"\text{and}")) > 1:
        return AllOf(tuple(condition(cursor, part) for part in parts), start=start, end=end)
    signs = tuple(token.text for _, token in outside_brackets(tokens) if token.text in RELATIONS)
    operands = tuple(cursor.whole(part) for part in split(tokens, *RELATIONS))
    return Relation(signs, operands, start=start, end=end) if signs else operands[0]


def _event(cursor: Cursor, tokens: Sequence[Token]) -> Node:
    operator = next(name for name in SET_OPERATORS if len(split(tokens, name)) > 1)
    parts = [condition(cursor, part) for part in split(tokens, operator)]
    return reduce(lambda a, b: Apply(operator[1:], (a, b), start=a.start, end=b.end), parts)


def arguments(tokens: Sequence[Token]) -> tuple[list[list[Token]], str]:
    """The tokens of each argument of a call, and the separators: `,` `;` `|` or `‖`."""
    outside = list(outside_brackets(tokens))
    cuts = {
        i: "|" if t.text == r"\mid" else t.text for i, t in outside if t.text in (",", ";", r"\mid")
    }
    for family, mark in ((_BARS, "|"), (_NORMS, "‖")):
        bars = [i for i, token in outside if token.text in family]
        if len(bars) % 2:  # else they pair up, as absolute values or norms
            opening = bars[0] == 0 or tokens[bars[0] - 1].text in ("+", "-", ",")
            cuts[bars[-1] if opening else bars[0]] = mark
    order = sorted(cuts)
    for a, b in pairwise(order):
        if b == a + 1 and cuts[a] == cuts[b] == "|":  # \mid\mid
            return [list(tokens[:a]), list(tokens[b + 1 :])], "‖"
    ends = zip([-1, *order], [*order, len(tokens)], strict=True)
    return [list(tokens[a + 1 : b]) for a, b in ends], "".join(cuts[i] for i in order)


def conditioned(
    cursor: Cursor, tokens: Sequence[Token]
) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """What stands before a conditioning bar, and what after it."""
    if "|" not in arguments(tokens)[1]:
        return members(condition(cursor, tokens)), ()
    values, separators = parsed_arguments(cursor, tokens)
    bar = separators.index("|") + 1
    return values[:bar], values[bar:]


def parsed_arguments(cursor: Cursor, tokens: Sequence[Token]) -> tuple[tuple[Node, ...], str]:
    """A dot leaves an argument open, and `x_1, \\dots, x_n` is one argument: `x`, or a span."""
    parts, separators = arguments(tokens)
    values = [_lone_sign(part) or condition(cursor, part) for part in parts]
    marks = ["", *separators]
    for at in reversed([i for i, part in enumerate(parts) if spelled(part) == r"\dots"]):
        last = values[at + 1] if at + 1 < len(values) else None
        first = at
        while first and marks[first] == "," and name_of(values[first - 1]) == name_of(last):
            if first < at and not _are_neighbours(values[first - 1], values[first]):
                break
            first -= 1
        if first == at or not isinstance(last, Symbol) or len(last.indices) != 1:
            raise Unreadable(
                "this ellipsis does not list the entries of one name", values[at].start
            )
        ends = tuple(subscripts_of(values[first])[:1] + subscripts_of(last))
        ends = ends[::-1] if _falls(ends) else ends
        whole = len(ends) < 2 or (
            isinstance(ends[0], Number) and is_a(name_of(ends[1]), Custom.SIZE)
        )
        values[first : at + 2] = [replace(last, indices=() if whole else (Apply(SPAN, ends),))]
        del marks[first + 1 : at + 2]
    return tuple(values), "".join(marks)


def _lone_sign(tokens: Sequence[Token]) -> Node | None:
    """The dot of f(\\cdot), and the results of a test in P(+) and P(-)."""
    if spelled(tokens) not in (r"\cdot", "+", "-"):
        return None
    place = Dots(start=tokens[0].start, end=tokens[0].end)
    positive = Symbol("+").at(place)
    signs: dict[str, Node] = {"+": positive, "-": Apply("neg", (positive,)).at(place)}
    return signs.get(tokens[0].text, place)


def _are_neighbours(one: Node, other: Node) -> bool:
    """x_1 and x_2, but not the x_n and x_1 of `x_n, x_1, \\dots, x_{n-1}`."""
    steps = [shifted(index) for entry in (one, other) for index in subscripts_of(entry)]
    match steps:
        case [(letter, first), (same, second)]:
            return letter == same and abs(first - second) == 1
    return False


def _falls(ends: Sequence[Node]) -> bool:
    """From t down to 1, or to t - 3."""
    match list(map(shifted, ends)):
        case [(letter, first), (other, last)]:
            return first > last if letter == other else not other
    return False
