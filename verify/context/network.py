"""A law as a chain of conditionals. Each variable depends on all before it, by default."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from verify.context.chance.facts import HasMoment, Independent
from verify.context.chance.model import Supposed
from verify.context.chance.notation import lag_of
from verify.context.chance.usage import DEFAULT, Asked
from verify.context.setting import Kind, Setting
from verify.conventions.letters import Custom, looks_like
from verify.syntax.tree import Call, Node
from verify.syntax.trees import name_of, subscripts_of

_MARKOV = r"markov|\bhmm\b|state space model|马尔"


class Parent(NamedTuple):
    role: str
    lag: int | None = None  # of the one member that counts. None, if all the earlier ones do


@dataclass(frozen=True)
class Factor:
    role: str
    parents: tuple[Parent, ...]
    parameters: Mapping[str, Node]
    earlier: tuple[str, ...]  # the roles before it, whose members of the same step come first
    is_sequence: bool = False
    identical: bool = False  # for all members of the sequence
    formula: Call | None = None


def network_of(setting: Setting, law: str) -> dict[str, Factor]:
    """In order. Only a sequence can have a parent that comes after it."""
    if law not in setting.networks:
        setting.networks[law] = _Ordering(setting, law).factors()
    found: dict[str, Factor] = setting.networks[law]
    return found


class _Ordering:
    def __init__(self, setting: Setting, law: str) -> None:
        self._setting, self._law, self._roles = setting, law, list(setting.roles[law])
        self._usage, self._chance = setting.usage, setting.chance
        self._calls = [asked for asked in self._usage.all_asked if asked.law == law]
        self._independent = [f for f in self._chance.facts if isinstance(f, Independent)]

    def _is_sequence(self, role: str) -> bool:
        return (self._law, role) in self._usage.sequences

    def factors(self) -> dict[str, Factor]:
        stated = {role: self._stated_parents(role) for role in self._roles}
        waiting, found = (
            sorted(self._roles, key=lambda r: self._rank(r, stated)),
            dict[str, Factor](),
        )
        while waiting:
            ready = (
                r
                for r in waiting
                if all(p.role in found or p.lag or p.role == r for p in stated[r] or ())
            )
            role = next(ready, waiting[0])
            waiting.remove(role)
            parents = stated[role]
            if parents is None:
                parents = self._free_parents(role, list(found), waiting)
            formula = self._setting.formula(self._law, role)
            found[role] = Factor(
                role,
                tuple(
                    p
                    for p in parents
                    if p.role in self._roles and (p.role in found or self._is_sequence(p.role))
                ),
                {} if self._lacks_parameters(role) else self._usage.parameters(self._law, role),
                tuple(found),
                self._is_sequence(role),
                any(fact.identical for fact in self._facts_on(role)) or self._has_one_density(role),
                formula.head if formula else None,
            )
        return found

    def _rank(self, role: str, stated: Mapping[str, Sequence[Parent] | None]) -> tuple[int, ...]:
        given = {self._usage.role_of(g) for fact in self._independent for g in fact.given}
        given |= {
            self._usage.role_of(g)
            for f in self._chance.facts
            if isinstance(f, HasMoment)
            for g in f.given
        }
        conditions = any(role in asked.signature[1] for asked in self._setting.asked)
        never_drawn = conditions and not any(role in asked.signature[0] for asked in self._calls)
        kind = self._setting.kind(role)
        first = role in given or never_drawn or self._lacks_parameters(role)
        # Last in order, a variable is summed out for nothing. That spares integrals.
        late = (kind is Kind.SMOOTH and stated[role] is None) or (
            kind is Kind.NAMED and not conditions
        )
        alone = any(self._is_alone(fact, role) for fact in self._facts_on(role))
        return (
            self._is_sequence(role),
            not first,
            late or alone,
            stated[role] is None,
            role.endswith("'"),
        )

    def _stated_parents(self, role: str) -> list[Parent] | None:
        setting = self._setting
        if setting.formula(self._law, role) or (
            self._law == DEFAULT and setting.kind(role) is Kind.NAMED
        ):
            formula = setting.formula(self._law, role)
            together = (
                self._usage.asked(formula.head).signature[0] if formula and formula.head else {role}
            )
            return [
                Parent(m.role) for m in setting.needed_by(self._law, role) if m.role not in together
            ]
        if setting.cells(self._law, role):
            return list(
                dict.fromkeys(
                    Parent(m.role) for m in setting.needed_by(self._law, role) if m.role != role
                )
            )
        stated = [a for a in setting.factors(self._law) if role in a.signature[0]]
        if self._is_sequence(role):
            stated = [a for a in stated if (lag := lag_of(a.targets[0].name)) and lag[0]]
        if stated:
            return self._parents_in(stated[0], role)
        usual = Supposed.USUAL in self._chance.supposed or self._usage.says(_MARKOV)
        return self._usual_parents(role) if usual and self._is_sequence(role) else None

    def _parents_in(self, asked: Asked, role: str) -> list[Parent]:
        place = [m.role for m in asked.targets].index(role)
        own, found = lag_of(asked.targets[place].name), []
        for member in (*asked.targets[:place], *asked.givens):
            lag = lag_of(member.name) if self._is_sequence(member.role) else None
            if not (own and lag):
                found.append(Parent(member.role))
            elif lag[0] == own[0]:
                found.append(Parent(member.role, own[1] - lag[1]))
        return found

    def _usual_parents(self, role: str) -> list[Parent]:
        """The fewest that the note writes of one member, none of them later than it."""
        single = (a for a in self._calls if [m.role for m in a.targets] == [role])
        counted = (a for a in single if (lag := lag_of(a.targets[0].name)) and lag[0])
        options = [
            parents
            for parents in (self._parents_in(asked, role) for asked in counted)
            if parents
            and all(
                (p.lag is not None and p.lag >= 0) or not self._is_sequence(p.role) for p in parents
            )
        ]
        static = [Parent(other) for other in self._roles if not self._is_sequence(other)]
        chain = [Parent(role, 1)] if self._usage.says(_MARKOV) else []
        return min(
            options, key=lambda own: (all(not p.lag for p in own), len(own)), default=static + chain
        )

    def _facts_on(self, role: str) -> list[Independent]:
        return [
            f for f in self._independent if role in map(self._usage.role_of, f.variables + f.others)
        ]

    def _is_alone(self, fact: Independent, role: str) -> bool:
        """Whether the fact makes the role independent of all that it does not name."""
        own = set(map(self._usage.role_of, fact.variables))
        return not fact.others and own == {role} and role not in self._usage.families

    def _free_parents(self, role: str, earlier: list[str], later: list[str]) -> list[Parent]:
        role_of, supposed = self._usage.role_of, self._chance.supposed
        parents = [Parent(other) for other in earlier]
        if self._is_sequence(role):
            parents += [Parent(other) for other in (role, *later) if self._is_sequence(other)]
        noisy = any(looks_like(space, Custom.NOISE) for space in (role, *earlier))
        if Supposed.INDEPENDENT in supposed:
            return []
        if Supposed.USUAL in supposed and noisy:
            return [
                p for p in parents if not any(looks_like(r, Custom.NOISE) for r in (role, p.role))
            ]
        for fact in self._independent:
            own, others, given = (
                set(map(role_of, n)) for n in (fact.variables, fact.others, fact.given)
            )
            if not others and role in own and self._is_sequence(role):
                # Samples are independent given whatever is no sample. A pair goes together.
                paired = own if fact.identical and len(own) > 1 else set[str]()
                kept = (
                    p
                    for p in parents
                    if p.role in given | paired or not (given or self._is_sequence(p.role))
                )
                parents = [
                    Parent(p.role, 0) if self._is_sequence(p.role) else p
                    for p in kept
                    if p.role != role and p.role not in later
                ]
                continue
            groups = [own, others] if others else [{name} for name in own]
            if len(groups) == 1:
                groups.append(set(self._roles) - own - given)
            group = next((group for group in groups if role in group), None)
            apart = set[str]().union(*groups) - (group or set())
            if group and not apart.isdisjoint(p.role for p in parents):
                parents = [p for p in parents if p.role in group | given]
        return parents

    def _has_one_density(self, role: str) -> bool:
        """Whether the note writes p(x) for any member of the family x_i."""
        if not self._is_sequence(role):
            return False
        return (Supposed.USUAL in self._chance.supposed and not self._usage.says(_MARKOV)) or any(
            m.role == role and not subscripts_of(m.name) and name_of(m.name).endswith("'")
            for asked in self._calls
            for m in asked.targets
        )

    def _lacks_parameters(self, role: str) -> bool:
        return role == self._prior

    @cached_property
    def _prior(self) -> str | None:
        """The z of a p(z) that stands beside p_θ(x | z)."""
        if Supposed.ABBREVIATED in self._chance.supposed:
            return None
        plain = [a for a in self._calls if len(a.members) == 1 and not a.parameters]
        conditions = {m.role for a in self._calls if a.parameters for m in a.givens}
        return next((a.targets[0].role for a in plain if a.signature[0] & conditions), None)
