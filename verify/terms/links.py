"""Each `=` of a chain as two terms that can be evaluated and compared."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from verify.context.chance.notation import stem_of
from verify.context.facts import Condition, Definition, Origin, Variable
from verify.context.meanings import Meanings
from verify.context.sizes import ONE, Unifier
from verify.conventions.phrases import Trait
from verify.problems import Misfit, Unreadable, located
from verify.syntax.printing import latex
from verify.syntax.tree import Node, Symbol
from verify.terms import algebra, expansions, limits, names, relations
from verify.terms.chance import moments, outcomes
from verify.terms.conditions import Imposed, impose
from verify.terms.graph import Graph, Term
from verify.terms.operations import Input, Named, Op, Optimum
from verify.terms.ranges import size_ranges
from verify.terms.resolver import Resolver
from verify.terms.thresholds import far_enough


@dataclass(frozen=True, eq=False)
class Link:
    chain: Chain
    position: int
    sides: tuple[Term, Term]  # as the note means them
    compared: tuple[Term, Term]  # over every value of the free indices, or as objectives
    indices: tuple[Term, ...]
    inputs: tuple[Term, ...]
    sizes: Mapping[str, tuple[int, int]]
    where: Term | None
    maximise: tuple[Term, ...] = ()
    mask: Term | None = None  # for which values of the free indices it is claimed
    # `\min_x f = g` is the bound f \ge g, which some value of these variables must attain.
    attained_in: tuple[Term, ...] = ()
    bound: str | None = None

    @property
    def nodes(self) -> tuple[Node, Node]:
        return self.chain.nodes[self.position], self.chain.nodes[self.position + 1]

    @property
    def graph(self) -> Graph:
        return self.chain.resolver.graph

    @property
    def statement(self) -> str:
        return f" {self.chain.sign(self.position)} ".join(map(latex, self.nodes))

    @property
    def sign(self) -> str:
        written = self.chain.sign(self.position)
        return self.bound or ("=" if written in relations.AS_EQUALS else written)

    @property
    def is_approximate(self) -> bool:
        return self.chain.sign(self.position) == r"\approx"

    @cached_property
    def terms(self) -> list[Term]:
        return list({term: None for side in self.sides for term in side.walk()})

    @cached_property
    def variables(self) -> list[Variable]:
        return list({term.variable: None for term in self.inputs if term.variable})

    @cached_property
    def definitions(self) -> list[Definition]:
        used = {t.op.definition for t in self.terms if isinstance(t.op, Named) and t.op.definition}
        return sorted(used, key=lambda definition: definition.span)

    @cached_property
    def same_shape(self) -> bool:
        return self.sign != "=" or algebra.same_shape(self.graph, *self.sides)

    def is_on_one_side(self, term: Term) -> bool:
        return sum(term in side for side in self.sides) == 1

    def under(self, meanings: Meanings) -> Link:
        return replace(self.chain, meanings=meanings).link(self.position)

    def assuming(self, condition: Condition) -> Link:
        conditions = [*self.chain.conditions, condition]
        return replace(self.chain, conditions=conditions).link(self.position)

    def with_sides(self, left: Node, right: Node) -> Link:
        nodes = list(self.chain.nodes)
        nodes[self.position : self.position + 2] = left, right
        return replace(self.chain, nodes=nodes).link(self.position)


@dataclass(frozen=True, eq=False)
class Chain:
    """Sides that are read together, so that they share their free indices and their values."""

    meanings: Meanings
    nodes: Sequence[Node]
    conditions: Sequence[Condition] = ()
    unifier: Unifier | None = None
    signs: Sequence[str] = ()  # all =, if there are none
    varied: Sequence[Symbol] = ()  # in a link that holds up to a constant
    targets: expansions.Targets = field(default_factory=dict, kw_only=True)
    _terms: dict[int, Term | Unreadable] = field(default_factory=dict, init=False)

    @cached_property
    def resolver(self) -> Resolver:
        written = [c.relation for c in self.conditions if c.origin is Origin.WRITTEN]
        return Resolver(self.meanings, [*self.nodes, *written], self.unifier)

    @cached_property
    def imposed(self) -> Imposed:
        return impose(self.resolver, self.conditions)

    def sign(self, position: int) -> str:
        return self.signs[position] if self.signs else "="

    def _varied(self, sides: tuple[Term, Term]) -> list[Term]:
        """What the note names, or else the left side's indices, or else every variable."""
        values = [self.resolver.term(symbol, self.imposed.bindings) for symbol in self.varied]
        named = [outcomes.state_of(self.resolver.graph, value) or value for value in values]
        members = self.meanings.chance.usage.families
        pairs = zip(self.varied, named, strict=True)
        named = [term if stem_of(symbol) in members else term.root for symbol, term in pairs]
        indices = [i for i in self.resolver.free.values() if sides[0].unbound & i.bit]
        inputs = {t: None for side in sides for t in side.walk() if isinstance(t.op, Input)}
        free = [t for t in inputs if t.variable and Trait.CONSTANT not in t.variable.space.traits]
        return [t for t in named if isinstance(t.root.op, Input) or t in indices] or indices or free

    def term(self, position: int) -> Term:
        if position not in self._terms:
            try:
                bindings = self.imposed.bindings
                self._terms[position] = self.resolver.side(self.nodes[position], bindings)
            except Unreadable as problem:
                self._terms[position] = problem
        found = self._terms[position]
        if isinstance(found, Unreadable):
            raise found
        return found

    def sides(self, position: int) -> tuple[Term, Term]:
        """The sides of the link after `position`, with their open sizes fitted to each other."""
        pair, bindings = self.nodes[position : position + 2], self.imposed.bindings
        if self.sign(position) == r"\sim":
            with located(pair[0].start):
                return moments.of_both_laws(self.resolver, pair[0], pair[1], bindings)
        graph = self.resolver.graph
        with located(pair[0].start):
            twofold = relations.with_either_sign(self.resolver, pair, bindings)
        left, right = twofold or (self.term(position), self.term(position + 1))
        if tending := expansions.expanded(self.resolver, pair, self.targets, bindings):
            left, right = (self.resolver.side(node, tending) for node in pair)
        left, right = _fitted(graph, left, right), _fitted(graph, right, left)
        algebra.same_shape(graph, left, right)
        return left, right

    def link(self, position: int) -> Link:
        sides, resolver = self.sides(position), self.resolver
        with located(self.nodes[position + 1].start):
            sides, sign, attained_in = _as_a_bound(sides, self.sign(position))
            varied = self._varied(sides) if sign in relations.LOOSE else []
            pair = relations.compared(resolver, sign, sides, varied)
        tests = self.imposed.tests_on(sides)
        tests += [test for term, test in resolver.required if any(term in side for side in sides)]
        inside = resolver.indexing.inside
        tests += [test for index, test in inside.items() if any(index in side for side in sides)]
        free = resolver.free.values()
        unbound = sum(index.bit for index in free if any(s.unbound & index.bit for s in sides))
        masks = [test for test in tests if test.unbound & unbound]
        rejections = [test for test in tests if not test.unbound]
        indices = [i for i in free if any(t.unbound & i.bit for t in (*sides, *masks))]
        with located(self.nodes[position + 1].start):
            objectives, maximise = _objectives(resolver.graph, sides, bool(indices))
            compared = objectives or (
                self._stacked(pair[0], indices, masks),
                self._stacked(pair[1], indices, masks),
            )
            mask = self._stacked(resolver.graph.whole(1), indices, masks) if masks else None
            where = resolver.graph.make(Op.ALL, *rejections) if rejections else None
            roots = [*compared, *rejections]
            parts = sorted({part for root in roots for part in root.walk()}, key=lambda t: t.bit)
            limits.require_sound(resolver, parts, sign)
            least = dict(resolver.indexing.least)
            least |= {n: max(k, least.get(n, 1)) for n, k in self.meanings.sizes.items()}
            sizes = size_ranges(parts, resolver.graph.sizes, least, resolver.most)
        sizes = far_enough(sizes, parts, self.nodes[position : position + 2], sign)
        sizes |= {name: (size, size) for name, size in self.imposed.sizes.items() if name in sizes}
        inputs = tuple(part for part in parts if part.variable)
        return Link(
            self,
            position,
            sides,
            compared,
            tuple(indices),
            inputs,
            sizes,
            where,
            maximise,
            mask,
            attained_in,
            sign if attained_in else None,
        )

    def _stacked(self, side: Term, indices: Sequence[Term], masks: Sequence[Term]) -> Term:
        graph = self.resolver.graph
        if side.lie == "row":
            side = graph.make(Op.RESHAPE, side, shape=(ONE, *side.shape))
        if masks:
            side = graph.like(side, Op.WHERE, graph.make(Op.ALL, *masks), side, graph.whole(0))
        for index in reversed(indices):
            side = names.stack(self.resolver, index, side)
        return side


def _fitted(graph: Graph, side: Term, other: Term) -> Term:
    """A zero takes the shape of the other side, and a derivative by a number the way it lies."""
    if side.unnamed is graph.whole(0) and other.shape:
        return graph.like(other, Op.FILL, side)
    return algebra.lying(graph, side, "row") if (side.lie, other.lie) == ("either", "row") else side


def _as_a_bound(
    sides: tuple[Term, Term], sign: str
) -> tuple[tuple[Term, Term], str, tuple[Term, ...]]:
    """A link with a least or greatest value over real variables, without it. And its variables."""
    found = [t for side in sides for t in side.walk() if isinstance(t.op, Optimum) and t.op.value]
    if not found:
        return sides, sign, ()
    extreme, on_left = found[0], sides[0].unnamed is found[0]
    other, (body, *variables) = sides[on_left], extreme.args
    whole = len(found) == 1 and sides[not on_left].unnamed is extreme and not extreme.unbound
    if sign != "=" or not whole or any(not v.variable or v in other for v in variables):
        raise Misfit(
            "a min or max over a real variable can be checked only against its closed form"
        )
    assert isinstance(extreme.op, Optimum)
    bound = r"\le" if extreme.op.greatest == on_left else r"\ge"
    return ((body, other) if on_left else (other, body)), bound, tuple(variables)


def _objectives(
    graph: Graph, sides: tuple[Term, Term], indexed: bool
) -> tuple[tuple[Term, Term] | None, tuple[Term, ...]]:
    """If a side is an argmax: two objectives with the same maximisers, and their variables."""
    bare = [side.unnamed for side in sides]
    optima = [side for side in bare if isinstance(side.op, Optimum)]
    inner = [side.args[0] if side in optima else side for side in bare]
    if any(isinstance(part.op, Optimum) for side in inner for part in side.walk()):
        raise Misfit("an argmax over a real variable can be checked only as a whole side")
    if not optima:
        return None, ()
    variables = optima[0].args[1:]
    if (
        indexed
        or not all(v.variable for v in variables)
        or set(optima[-1].args[1:]) != set(variables)
    ):
        raise Misfit("both sides must be an argmax over the same whole, declared variables")
    objectives = []
    for side in bare:
        if isinstance(side.op, Optimum):
            objectives.append(
                side.args[0] if side.op.greatest else algebra.negate(graph, side.args[0])
            )
            continue
        if (
            len(variables) > 1
            or variables[0] in side
            or not algebra.same_shape(graph, side, variables[0])
        ):
            raise Misfit(
                f"{graph.describe(side)} is not a value that {variables[0].label} could take"
            )
        gap = graph.make(Op.NORM, algebra.add(graph, variables[0], algebra.negate(graph, side)))
        objectives.append(algebra.negate(graph, algebra.power(graph, gap, graph.whole(2))))
    return (objectives[0], objectives[1]), variables
