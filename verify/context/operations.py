"""After "define a * b = a + b - ab", that notation stands for the formula.

So it is with other products, with an inner product and with a norm, unless the formula may only
spell out what they usually mean. That is a claim.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise

from verify.context.outline import Outline
from verify.context.parsed import Parsed
from verify.conventions.words import Cue
from verify.problems import Unreadable
from verify.syntax.lexicon import JOINTS
from verify.syntax.reasons import Skip
from verify.syntax.substitution import in_place
from verify.syntax.tree import (
    Add,
    Apply,
    Bars,
    Call,
    Expectation,
    Index,
    Integral,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Symbol,
    Transpose,
    Unparsed,
)
from verify.syntax.trees import bound_by, free_names, is_plain, is_unparsed, name_of, product_of

_INNER, _NORM = "inner", "norm"
_FREE = ("*", r"\odot")  # signs that people define at will. \circ is spelled as \odot
_MOST_NODES = 500  # each use may multiply the size of a formula
_STALE = "this sign was defined in an earlier section, and may or may not mean the same here"


@dataclass(frozen=True)
class _Operation:
    sign: str
    operands: Sequence[str]
    formula: Node | None  # None if it cannot be written out
    end: int  # of its section


def with_defined_operations(statements: Sequence[Parsed], outline: Outline) -> list[Parsed]:
    known, found = dict[str, _Operation](), []
    for statement in statements:
        if operation := _defined_by(statement, known.values(), outline):
            known[operation.sign] = operation
            if operation.sign == _INNER:
                known[_NORM] = _norm_of(operation)
            written = replace(statement.entry.statement, no_claim=Skip.OPERATION)
            found.append(replace(statement, entry=replace(statement.entry, statement=written)))
        else:
            found.append(reduce(_written_out, known.values(), statement))
    return found


def _defined_by(
    statement: Parsed, known: Iterable[_Operation], outline: Outline
) -> _Operation | None:
    left, clause = statement.sides[0], statement.clause
    is_said = clause.says(Cue.DEFINING) or clause.follows(Cue.INTRODUCING)
    if not (statement.relations[0].text == ":=" or (is_said and statement.signs[0] == "=")):
        return None
    signs, names = _signs_of(left, statement), [name_of(part) for part in left.children]
    are_letters = all(map(is_plain, left.children)) and len(set(names)) == len(names)
    if not (len(signs) == 1 and (sign := signs[0]) and are_letters):
        return None
    if any(sign in _signs_of(node, statement) for node in statement.sides[1].walk()):
        return None  # a law, such as a * b = b * a
    formula = reduce(_written_out, (o for o in known if o.sign != sign), statement).sides[1]
    end = outline.end(statement.start)
    if _acts_on_functions(formula) or is_unparsed(formula):
        # Only a star then has no usual meaning to fall back on. It may be a convolution.
        return _Operation(sign, names, None, end) if sign == "*" else None
    is_new = set(names) <= free_names(formula) and _is_new(sign, names, formula)
    return _Operation(sign, names, formula, end) if is_new else None


def _acts_on_functions(formula: Node) -> bool:
    return any(isinstance(node, Call | Integral | Expectation) for node in formula.walk())


def _norm_of(inner: _Operation) -> _Operation:
    first, second = inner.operands

    def alike(node: Node) -> Node | None:
        is_second = isinstance(node, Symbol) and node.name == second
        return Symbol(first, node.children).at(node) if is_second else None

    root = inner.formula and Apply("sqrt", (inner.formula.rewritten(alike),))
    return _Operation(_NORM, [first], root, inner.end)


def _is_new(sign: str, operands: Sequence[str], formula: Node) -> bool:
    """Whether it surely says more than a ⊙ b = diag(a) b, or ⟨x, y⟩ = ‖x‖ ‖y‖ cos θ."""
    functions = {function.function for function in formula.find(Apply)}
    if sign in _FREE:
        return "diag" not in functions
    indices = [index for symbol in formula.find(Symbol) for index in symbol.indices]
    counts = [*indices, *(over.upper for over in formula.find(Over) if over.upper)]
    others = free_names(formula).difference(operands, *map(free_names, counts))
    if sign == _NORM:
        return bool(others) or not ("sqrt" in functions or any(formula.find(Power)))
    if any(isinstance(node, Norm | Bars) for node in formula.walk()):
        return False
    if sign == _INNER:
        factors = (factor for product in formula.find(Product) for factor in product.factors)
        return bool(others) or any(isinstance(factor, Number) for factor in factors)
    return isinstance(formula, Add) and not (others or indices or any(formula.find(Transpose)))


def _signs_of(node: Node, statement: Parsed) -> list[str]:
    """A product has one for each joint, as it was typed. That of a juxtaposition is empty."""
    match node:
        case Apply("inner"):
            return [_INNER]
        case Norm(_, ""):
            return [_NORM]
        case Product(factors):
            typed = [t for t in statement.entry.statement.tokens if t.text in JOINTS]
            gaps = pairwise(factors)
            return [
                next((t.text for t in typed if a.end <= t.start < b.start), "") for a, b in gaps
            ]
    return []


def _written_out(statement: Parsed, operation: _Operation) -> Parsed:
    is_over = statement.start >= operation.end
    if is_over and operation.sign not in _FREE:
        return statement

    def read(node: Node) -> Node | None:
        cuts = [i for i, s in enumerate(_signs_of(node, statement), 1) if s == operation.sign]
        if not cuts:
            return None
        if is_over:
            raise Unreadable(_STALE, node.start)
        if not isinstance(node, Product):
            return _applied(operation, node, *(part.rewritten(read) for part in node.children))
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
    values = dict(zip(operation.operands, (in_place(o, o) for o in operands), strict=True))

    def put(node: Node) -> Node:
        if not (isinstance(node, Symbol) and node.name in values):
            # It has no text of its own here.
            return replace(node.mapped(put), start=place.start, end=place.start)
        value = values[node.name]
        if node.indices and isinstance(value, Symbol):
            return replace(value, indices=(*value.indices, *node.indices))
        return Index(value, node.indices).at(place) if node.indices else value

    if operation.formula is None:
        raise Unreadable("the formula that defines this sign was not read", place.start)
    counters = {symbol.name for node in operation.formula.walk() for symbol in bound_by(node)}
    if any(counters & free_names(operand) for operand in operands):
        raise Unreadable("this uses the index of the sum that defines its notation", place.start)
    result = in_place(put(operation.formula), place)
    if sum(1 for _ in result.walk()) > _MOST_NODES:
        raise Unreadable("this is too long once its defined sign is written out", place.start)
    return result
