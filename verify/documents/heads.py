"""What left sides say about names, before any formula can be parsed: words, and functions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from verify.notation.meaning.declarations import as_name
from verify.notation.meaning.overloads import parameter_name
from verify.notation.problems import Unreadable
from verify.notation.syntax.lexicon import OPERATOR_WORDS, is_letter, is_name
from verify.notation.syntax.parser import parse
from verify.notation.syntax.printing import latex
from verify.notation.syntax.statements import Statement
from verify.notation.syntax.tokens import Token, spelled, text_at
from verify.notation.syntax.tree import Node, free_symbols, unwrapped
from verify.notation.syntax.vocabulary import Pattern, Vocabulary, built_in_function


def defines(statement: Statement) -> bool:
    """Whether its first link has the form of a definition."""
    relations = statement.relations
    return bool(relations) and relations[0].text in ("=", ":=") and not statement.no_claim


def word_on_the_left(statement: Statement, declared: Collection[str]) -> str | None:
    """`MSE = ...` names one thing, where `AB = BA` multiplies two."""
    left, *others = statement.sides
    count = 0
    while is_letter(text_at(left, count)) and (
        not count or left[count - 1].end == left[count].start
    ):
        count += 1
    run, after = spelled(left[:count]), text_at(left, count)
    if count < 2 or after not in ("", "(", "[", "_") or run.lower() in OPERATOR_WORDS:
        return None
    elsewhere = {token.text for side in others for token in side} | set(declared)
    if (
        set(run) <= elsewhere
        or (run[0] == "d" and set(run[1:]) <= elsewhere)
        or re.fullmatch("d.", run)
    ):
        return None
    return run if count > 2 or after == "(" or not set(run) & elsewhere else None


def head_of(statement: Statement, declared: Collection[str]) -> Node | None:
    """The left side as the symbol or the call that it could define."""
    left = statement.sides[0]
    first = next((token.text for token in left if token.text != "{"), "")
    if (
        not defines(statement)
        or not is_name(first)
        or (first == "d" and len(left) > 1 and is_name(left[1].text))
    ):
        return None
    try:
        node = parse(left, Vocabulary({first: [()], f"{first}^{{-1}}": [()]}))
    except Unreadable:
        return None
    if node.kind == "power" and node[0].kind == "call" and node[0].end == node.end:  # \sigma^2(x)
        name = as_name(node.with_children(node[0][0], node[1]))
        return name and node[0].with_children(name, *node[0].children[1:])
    if node.kind != "call":
        return None if any(index.text == ":" for index in node.children) else as_name(node)
    if first in declared and node[0].text != first:
        return None
    simple = all(parameter_name(argument) for argument in node.children[1:])
    built_in = built_in_function(node[0])
    if built_in in ("kl", "gamma") or (built_in and not simple):
        return None
    if built_in == "normal" and node[-1].text not in (r"\sigma", r"\tau", r"\beta", r"\Lambda"):
        written = {
            symbol.text for argument in node.children[1:] for symbol in free_symbols(argument)
        }
        if written <= {name.partition("^")[0] for name in declared}:
            return None  # the usual density of declared symbols, which can be checked
    bare = _stands_bare(first, [token for side in statement.sides[1:] for token in side])
    if first in declared and not node[0].children:
        return node if simple and not bare else None
    return node if simple or not bare or node.text[1:] or node.text[0] == "[" else None


def _stands_bare(name: str, tokens: Sequence[Token]) -> bool:
    following = (text_at(tokens, i + 1) for i, token in enumerate(tokens) if token.text == name)
    return any(text not in ("(", "[", "_", "'", r"\{") for text in following)


def loose_pattern(symbol: Node) -> Pattern:
    return tuple(None if unwrapped(i).kind == "symbol" else latex(i) for i in symbol.children)


class Vocabularies:
    """The vocabulary at each place. Only a name that is both a function and a value changes."""

    def __init__(self, names: Sequence[tuple[int, Node]], sizes: Collection[str]) -> None:
        self._functions: dict[str, list[Pattern]] = defaultdict(list)
        self._values: dict[str, list[Pattern]] = defaultdict(list, {size: [()] for size in sizes})
        self._history: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        called = {node[0].text for _, node in names if node.kind == "call"}
        for at, node in names:
            is_function = node.kind == "call"
            symbol = node[0] if is_function else node
            if symbol.text.rstrip("'").removesuffix("^{2}") in called - {symbol.text}:
                continue
            (self._functions if is_function else self._values)[symbol.text].append(
                loose_pattern(symbol)
            )
            if not symbol.children and at >= 0:
                self._history[symbol.text].append((at, is_function))

    def at(self, offset: int) -> Vocabulary:
        values = [
            name
            for name in self._functions.keys() & self._history.keys()
            if not [True, *(kind for at, kind in sorted(self._history[name]) if at <= offset)][-1]
        ]
        functions = {
            n: [p for p in patterns if p or n not in values]
            for n, patterns in self._functions.items()
        }
        return Vocabulary({n: p for n, p in functions.items() if p}, dict(self._values))
