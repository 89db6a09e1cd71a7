"""The random variables of one statement, and what kind of values each must be given."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property

from verify.context.chance.model import Supposed
from verify.context.chance.notation import CAPITALS, as_moment, named_law, stem_of
from verify.context.chance.usage import DEFAULT
from verify.context.draws import is_abstract
from verify.context.facts import Definition, Open, Variable
from verify.context.meanings import spellings
from verify.context.questions import Questions, space_of
from verify.context.sizes import ONE, Range, Size, size_of
from verify.problems import Unreadable
from verify.syntax.lexicon import bold
from verify.syntax.tree import (
    Call,
    Derivative,
    Infinity,
    Integral,
    Moment,
    Negate,
    Node,
    Over,
    Symbol,
)
from verify.syntax.trees import (
    bound_by,
    is_plain,
    is_relation,
    members,
    name_of,
    random_arguments,
    subscripts_of,
    whole_number,
)


class Kind(Enum):
    ATOMIC = auto()  # a few states, each with a value that is drawn
    COUNTED = auto()  # whole numbers, which are its states
    SMOOTH = auto()  # a true density
    NAMED = auto()


_DISCRETE = r"discrete|finite (?:set|alphabet|support|state)|mass function|\bpmf\b|离散"


class Setting(Questions):
    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        return {}

    def unimposed(self) -> list[Definition]:
        """The single cases about the statement's variables that its law is not made to meet."""
        found = []
        for law, roles in self.roles.items():
            cases = [
                case for case in self.single_cases(law) if any(m.role in roles for m in case[2])
            ]
            above = {(target, m.role) for _, target, own in cases for m in own[1:]}
            for definition, target, own in cases:
                span = self.values(space_of(target)) if target else None
                alike = {
                    frozenset(m.role for m in others)
                    for _, other, others in cases
                    if other == target
                }
                circular = any((m.role, target) in above for m in own[1:])
                if not span or span.count != Size(2) or circular or len(alike) > 1:
                    found.append(definition)
        return found

    def space_named(self, node: Node) -> str | None:
        """Of a symbol that spells a value of a random variable of this statement."""
        space, name = space_of(self.usage.role_of(node)), name_of(node).rstrip("'")
        own = {name_of(s).rstrip("'") for s in self.spellings.get(space, ())}
        if isinstance(node, Call):
            return space if node in self.spellings.get(space, ()) else None
        if bold(name) in own and self._is_bound(node):
            return space
        if own and space in self.usage.families and name in self.usage.family_names:
            return space
        return (
            space
            if name in own or (name.islower() and name.upper() in own and self._is_bound(node))
            else None
        )

    def speaks_for(self, variable: Variable) -> bool:
        """Whether a variable is random, or a parameter of a law, and so short for no formula."""
        implied = (node for nodes in self.chance.implied.values() for node in nodes)
        parameters = {name for node in implied for name in spellings(node)}
        return bool(self.space_named(variable.symbol)) or variable.name in parameters

    def _is_bound(self, node: Node) -> bool:
        return any(node in bound_by(n) for tree in self.trees for n in tree.walk())

    def kind(self, role: str) -> Kind:
        space = space_of(role)
        if space not in self._kinds:
            if self.chance.named(role) and role in self.roles.get(DEFAULT, ()):
                self._kinds[space] = Kind.NAMED
            elif self.values(space):
                self._kinds[space] = Kind.COUNTED
            else:
                self._kinds[space] = Kind.SMOOTH if self._is_smooth(space) else Kind.ATOMIC
        return self._kinds[space]

    def declared(self, space: str) -> Variable | None:
        """What the note says of the values, under any of their spellings."""
        names = [s for s in self.spellings[space] if isinstance(s, Symbol)]
        found = [
            m for s in names if isinstance(m := self.meanings.meaning(s), Variable) and m.has_shape
        ]
        return min(found, key=lambda m: (m.space.is_function, Open.VALUE in m.open), default=None)

    def values(self, space: str) -> Range | None:
        """Those of a variable that is a whole number."""
        own = self.spellings[space]
        is_event = any(name_of(s) in self.usage.events for s in own)
        if is_event and space not in self._classes and not any(map(self.usage.is_class, own)):
            return Range(Size(0), ONE)
        declared = self.declared(space)
        if declared and declared.space.is_index:
            return declared.space.values
        members = (m for asked in self.usage.all_asked + self.asked for m in asked.members)
        others = [
            m.value
            for m in members
            if space_of(m.role) == space and stem_of(m.value) != stem_of(m.name)
        ]
        for letter in filter(is_plain, others):
            if (found := self.meanings.declared(letter)) and found.space.is_index:
                return found.space.values
            if span := self.summed_range(letter):
                return span
        numbers = [n for value in others if (n := whole_number(value)) is not None]
        if any(self.usage.counts(value) for value in others) or (
            space in self._classes and not numbers
        ):
            return Range(ONE, states_of(space))
        return (
            Range(Size(int(min(numbers) > 0 and max(numbers) > 1)), Size(max(*numbers, 1)))
            if numbers
            else None
        )

    @cached_property
    def _classes(self) -> set[str]:
        arguments = (a for call in self.usage.calls for a in call.arguments)
        return {stem_of(a) for a in arguments if self.usage.is_class(a)}

    def summed_range(self, letter: Node) -> Range | None:
        for node in (n for tree in (*self.trees, *self.usage.trees) for n in tree.find(Over)):
            if (
                node.upper
                and is_relation(node.limits[0], "=")
                and node.limits[0].operands[0] == letter
            ):
                with suppress(Unreadable):
                    return Range(size_of(node.limits[0].operands[1]), size_of(node.upper))
        return None

    def _is_smooth(self, space: str) -> bool:
        """Whether a few atoms would not do: it has a formula, or calculus is done in it."""
        usage, meanings = self.usage, self.meanings

        def is_it(node: Node) -> bool:
            return isinstance(node, Symbol) and space_of(usage.role_of(node)) == space

        values = [m.value for a in self.asked for m in a.members if space_of(m.role) == space]
        if any(
            not isinstance(v, Symbol | Call)
            or not (is_it(v) or self.chance.is_random(v))
            or (isinstance(v, Symbol) and isinstance(meanings.meaning(v), Definition))
            for v in values
        ):
            return True
        if self.is_summed(space):
            return False
        for node in (n for tree in self.trees for n in tree.walk()):
            if isinstance(node, Derivative) and any(
                is_it(s) for v in node.variables for s in v.walk()
            ):
                return True
            if isinstance(node, Integral) and is_it(node.variable):
                bounded = node.high and not (
                    isinstance(node.high, Infinity) and isinstance(node.low, Negate)
                )
                if bounded or meanings.reach(node.body).isdisjoint(
                    usage.names | meanings.vocabulary.functions.keys()
                ):
                    return True
            if (named := named_law(node)) and named.point and is_it(named.point):
                return True
        heads = (m for name in usage.names for m in meanings.functions(name) if m.body in self.seen)
        return any(
            m.head
            and any(map(is_it, random_arguments(m.head)))
            and not self._is_normalised_here(m, is_it)
            for m in heads
        )

    def _is_normalised_here(self, density: Definition, is_it: Callable[[Node], bool]) -> bool:
        """Whether its formula is a law on atoms too: it rests on an integral or another law."""
        reached = (
            m for name in self.meanings.reach(density.body) for m in self.meanings.named(name)
        )
        trees = [density.body, *(m.body for m in reached if isinstance(m, Definition))]
        return any(
            (isinstance(n, Integral) and is_it(n.variable))
            or (is_abstract(n, self.meanings) and any(map(is_it, random_arguments(n))))
            for tree in trees
            for n in tree.walk()
        )

    @cached_property
    def listed(self) -> dict[str, Node]:
        """The spaces whose values the note lists, as in P(X = x_i), each with such a subscript."""
        return {
            space_of(m.role): subscripts_of(m.value)[0]
            for asked in self.usage.all_asked
            for m in asked.members
            if is_plain(m.name) and subscripts_of(m.value) and stem_of(m.name) == stem_of(m.value)
        }

    @cached_property
    def asks_covariance(self) -> bool:
        moments = (as_moment(node) for tree in self.trees for node in tree.walk())
        return any(
            m and m.moment is Moment.COVARIANCE and all(map(self.chance.is_random, members(m.body)))
            for m in moments
        )

    def is_summed(self, space: str) -> bool:
        sums = (n for tree in (*self.trees, *self.usage.trees) for n in tree.find(Over))
        bound = (s for node in sums if node.operator == "sum" for s in bound_by(node))
        return any(space_of(self.usage.role_of(symbol)) == space for symbol in bound)

    def has_widths(self, space: str) -> bool:
        """Whether the variable may be continuous, so that its density can exceed 1."""
        if self.kind(space) is not Kind.ATOMIC or Supposed.DISCRETE in self.chance.supposed:
            return False
        calls = [c for tree in self.trees for c in tree.find(Call)]
        if any(
            c.function.name == "H"
            or (
                (c.function.name in CAPITALS and c.function.end)
                and c.function.start < c.function.end
                and c in self.usage.calls
            )
            for c in calls
        ):
            return False
        written = any(map(self.usage.is_law, calls))
        return written and not self.is_summed(space) and not self.usage.says(_DISCRETE)


def states_of(space: str) -> Size:
    return Size.named(f"states of {space}")
