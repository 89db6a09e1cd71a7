"""A note, read: its links ready to check, and an account of everything else in it."""

from __future__ import annotations

from dataclasses import dataclass, field

from verify.documents.entries import Marker
from verify.documents.options import Lines
from verify.documents.reading import Parsed, Reading
from verify.documents.results import NoteResult, Remark
from verify.documents.source import Place, Source
from verify.notation.links import Chain, Link
from verify.notation.meaning.meanings import Definition
from verify.notation.meaning.overloads import parameter_name
from verify.notation.meaning.resolver import Resolver
from verify.notation.problems import Undeclared, Unreadable
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node


@dataclass(frozen=True)
class PlacedLink:
    at: int  # the offset of its =
    link: Link
    statement: Parsed
    position: int
    wrong: Marker | None


@dataclass
class Note:
    source: Source
    reading: Reading
    lines: Lines | None = None
    inferred: dict[str, str] | None = None  # by name, with --infer
    links: list[PlacedLink] = field(default_factory=list)
    problems: list[Unreadable] = field(default_factory=list)
    unread_links: list[int] = field(default_factory=list)
    suspects: dict[str, str] = field(default_factory=dict)  # names whose meaning is in doubt
    _assumptions: dict[str, int] = field(default_factory=dict)
    _used: set[Definition] = field(default_factory=set)
    _unused: list[Definition] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.problems += [problem for problem in self.reading.problems if self.covers(problem.at)]
        for statement in self.reading.statements:
            self._add_links(statement)
        for definition in self.reading.glossary.definitions:
            if definition not in self._used and self.covers(definition.symbol.start):
                self._try_unused(definition)

    @property
    def lacks_declarations(self) -> bool:
        return any(isinstance(problem, Undeclared) for problem in self.problems)

    def covers(self, at: int) -> bool:
        if not self.lines:
            return True
        place = self.source.place(at)
        return (
            place.path == self.source.path
            and self.lines[0] <= (place.cell or place.line) <= self.lines[1]
        )

    def remark(self, at: int, message: str) -> Remark:
        return Remark(self.source.place(at), message, at)

    def account(self) -> NoteResult:
        """All but the verdicts on its links."""
        reading, result = self.reading, NoteResult(self.source.path, self.source)
        unread = sorted({(problem.at, problem.message) for problem in self.problems})
        first_of_line = {
            self.source.line_span(at): (at, message) for at, message in reversed(unread)
        }
        result.unread = [self.remark(*pair) for pair in sorted(first_of_line.values())]
        result.unread += [Remark(place, message) for place, message in self.source.problems]
        result.unread_links = self.unread_links
        result.skipped = [
            self.remark(*pair) for pair in sorted(reading.skipped) if self.covers(pair[0])
        ]
        result.definitions = [
            self.remark(d.symbol.start, f"{latex(d.head or d.symbol)} := {latex(d.body)}")
            for d in reading.glossary.definitions
            if d.body and d.at > reading.contents.inferred_until
        ]
        result.assumptions = [self.remark(at, text) for text, at in self._assumptions.items()]
        start = Place(self.source.path, 1)
        result.assumptions[:0] = [Remark(start, line) for line in (self.inferred or {}).values()]
        result.warnings = [
            self.remark(
                d.symbol.start,
                f"{latex(d.head or d.symbol)} is defined here, but no claim uses it. If this "
                "line was meant as a claim, check the spelling of its left side",
            )
            for d in self._unused
        ]
        return result

    def _add_links(self, statement: Parsed) -> None:
        chains: dict[tuple[Node, ...], Chain] = {}
        positions = [p for p in statement.claims if self.covers(statement.relations[p].start)]
        meanings = self.reading.meanings(statement) if positions else None
        for position in positions:
            assert meanings
            at = statement.relations[position].start
            try:
                for side in statement.sides[position : position + 2]:
                    if isinstance(side, Unreadable):
                        raise side
                assumed = tuple(self.reading.assumed(statement, at))
                chain = chains.setdefault(assumed, Chain(meanings, statement.nodes, assumed))
                link = chain.link(position)
            except Unreadable as problem:
                self.problems.append(problem)
                self.unread_links.append(at)
                continue
            wrong = next(iter(self.reading.marked("wrong", at)), None)
            self.links.append(PlacedLink(at, link, statement, position, wrong))
            self._assumptions |= {f"only where {latex(node)}": at for node in assumed}
        for chain in chains.values():
            self._used |= chain.resolver.used
            self._assumptions = chain.resolver.assumptions | self._assumptions
        if statement.claims and sum(
            placed.statement is statement for placed in self.links[-len(statement.claims) :]
        ) < len(statement.claims):
            # What an unread or excluded link mentions is not reported as unused.
            meanings = meanings or self.reading.meanings(statement)
            names = meanings.reach(Node("all", "", tuple(statement.nodes)))
            mentioned = (m for name in names for m in meanings.by_name.get(name, ()))
            self._used |= {m for m in mentioned if isinstance(m, Definition)}

    def _try_unused(self, definition: Definition) -> None:
        """A display that nothing uses must still make sense, or it would pass in silence."""
        statement = self.reading.origins[definition]
        resolver = Resolver(self.reading.meanings(statement), [definition.body, definition.symbol])
        try:
            if definition.problem:
                raise definition.problem
            parameters = [name for p in definition.parameters if (name := parameter_name(p))]
            unknown = [
                p for p in (*parameters, *definition.slots) if not resolver.meanings.values(p)
            ]
            try:
                resolver.side(definition.body, {})
            except Undeclared as problem:
                if problem.name not in {parameter.text for parameter in unknown}:
                    raise
        except Unreadable as problem:
            if statement.entry.passage.kind == "inline" or (
                self.inferred is not None and not definition.problem
            ):
                self.reading.skipped.append(
                    (
                        definition.symbol.start,
                        f"a definition that no claim uses, in which {problem.message}",
                    )
                )
            else:
                self.problems.append(problem)
            return
        if not statement.claims and statement.entry.passage.kind != "comment":
            self._unused.append(definition)
