"""After "define a * b = a + b - ab", that sign stands for the formula, and is no product."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from verify.context.outline import Outline
from verify.context.parsed import Parsed
from verify.conventions.words import Cue
from verify.problems import Unreadable
from verify.syntax.reasons import Skip
from verify.syntax.tree import Add, Apply, Node, Product, Unparsed
from verify.syntax.trees import free_values, is_plain, is_unparsed, product_of

_SIGNS = ("*", r"\odot")  # \circ is spelled as \odot
_MOST_NODES = 500  # each use may multiply the size of a formula
_STALE = "this sign was defined in an earlier section, and may or may not mean the same here"


@dataclass(frozen=True)
class _Operation:
    sign: str
    operands: Sequence[Node]
    formula: Node
    end: int  # of its section


def with_defined_operations(statements: Sequence[Parsed], outline: Outline) -> list[Parsed]:
    known, found = dict[str, _Operation](), []
    for statement in statements:
        if operation := _defined_by(statement, outline):
            known[operation.sign] = operation
            written = replace(statement.entry.statement, no_claim=Skip.OPERATION)
            found.append(replace(statement, entry=replace(statement.entry, statement=written)))
        else:
            found.append(reduce(_written_out, known.values(), statement))
    return found


def _defined_by(statement: Parsed, outline: Outline) -> _Operation | None:
    left = statement.sides[0]
    is_said = statement.relations[0].text == ":=" or statement.clause.says(Cue.DEFINING)
    is_said = is_said or statement.clause.follows(Cue.INTRODUCING)
    if not (is_said and statement.signs[0] == "=" and isinstance(left, Product)):
        return None
    operands, formula = left.factors, statement.sides[1]
    if not (len(operands) == len(set(operands)) == 2 and all(map(is_plain, operands))):
        return None
    sign = _signs_in(left, statement)[0]
    is_a_law = any(sign in _signs_in(product, statement) for product in formula.find(Product))
    # diag(a) b only explains the usual sign, and for vectors alone.
    is_usual = any(function.function == "diag" for function in formula.find(Apply))
    uses_both = is_unparsed(formula) or set(operands) <= set(free_values(formula))
    if not sign or is_a_law or is_usual or not uses_both:
        return None
    return _Operation(sign, operands, formula, outline.end(statement.start))


def _signs_in(product: Product, statement: Parsed) -> list[str]:
    """One for each joint, which is empty unless it is a sign that can be defined."""
    typed = [token for token in statement.entry.statement.tokens if token.text in _SIGNS]
    gaps = zip(product.factors, product.factors[1:], strict=False)
    return [next((t.text for t in typed if a.end <= t.start < b.start), "") for a, b in gaps]


def _written_out(statement: Parsed, operation: _Operation) -> Parsed:
    def read(node: Node) -> Node | None:
        if not isinstance(node, Product):
            return None
        cuts = [i for i, s in enumerate(_signs_in(node, statement), 1) if s == operation.sign]
        if not cuts:
            return None
        if node.start >= operation.end:
            raise Unreadable(_STALE, node.start)
        spans = zip([0, *cuts], [*cuts, len(node.factors)], strict=True)
        operands = (product_of(node.factors[a:b], node.joints[a : b - 1]) for a, b in spans)
        return reduce(partial(_applied, operation, node), (o.rewritten(read) for o in operands))

    def side(tree: Node) -> Node:
        try:
            return tree.rewritten(read)
        except Unreadable as problem:
            return Unparsed(problem, f"at {tree.start}").at(tree)

    sides = tuple(map(side, statement.sides))
    if sides == statement.sides:
        return statement
    return replace(statement, sides=sides, has_own_signs=True)


def _applied(operation: _Operation, place: Node, *operands: Node) -> Node:
    values = dict(zip(operation.operands, map(_as_one, operands), strict=True))

    def put(node: Node) -> Node:
        return values.get(node) or node.mapped(put).at(place)

    if is_unparsed(operation.formula):
        raise Unreadable("the formula that defines this sign was not read", place.start)
    result = _as_one(put(operation.formula))
    if sum(1 for _ in result.walk()) > _MOST_NODES:
        raise Unreadable("this is too long once its defined sign is written out", place.start)
    return result


def _as_one(node: Node) -> Node:
    return replace(node, bracketed=isinstance(node, Add | Product))
