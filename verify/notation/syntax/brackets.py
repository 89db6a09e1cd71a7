"""Whatever has two ends: brackets, bars, tuples, matrices, cases and conditions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from verify.notation.problems import Unreadable
from verify.notation.syntax.ellipsis import expand
from verify.notation.syntax.lexicon import RELATIONS, is_prose, word_of
from verify.notation.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    spelled,
    split,
    step,
    text_at,
)
from verify.notation.syntax.tree import NONE, Node

if TYPE_CHECKING:
    from verify.notation.syntax.parser import Parser

_BARS = ("|", r"\lvert", r"\rvert")
_NORMS = (r"\|", r"\lVert", r"\rVert")
_INDICATORS = ("1", "I", r"\mathbb{1}", r"\mathbf{1}", r"\mathbb{I}", r"\mathbf{I}", r"\delta")
_OTHERWISE = re.compile(r"(?i)other|else|o\.?w\b|其[他它]|否则")
_MATRIX = re.compile(r"\\begin\{([bpvB]?matrix|smallmatrix|array)\}")


def inside(parser: Parser) -> list[Token]:
    """Take a bracket, and give the tokens in it."""
    start, end = parser.position, closing(parser.tokens, parser.position)
    parser.position = end + 1
    return parser.tokens[start + 1 : end]


def enclosed(parser: Parser) -> Node | None:
    text, start = parser.peek(), parser.here
    if text in ("(", "[", "{", r"\{"):
        return bracket(parser)
    if text in (*_BARS[:2], *_NORMS[:2]):
        return _bars(parser)
    if text in (r"\lfloor", r"\lceil"):
        return parser.node("apply", text[2:], [parser.whole(inside(parser))], start)
    if text == r"\langle":
        pair = [parser.whole(part) for part in split(inside(parser), ",")]
        if len(pair) != 2:
            raise Unreadable("angle brackets are read only as an inner product of two", start)
        return parser.node("apply", "inner", pair, start)
    if text in (r"\begin{cases}", r"\begin{dcases}"):
        return _cases(parser)
    return _matrix(parser) if _MATRIX.fullmatch(text) else None


def bracket(parser: Parser) -> Node:
    opener, start = parser.peek(), parser.here
    tokens = inside(parser)
    if _is_condition(tokens):
        if opener not in ("[", r"\{"):
            raise Unreadable(
                r"a relation stands in brackets. For an indicator write \mathbb{1}[..]", start
            )
        return parser.node("indicator", "", [condition(parser, tokens)], start)
    if len(halves := split(tokens, r"\over")) == 2:
        return parser.node("fraction", "", [parser.whole(half) for half in halves], start)
    if len(halves := split(tokens, r"\choose")) == 2:
        return parser.node("apply", "binom", [parser.whole(half) for half in halves], start)
    if len(rows := split(tokens, ";")) > 1:
        return parser.node("column", "", expand([_row(parser, r, ",") for r in rows], _run), start)
    parts = split(tokens, ",")
    if len(parts) > 1 and opener == r"\{":
        return parser.node("set", "", [parser.whole(part) for part in parts], start)
    made = _row(parser, tokens, ",")
    return replace(
        made,
        start=start,
        end=parser.tokens[parser.position - 1].end,
        bracketed=opener != "{" or made.kind != "symbol",
    )


def _row(parser: Parser, tokens: list[Token], separator: str) -> Node:
    parts = split(tokens, separator)
    entries = [parser.whole(part) for part in parts]
    if len(entries) == 1:
        return entries[0]
    all_dots = all(entry.kind == "dots" for entry in entries)
    entries = entries if all_dots else expand(entries, _run)
    return Node("row", "", tuple(entries), tokens[0].start, tokens[-1].end)


def _run(entry: Node, first: Node, last: Node) -> Node:
    return Node("run", "", (entry, first, last))


def _table(parser: Parser) -> list[list[Token]]:
    is_array = parser.peek() == r"\begin{array}"
    tokens = inside(parser)
    tokens = tokens[argument(tokens, 0)[1] :] if is_array and tokens else tokens
    return [row for row in split(tokens, r"\\") if row]


def _matrix(parser: Parser) -> Node:
    start, determinant = parser.here, parser.peek() == r"\begin{vmatrix}"
    rows = []
    for row in _table(parser):
        dots = all(token.text in (r"\dots", "&") for token in row)
        rows.append(Node("dots", "", (), row[0].start) if dots else _row(parser, row, "&"))
    if not rows:
        raise Unreadable("this matrix is empty", start)
    made = parser.node("column", "", expand(rows, _run), start)
    made = replace(made[0], start=start, end=made.end) if len(rows) == 1 else made
    return parser.node("apply", "det", [made], start) if determinant else made


def _cases(parser: Parser) -> Node:
    start, children = parser.here, []
    for row in _table(parser):
        cuts = (
            i
            for i, t in outside_brackets(row)
            if t.text in ("&", ",", r"\quad") or is_prose(t.text)
        )
        cut = next((i for i in cuts if i), len(row))
        rest = [token for token in row[cut:] if token.text not in ("&", r"\quad")]
        while rest and rest[-1].text in ",.;":
            rest.pop()
        otherwise = bool(_OTHERWISE.search("".join(word_of(t.text) or t.text for t in rest)))
        while rest and (rest[0].text == "," or word_of(rest[0].text)):
            rest.pop(0)
        rest = rest[2:] if spelled(rest[:2]) == "if" else rest
        if not rest and not otherwise:
            raise Unreadable("this case has no condition", row[0].start)
        children += [parser.whole(row[:cut]), NONE if otherwise else condition(parser, rest)]
    if not children:
        raise Unreadable("there are no cases here", start)
    return parser.node("cases", "", children, start)


def _bars(parser: Parser) -> Node:
    start, outer = parser.here, (parser.closers, parser.integrals)
    family = _BARS if parser.take().text in _BARS else _NORMS
    parser.closers, parser.integrals = (family[0], family[2]), 0
    body = parser.expression()
    if not parser.accept(*parser.closers):
        raise Unreadable("this bar is never closed", start)
    parser.closers, parser.integrals = outer
    if family is _BARS:
        return parser.node("bars", "", [body], start)
    above: list[Token] = []
    if parser.peek() == "^":  # ^2_2: put the subscript first
        end = argument(parser.tokens, parser.position + 1)[1]
        if text_at(parser.tokens, end) == "_":
            above = parser.tokens[parser.position : end]
            del parser.tokens[parser.position : end]
    which = spelled(parser.argument()) if parser.accept("_") else ""
    made = parser.node("norm", which, [body], start)
    parser.tokens[parser.position : parser.position] = above
    return made


def _is_condition(tokens: Sequence[Token]) -> bool:
    return any(token.text in RELATIONS for _, token in outside_brackets(tokens))


def indicator(parser: Parser) -> Node | None:
    """`1\\{c\\}`, `I(c)`, `\\mathbb{1}_{c}` and their like."""
    if parser.peek() not in _INDICATORS:
        return None
    start, at = parser.here, parser.position + 1 + (parser.peek(1) == "_")
    if at >= len(parser.tokens) or step(parser.tokens[at]) <= 0:
        return None
    end = closing(parser.tokens, at)
    tokens = parser.tokens[at + 1 : end]
    while tokens and step(tokens[0]) > 0 and closing(tokens, 0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    if not _is_condition(tokens):
        return None
    parser.position = end + 1
    return parser.node("indicator", "", [condition(parser, tokens)], start)


def condition(parser: Parser, tokens: Sequence[Token]) -> Node:
    """Relations joined by commas, "and" or "or". A part with no relation is an expression."""
    if not tokens:
        raise Unreadable("a condition is missing here", parser.here)
    span = tokens[0].start, tokens[-1].end
    if len(parts := split(tokens, r"\text{or}")) > 1:
        return Node("any", "", tuple(condition(parser, part) for part in parts), *span)
    if len(parts := split(tokens, ",", ";", ":", r"\\", r"\text{and}")) > 1:
        return Node("all", "", tuple(condition(parser, part) for part in parts), *span)
    relations = [token.text for _, token in outside_brackets(tokens) if token.text in RELATIONS]
    operands = tuple(parser.whole(part) for part in split(tokens, *RELATIONS))
    return Node("relation", " ".join(relations), operands, *span) if relations else operands[0]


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


def parsed_arguments(
    parser: Parser, parts: list[list[Token]], separators: str
) -> tuple[list[Node], str]:
    """A dot leaves an argument open, and `x_1, \\dots, x_n` is the one argument `x`."""
    values = [
        Node("dots", "", (), part[0].start, part[0].end)
        if spelled(part) == r"\cdot"
        else condition(parser, part)
        for part in parts
    ]
    marks = ["", *separators]
    for at in reversed([i for i, part in enumerate(parts) if spelled(part) == r"\dots"]):
        last = values[at + 1] if at + 1 < len(values) else NONE
        first = at
        while first and (values[first - 1].kind, values[first - 1].text) == ("symbol", last.text):
            first -= 1
        if first == at or len(last.children) != 1:
            raise Unreadable(
                "this ellipsis does not list the entries of one name", values[at].start
            )
        values[first : at + 2] = [replace(last, children=())]
        del marks[first + 1 : at + 2]
    return values, "".join(marks)
