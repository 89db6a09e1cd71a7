"""All that is reported of a note apart from the verdicts on its links."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from verify.context.declarations import is_counter
from verify.context.facts import (
    Bearing,
    Condition,
    Definition,
    Fact,
    Origin,
    Property,
    Span,
    UnreadCondition,
)
from verify.context.spaces import NO_HIGH, NO_LOW, Space
from verify.conventions.phrases import Trait, implied
from verify.policy.note import Note
from verify.policy.results import BLANK, NoteResult, Remark
from verify.problems import Undeclared, UnknownCommand, Unreadable
from verify.source.files import Place, Source
from verify.source.formats import comment
from verify.syntax.printing import latex
from verify.syntax.reasons import Skip, Skipped
from verify.syntax.trees import is_unparsed
from verify.terms.links import Link

_LONGEST_QUOTE = 110


def account(note: Note) -> NoteResult:
    source, reading = note.source, note.reading
    result = NoteResult(source.path, source)

    def remark(at: int, message: str) -> Remark:
        return Remark(source.place(at), message, at)

    def unread(problem: Unreadable) -> Remark:
        said = remark(problem.at, problem.message)
        if isinstance(problem, UnknownCommand):
            return replace(said, mend=rf"\newcommand{{{problem.command}}}{{{BLANK}}}")
        if isinstance(problem, Undeclared) and problem.declaration:
            return replace(said, mend=comment(source.path, [problem.declaration]))
        return said

    result.unread_links = {link.at: unread(link.problem) for link in note.unread}
    problems, skipped = (
        list(note.problems),
        [s for s in dict.fromkeys(reading.skipped) if note.covers(s.at)],
    )
    for definition, parsed in reading.origins.items():
        at = definition.symbol.start
        if not is_unparsed(definition.body):
            result.definitions.append(
                remark(at, f"{latex(definition.left)} := {latex(definition.body)}")
            )
        if definition in note.reached or not note.covers(at):
            continue
        # A display that nothing uses must still make sense, or it would pass in silence.
        fault = note.fault_in(definition)
        if fault and note.options.infer and isinstance(fault, Undeclared):
            fault = None
        if fault and parsed.is_inline:
            skipped.append(Skipped(parsed.relations[0].start, Skip.UNUSED, fault.message))
        elif fault:
            problems.append(fault)
        elif len(parsed.sides) == 2 and parsed.entry.passage.kind != "comment":
            result.warnings.append(
                remark(
                    at,
                    f"{latex(definition.left)} is defined here, but no claim uses it. If this line "
                    f"was meant as a claim, check the spelling of its left side",
                )
            )
    result.unread = list(map(unread, _first_of_each_line(problems, source)))
    own = [pair for pair in source.problems if not source.is_chapter or pair[0].path == source.path]
    result.unread += [Remark(place, message) for place, message in own]
    result.skipped = [remark(s.at, s.message) for s in sorted(skipped, key=lambda s: s.at)]
    result.facts = [remark(at, text) for at, text in sorted(set(_facts(note))) if note.covers(at)]
    assumed = {
        text: at for p in note.links for text, at in p.link.chain.resolver.assumptions.items()
    }
    assumed |= {text: at for text, at in reading.contents.assumed.items() if note.links}
    for placed in note.links:
        imposed = [
            c for c in placed.link.chain.conditions if c not in placed.link.chain.imposed.failed
        ]
        assumed |= {
            f"only where {latex(c.relation)}": placed.at
            for c in imposed
            if c.origin is Origin.WRITTEN
        }
    lacking = note.lacking()
    result.assumptions = [
        Remark(Place(source.path, 1), line) for line in lacking if note.options.infer
    ]
    result.assumptions += [remark(at, text) for text, at in assumed.items()]
    result.declarations = comment(source.path, lacking, as_block=True) if lacking else None
    return result


def _first_of_each_line(problems: list[Unreadable], source: Source) -> list[Unreadable]:
    ordered = sorted(problems, key=lambda problem: (problem.at, problem.message))
    return list({source.line_span(p.at): p for p in reversed(ordered)}.values())[::-1]


def quote(span: Span, source: Source) -> str:
    words = " ".join(source.text[slice(*span)].split())
    return f'"{words if len(words) <= _LONGEST_QUOTE else words[: _LONGEST_QUOTE - 3] + "..."}"'


def cited(what: Fact | Span, source: Source) -> str:
    span = what.span if isinstance(what, Fact) else what
    place = source.place(span[0])
    where = f"line {place.line}" if place.path == source.path and not place.cell else str(place)
    return f"{quote(span, source)} ({where})"


def _facts(note: Note) -> Iterator[tuple[int, str]]:
    for fact in note.reading.context.facts:
        said = None
        match fact:
            case Property() if fact.scope.sure and not is_counter(fact.of.symbol):
                said = in_words(fact)
            case Definition(origin=Origin.PROSE):
                said = f"{latex(fact.left)} := {latex(fact.body)}".replace(r"\iota", "u")
            case Condition(origin=Origin.PROSE) if fact.scope.sure:
                said = latex(fact.relation)
            case UnreadCondition(bearing=Bearing.TRAITS):
                said = f"some symbol perhaps {' and '.join(predicates(fact.space))}"
            case UnreadCondition(origin=Origin.PROSE):
                said = "something that cannot be followed"
        if said and fact.origin is not Origin.GUESSED:
            yield (
                fact.span[0],
                f"{said}{_until(fact, note.source)}, from {quote(fact.span, note.source)}",
            )


def facts_of(link: Link, source: Source) -> Iterator[str]:
    """What the note says that one link rests on."""
    for variable in link.variables:
        for fact in variable.facts:
            if isinstance(fact, Property) and (said := in_words(fact)):
                yield f"{said}, from {cited(fact, source)}"
    for definition in link.definitions:
        if definition.origin is not Origin.GUESSED:
            where = source.place(definition.span[0])
            yield f"{latex(definition.left)} := {latex(definition.body)} (line {where.line})"
    for condition in link.chain.conditions:
        if condition not in link.chain.imposed.failed:
            yield f"only where {latex(condition.relation)}"


def _until(fact: Fact, source: Source) -> str:
    end = fact.scope.sure.stop
    return f" up to line {source.place(end - 1).line}" if end < len(source.text) else ""


def in_words(fact: Property) -> str:
    parts = predicates(fact.space)
    parts += [f"need not be such that it {trait.value}" for trait in Trait if trait in fact.denied]
    said = " and ".join(parts).replace("be such that it is ", "be ")
    return f"{fact.of.label} {said}" if said else ""


def predicates(space: Space) -> list[str]:
    traits = [
        t
        for t in Trait
        if t in space.traits and not any(t in implied(o) for o in space.traits - {t})
    ]
    parts = [
        trait.value
        for trait in traits
        if trait is not Trait.REAL or (len(traits) == 1 and not space.shape)
    ]
    if space.shape:
        parts.insert(0, f"has shape {' by '.join(map(str, space.shape))}")
    if space.values:
        parts.append(f"runs from {space.values.first} to {space.values.last}")
    if space.low != NO_LOW:
        parts.append(f"is {'at least' if space.low.closed else 'above'} {space.low.value:g}")
    if space.high != NO_HIGH:
        parts.append(f"is {'at most' if space.high.closed else 'below'} {space.high.value:g}")
    return parts


def resting_on(span: Span, source: Source) -> str:
    return f"this rests on {cited(span, source)}"
