"""Turn the trees of one statement into terms, by looking up each name and fitting each shape."""

from __future__ import annotations

import math
from typing import assert_never

from verify.context.chance.notation import EVENT_OPERATORS
from verify.context.facts import Definition, Origin, Variable
from verify.problems import Misfit, Unreadable, located
from verify.syntax.lexicon import COMPARISONS, SPAN
from verify.syntax.limits import REMAINDERS
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Add,
    AllOf,
    AnyOf,
    Applied,
    Apply,
    Bars,
    Between,
    Call,
    Cases,
    Column,
    Derivative,
    Differential,
    Dots,
    Evaluated,
    Expectation,
    Fraction,
    Held,
    Index,
    Indicator,
    Infinity,
    Integral,
    Joint,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Row,
    Run,
    Set,
    Symbol,
    Transpose,
    Unparsed,
    Upper,
)
from verify.syntax.trees import as_name, equation, is_plain, is_zero
from verify.syntax.vocabulary import built_in_function
from verify.terms import (
    algebra,
    built_in,
    calculus,
    calls,
    expansions,
    integrals,
    limits,
    names,
    sums,
    unrolling,
)
from verify.terms.builder import Bindings, Builder
from verify.terms.chance import binders, moments
from verify.terms.graph import Term
from verify.terms.operations import Bound, Compare, Op

_OUTER = r"\otimes between two vectors is read as their outer product"


class Resolver(Builder):
    def side(self, node: Node, bindings: Bindings) -> Term:
        term = self.term(node, bindings)
        self.indexing.settle(self.free.values())
        return term

    def term(self, node: Node, bindings: Bindings) -> Term:
        try:
            return self._term(node, bindings)
        except Misfit as misfit:
            raise misfit.located(node.start) from None

    def _term(self, node: Node, bindings: Bindings) -> Term:
        graph = self.graph

        def parts() -> list[Term]:
            return [self.term(child, bindings) for child in node.children]

        match node:
            case Symbol():
                return names.symbol(self, node, bindings)
            case Number():
                return built_in.number(graph, node)
            case Product():
                return self._product(node, bindings)
            case Add():
                return self._added(node, parts())
            case Call():
                return moments.term_of(self, node, bindings) or calls.call(self, node, bindings)
            case Apply(function) if function in REMAINDERS:
                return expansions.remainder(self, node, bindings)
            case Apply(function) if function in (*EVENT_OPERATORS, SPAN):
                raise Misfit("a set stands here, where a value is needed")
            case Apply(function):
                return built_in.apply(graph, function, parts())
            case Negate():
                return algebra.negate(graph, *parts())
            case Fraction():
                return algebra.divide(graph, *parts())
            case Power():
                return self._power(node, bindings)
            case Transpose():
                return self._transpose(node, bindings)
            case Index(base, indices):
                return names.indexed(self, self.term(base, bindings), indices, bindings)
            case Bars(inside):
                if (size := f"|{latex(inside)}|") in self.meanings.sizes:
                    return names.size(self, size)
                return built_in.bars(graph, *parts())
            case Norm():
                return built_in.norm(self, node, *parts())
            case Between():
                return limits.between(self, node, bindings)
            case Over() if limits.is_limit(node):
                return limits.over(self, node, bindings)
            case Over() if binders.binds_states(self, node):
                return binders.over(self, node, bindings)
            case Integral() if binders.binds_states(self, node):
                return binders.integral(self, node, bindings)
            case Over():
                return sums.over(self, node, bindings)
            case Integral():
                return integrals.integral(self, node, bindings)
            case Expectation():
                return moments.expectation(self, node, bindings)
            case Derivative():
                return calculus.derivative(self, node, bindings)
            case Differential():
                return calculus.differential(self, node, bindings)
            case Held(body):
                value = self.term(body, bindings)
                return graph.like(value, Op.HELD, value)
            case Evaluated(body, settings):
                return self.term(body, calculus.with_values(self, settings, bindings))
            case Applied():
                return calculus.applied(self, node, bindings)
            case Indicator(condition):
                test = self.condition(condition, bindings)
                return graph.like(test, Op.INDICATOR, test)
            case Cases():
                return self._cases(node, bindings)
            case Row() | Column():
                return self._blocks(node, bindings)
            case Unparsed(problem):
                raise problem
            case Infinity():
                raise Misfit("infinity can stand only as the end of an integral, a sum or a limit")
            case Set():
                raise Misfit("a set stands here, where a value is needed")
            case Dots() | Run() | Upper():
                raise Misfit("an ellipsis stands here, where a value is needed")
            case Relation() | AllOf() | AnyOf():
                raise Misfit("a relation stands here, where a value is needed")
        assert_never(node)

    def outcome(self, variable: Variable) -> Term | None:
        return binders.free_outcome(self, variable)

    def unrolled(self, definition: Definition, bindings: Bindings) -> Term | None:
        return unrolling.family(self, definition, bindings)

    def condition(self, node: Node, bindings: Bindings) -> Term:
        match node:
            case AllOf(conditions) | AnyOf(conditions):
                op = Op.ALL if isinstance(node, AllOf) else Op.ANY
                return self.graph.make(op, *(self.condition(c, bindings) for c in conditions))
            case Relation([r"\in"], [value, place]) if spelled_out := _membership(value, place):
                return self.condition(spelled_out, bindings)
            case Relation(signs, operands) if set(signs) <= {"=", *COMPARISONS}:
                terms = [self.term(operand, bindings) for operand in operands]
                with located(node.start):
                    pairs = list(map(self._compared, signs, terms, terms[1:]))
                return pairs[0] if len(pairs) == 1 else self.graph.make(Op.ALL, *pairs)
            case Unparsed(problem):
                raise problem
        raise Unreadable(f"{latex(node)} is not a comparison that can be checked", node.start)

    def _compared(self, sign: str, a: Term, b: Term) -> Term:
        self.indexing.compared(a, b)
        return algebra.entrywise(self.graph, Compare(sign), "compare", a, b)

    def _added(self, node: Add, terms: list[Term]) -> Term:
        arrays = sorted((term for term in terms if term.shape), key=lambda t: -len(t.shape))
        for child, term in zip(node.terms, terms, strict=True):
            if term.shape:
                with located(child.start):
                    algebra.entrywise(self.graph, Op.ADD, "add", arrays[0], term)
        return algebra.add(self.graph, *terms)

    def _product(self, node: Product, bindings: Bindings) -> Term:
        factors, joints = list(node.factors), list(node.joints)
        for i in reversed(range(1, len(factors))):
            before, after = factors[i - 1], factors[i]
            if joints[i - 1] is not Joint.NONE or not after.bracketed:
                continue
            # Nobody brackets a lone symbol to multiply by it: L(w) restates what L depends on.
            if calls.restates_arguments(self, before, [after], bindings):
                del factors[i], joints[i - 1]
            elif self._picks_entry(before, after, bindings):
                factors[i - 1 : i + 1] = [Index(before, (after,)).at(before)]
                del joints[i - 1]
        terms = [self.term(factor, bindings) for factor in factors]
        if joints == [Joint.KRONECKER] and all(len(t.shape) == 1 and t.lie != "row" for t in terms):
            calls_made = (call for side in self.sides for call in side.find(Call))
            if not any(built_in_function(call.function) == "vec" for call in calls_made):
                self.assumptions.setdefault(_OUTER, node.start)
                return self.graph.make(Op.OUTER, *terms, shape=terms[0].shape + terms[1].shape)
        return algebra.product(self.graph, terms, joints)

    def _picks_entry(self, array: Node, index: Node, bindings: Bindings) -> bool:
        """z[i]"""
        if not (isinstance(array, Symbol) and is_plain(index)):
            return False
        counter = self.term(index, bindings)
        counts = isinstance(counter.op, Bound) and counter.range and not counter.shape
        return bool(counts and self.term(array, bindings).shape)

    def _power(self, node: Power, bindings: Bindings) -> Term:
        name = as_name(node)
        if name and (latex(name) in bindings or self.meanings.squared_name(node)):
            return names.symbol(self, name, bindings)
        exponent = self.term(node.exponent, bindings)
        if node.base == Symbol("e") and self._is_eulers(exponent, bindings):
            return algebra.apply(self.graph, "exp", exponent)
        return algebra.power(self.graph, self.term(node.base, bindings), exponent)

    def _is_eulers(self, exponent: Term, bindings: Bindings) -> bool:
        """Beside an error e, or words about the number e, e^x is still the exponential."""
        if not names.has_meaning(self, Symbol("e"), bindings):
            return True
        found = self.meanings.meaning(Symbol("e"))
        facts = found.facts if isinstance(found, Variable) else ()
        is_declared = "e" in bindings or any(fact.origin is Origin.WRITTEN for fact in facts)
        return not (is_declared or exponent.range) and any(t.variable for t in exponent.walk())

    def _transpose(self, node: Transpose, bindings: Bindings) -> Term:
        base, letter = self.term(node.base, bindings), Symbol("T").at(node)
        if (
            node.plain
            and not base.shape
            and not self.meanings.vocabulary.is_function(letter)  # as a statistic T(x) is
            and names.has_meaning(self, letter, bindings)
        ):
            return self._power(Power(node.base, letter).at(node), bindings)
        return algebra.transpose(self.graph, base)

    def _cases(self, node: Cases, bindings: Bindings) -> Term:
        result = self.graph.decimal(math.nan)
        for value, condition in reversed(list(zip(node.values, node.conditions, strict=True))):
            term = self.term(value, bindings)
            if condition:
                test = self.condition(condition, bindings)
                term = algebra.entrywise(self.graph, Op.WHERE, "choose between", test, term, result)
            result = term
        return result

    def _grid(self, node: Row | Column, bindings: Bindings) -> list[list[Term]] | None:
        """The blocks of a matrix in which a zero must take the size of its row and its column."""
        rows = [row.entries for row in node.entries if isinstance(row, Row)]
        regular = isinstance(node, Column) and len(rows) == len(node.entries) > 1
        if not regular or len(set(map(len, rows))) > 1 or any(node.find(Run)):
            return None
        if not any(is_zero(entry) for row in rows for entry in row):
            return None
        terms = [[self.term(entry, bindings) for entry in row] for row in rows]
        return (
            algebra.with_zeros_fitted(self.graph, terms)
            if any(t.shape for row in terms for t in row)
            else None
        )

    def _blocks(self, node: Row | Column, bindings: Bindings) -> Term:
        axis = int(isinstance(node, Row))
        if grid := self._grid(node, bindings):
            return algebra.blocks(
                self.graph, [algebra.blocks(self.graph, row, 1) for row in grid], 0
            )
        parts = [
            sums.run(self, entry, bindings, axis)
            if isinstance(entry, Run)
            else self.term(entry, bindings)
            for entry in node.entries
        ]
        return parts[0] if len(parts) == 1 else algebra.blocks(self.graph, parts, axis)


def _membership(value: Node, place: Node) -> Node | None:
    """x \\in [a, b] or x \\in \\{a, b\\}, as comparisons."""
    if any(isinstance(part, Dots) for part in place.children):
        return None
    match place:
        case Row([low, high]):
            return Relation((r"\le", r"\le"), (low, value, high)).at(place)
        case Set(members):
            return AnyOf(tuple(equation(value, member) for member in members)).at(place)
    return None
