"""In y = f(x) = x^2 the middle of the chain is defined too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.entries import Entry
from verify.context.names import head_of
from verify.context.outline import Outline
from verify.context.overloads import is_density
from verify.conventions.letters import Custom, looks_like
from verify.problems import contained
from verify.syntax.tree import Call, Symbol
from verify.syntax.trees import is_plain


def with_middle_names(entries: Sequence[Entry], outline: Outline) -> list[Entry]:
    """Such a chain becomes two, unless its section has given the function a formula already."""
    found: list[Entry] = []
    defined: set[tuple[int, Symbol]] = set()
    for entry in entries:
        head, section = _head(entry), outline.section(entry.start)
        halves = _halves(entry) if isinstance(head, Symbol) else []
        function = _function_defined_by(halves[1]) if halves else None
        found += halves if function and (section, function) not in defined else [entry]
        if isinstance(head, Call):
            defined.add((section, head.function))
    return found


def _head(entry: Entry) -> Symbol | Call | None:
    with contained(entry.start, []):  # its sides will report the same fault
        return head_of(entry.statement, (), ())
    return None


def _halves(entry: Entry) -> list[Entry]:
    """The first link and the others, which share a side."""
    statement = entry.statement
    if [sign.text for sign in statement.relations[:2]] != ["=", "="] or statement.problem:
        return []
    first, second = map(statement.tokens.index, statement.relations[:2])
    parts = statement.tokens[:second], statement.tokens[first + 1 :]
    return [replace(entry, statement=replace(statement, tokens=part)) for part in parts]


def _function_defined_by(entry: Entry) -> Symbol | None:
    """Its formula holds each parameter, and not the function itself."""
    head, body = _head(entry), {token.text for token in entry.statement.sides[1]}
    if not isinstance(head, Call) or not head.arguments or "'" in head.function.name:
        return None
    name = head.function.name
    is_new = looks_like(name, Custom.FUNCTION) and not is_density(name) and name not in body
    is_general = all(is_plain(p) and p.name in body for p in head.arguments)
    return head.function if is_new and is_general else None
