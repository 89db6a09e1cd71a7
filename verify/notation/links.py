"""Each `=` of a chain as a claim for the engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from verify.claim import Claim, Formula
from verify.notation import inputs
from verify.notation.evaluation.backends import JAX, NUMPY, Backend
from verify.notation.evaluation.frames import Frame, Rule
from verify.notation.evaluation.rules import RULES
from verify.notation.meaning import algebra, calculus, names, slopes
from verify.notation.meaning.declarations import size_name
from verify.notation.meaning.meanings import Meanings, Variable
from verify.notation.meaning.resolver import Bindings, Resolver, located
from verify.notation.meaning.sizes import ONE, Unifier
from verify.notation.meaning.terms import Term
from verify.notation.problems import Misfit, Unreadable
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, free_names, members
from verify.shapes import Sizes


@dataclass(frozen=True, eq=False)
class Link:
    """Two sides that can be evaluated. Their leading axes run over the free indices."""

    chain: Chain
    nodes: tuple[Node, Node]
    sides: tuple[Term, Term]  # as the note means them
    compared: tuple[Term, Term]  # over every value of the indices, or as objectives
    indices: tuple[Term, ...]
    variables: tuple[Term, ...]
    sizes: Mapping[str, tuple[int, int]]
    where: Term | None
    maximise: tuple[Term, ...] = ()

    def claim(self, seed: int, change: Callable[[Any], Any] | None = None) -> Claim:
        """`change` is applied to the values of both sides."""
        left, right = (self.chain.formula(self, side, change) for side in self.compared)
        unifier = self.chain.resolver.graph.sizes
        return Claim(
            f"{latex(self.nodes[0])} = {latex(self.nodes[1])}",
            left,
            right,
            {term.data.label: inputs.domain_of(term, unifier) for term in self.variables},
            {inputs.identifier(name): span for name, span in self.sizes.items()},
            seed,
            maximise=tuple(term.data.label for term in self.maximise),
            where=self._allows if self.where else None,
            on_paper=True,
            indices={
                index.data[0]: unifier.resolve(index.range.first).constant
                for index in self.indices
                if index.range
            },
        )

    def _allows(self, sizes: Sizes, *point: Any) -> Any:
        assert self.where
        return self.frame(NUMPY, sizes, point).value(self.where)

    def frame(
        self,
        backend: Backend,
        sizes: Sizes,
        point: Sequence[Any],
        rules: Mapping[str, Rule] = RULES,
    ) -> Frame:
        unifier = self.chain.resolver.graph.sizes
        own = {name: sizes[inputs.identifier(name)] for name in self.sizes}
        given = {
            term: value + first
            if term.range and (first := unifier.resolve(term.range.first).at(own))
            else value
            for term, value in zip(self.variables, point, strict=True)
        }
        return Frame(rules, backend, unifier, own, given)

    def assuming(self, condition: Node) -> Link:
        return Chain(self.chain.meanings, self.nodes, [*self.chain.conditions, condition]).link(0)

    def with_right_side(self, node: Node) -> Link:
        return Chain(self.chain.meanings, (self.nodes[0], node), self.chain.conditions).link(0)

    def remarks(self, found: Mapping[str, Term]) -> list[str]:
        return [text for text, term in found.items() if any(term in side for side in self.sides)]

    @cached_property
    def along_domain(self) -> Callable[[Any], Any] | None:
        """If a side is a gradient on a constrained domain, the part that the domain can see."""
        if not algebra.same_shape(self.chain.resolver.graph, *self.sides) or self.maximise:
            return None
        parts = [part for side in self.sides for part in side.walk()]
        rank, count = len(self.sides[0].shape), len(self.indices)
        for target in (part.args[1] for part in parts if part.op == "derivative"):
            kind = target.data.space.kind if isinstance(target.data, Variable) else None
            own = [
                self.indices.index(part.args[1])
                for part in parts
                if part.op == "index"
                and part.args[1] in self.indices
                and _below(part).args[1:] == (target,)
            ]
            axes = list(range(count, count + rank)) or list(dict.fromkeys(own))
            lengths = {self.compared[0].shape[axis] for axis in axes}
            if (
                len(
                    {
                        self.chain.resolver.graph.sizes.resolve(n)
                        for n in (*lengths, *target.shape[-1:])
                    }
                )
                > 1
            ):
                continue
            if kind in ("symmetric", "definite") and len(axes) == 2:
                return lambda value, axes=axes: (value + value.swapaxes(*axes)) / 2  # type: ignore[misc]
            if kind == "simplex" and len(axes) == 1 and self.sides[0].lie != "row":
                return lambda value, axes=axes: value - value.mean(axes[0], keepdims=True)  # type: ignore[misc]
        return None


def _below(entry: Term) -> Term:
    while entry.op == "index":
        entry = entry.args[0]
    return entry


@dataclass(eq=False)
class Chain:
    """Sides that are read together, so that they share their free indices and their values."""

    meanings: Meanings
    nodes: Sequence[Node]
    conditions: Sequence[Node] = ()
    unifier: Unifier | None = None
    _terms: dict[int, Term | Unreadable] = field(default_factory=dict)
    _formulas: dict[tuple[Any, ...], Formula] = field(default_factory=dict)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.meanings, [*self.nodes, *self.conditions], self.unifier)

    def term(self, position: int) -> Term:
        if position not in self._terms:
            try:
                self._terms[position] = self.resolver.side(self.nodes[position], self._assumed[0])
            except Unreadable as problem:
                self._terms[position] = problem
        found = self._terms[position]
        if isinstance(found, Unreadable):
            raise found
        return found

    def sides(self, position: int) -> tuple[Term, Term]:
        """The sides of the link after `position`, with their open sizes fitted to each other."""
        graph, left, right = self.resolver.graph, self.term(position), self.term(position + 1)
        left, right = _fitted(self.resolver, left, right), _fitted(self.resolver, right, left)
        algebra.same_shape(graph, left, right)
        return left, right

    def link(self, position: int) -> Link:
        sides, resolver = self.sides(position), self.resolver
        nodes = self.nodes[position], self.nodes[position + 1]
        tests = [self._test(node) for node in self._assumed[1]]
        tests += [
            test
            for index, test in resolver.indexing.inside.items()
            if any(index in s for s in sides)
        ]
        unbound = [
            index for index in resolver.free.values() if any(s.unbound & index.bit for s in sides)
        ]
        masks = [test for test in tests if test.unbound & sum(index.bit for index in unbound)]
        rejections = [test for test in tests if not test.unbound]
        indices = [
            i for i in resolver.free.values() if any(t.unbound & i.bit for t in (*sides, *masks))
        ]
        with located(nodes[1]):
            objectives, maximise = _objectives(resolver, sides, bool(indices))
            compared = objectives or (
                self._stacked(sides[0], indices, masks),
                self._stacked(sides[1], indices, masks),
            )
            where = resolver.graph.make("all", *rejections) if rejections else None
            roots = [*compared, *rejections]
            parts = sorted({part for root in roots for part in root.walk()}, key=lambda t: t.bit)
            least = {
                n: max(k, resolver.indexing.least.get(n, 1)) for n, k in self.meanings.sizes.items()
            }
            sizes = inputs.size_ranges(parts, resolver.graph.sizes, least)
        sizes |= {name: (size, size) for name, size in self._assumed[2].items() if name in sizes}
        variables = tuple(part for part in parts if part.op == "input")
        return Link(self, nodes, sides, compared, tuple(indices), variables, sizes, where, maximise)

    def formula(self, link: Link, side: Term, change: Callable[[Any], Any] | None) -> Formula:
        key = (side, change, link.variables, *link.sizes)

        def function(sizes: Sizes, *point: Any) -> Any:
            value = JAX.xp.asarray(link.frame(JAX, sizes, point).real(side))
            return change(value) if change else value

        name = f"the side {latex(link.nodes[link.compared.index(side)])}"
        return self._formulas.setdefault(key, Formula(name[:69], function, slopes.order(side)))

    def _test(self, condition: Node) -> Term:
        test = self.resolver.condition(condition, self._assumed[0])
        if test.shape:
            raise Unreadable("a condition must compare numbers", condition.start)
        return test

    def _stacked(self, side: Term, indices: Sequence[Term], masks: Sequence[Term]) -> Term:
        graph = self.resolver.graph
        if side.lie == "row":
            side = graph.make("reshape", side, shape=(ONE, *side.shape))
        if masks:
            side = graph.like(side, "where", graph.make("all", *masks), side, graph.whole(0))
        for index in reversed(indices):
            side = names.stack(self.resolver, index, side)
        return side

    @cached_property
    def _assumed(self) -> tuple[Bindings, list[Node], dict[str, int]]:
        """The conditions as values put in, as tests, and as fixed sizes."""
        bindings: Bindings = {}
        tests, sizes = [], {}
        for condition in (part for whole in self.conditions for part in members(whole)):
            if condition.kind != "relation" or condition.text != "=":
                for index in condition.children:
                    names.index(self.resolver, index, bindings)
                tests.append(condition)
            elif size_name(condition[0]) in self.meanings.sizes and condition[1].text.isdigit():
                sizes[size_name(condition[0])] = max(int(condition[1].text), 1)
            elif all(names.index(self.resolver, n, bindings).range for n in condition.children):
                tests.append(condition)
            elif condition[0].text in free_names(condition[1]):
                raise Unreadable(
                    f"cannot assume {latex(condition)}: declare a domain", condition.start
                )
            else:
                with located(condition):
                    bindings = calculus.with_values(self.resolver, [condition], bindings)
        return bindings, tests, sizes


def _fitted(resolver: Resolver, side: Term, other: Term) -> Term:
    """A zero takes the shape of the other side, and a derivative by a number the way it lies."""
    if _unnamed(side) is resolver.graph.whole(0) and other.shape:
        return resolver.graph.like(other, "fill", side)
    return (
        algebra.lying(resolver.graph, side, "row")
        if (side.lie, other.lie) == ("either", "row")
        else side
    )


def _unnamed(term: Term) -> Term:
    while term.op == "named":
        term = term.args[0]
    return term


def _objectives(
    resolver: Resolver, sides: tuple[Term, Term], indexed: bool
) -> tuple[tuple[Term, Term] | None, tuple[Term, ...]]:
    """If a side is an argmax: two objectives with the same maximisers, and their variables."""
    graph, bare = resolver.graph, [_unnamed(side) for side in sides]
    optima = [side for side in bare if side.op == "optimum"]
    inner = [side.args[0] if side.op == "optimum" else side for side in bare]
    if any(part.op == "optimum" for side in inner for part in side.walk()):
        raise Misfit("an argmax over a real variable can be checked only as a whole side")
    if not optima:
        return None, ()
    variables = optima[0].args[1:]
    if (
        indexed
        or any(v.op != "input" for v in variables)
        or set(optima[-1].args[1:]) != set(variables)
    ):
        raise Misfit("both sides must be an argmax over the same whole, declared variables")
    objectives = []
    for side in bare:
        if side.op == "optimum":
            objectives.append(
                side.args[0] if side.data == "argmax" else algebra.negate(graph, side.args[0])
            )
            continue
        if (
            len(variables) > 1
            or variables[0] in side
            or not algebra.same_shape(graph, side, variables[0])
        ):
            raise Misfit(
                f"{graph.describe(side)} is not a value that {variables[0].data.label} could take"
            )
        gap = graph.make("norm", algebra.add(graph, variables[0], algebra.negate(graph, side)))
        objectives.append(algebra.negate(graph, algebra.power(graph, gap, graph.whole(2))))
    return (objectives[0], objectives[1]), variables


def values(
    link: Link, side: int, sizes: Sizes, point: Sequence[Any], rules: Mapping[str, Rule] = RULES
) -> np.ndarray:
    """A quick value of one side in plain floats, with derivatives by central differences."""
    with np.errstate(all="ignore"):
        return np.asarray(link.frame(NUMPY, sizes, point, rules).real(link.compared[side]), float)
