"""What may follow a factor: subscripts, superscripts, primes, and the arguments of a call."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.problems import Unreadable
from verify.notation.syntax import brackets
from verify.notation.syntax.lexicon import word, word_of
from verify.notation.syntax.tokens import Token, closing, spelled, split
from verify.notation.syntax.tree import Node

if TYPE_CHECKING:
    from verify.notation.syntax.parser import Parser

_TRANSPOSES = ("T", r"\top", r"\mathcal{T}", r"\mathbf{T}", r"\dagger")
_MARK = re.compile(r"\*+|\+|-|\\operatorname\{\w+\}|\(\\operatorname\{\w+\}\)|new|old|opt")


def take_scripts(parser: Parser) -> tuple[list[Token], list[Token], int]:
    """The tokens below and above, in whichever order they come, and the number of primes."""
    found: dict[str, list[Token]] = {}
    primes = 0
    while parser.peek() in ("_", "^", "'") and parser.peek() not in found:
        mark = parser.take()
        if mark.text == "'":
            primes += 1
            continue
        script = parser.argument()
        digits = script and script[-1].text.isdigit() and parser.peek().isdigit()
        if digits and parser.here == script[-1].end:
            raise Unreadable("only the first digit is in this script: add braces", mark.start)
        while script and script[0].text == "{" and closing(script, 0) == len(script) - 1:
            script = script[1:-1]
        if mark.text == "^" and script and all(t.text in (r"\prime", "'") for t in script):
            primes += len(script)
        else:
            found[mark.text] = script
    return found.get("_", []), found.get("^", []), primes


def postfix(parser: Parser, base: Node) -> Node:
    for _ in range(12):
        if parser.peek() in ("_", "^", "'"):
            base = _scripted(parser, base, *take_scripts(parser))
        elif parser.accept("!"):
            if parser.peek() == "!":
                raise Unreadable("a double factorial cannot be checked", parser.here)
            base = parser.node("apply", "factorial", [base], base.start)
        elif called := _call(parser, base):
            base = called
        else:
            return base
    raise Unreadable("too many scripts follow one another here", base.start)


def _scripted(
    parser: Parser, base: Node, below: list[Token], above: list[Token], primes: int
) -> Node:
    text, end = spelled(above), base.end
    named = base.kind == "symbol" and not base.bracketed
    lower = indices(parser, below)
    if primes and not named:
        raise Unreadable(
            r"a prime is read only on a name. For a transpose write ^\top, and for a derivative "
            r"\frac{d}{dx}",
            base.start,
        )
    if named and not primes and _acts_on_the_matrix(parser, base, lower, above):
        return parser.node("index", "", [raised(parser, base, above), *lower], base.start)
    if named:
        name, upper = base.text + "'" * primes, []
        euler = name == "e" and not parser.vocabulary.owns("e")
        bracketed = above and above[0].text in "([" and closing(above, 0) == len(above) - 1
        inverse = text == "-1" and parser.peek() == "(" and _has_inverse(parser, name)
        if _MARK.fullmatch(text) or inverse:
            name, above = f"{name}^{{{text}}}", []
        elif bracketed and not euler:
            parts = indices(parser, above[1:-1], juxtaposed=False)
            upper, above = [Node("upper", "", (p,), p.start, p.end) for p in parts], []
        elif above[:1] and above[0].text == "(" and above[-1].text in _TRANSPOSES and not euler:
            part = parser.whole(above[1:-2])  # x^{(i)T}
            upper, above = [Node("upper", "", (part,), part.start, part.end)], above[-1:]
        ordered = sorted([*base.children, *upper, *lower], key=lambda index: index.kind != "upper")
        base = parser.node("symbol", name, ordered, base.start)
    elif lower:
        base = parser.node("index", "", [base, *lower], base.start)
    if above and not (below and below[0].start > above[0].start):
        earlier = (t.start for t in parser.tokens if t.text == "^" and t.start < above[0].start)
        base = replace(base, end=max([start for start in earlier if start >= end] or [base.end]))
    return raised(parser, base, above) if above else base


def _acts_on_the_matrix(parser: Parser, base: Node, lower: list[Node], above: list[Token]) -> bool:
    """`A^T_{ij}` and `S^{-1}_{ij}` are entries of the transpose and of the inverse."""
    whole = set(parser.vocabulary.values.get(base.text, ())) == {()} and not base.children
    if not whole or len(lower) != 2 or not above or any(index.text == ":" for index in lower):
        return False
    text = spelled(above)
    inverse = text == "-1" and above[0].start < lower[0].start
    return inverse or (text in _TRANSPOSES and not parser.vocabulary.owns(text))


def _has_inverse(parser: Parser, name: str) -> bool:
    functions = parser.vocabulary.functions
    return name in functions or f"{name}^{{-1}}" in functions


def raised(parser: Parser, base: Node, above: list[Token]) -> Node:
    texts = [token.text for token in above if token.text not in "{}"]
    if len(texts) == 1 and texts[0] in _TRANSPOSES:
        return parser.node("transpose", "T" * (texts[0] == "T"), [base], base.start)
    if len(texts) == 2 and texts[0] == "-" and texts[1] in _TRANSPOSES and base.text != "e":
        minus_one = Node("negate", "", (Node("number", "1"),))
        inverse = parser.node("power", "", [base, minus_one], base.start)
        return parser.node("transpose", "", [inverse], base.start)
    return parser.node("power", "", [base, parser.whole(above)], base.start)


def indices(parser: Parser, tokens: list[Token], juxtaposed: bool = True) -> list[Node]:
    """`ij` and `i,j` are two indices. What is no formula, such as `<t`, is a label."""
    parts = split(tokens, ",") if tokens else []
    found: list[Node] = []
    for part in (part for part in parts if part):
        span = part[0].start, part[-1].end
        dotted = [token.respelled(":") if token.text == r"\cdot" else token for token in part]
        if len(part) <= 2 and any(token.text == ":" for token in dotted):
            found += [Node("symbol", t.text, (), t.start, t.end) for t in dotted]
            continue
        try:
            index = parser.whole(part)
        except Unreadable:
            label = "".join(word_of(t.text) or t.text.strip("\\{}") for t in part)
            index = Node("symbol", word(label), (), *span)
        apart = juxtaposed and len(parts) == 1 and index.kind == "product" and not index.bracketed
        found += index.children if apart and not index.text.strip() else [index]
    return found


def _call(parser: Parser, base: Node) -> Node | None:
    """`f(x)`, and `f^2(x)`, which squares the value."""
    head = base[0] if base.kind in ("power", "transpose") and not base.bracketed else base
    braced = parser.peek() == "{" and parser.peek(1) == "("
    if braced and head.kind == "symbol" and parser.vocabulary.is_function(head):  # f{(x)}
        del parser.tokens[closing(parser.tokens, parser.position)], parser.tokens[parser.position]
    if head.kind != "symbol" or head.bracketed or parser.peek() not in ("(", "[", r"\{"):
        return None
    squared = replace(head, text=f"{head.text}^{{2}}")
    if base.kind == "power" and base[1].text == "2" and squared.text in parser.vocabulary.functions:
        base = head = squared
    inside = parser.tokens[parser.position + 1 : closing(parser.tokens, parser.position)]
    parts, separators = brackets.arguments(inside)
    known = parser.vocabulary.is_function(head)
    if known and not separators and _uses_bare(inside, head.text):
        return None  # f(1 - f)
    named = word_of(head.text) or head.text in (r"\mathbb{E}", "E", r"\mathbf{E}")
    unknown = named and head.text not in parser.vocabulary.values
    listed = separators and parser.peek() == "(" and base is head
    if not (known or unknown or listed):
        return None
    opener = "[" if parser.peek() == "[" else "("
    brackets.inside(parser)
    values, separators = brackets.parsed_arguments(parser, parts, separators)
    call = parser.node("call", opener + separators, [head, *values], base.start)
    return (
        call if base is head else replace(base, children=(call, *base.children[1:]), end=call.end)
    )


def _uses_bare(tokens: list[Token], name: str) -> bool:
    return len(tokens) > 1 and any(
        token.text == name and not any(later.text in ("(", "[") for later in tokens[i + 1 :])
        for i, token in enumerate(tokens)
    )
