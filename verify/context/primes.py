"""What a prime means, where it is not part of a name: a transpose, or a derivative."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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
