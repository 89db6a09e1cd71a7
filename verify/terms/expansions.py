"""Sides with `O(h)`, `o(h)` or closing dots: which variable tends where, and the remainders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from verify.context.facts import Definition
from verify.problems import Misfit, located
from verify.syntax.limits import BIG_O, HIGHER_TERMS, REMAINDERS, TO
from verify.syntax.tree import (
    ZERO,
    Add,
    Apply,
    Fraction,
    Infinity,
    Negate,
    Node,
    Over,
    Power,
    Symbol,
)
from verify.syntax.trees import free_values, is_plain
from verify.terms import algebra, built_in, limits, names
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.operations import Approach, Reduce, Remainder

# Where the words of a note send each name: to zero, to infinity, or (None) to somewhere else.
Targets = Mapping[str, Node | None]


def remainder(builder: Builder, node: Apply, bindings: Bindings) -> Term:
    graph, gauge = builder.graph, builder.term(node.arguments[0], bindings)
    size = graph.make(Reduce("max"), algebra.apply(graph, "abs", gauge)) if gauge.shape else gauge
    op = Remainder(node.function != BIG_O, node.function == HIGHER_TERMS, node.start)
    return graph.make(op, size, graph.make(Approach.REMAINDERS))


def expanded(
    builder: Builder, sides: Sequence[Node], targets: Targets, bindings: Bindings
) -> Bindings | None:
    """If the sides have remainders: the bindings that send their variable to its limit."""
    trees = limits.with_definitions(builder, sides)
    found = [n for tree in trees for n in tree.find(Apply) if n.function in REMAINDERS]
    if not found:
        return None
    with located(found[0].start):
        if any(limits.is_limit(node) for tree in trees for node in tree.find(Over)):
            raise Misfit("a remainder beside a limit or an infinite series cannot be checked")
        gauges = [node.arguments[-1] for node in found]
        variable = _variable(builder, gauges, sides, targets)
        target = _target(builder, variable, found, targets)
        if len(found) == 1 and not _has_formula_in(builder, variable, sides, found[0]):
            raise Misfit(f"nothing here but the remainder has a formula in {variable.name}")
        value = limits.tending(builder, variable, target, TO, sides, bindings)
    return names.rebound(bindings, {variable.name: value})


def _has_formula_in(builder: Builder, variable: Symbol, sides: Sequence[Node], own: Node) -> bool:
    rest = (side.rewritten(lambda node: ZERO if node == own else None) for side in sides)
    return variable.name in builder.meanings.reach(*rest)


def _variable(
    builder: Builder, gauges: Sequence[Node], sides: Sequence[Node], targets: Targets
) -> Symbol:
    def bare(node: Node) -> Node | None:
        """Less its exponents and its centre, as in (x - a)^n."""
        match node:
            case Power(base) if any(not built_in.is_constant(s) for s in free_values(base)):
                return base.rewritten(bare)
            case Add([Symbol() as moving, Negate()]):
                return moving
        return None

    symbols = {s for gauge in gauges for s in free_values(gauge.rewritten(bare))}
    symbols = {s for s in symbols if not built_in.is_constant(s)}
    if len(symbols) != 1:
        candidates = symbols or {s for side in sides for s in free_values(side)}
        counts = set() if symbols else {s for s in candidates if limits.is_count(builder, s)}
        symbols = {s for s in candidates if s.name in targets} or counts
    variable = symbols.pop() if len(symbols) == 1 else None
    if not is_plain(variable) or isinstance(builder.meanings.meaning(variable), Definition):
        raise Misfit(r"cannot tell what tends to a limit here. Say so, as in: as $h \to 0$")
    return variable


def _target(builder: Builder, variable: Symbol, rests: Sequence[Apply], targets: Targets) -> Node:
    parts = [part for rest in rests for part in rest.arguments[0].walk()]
    said = targets.get(variable.name)
    if said == Infinity():
        return Infinity()
    counts = said is None and limits.is_count(builder, variable)
    for part in parts:
        match part:
            case Add([moving, Negate(centre)]) if moving == variable and not counts:
                return centre
    if said is None and variable.name in targets:
        raise Misfit(f"cannot tell where {variable.name} tends to here")
    below = [part.bottom for part in parts if isinstance(part, Fraction)]
    below += [p for p in parts if isinstance(p, Power) and isinstance(p.exponent, Negate)]
    inverse = any(variable in free_values(part) for part in below)
    space = names.declared_space(builder, variable)
    grows = counts or inverse or (space and space.low.value > 0)
    # A series in r > 1/2 is no expansion at infinity.
    is_a_series = not (counts or inverse) and any(r.function == HIGHER_TERMS for r in rests)
    is_unclear = is_a_series if grows else limits.looks_like_a_count(variable)
    if not said and is_unclear:
        raise Misfit(f"cannot tell where {variable.name} tends to here")
    if not said:
        sentence = f"{variable.name} is read as tending to {'infinity' if grows else '0'}"
        builder.assumptions.setdefault(sentence, variable.start)
    return said or (Infinity() if grows else ZERO)
