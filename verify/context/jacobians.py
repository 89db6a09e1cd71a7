"""In a note that speaks of Jacobians, J_f(x) is that of f at x."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.parsed import Parsed
from verify.context.sentences import Sentence
from verify.conventions.letters import Custom, looks_like
from verify.conventions.words import Cue, has_cue
from verify.syntax.tree import Call, Derivative, Node, Product, Symbol, Transpose
from verify.syntax.trees import is_plain, product_of


def with_jacobians(statements: Sequence[Parsed], sentences: Sequence[Sentence]) -> list[Parsed]:
    if not any(has_cue(sentence.texts, Cue.JACOBIAN) for sentence in sentences):
        return list(statements)
    return list(map(_read, statements))


def _read(statement: Parsed) -> Parsed:
    def jacobian(name: Node, point: Node) -> Node | None:
        match name:
            case Symbol(letter, [f]) if is_plain(f) and looks_like(letter, Custom.JACOBIAN):
                if statement.vocabulary.is_function(f):
                    point = replace(point.rewritten(read), bracketed=False)
                    value, row = Call(f, (point,)).at(name), Transpose(point).at(point)
                    return Derivative(value, (row,), start=name.start, end=point.end)
        return None

    def read(node: Node) -> Node | None:
        if isinstance(node, Call) and len(node.arguments) == 1:
            return jacobian(node.function, node.arguments[0])
        if not isinstance(node, Product):
            return None
        for at, after in enumerate(node.factors[1:]):
            point = after.base if isinstance(after, Transpose) and not after.bracketed else after
            if point.bracketed and (found := jacobian(node.children[at], point)):
                whole = found if point is after else Transpose(found).at(after)
                factors = (*node.children[:at], whole, *node.children[at + 2 :])
                joints = node.joints[:at] + node.joints[at + 1 :]
                return product_of(factors, joints).rewritten(read)
        return None

    if not any(read(node) for side in statement.sides for node in side.walk()):
        return statement
    sides = tuple(side.rewritten(read) for side in statement.sides)
    head = statement.head if sides[0] == statement.sides[0] else None
    return replace(statement, head=head, sides=sides)
