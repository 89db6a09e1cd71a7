"""All that is known of chance at one place of a note."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property
from typing import TypeVar

from verify.context.chance.facts import Drawn, HasMoment, Stated
from verify.context.chance.notation import NamedLaw, named_law, stem_of
from verify.context.chance.usage import Usage, spelling_of
from verify.context.facts import Open, Variable
from verify.context.sizes import Range, Size
from verify.context.spaces import ANYTHING, NUMBER, Space
from verify.conventions.phrases import Trait
from verify.syntax.tree import Node, Symbol, Upper
from verify.syntax.trees import is_written_above, name_of

S = TypeVar("S", bound=Stated)


class Supposed(Flag):
    """What an author may take for granted. Each is tried only to withhold a refutation."""

    NOTHING = 0
    USUAL = auto()  # samples and noise are independent, and a sequence is a Markov chain
    INDEPENDENT = auto()  # all variables are
    DISCRETE = auto()
    SCALE = auto()  # stands where we read a rate
    DEVIATION = auto()  # stands where we read a variance
    ABBREVIATED = auto()  # a density that lacks its parameter still depends on it
    FIXED = auto()  # the symbols that only their letters make random


@dataclass(frozen=True, eq=False)
class Chance:
    usage: Usage = field(default_factory=Usage)
    facts: Sequence[Stated] = ()  # in force, the latest last
    supposed: Supposed = Supposed.NOTHING

    def stated(self, kind: type[S], role: str) -> list[S]:
        """The latest first."""
        own = (fact for fact in reversed(self.facts) if isinstance(fact, kind))
        return [fact for fact in own if role in map(self.usage.role_of, fact.variables)]

    def drawn(self, role: str) -> Drawn | None:
        """Its law, unless a later sentence has introduced the variable afresh with none."""
        facts = self.stated(Drawn, role)
        return next((f for f in facts if f.law and f.span[1] >= facts[0].scope.sure.start), None)

    def named(self, role: str) -> NamedLaw | None:
        fact = self.drawn(role)
        return named_law(fact.law, after_sim=True) if fact and fact.law else None

    def is_random(self, node: Node) -> bool:
        spellings = {
            spelling_of(node),
            name_of(node) if stem_of(node) in self.usage.families else "",
        }
        fixed = self.usage.guessed if Supposed.FIXED in self.supposed else frozenset()
        return not spellings.isdisjoint(self.usage.random - fixed)

    @cached_property
    def implied(self) -> dict[str, list[Node]]:
        """What each name brings with it: a law its parameters, a variable those of its law."""
        found: dict[str, list[Node]] = defaultdict(list)
        for call, asked in zip(self.usage.calls, self.usage.all_asked, strict=True):
            found[call.function.name] += asked.parameters.values()
        for fact in self.facts:
            nodes: Sequence[Node] = [fact.value] if isinstance(fact, HasMoment) else []
            if isinstance(fact, Drawn) and fact.law and (named := named_law(fact.law, True)):
                nodes = named.parameters
            for name in (name_of(v) for v in fact.variables):
                found[name] += nodes
                found[name.lower()] += nodes if name.isupper() else []
        return {name: list(dict.fromkeys(nodes)) for name, nodes in found.items() if nodes}


def as_a_family(name: str, variables: list[Variable], usage: Usage) -> list[Variable]:
    """The meanings of a name, if it spells a random family, with the range that the note needs."""
    if steps := usage.steps.get(name):
        return _as_a_step(name, variables, steps)
    span = usage.families.get(stem_of(Symbol(name)))
    if span is None or name not in usage.family_names:
        return variables
    own = next((v for v in variables if v.ranges), next(iter(variables), None))
    if own and not own.ranges and own.space.shape and not usage.member_named(name):
        return variables
    member = usage.member_named(name) or usage.member_named(stem_of(Symbol(name)))
    counter = Symbol(r"\iota")
    index = Upper(counter) if member and is_written_above(member) else counter
    symbol = Symbol(name, (index,))
    if own is None:
        return [
            Variable(symbol=symbol, pattern=(None,), space=NUMBER, ranges=(span,), open=Open.DOMAIN)
        ]
    space = own.space if own.has_shape or own.space.rank else replace(own.space, shape=())
    if not own.ranges and space.shape and len(space.shape) == 1 and space.shape[0] == span.count:
        space = replace(space, shape=(), traits=space.traits - {Trait.VECTOR})
    return [
        replace(
            own, symbol=symbol, pattern=(None,), space=space, ranges=(span,), has_namesake=False
        )
    ]


def _as_a_step(name: str, variables: list[Variable], steps: Range) -> list[Variable]:
    own = next(iter(variables), Variable(symbol=Symbol(name), pattern=(), space=ANYTHING))
    if own.pattern or (own.space.is_index and Trait.WHOLE not in own.space.traits):
        return variables
    first = Size(max(steps.first.constant, own.space.least_whole or 0))
    return [replace(own, space=Space((), values=Range(first, steps.last)), open=Open.NOTHING)]
