"""Turn the trees of one statement into terms, by looking up each name and fitting each shape."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

from verify.notation.meaning import (
    algebra,
    built_in,
    calculus,
    calls,
    expectations,
    integrals,
    names,
    sums,
)
from verify.notation.meaning.declarations import as_name
from verify.notation.meaning.indexing import Indexing
from verify.notation.meaning.meanings import Definition, Meanings
from verify.notation.meaning.sizes import Unifier
from verify.notation.meaning.terms import Graph, Term
from verify.notation.problems import Misfit, Unreadable
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node

# Names are bound dynamically: a parameter or a sum rebinds its name in every definition below it.
Bindings = Mapping[str, Term]


class Resolver:
    def __init__(self, meanings: Meanings, sides: list[Node], sizes: Unifier | None = None) -> None:
        self.meanings, self.sides, self.graph = meanings, sides, Graph(sizes)
        self.indexing = Indexing(self.graph)
        self.free: dict[str, Term] = {}  # indices, for all of whose values a link must hold
        self.written_out: dict[tuple[Any, ...], Term] = {}
        self.expanding: list[Definition] = []
        self.used: set[Definition] = set()
        self.assumptions: dict[str, int] = {}  # with the offset of each
        self.doubts: dict[str, Term] = {}  # other readings that would explain a refutation
        self.obstacles: dict[str, Term] = {}  # why a refutation cannot be trusted

    @property
    def used_in_order(self) -> list[Definition]:
        return sorted(self.used, key=lambda definition: definition.symbol.start)

    def side(self, node: Node, bindings: Bindings) -> Term:
        try:
            term = self.term(node, bindings)
        except RecursionError:
            raise Unreadable("the definitions that this uses nest too deeply", node.start) from None
        self.indexing.settle(self.free.values())
        return term

    def term(self, node: Node, bindings: Bindings) -> Term:
        with located(node):
            made = self._term(node, bindings)
        if node.doubt:
            self.doubts[node.doubt] = made
        return made

    def _term(self, node: Node, bindings: Bindings) -> Term:
        graph = self.graph

        def parts() -> list[Term]:
            return [self.term(child, bindings) for child in node.children]

        match node.kind:
            case "number":
                return built_in.number(graph, node)
            case "symbol":
                return names.symbol(self, node, bindings)
            case "call":
                return calls.call(self, node, bindings)
            case "apply":
                return self._apply(node.text, parts())
            case "add":
                return self._added(node, parts())
            case "negate":
                return algebra.negate(graph, *parts())
            case "product":
                return self._product(node, bindings)
            case "fraction":
                return algebra.divide(graph, *parts())
            case "power":
                return self._power(node, bindings)
            case "transpose":
                return self._transpose(node, bindings)
            case "index":
                return names.indexed(
                    self, self.term(node[0], bindings), node.children[1:], bindings
                )
            case "bars":
                if (size := f"|{latex(node[0])}|") in self.meanings.sizes:
                    return names.size(self, size)
                return built_in.bars(graph, *parts())
            case "norm":
                return built_in.norm(self, node, *parts())
            case "over":
                return sums.over(self, node, bindings)
            case "integral":
                return integrals.integral(self, node, bindings)
            case "expectation":
                return expectations.expectation(self, node, bindings)
            case "derivative":
                return calculus.derivative(self, node, bindings)
            case "differential":
                return calculus.differential(self, node, bindings)
            case "at":
                return calculus.evaluated(self, node, bindings)
            case "indicator":
                test = self.condition(node[0], bindings)
                return graph.like(test, "indicator", test)
            case "cases":
                return self._cases(node, bindings)
            case "row" | "column":
                return self._blocks(node, bindings)
        what = {"set": "a set", "dots": "an ellipsis"}.get(node.kind, "a relation")
        raise Misfit(f"{what} stands here, where a value is needed")

    def condition(self, node: Node, bindings: Bindings) -> Term:
        if node.kind in ("all", "any"):
            return self.graph.make(node.kind, *(self.condition(c, bindings) for c in node.children))
        if node.text == r"\in" and (spelled_out := _membership(node[0], node[1])):
            return self.condition(spelled_out, bindings)
        relations = node.text.split()
        if node.kind != "relation" or not set(relations) <= built_in.COMPARISONS:
            raise Unreadable(f"{latex(node)} is not a comparison that can be checked", node.start)
        terms = [self.term(operand, bindings) for operand in node.children]
        with located(node):
            pairs = [
                self._compared(relation, a, b)
                for relation, a, b in zip(relations, terms, terms[1:], strict=False)
            ]
        return pairs[0] if len(pairs) == 1 else self.graph.make("all", *pairs)

    def _compared(self, relation: str, a: Term, b: Term) -> Term:
        self.indexing.compared(a, b)
        model = algebra.entrywise(self.graph, "add", "compare", a, b)
        return self.graph.like(model, "compare", a, b, data=relation)

    def _apply(self, function: str, arguments: list[Term]) -> Term:
        made = built_in.apply(self.graph, function, arguments)
        if function in ("exp", "log", "sqrt") and self._is_square_variable(arguments[0]):
            self.obstacles[f"{function} of a square matrix is read entry by entry"] = made
        return made

    def _is_square_variable(self, term: Term) -> bool:
        """Or a multiple of one. Its exponential may be the matrix exponential."""
        while term.op in ("negate", "multiply", "transpose"):
            term = max(term.args, key=lambda part: len(part.shape))
        sizes = {self.graph.sizes.resolve(size) for size in term.shape}
        return term.op == "input" and len(term.shape) == 2 and len(sizes) == 1

    def _added(self, node: Node, terms: list[Term]) -> Term:
        arrays = [term for term in terms if term.shape]
        for child, term in zip(node.children, terms, strict=True):
            if term.shape:
                with located(child):
                    algebra.entrywise(self.graph, "add", "add", arrays[0], term)
        return algebra.add(self.graph, *terms)

    def _product(self, node: Node, bindings: Bindings) -> Term:
        factors, marks = list(node.children), list(node.text)
        # Nobody brackets a lone symbol to multiply by it: L(w) restates what L depends on.
        for i in reversed(range(1, len(factors))):
            before, argument = factors[i - 1], factors[i]
            if marks[i - 1] == " " and calls.restates_arguments(self, before, [argument], bindings):
                del factors[i], marks[i - 1]
            elif marks[i - 1] == " " and self._picks_entry(before, argument, bindings):
                factors[i - 1 : i + 1] = [
                    replace(before, kind="index", children=(before, argument))
                ]
                del marks[i - 1]
        terms = [self.term(factor, bindings) for factor in factors]
        made = algebra.product(self.graph, terms, "".join(marks))
        for (before, after), term, mark in zip(pairwise(factors), terms, marks, strict=False):
            lone = after.kind in ("symbol", "number") and after.bracketed and mark == " "
            if before.kind == "symbol" and lone:
                doubt = f"{latex(before)}({latex(after)}) is read as a product"
                defined = term.op == "named" and isinstance(term.data, Definition)
                (self.obstacles if defined else self.doubts)[doubt] = made
        return made

    def _picks_entry(self, array: Node, index: Node, bindings: Bindings) -> bool:
        """z[i]"""
        if not (array.kind == "symbol" and index.is_plain_symbol and index.bracketed):
            return False
        counter = self.term(index, bindings)
        counts = counter.op == "bound" and counter.range and not counter.shape
        return bool(counts and self.term(array, bindings).shape)

    def _power(self, node: Node, bindings: Bindings) -> Term:
        name = as_name(node)
        if name and (latex(name) in bindings or self.meanings.squared_name(node)):
            return names.symbol(self, name, bindings)
        exponent = self.term(node[1], bindings)
        if node[0] == Node("symbol", "e") and not names.has_meaning(self, node[0], bindings):
            return self._apply("exp", [exponent])
        return algebra.power(self.graph, self.term(node[0], bindings), exponent)

    def _transpose(self, node: Node, bindings: Bindings) -> Term:
        base, letter = self.term(node[0], bindings), Node("symbol", "T", (), node.start, node.end)
        if node.text and not base.shape and names.has_meaning(self, letter, bindings):
            return self._power(replace(node, kind="power", children=(node[0], letter)), bindings)
        return algebra.transpose(self.graph, base)

    def _cases(self, node: Node, bindings: Bindings) -> Term:
        result = self.graph.make("number", data=float("nan"))
        for value, condition in reversed(
            list(zip(node.children[::2], node.children[1::2], strict=True))
        ):
            term = self.term(value, bindings)
            if condition:
                test = self.condition(condition, bindings)
                term = algebra.entrywise(self.graph, "where", "choose between", test, term, result)
            result = term
        return result

    def _blocks(self, node: Node, bindings: Bindings) -> Term:
        axis = int(node.kind == "row")
        parts = [
            sums.run(self, child, bindings, axis)
            if child.kind == "run"
            else self.term(child, bindings)
            for child in node.children
        ]
        counts = all(part.range and not part.shape for part in parts)
        if not axis and len(parts) == 2 and counts and node[0].kind != "number":
            return built_in.apply(self.graph, "binom", parts)  # n over k, written as a column
        return parts[0] if len(parts) == 1 else algebra.blocks(self.graph, parts, axis)


def _membership(value: Node, place: Node) -> Node | None:
    """x \\in [a, b] or x \\in \\{a, b\\}, as comparisons."""
    if any(part.kind == "dots" for part in place.children):
        return None
    if place.kind == "row" and len(place.children) == 2:
        return replace(
            place, kind="relation", text=r"\le \le", children=(place[0], value, place[1])
        )
    equalities = tuple(Node("relation", "=", (value, member)) for member in place.children)
    return replace(place, kind="any", children=equalities) if place.kind == "set" else None


@contextmanager
def located(node: Node) -> Iterator[None]:
    try:
        yield
    except Misfit as misfit:
        raise Unreadable(str(misfit), node.start) from None
