"""The equations that a step may quote: those just before it, beside it, and cited by number."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeGuard

from verify.context.entries import Mark
from verify.context.facts import Definition, Span
from verify.context.labels import cited_in, labels
from verify.context.parsed import Parsed
from verify.conventions.letters import Custom, core_of, is_a
from verify.policy.note import AnyLink, Note
from verify.syntax.reasons import Skip
from verify.syntax.substitution import substituted
from verify.syntax.tree import Add, Call, Derivative, Node, Symbol
from verify.syntax.trees import as_name, free_values, is_constant, is_relation, is_unparsed, name_of

_MOST_RECENT = 12  # statements
_NO_EQUATIONS = (Skip.UPDATE, Skip.CONSTRAINT, Skip.UP_TO_A_CONSTANT, Skip.SET, Skip.ENTRIES)


@dataclass(frozen=True)
class Premise:
    span: Span
    left: Node
    right: Node
    everywhere: bool = False  # it is true of all values of its names, as a definition is
    is_claimed: bool = False  # and not supposed

    @property
    def used(self) -> Span:
        """Its statement, as far as the side that is quoted. A later link has no bearing on it."""
        return self.span[0], min(self.span[1], max(self.left.end, self.right.end))

    @property
    def can_be_turned(self) -> bool:
        return bool(self.right.children) and self.right not in self.left.walk()

    def turned(self) -> Premise:
        return replace(self, left=self.right, right=self.left)


@dataclass(frozen=True)
class Substitution:
    premises: tuple[Premise, ...]

    def __call__(self, side: Node) -> Node:
        for premise in self.premises:
            side = substituted(side, premise.left, premise.right, premise.everywhere)
        return side


def premises(note: Note, link: AnyLink) -> list[Premise]:
    """The nearest first."""
    found = [
        Premise(fact.span, fact.relation.operands[0], fact.relation.operands[1])
        for fact in link.statement.conditions
        if is_relation(fact.relation, "=")
    ]
    uncalled = _uncalled(link)
    skipped = {s.at for s in note.reading.skipped if s.reason in _NO_EQUATIONS}
    for parsed in dict.fromkeys(_quotable(note, link)):
        signs = [relation.start for relation in parsed.relations]
        marked = any(note.reading.contents.marked(m, signs[0]) for m in (Mark.SKIP, Mark.WRONG))
        if marked or skipped.intersection(signs) or parsed.entry.statement.conditions:
            continue
        equal = next((i for i, sign in enumerate(parsed.signs) if sign != "="), len(signs))
        for right in dict.fromkeys(parsed.sides[i] for i in (equal, 1) if equal):
            everywhere = bool(parsed.head) and not is_constant(right)
            found.append(Premise(parsed.entry.span, parsed.sides[0], right, everywhere, True))
            if _is_general(head := parsed.head) and head.function in uncalled:
                found.append(Premise(parsed.entry.span, head.function, right, everywhere, True))
        *_, value, name = parsed.sides
        if signs[1:] and parsed.signs[-1] == "=" and isinstance(name, Symbol | Call):
            found.append(Premise(parsed.entry.span, name, value, is_claimed=True))
    found += _formulas(note, link, uncalled)
    barred = {*to_be_proved(note, link), *_passing_values(link)}
    return [
        premise
        for premise in found
        if not (is_unparsed(premise.right) or premise.left in premise.right.walk())
        if premise.span not in barred and not _loses_variables(premise, link)
    ]


def _loses_variables(premise: Premise, link: AnyLink) -> bool:
    """The gradient of L(w, b) is in both, which the formula for L does not show. Data is not."""
    gradients = (d for side in link.written for d in side.find(Derivative) if not d.variables)
    match premise.left:
        case Call(function, [_, second, *_], separators) if separators[0] == ",":
            is_data = is_a(core_of(name_of(second)).lower(), Custom.OUTCOME)
            return not is_data and any(function in gradient.walk() for gradient in gradients)
    return False


def _passing_values(link: AnyLink) -> Iterator[Span]:
    """Whoever keeps a name on both sides, among other symbols, means it to have any value."""
    left, right = ({as_name(node) for node in side.walk()} for side in link.written)
    symbols = {symbol for side in link.written for symbol in free_values(side)}
    for found in link.statement.meanings.reached(*link.written) if len(symbols) > 1 else ():
        if isinstance(found, Definition) and found.in_passing and found.symbol in left & right:
            yield found.span


def to_be_proved(note: Note, link: AnyLink) -> Iterator[Span]:
    """A proof may quote what its theorem supposes, but not what it concludes."""
    outline = note.reading.context.outline
    theorem = outline.theorem_proved_at(link.at)
    if outline.section(link.at) - outline.section(theorem.stop) <= 1:
        for parsed in (s for s in note.reading.statements if s.start in theorem):
            if not (parsed.clause.looks_ahead or parsed.clause.trailing):
                yield parsed.entry.span


def _quotable(note: Note, link: AnyLink) -> Iterator[Parsed]:
    own, reading = link.parsed, note.reading
    outline, statements = reading.context.outline, reading.statements
    earlier = [s for s in statements if s.start < own.start and not s.entry.statement.is_aside]
    lead = max((s.entry.passage.outer[1] for s in earlier if not s.is_inline), default=0)
    end = max(own.entry.passage.outer[1], own.entry.span[1])
    names = cited_in(note.source.shown[min(lead, own.entry.passage.start) : end])
    if names:
        yield from (s for name, s, _ in labels(note.source.shown, earlier) if name in names)
    for parsed in statements:
        beside = parsed.entry.passage is own.entry.passage and parsed.entry.statement.is_aside
        explains = parsed.clause.trailing and parsed.clause.start <= own.start < parsed.start
        if parsed is not own and (beside or explains):
            yield parsed
    seen: set[Node] = set()  # a later equation for the same thing takes the place of an earlier
    for parsed in reversed(earlier[-_MOST_RECENT:]):
        local = parsed.clause.is_hypothesis or (is_constant(parsed.sides[-1]) and parsed.head)
        ended = local and parsed.clause.end < link.at
        near = outline.section(parsed.start) >= outline.section(link.at) - (not parsed.is_inline)
        is_void = parsed.clause.denied or parsed.clause.unsure
        if near and not (ended or is_void or parsed.sides[0] in seen):
            yield parsed
        seen.add(parsed.sides[0])


def _formulas(note: Note, link: AnyLink, uncalled: set[Symbol]) -> Iterator[Premise]:
    """Of its names, one level deep, and the update rules of its sequences, however far back."""
    meanings, sides = link.statement.meanings, link.written
    for symbol in dict.fromkeys(s for side in sides for s in free_values(side)):
        if isinstance(found := meanings.meaning(symbol), Definition) and not found.loose:
            yield Premise(found.span, found.left, found.body, not is_constant(found.body))
            if _is_general(found.head) and symbol == found.head.function and symbol in uncalled:
                yield Premise(found.span, symbol, found.body, everywhere=True)
    earlier = [s for s in note.reading.statements if s.start < link.parsed.start]
    for parsed in reversed(earlier):
        steps = isinstance(parsed.head, Symbol) and any(parsed.head.find(Add))
        if steps and parsed.signs[0] == "=" and not parsed.clause.denied:
            yield Premise(parsed.entry.span, parsed.sides[0], parsed.sides[1], everywhere=True)


def _is_general(head: Node | None) -> TypeGuard[Call]:
    """L(w) is L, but T(0) is only one value of T."""
    return isinstance(head, Call) and all(isinstance(a, Symbol) for a in head.arguments)


def _uncalled(link: AnyLink) -> set[Symbol]:
    """Among them may be an L that stands for L(w)."""
    called = {call.function for side in link.written for call in side.find(Call)}
    return {symbol for side in link.written for symbol in free_values(side)} - called
