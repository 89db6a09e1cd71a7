"""The random variables of one statement, and what kind of values each must be given."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

from verify.context.chance.facts import Drawn, Factorised, HasMoment, Independent
from verify.context.chance.model import Supposed
from verify.context.chance.notation import CAPITALS, as_moment, complement_of, named_law, stem_of
from verify.context.chance.usage import ANY_LAW, DEFAULT, Argument, Asked
from verify.context.draws import UNNAMED, called, density_of, draws_of, is_abstract, random_in
from verify.context.facts import Definition, Open, Variable
from verify.context.information import spelled_out
from verify.context.meanings import Meanings, spellings
from verify.context.overloads import overload
from verify.context.sizes import ONE, Range, Size, size_of
from verify.context.stating import claims_a_law
from verify.conventions.letters import Custom, looks_like
from verify.problems import Misfit, Unreadable
from verify.syntax.tree import (
    Call,
    Derivative,
    Dots,
    Expectation,
    Infinity,
    Integral,
    Moment,
    Negate,
    Node,
    Number,
    Over,
    Symbol,
)
from verify.syntax.trees import (
    bound_by,
    free_values,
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


def space_of(role: str) -> str:
    """The roles s and s' take the same values."""
    return role.rstrip("'")


class Setting:
    def __init__(self, meanings: Meanings, sides: Sequence[Node]) -> None:
        self.meanings, self.chance, self.usage = meanings, meanings.chance, meanings.chance.usage
        self.asked: list[Asked] = []
        self.roles: dict[str, dict[str, None]] = defaultdict(dict)  # of each law
        self.spellings: dict[str, dict[Node, None]] = defaultdict(dict)  # of each space
        self.trees: list[Node] = []
        self.drawn: list[Node] = []  # the variables that some subscript averages over
        self._kinds: dict[str, Kind] = {}
        self._laws_claimed = [a for a, b in pairwise(sides) if claims_a_law(a, b, meanings)]
        self._seen: set[Node] = set()
        self._waiting = list(sides) if self.usage.names or self.usage.trees else []
        while self._waiting:
            if (tree := self._waiting.pop(0)) not in self._seen:
                self._seen.add(tree)
                self.trees.append(tree)
                self._read(tree)

    def _read(self, tree: Node) -> None:
        meanings = self.meanings
        if tree in self._laws_claimed:
            self._ask(self.as_asked(Expectation(Moment.MEAN, tree, ())))
        for name in sorted(set(spellings(tree))):
            self._waiting += [m.body for m in meanings.named(name) if isinstance(m, Definition)]
        for node in tree.walk():
            if isinstance(node, Call) and (definition := overload(meanings, node)):
                self._waiting.append(definition.body)
            elif rewritten := spelled_out(meanings, node):
                self._waiting.append(rewritten)
            elif is_abstract(node, meanings) and not any(
                isinstance(a, Dots) for a in node.arguments
            ):
                self._ask(self.usage.asked(node))
            elif (moment := as_moment(node)) and not (
                isinstance(node, Call) and overload(meanings, node)
            ):
                with suppress(Misfit):
                    self._read_moment(moment)

    def _read_moment(self, moment: Expectation) -> None:
        draws = draws_of(self.meanings, moment)
        for symbols, law in draws:
            if found := density_of(self.meanings, law, symbols, moment.body):
                self._waiting.append(conditioned_on(found[1], moment.given))
                self.drawn += found[0]
        if not draws:
            self._ask(self.as_asked(moment))

    def as_asked(self, moment: Expectation) -> Asked:
        """An expectation with no law in its subscript, as a question about the law that it means."""
        usage, meanings = self.usage, self.meanings
        given = usage.asked(called(ANY_LAW, [UNNAMED], moment.given, moment))
        listed = [law for law in moment.laws if self.chance.is_random(law)]
        fixed = {m.role for m in given.givens if m.role not in usage.families}
        variables = listed or random_in(meanings, moment.body)
        targets = tuple(Argument(v, v, usage.role_of(v)) for v in variables)
        law = self._law_of([m.role for m in targets if m.role not in fixed])
        return replace(given, law=law, targets=targets)

    def _law_of(self, roles: Sequence[str]) -> str:
        for fact in filter(None, map(self.chance.drawn, roles)):
            if fact.law and (found := density_of(self.meanings, fact.law, fact.variables[:1])):
                if self.usage.is_law(found[1]):
                    return self.usage.asked(found[1]).law
        laws = [a.law for a in self.usage.all_asked if not a.signature[0].isdisjoint(roles)]
        return laws[0] if laws and DEFAULT not in laws else DEFAULT

    def _ask(self, asked: Asked) -> None:
        self.asked.append(asked)
        found = [
            *asked.members,
            *(m for test in asked.tests + asked.given_tests for m in self.tested(test)),
        ]
        for member in found:
            self._add(asked.law, member.role, member.name)
            if stem_of(member.value) == stem_of(member.name) or member.name == member.value:
                self.spellings[space_of(member.role)][member.value] = None

    def tested(self, test: Node) -> list[Argument]:
        """The events and the random variables that a test is about."""
        names = [complement_of(s) or s for s in free_values(test)]
        own = [n for n in names if name_of(n) in self.usage.events] + random_in(self.meanings, test)
        return [Argument(name, name, self.usage.role_of(name)) for name in own]

    def _add(self, law: str, role: str, name: Node) -> None:
        """With the variables that the note says it depends on."""
        self.spellings[space_of(role)][name] = None
        if role in self.roles[law]:
            return
        self.roles[law][role] = None
        for parent in self.needed_by(law, role):
            self._add(law, parent.role, parent.name)
        self._waiting += self.chance.implied.get(name_of(name), [])
        self._waiting += self.usage.parameters(law, role).values()

    def needed_by(self, law: str, role: str) -> list[Argument]:
        usage, chance = self.usage, self.chance
        if formula := self.formula(law, role):
            self._waiting.append(formula.body)
            return list(usage.asked(formula.head).members) if formula.head else []
        facts = [
            *chance.stated(Drawn, role),
            *chance.stated(HasMoment, role),
            *chance.stated(Independent, role),
        ]
        names = [
            g
            for fact in facts
            for g in getattr(fact, "given", ())
            if not looks_like(name_of(g), Custom.PARAMETER) or chance.is_random(g)
        ]
        if named := chance.named(role):
            names += [v for p in named.parameters for v in random_in(self.meanings, p)]
        found = [Argument(name, name, usage.role_of(name)) for name in names]
        for definition, target, mentioned in self._single_cases(law):
            if target == role:
                self._waiting.append(definition.body)
                found += mentioned[1:]
        for asked in self.factors(law):
            found += asked.members if role in asked.signature[0] else ()
        return found

    def factors(self, law: str) -> list[Asked]:
        """The conditionals into which the note says that a law falls, the latest first."""
        facts = (fact for fact in reversed(self.chance.facts) if isinstance(fact, Factorised))
        every = (self.usage.asked(call) for fact in facts for call in fact.factors)
        return [asked for asked in every if asked.law == law]

    def formula(self, law: str, role: str) -> Definition | None:
        """The first formula for a density of the role, other than one that rests on the same law."""
        usage = self.usage
        found = (m for name in sorted(usage.names) for m in self.meanings.functions(name))
        for definition in sorted(found, key=lambda d: d.at):
            assert definition.head
            asked = usage.asked(definition.head)
            plain = all(isinstance(m.value, Symbol) for m in asked.members) and not asked.tests
            own = (
                c for c in definition.body.walk() if usage.is_law(c) and usage.asked(c).law == law
            )
            if asked.law == law and role in asked.signature[0] and plain and not any(own):
                return definition
        return None

    def cells(self, law: str, role: str) -> list[Definition]:
        """The formulas for single entries of its table, as in P(A | B) = 0.9 and P(y = 1 | x)."""
        return [d for d, target, _ in self._single_cases(law) if target == role]

    def _single_cases(self, law: str) -> list[tuple[Definition, str | None, list[Argument]]]:
        """Each with the one variable that it is about, if it has one, and all that it mentions."""
        found = []
        for definition in (
            m for name in sorted(self.usage.names) for m in self.meanings.functions(name)
        ):
            asked = self.usage.asked(definition.head) if definition.head else None
            if not asked or asked.law != law:
                continue
            targets = [*asked.targets, *(m for test in asked.tests for m in self.tested(test))]
            givens = [*asked.givens, *(m for test in asked.given_tests for m in self.tested(test))]
            if asked.tests or any(isinstance(m.value, Number) for m in asked.targets):
                found.append(
                    (definition, targets[0].role if len(targets) == 1 else None, targets + givens)
                )
        return found

    def unimposed(self) -> list[Definition]:
        """The single cases about the statement's variables that its law is not made to meet."""
        found = []
        for law, roles in self.roles.items():
            cases = [
                case for case in self._single_cases(law) if any(m.role in roles for m in case[2])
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
        if any(
            name_of(s) in self.usage.events
            and not self.usage.is_class(s)
            and space not in self._classes
            for s in self.spellings[space]
        ):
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
        heads = (
            m for name in usage.names for m in meanings.functions(name) if m.body in self._seen
        )
        return any(
            m.head
            and any(map(is_it, random_arguments(m.head)))
            and not self._is_normalised_here(m, is_it)
            for m in heads
        )

    def _is_normalised_here(self, density: Definition, is_it: Callable[[Node], bool]) -> bool:
        """Whether its formula is a law on atoms too, since it rests on an integral or another law."""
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


def conditioned_on(density: Call, given: Sequence[Node]) -> Call:
    """The density with the conditions of its expectation, if it has none of its own."""
    if not given or len(random_arguments(density)) < len(density.arguments):
        return density
    return called(density.function, density.arguments, given, density)
