"""Find the place in a note that an expression or a label means, and the names in force there."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from verify.arguments import choices
from verify.context.definitions import without_circles
from verify.context.facts import Definition, Origin
from verify.context.labels import labels
from verify.context.meanings import spellings
from verify.context.parsed import Parsed
from verify.errors import InvalidClaim
from verify.guesses.guesser import Guesser
from verify.guesses.unknowns import Statement
from verify.policy.note import Note
from verify.policy.repair import parsed_beside
from verify.problems import Unreadable
from verify.source.files import Place
from verify.syntax.tree import Node
from verify.terms.links import Chain


@dataclass(frozen=True)
class Found:
    place: Place
    chain: Chain  # the expression twice, then each argument


def find(note: Note, latex: str, arguments: Sequence[str]) -> Found:
    statements = sorted(
        {*note.reading.origins.values(), *(claims.statement for claims in note.reading.claims)},
        key=lambda statement: statement.start,
    )
    if not statements:
        raise InvalidClaim(f"{note.source.path} has no definition and no claim.")
    labelled = list(labels(note.source.shown, statements))
    places = [(statement, side) for name, statement, side in labelled if name == latex.strip()]
    if not places and re.fullmatch(r"[A-Za-z]{2,}[:-][\w:.-]{2,}", latex.strip()):
        known = choices(latex, [name for name, _, _ in labelled])
        raise InvalidClaim(f"{note.source.path} has no equation labelled {latex}. {known}")
    statement, tree = places[0] if places else _written_at(note, statements, latex)
    nodes = [tree, tree, *(_tree(note, statement, argument) for argument in arguments)]
    return Found(
        note.source.place(max(statement.start, _start(statement, tree))),
        _chain(note, statement, nodes),
    )


def _start(statement: Parsed, tree: Node) -> int:
    return next((side.start for side in statement.sides if side == tree), statement.start)


def _written_at(note: Note, statements: Sequence[Parsed], latex: str) -> tuple[Parsed, Node]:
    """The statement that has it as a side, or as a part. Else the last that uses its names."""
    read = []
    for statement in statements:
        with suppress(Unreadable):
            read.append((statement, parsed_beside(latex, note.reading, statement)))
    if not read:
        _tree(note, statements[-1], latex)
    for matches in (
        lambda statement, tree: tree == statement.sides[0],
        lambda statement, tree: tree in statement.sides,
        lambda statement, tree: any(tree in side.walk() for side in statement.sides),
    ):
        if found := [pair for pair in read if matches(*pair)]:
            _require_one_meaning(note, latex, found)
            return found[0]

    def shared(pair: tuple[Parsed, Node]) -> int:
        known = note.reading.meanings(pair[0]).reach(*pair[0].sides)
        return len(known.intersection(spellings(pair[1])))

    return max(reversed(read), key=shared)


def _require_one_meaning(note: Note, latex: str, found: Sequence[tuple[Parsed, Node]]) -> None:
    meant: dict[frozenset[Definition], int] = {}
    for statement, tree in found:
        meanings = note.reading.context.meanings(statement.entry.span[1], statement.vocabulary)
        named = meanings.reached(tree)
        own = frozenset(
            m for m in named if isinstance(m, Definition) and m.origin is Origin.WRITTEN
        )
        if not any(own <= other or other <= own for other in meant):
            meant[own] = note.source.place(statement.start).line
    if len(meant) > 1:
        lines = " and ".join(map(str, meant.values()))
        raise InvalidClaim(
            f"{latex} means different things on lines {lines} of {note.source.path}. Give the "
            "equation that you mean a label, and pass that."
        )


def _tree(note: Note, statement: Parsed, latex: str) -> Node:
    try:
        return parsed_beside(latex, note.reading, statement)
    except Unreadable as problem:
        raise InvalidClaim(f"{latex} cannot be read: {problem.message}.") from None


def _chain(note: Note, parsed: Parsed, nodes: Sequence[Node]) -> Chain:
    """Shapes that the note leaves open are guessed as for its claims, with this as one more."""
    context, others = note.reading.context, [s for s, _ in note.statements.values()]
    beside = next((s for s in others if s.at == parsed.start), None)
    meanings = beside.meanings if beside else note.reading.meanings(parsed)
    conditions = beside.conditions if beside else ()
    own = Statement(nodes, (0,), without_circles(meanings, nodes), conditions, parsed.start)
    return Chain(Guesser(context, [*others, own]).meanings(own), nodes, conditions)
