"""Definitions that do not open their statement: y = f(x) = x^2, and \\min_w J(w) = w^2."""

from __future__ import annotations

import re
from collections.abc import Sequence

from verify.context.chance.notation import as_moment
from verify.context.entries import Entry
from verify.context.mentions import Mention
from verify.context.names import head_of
from verify.context.outline import Outline
from verify.context.overloads import is_density
from verify.conventions.letters import Custom, looks_like
from verify.problems import contained
from verify.syntax.tokens import Token, argument, spelled, text_at
from verify.syntax.tree import Call, Symbol
from verify.syntax.trees import is_plain, name_of
from verify.syntax.vocabulary import built_in_function

_EXTREME = re.compile(r"\\(arg)?(min|max)|\\operatorname\{(min|max)imi[sz]e\}", re.I)


def with_inner_definitions(
    entries: Sequence[Entry], mentions: Sequence[Mention], outline: Outline
) -> list[Entry]:
    """Each becomes a statement, unless the function has a formula that is surely meant there."""
    found: list[Entry] = []
    defined = {(outline.section(m.at), m.symbol) for m in mentions if m.formula}
    lasting = (e for e in entries if e.passage.kind == "comment" or outline.is_notation(e.start))
    everywhere = {head.function for head in map(_head, lasting) if isinstance(head, Call)}
    for entry in entries:
        head, section, parts = _head(entry), outline.section(entry.start), list[Entry]()
        with contained(entry.start, []):  # its sides will report the same fault
            parts = _halves(entry) if head else _objective(entry)
        function = _function_defined_by(parts[-1]) if parts else None
        if not function or function in everywhere or (section, function) in defined:
            parts = [entry]
        elif head == function:  # y = y(x) only says what y depends on
            parts = parts[1:]
        found += parts
        if isinstance(head, Call):
            defined.add((section, head.function))
    return found


def _head(entry: Entry) -> Symbol | Call | None:
    with contained(entry.start, []):
        return head_of(entry.statement, (), ())
    return None


def _halves(entry: Entry) -> list[Entry]:
    """The first link and the others, which share a side."""
    statement = entry.statement
    if [sign.text for sign in statement.relations[:2]] != ["=", "="] or statement.problem:
        return []
    tokens = statement.tokens
    first, second = map(tokens.index, statement.relations[:2])
    return [entry.with_tokens(tokens[:second]), entry.with_tokens(tokens[first + 1 :])]


def _objective(entry: Entry) -> list[Entry]:
    """Less its leading min or max, if the other side is a formula in the variable, and no value."""
    tokens = entry.statement.tokens
    if [at for at, token in enumerate(tokens) if _EXTREME.fullmatch(token.text)] != [0]:
        return []
    start = argument(tokens, 2)[1] if text_at(tokens, 1) == "_" else 1
    rest = entry.with_tokens(tokens[start:])
    head = _head(rest) if tokens[start:] else None
    names = set(map(name_of, head.arguments)) if isinstance(head, Call) else set()
    return [rest] if names and names & _unmarked(rest.statement.sides[1]) else []


def _unmarked(side: list[Token]) -> set[str]:
    """Not the x of x_0 or x^*, which may be the best point."""
    marks = ((t.text, spelled(side[at + 1 : at + 4])) for at, t in enumerate(side))
    return {text for text, after in marks if not after.startswith(("_", "^*", "^{*"))}


def _function_defined_by(entry: Entry) -> Symbol | None:
    """Its formula holds each parameter, and not the function itself."""
    head = _head(entry)
    if not isinstance(head, Call) or not head.arguments or head.square or as_moment(head):
        return None
    name, body = head.function.name, {token.text for token in entry.statement.sides[1]}
    if "'" in name or name in body or is_density(name) or built_in_function(head.function):
        return None
    names = [p.name if is_plain(p) else "" for p in head.arguments]
    # H(X) and I(X, Y) have their values from the law.
    is_a_function = looks_like(name, Custom.FUNCTION) or not any(map(str.isupper, names))
    return head.function if is_a_function and set(names) <= body else None
