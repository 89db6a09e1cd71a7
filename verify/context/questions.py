"""What one statement asks of the laws of its note, and which variables that involves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from verify.context.chance.facts import Drawn, Factorised, HasMoment, Independent
from verify.context.chance.notation import as_moment, complement_of, stem_of
from verify.context.chance.usage import ANY_LAW, DEFAULT, Argument, Asked
from verify.context.draws import UNNAMED, called, density_of, draws_of, is_abstract, random_in
from verify.context.facts import Definition
from verify.context.information import spelled_out
from verify.context.meanings import Meanings, spellings
from verify.context.overloads import overload
from verify.context.stating import claims_a_law
from verify.conventions.letters import Custom, looks_like
from verify.problems import Misfit
from verify.syntax.tree import (
    Call,
    Dots,
    Expectation,
    Moment,
    Node,
    Number,
    Symbol,
)
from verify.syntax.trees import (
    free_values,
    name_of,
    random_arguments,
)


def space_of(role: str) -> str:
    """The roles s and s' take the same values."""
    return role.rstrip("'")


class Questions:
    def __init__(self, meanings: Meanings, sides: Sequence[Node]) -> None:
        self.meanings, self.chance, self.usage = meanings, meanings.chance, meanings.chance.usage
        self.asked: list[Asked] = []
        self.roles: dict[str, dict[str, None]] = defaultdict(dict)  # of each law
        self.spellings: dict[str, dict[Node, None]] = defaultdict(dict)  # of each space
        self.networks: dict[str, Any] = {}  # each law's, once it has been ordered
        self.trees: list[Node] = []
        self.drawn: list[Node] = []  # the variables that some subscript averages over
        self._laws_claimed = [a for a, b in pairwise(sides) if claims_a_law(a, b, meanings)]
        self.seen: set[Node] = set()
        self._waiting = list(sides) if self.usage.has_chance else []
        while self._waiting:
            if (tree := self._waiting.pop(0)) not in self.seen:
                self.seen.add(tree)
                self.trees.append(tree)
                self._read(tree)

    def _read(self, tree: Node) -> None:
        meanings = self.meanings
        if tree in self._laws_claimed:
            self._ask(self.as_asked(Expectation(Moment.MEAN, tree, ())))
        for name in sorted(spellings(tree)):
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
        """An expectation with no law in its subscript, as a question about the law it means."""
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
            found = density_of(self.meanings, fact.law, fact.variables[:1]) if fact.law else None
            if found and self.usage.is_law(found[1]):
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
        own = [Symbol(name_of(n)).at(n) if self.usage.is_class(n) else n for n in own]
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
        for definition, target, mentioned in self.single_cases(law):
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
        """The first formula for a density of the role, unless that rests on the same law."""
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
        return [d for d, target, _ in self.single_cases(law) if target == role]

    def single_cases(self, law: str) -> list[tuple[Definition, str | None, list[Argument]]]:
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


def conditioned_on(density: Call, given: Sequence[Node]) -> Call:
    """The density with the conditions of its expectation, if it has none of its own."""
    if not given or len(random_arguments(density)) < len(density.arguments):
        return density
    return called(density.function, density.arguments, given, density)
