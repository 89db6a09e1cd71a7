"""What a prime means, where it is not part of a name: a transpose, or a derivative."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from verify.context.entries import Entry
from verify.context.facts import Definition
from verify.context.meanings import Meanings
from verify.conventions.letters import Custom, is_a
from verify.syntax.lexicon import is_name
from verify.syntax.tokens import Token, text_at
from verify.syntax.tree import Derivative, Sign, Symbol
from verify.syntax.trees import unprimed

_OF_CALCULUS = (
    "derivativ|differential eq|differentiat|solution|(chain|product|quotient) rule|导数|求导"
)
_OF_MATRICES = "transpos|matri(x|ces)|转置"


def with_primes_as_transposes(entries: Sequence[Entry]) -> list[Entry]:
    """In a note that writes X'X, as econometrics does."""
    if not any(_squares_with_a_prime(entry.statement.tokens) for entry in entries):
        return list(entries)
    return [entry.with_tokens(list(_transposed(entry.statement.tokens))) for entry in entries]


def _squares_with_a_prime(tokens: Sequence[Token]) -> bool:
    texts = [token.text for token in tokens]
    return any(
        texts[at + 1 : at + 3] == ["'", name] and text_at(tokens, at + 3) != "'"
        for at, name in enumerate(texts)
        if is_name(name) and (name.isupper() or name.startswith(r"\mathbf"))
    )


def _transposed(tokens: Sequence[Token]) -> Iterator[Token]:
    for at, token in enumerate(tokens):
        called = (
            text_at(tokens, at + 1) == "(" and at and is_a(tokens[at - 1].text, Custom.FUNCTION)
        )
        if token.text == "'" and not called:
            yield from (token.respelled("^"), token.respelled(r"\top"))
        else:
            yield token


def with_rules_for_functions(entries: Sequence[Entry], prose: str) -> list[Entry]:
    """(uv)' = u'v + uv' is about functions, whose argument it leaves out."""
    if not re.search(_OF_CALCULUS, prose, re.I) or re.search(_OF_MATRICES, prose, re.I):
        return list(entries)
    return [e.respelled(_with_arguments) if _is_a_rule(e.statement.tokens) else e for e in entries]


def _is_a_rule(tokens: Sequence[Token]) -> bool:
    """It primes a bracket, and its names are bare functions, and constants."""
    texts = [token.text for token in tokens]
    pairs = list(pairwise(texts))
    if (")", "'") not in pairs or "_" in texts:
        return False
    names = set(filter(is_name, texts))
    functions = {name for name in names if is_a(name, Custom.VARYING)}
    primed = {name for name, after in pairs if after == "'" and name in names}
    is_called = any(after == "(" and name in functions for name, after in pairs)
    has_an_argument = is_called or any(is_a(name, Custom.ARGUMENT) for name in names)
    return bool(functions) and primed <= functions and not has_an_argument


def _with_arguments(tokens: Sequence[Token]) -> list[Token]:
    spelled: list[Token] = []
    is_waiting = False  # for the primes of a function to end
    for at, token in enumerate(tokens):
        spelled.append(token)
        is_waiting |= is_a(token.text, Custom.VARYING)
        if is_waiting and text_at(tokens, at + 1) != "'":
            spelled += (Token(text, token.end, token.end) for text in "(x)")
            is_waiting = False
    return spelled


def as_derivative(symbol: Symbol, meanings: Meanings) -> Derivative | None:
    """y', after y = e^{2x} in a note on calculus."""
    order, found = len(symbol.name) - len(unprimed(symbol).name), meanings.meaning(unprimed(symbol))
    if not order or meanings.meaning(symbol) or not isinstance(found, Definition) or found.head:
        return None
    letters = [name for name in meanings.reach(found.body) if is_a(name, Custom.ARGUMENT)]
    usage, second = meanings.chance.usage, Symbol(unprimed(symbol).name + "''")
    is_calculus = usage.says(_OF_CALCULUS) or any(second in tree.walk() for tree in usage.trees)
    if len(letters) != 1 or not is_calculus:
        return None
    variables = (Symbol(letters[0]).at(symbol),) * order
    return Derivative(unprimed(symbol), variables, Sign.TOTAL, order).at(symbol)
