"""What was found in one case, as under "if c = 0", says nothing once that case is over."""

from __future__ import annotations

from collections.abc import Iterator

from verify.context.facts import Condition, Definition, Fact, Property, Span
from verify.context.parsed import Parsed
from verify.context.reading import Reading
from verify.syntax.trees import free_names, is_constant


def is_of_another_case(reading: Reading, equation: Span, at: int) -> bool:
    """Whether the equation was claimed under a supposition that does not reach as far as `at`.

    A definition or an update rule follows from none, and outlives them.
    """
    claimed = (claims.statement for claims in reading.claims)
    stated = next((parsed for parsed in claimed if parsed.entry.span[0] == equation[0]), None)
    if not stated or stated.start > at:
        return False
    whole = stated.entry.span
    in_force = *reading.context.in_force(Property, at), *reading.context.in_force(Condition, at)
    since = {name for fact in in_force if fact.span[0] > whole[1] for name in _subjects(fact)}
    return any(
        at not in fact.scope.possible or not since.isdisjoint(_subjects(fact))
        for fact in _suppositions(reading, stated)
        if at not in fact.scope.sure and fact.span != whole
    )


def _suppositions(reading: Reading, stated: Parsed) -> Iterator[Fact]:
    context, meanings, at = reading.context, reading.meanings(stated), stated.relations[0].start
    names = meanings.reach(*stated.sides)
    yield from (c for c in context.conditions(at, meanings, names) if at in c.scope.sure)
    narrowing = (p for p in context.in_force(Property, at) if p.space.is_narrow)
    yield from (p for p in narrowing if p.of.name in names)
    named = meanings.reached(*stated.sides)
    yield from (m for m in named if isinstance(m, Definition) and is_constant(m.body))


def _subjects(fact: Fact) -> set[str]:
    if isinstance(fact, Condition):
        return set(free_names(fact.relation))
    return {fact.of.name} if isinstance(fact, Property) else set()
