"""The facts of a note, and those of them that are in force at a position."""

from __future__ import annotations

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from verify.context.chance.facts import Stated
from verify.context.chance.model import Chance, as_a_family
from verify.context.chance.usage import Usage
from verify.context.counting import Counting, unbounded
from verify.context.facts import (
    END,
    Axes,
    Condition,
    Declaration,
    Definition,
    Fact,
    Layout,
    Meaning,
    Open,
    Origin,
    Property,
    Variable,
)
from verify.context.meanings import Meanings, tied_by
from verify.context.outline import Outline
from verify.context.overloads import is_density, parameter_name
from verify.context.sizes import Size, size_name, size_of
from verify.conventions.phrases import Trait
from verify.problems import Unreadable
from verify.syntax.lexicon import without_bold
from verify.syntax.printing import latex
from verify.syntax.tree import Node, Symbol
from verify.syntax.trees import free_names, is_constant, is_relation
from verify.syntax.vocabulary import Vocabulary

F = TypeVar("F", bound=Fact)
_MOST_LEAST = 20  # a size is never made to start above this


class Context:
    """`usual` gives the arguments of a function's longest call, by section and name."""

    def __init__(
        self,
        outline: Outline,
        counting: Counting,
        usual: Mapping[int, Mapping[str, Sequence[Node]]],
        axes: Axes,
        facts: Iterable[Fact],
        usage_at: Callable[[int], Usage],
    ) -> None:
        self._axes, self._usage_at = axes, usage_at
        self.stated: list[Stated] = []
        self.outline, self.counting, self._usual = outline, counting, usual
        self.facts: list[Fact] = []
        self._named: dict[str, list[Declaration | Definition]] = defaultdict(list)
        self._by_stem: dict[str, list[Declaration | Definition]] = defaultdict(list)
        self._properties: dict[Declaration, list[Property]] = defaultdict(list)
        self._by_kind: dict[type, list[Any]] = defaultdict(list)
        for fact in facts:
            self.add(fact)

    def add(self, fact: Fact) -> None:
        """Only reading adds facts. Checking only asks."""
        self.facts.append(fact)
        self._by_kind[type(fact)].append(fact)
        if isinstance(fact, Declaration | Definition):
            self._named[fact.name].append(fact)
            self._by_stem[fact.stem].append(fact)
        elif isinstance(fact, Stated):
            insort(self.stated, fact, key=lambda stated: stated.span[0])
        elif isinstance(fact, Property):
            self._properties[fact.of].append(fact)

    def all(self, kind: type[F]) -> Sequence[F]:
        return self._by_kind[kind]

    def in_force(self, kind: type[F], at: int) -> list[F]:
        return [fact for fact in self.all(kind) if at in fact.scope.sure]

    def meanings(self, at: int, vocabulary: Vocabulary, also: Collection[Fact] = ()) -> Meanings:
        """`also` are facts that are only possible here, to be taken as in force."""
        stated = [fact for fact in self.stated if at in fact.scope.sure or fact in also]
        chance = Chance(self._usage_at(at), stated)
        lengths = (name for span in chance.usage.families.values() for name in span.last.names)
        sizes = dict.fromkeys(lengths, 1) | self._sizes(at)

        @cache
        def named(name: str) -> Sequence[Meaning]:
            variables = [
                v for v in self._variables(name, at, also) if not self._is_size(v, sizes, at)
            ]
            definitions = self._definitions(name, at, also)
            if not any(not d.head for d in definitions):
                variables = as_a_family(name, variables, chance.usage)
            return [*variables, *definitions]

        layouts = self.in_force(Layout, at)
        usual = self._usual.get(self.outline.section(at), {})
        jacobians = layouts[-1].jacobians if layouts else None
        return Meanings(named, vocabulary, sizes, usual, jacobians, self._axes, chance)

    def is_law(self, name: str, at: int) -> bool:
        return self._usage_at(at).is_name(name)

    def conditions(self, at: int, meanings: Meanings, names: Collection[str]) -> list[Condition]:
        """Those that are sure or possible here, and speak of the names. The last on them wins."""
        found: dict[object, Condition] = {}
        for fact in self.all(Condition):
            if fact.origin is Origin.WRITTEN:
                found |= {fact: fact} if at in fact.scope.sure else {}
            elif self._bears_on(fact, at, meanings, names):
                # A range, as in 0 < a < b, still stands when one of its bounds is quoted.
                own = frozenset(free_names(fact.relation)), len(fact.relation.children)
                if at in fact.scope.sure:
                    found[own] = fact
                elif own not in found:
                    found[fact] = fact
        return list(found.values())

    def _bears_on(
        self, fact: Condition, at: int, meanings: Meanings, names: Collection[str]
    ) -> bool:
        reaches = at in fact.scope.sure or at in fact.scope.possible
        if not reaches or fact.span[0] <= at <= fact.span[1]:
            return False
        own = free_names(fact.relation)
        speaks = _speaks_of(fact.relation, own, meanings, names)
        return speaks and not self._is_outlived(fact, own, meanings)

    def _is_outlived(self, fact: Condition, names: Iterable[str], meanings: Meanings) -> bool:
        """Whether one of its names has since been declared again."""
        variables = (m for name in names for m in meanings.named(name) if isinstance(m, Variable))
        return any(
            v.facts[0].scope.sure.start > fact.span[1]
            for v in variables
            if v.facts and not v.space.is_index
        )

    def possible(self, at: int, names: Iterable[str]) -> Iterator[Property | Definition]:
        """Facts about these names that are not in force here, though the author may think so."""
        for name in sorted(names):
            for fact in self._named.get(name, ()):
                if isinstance(fact, Declaration) and at in fact.scope.sure:
                    found = self._properties[fact]
                    yield from (
                        p for p in found if at in p.scope.possible and at not in p.scope.sure
                    )
            yield from self._possible_definitions(name, at)

    def supposes(self, at: int, names: Collection[str]) -> bool:
        """Whether this section has narrowed any of these names."""
        found: list[Fact] = [
            p for p in self.in_force(Property, at) if p.of.name in names and p.space.is_narrow
        ]
        found += [
            c for c in self.in_force(Condition, at) if not free_names(c.relation).isdisjoint(names)
        ]
        values = (d for d in self.in_force(Definition, at) if is_constant(d.body))
        found += [d for d in values if d.name in names and d.scope.sure.stop < END]
        return any(fact.span[0] >= self.outline.start(at) for fact in found)

    def _sizes(self, at: int) -> dict[str, int]:
        sizes = dict.fromkeys(self.counting.sizes(at), 1)
        for name in list(sizes):
            for variable in self._variables(name.partition("_")[0], at, ()):
                least = variable.space.least_whole or 1
                if (
                    size_name(variable.symbol) == name
                    and not variable.rank
                    and 1 < least < _MOST_LEAST
                ):
                    sizes[name] = least
        return sizes

    def _is_size(self, variable: Variable, sizes: Mapping[str, int], at: int) -> bool:
        name = size_name(variable.symbol)
        if name not in sizes or variable.ranges:
            return False
        return not variable.rank or self.counting.sized_since(name, variable.facts[0].span[0], at)

    def _variables(self, name: str, at: int, also: Collection[Fact]) -> list[Variable]:
        found: list[Variable] = []
        for fact in self._named.get(name, ()):
            if isinstance(fact, Declaration) and at in fact.scope.sure:
                _merge(found, self._variable(fact, at, also))
        return found

    def _variable(self, declaration: Declaration, at: int, also: Collection[Fact]) -> Variable:
        properties = [p for p in self._properties[declaration] if at in p.scope.sure or p in also]
        space = declaration.space
        for fact in properties:
            general = {Trait.GENERAL} & fact.space.traits
            space = space.without(fact.denied | general).narrowed(fact.space)
        # A bound alone, as in a > 0, declares a number.
        bounded = any(p.origin is Origin.WRITTEN and not p.space.traits for p in properties)
        whole = Trait.WHOLE in space.traits or (
            Trait.SPIN in space.traits and declaration.origin is Origin.WRITTEN
        )
        if space.rank is None and not space.is_function and (bounded or whole):
            space = replace(space, shape=())
        ranges = (
            ()
            if space.is_function
            else tuple(
                self.counting.range_of(s.name, declaration.span[0], at) for s in declaration.slots
            )
        )
        return Variable(
            symbol=declaration.symbol,
            pattern=declaration.pattern,
            space=space.completed(),
            ranges=ranges,
            open=declaration.open & ~Open.DOMAIN if space.is_narrow else declaration.open,
            facts=(declaration, *properties),
        )

    def _definitions(self, name: str, at: int, also: Collection[Fact]) -> list[Definition]:
        """For each role the latest, or failing that the first to come."""
        rivals: dict[tuple[Any, ...], list[Definition]] = defaultdict(list)
        for fact in self._named.get(name, ()):
            if (
                isinstance(fact, Definition)
                and at in fact.scope.sure
                and not self._ended_by(fact, at)
            ):
                rivals[_role(fact)].append(fact)
        found = {
            role: next((d for d in reversed(options) if d.at <= at), options[0])
            for role, options in rivals.items()
        }
        for other in (f for f in also if isinstance(f, Definition) and f.name == name):
            found = {
                role: d
                for role, d in found.items()
                if d.stem != other.stem or (d.head and is_density(name))
            }
            found[_role(other)] = other
        return list(found.values())

    def _ended_by(self, definition: Definition, at: int) -> Fact | None:
        """The later fact that has given its name another meaning."""
        section = self.outline.section(definition.at)
        for fact in self._by_stem[definition.stem]:
            if fact is definition or not definition.span[1] <= fact.span[0] <= at:
                continue
            if isinstance(fact, Declaration):
                later = self.outline.section(fact.span[0]) > section
                if fact.renews and (later or fact.afresh):
                    return fact
            elif at in fact.scope.sure and _replaces(fact, definition):
                return fact
        if not definition.pattern and self.counting.sized_since(definition.name, definition.at, at):
            with suppress(Unreadable):
                size_of(definition.body)
                return None
            return definition
        return None

    def _possible_definitions(self, name: str, at: int) -> Iterator[Definition]:
        for fact in self._named.get(name, ()):
            if not isinstance(fact, Definition):
                continue
            if at in fact.scope.possible and at not in fact.scope.sure:
                yield fact
            elif (
                at in fact.scope.sure and (ender := self._ended_by(fact, at)) and ender is not fact
            ):
                here = self.outline.section(ender.span[0]) == self.outline.section(at)
                if here and (
                    ender.doubtful
                    if isinstance(ender, Definition)
                    else not getattr(ender, "afresh", False)
                ):
                    yield fact


def _replaces(new: Definition, old: Definition) -> bool:
    return new.anew and len(new.slots) == len(old.slots) and not is_density(new.name)


def _speaks_of(
    relation: Node, own: Collection[str], meanings: Meanings, names: Collection[str]
) -> bool:
    """A setting needs its name, another equation two of its names, and an inequality one."""
    first = relation.children[0]
    if is_relation(relation, "=") and isinstance(first, Symbol):
        return first.name in names or size_name(first) in meanings.sizes
    tied = tied_by(relation, meanings) or set(own) - meanings.sizes.keys()
    needed = min(len(tied), 2 if is_relation(relation, "=") else 1)
    return len(tied & {without_bold(name) for name in names}) >= needed


def _merge(found: list[Variable], new: Variable) -> None:
    """Beside a vector x, numbers x_i are its entries. Vectors x_i are another variable."""
    for place, old in reversed(list(enumerate(found))):
        if old.stem != new.stem or len(old.ranges) == len(new.ranges):
            continue
        whole, part = sorted((old, new), key=lambda variable: len(variable.ranges))
        if _is_part_of(part, whole):
            kept, other = (whole, part) if whole.has_shape else (part, whole)
            space = kept.space.narrowed(replace(other.space.limits, values=other.space.values))
            if not kept.has_shape and whole.space.rank == len(part.ranges):
                space = replace(space, shape=())
            found[place] = replace(
                kept, space=space.completed(), open=old.open & new.open, facts=old.facts + new.facts
            )
            return
        if part is old:
            found[place] = replace(old, has_namesake=True)
        else:
            new = replace(new, has_namesake=True)
    found.append(new)


def _is_part_of(part: Variable, whole: Variable) -> bool:
    """Whether the two declarations give the same axes, one of them as indices."""

    def axes(variable: Variable) -> list[Size]:
        return [*(span.count for span in variable.ranges), *(variable.space.shape or ())]

    if part.is_written_above or part.space.is_function or whole.space.is_function:
        return False
    if whole.space.rank is None:
        return not whole.space.traits - {Trait.REAL, Trait.CONSTANT} or part.space.rank in (None, 0)
    ranks = part.rank == whole.rank or (part.space.rank is None and len(part.ranges) == whole.rank)
    open_ended = [unbounded(slot.name) for slot in part.slots]
    return ranks and all(
        a == b or a in open_ended for a, b in zip(axes(part), axes(whole), strict=False)
    )


def _role(definition: Definition) -> tuple[Any, ...]:
    """Two definitions of a name with the same role cannot both be in force."""
    role = (definition.pattern, definition.is_written_above)
    if not (head := definition.head):
        return role
    named = is_density(definition.name) or bool(definition.literals)
    parameters = (latex(p) if named or not parameter_name(p) else "" for p in head.arguments)
    return (*role, head.square, head.separators, *parameters)
