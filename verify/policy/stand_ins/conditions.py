"""A sum over the i that pass a test, checked with an arbitrary weight in place of the test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from verify.context.meanings import Meanings
from verify.conventions.letters import Custom, is_a
from verify.policy.customs import Customary
from verify.policy.stand_ins.case import WEIGHT, StandIn
from verify.syntax.printing import latex
from verify.syntax.tree import ONE, Add, Indicator, Negate, Node, Over, Relation, Symbol
from verify.syntax.trees import equation, is_plain, is_relation, product_of, subscripts_of


def any_outcomes(sides: Sequence[Node], meanings: Meanings) -> list[StandIn]:
    """Drawn numbers are never equal, so y_i = G(x_i) would be false of every i."""
    sums = [over for side in sides for over in side.find(Over)]
    nodes = (node for side in sides for node in side.walk())
    tests = [test for node in nodes if (test := _test_of(node))]
    if len({frozenset(test.operands) for test in tests}) != 1 or WEIGHT in meanings.reach(*sides):
        return []
    letters = {i for node in tests[0].walk() for i in subscripts_of(node) if _is_an_index(i)}
    if len(letters) != 1:
        return []
    (index,) = letters
    if any(index != over.limits[0] for over in sums if _test_of(over)):
        return []
    ranged = (o for o in sums if is_plain(o.upper) and o.limits == (equation(index, ONE),))
    whole = next(ranged, Over("sum", ONE, (index,)))
    read = partial(_weighted, set(tests[0].operands), index, whole)
    legend = f"{WEIGHT} stands for the test {' = '.join(map(latex, tests[0].operands))}: 1 if true"
    return [StandIn(Customary("its sums run over the same terms", read), meanings, legend)]


def _test_of(node: Node) -> Relation | None:
    """That of \\sum_{i: y_i = G(x_i)}, or of an indicator."""
    match node:
        case Over("sum", _, [Symbol(), test], None) | Indicator(test):
            if is_relation(test, "=", r"\ne") and not any(map(is_plain, test.operands)):
                return test
    return None


def _is_an_index(node: Node) -> bool:
    return is_plain(node) and is_a(node.name, Custom.COMPARED_INDEX)


def _weighted(operands: set[Node], index: Node, whole: Over, side: Node) -> Node:
    def weight(test: Relation) -> Node:
        passes = Symbol(WEIGHT, (index,)).at(test)
        return passes if test.sign == "=" else Add((ONE, Negate(passes)), bracketed=True).at(test)

    def read(node: Node) -> Node | None:
        if not (test := _test_of(node)) or set(test.operands) != operands:
            return None
        if isinstance(node, Over):
            body = product_of([weight(test), node.body.rewritten(read)])
            return replace(whole, body=body).at(node)
        return weight(test)

    return side.rewritten(read)
