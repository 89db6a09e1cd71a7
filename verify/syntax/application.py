"""Arguments after a formula that stands for a function: `\\frac{df}{dx}(0)` and `(f + g)(x)`."""

from __future__ import annotations

from verify.problems import Unreadable
from verify.syntax import brackets
from verify.syntax.cursor import Cursor
from verify.syntax.printing import latex
from verify.syntax.tokens import closing
from verify.syntax.tree import (
    Add,
    Applied,
    Call,
    Derivative,
    Evaluated,
    Joint,
    Negate,
    Node,
    Product,
    Symbol,
)


def applied(cursor: Cursor, base: Node) -> Node:
    """A sum in the bracket is a factor, as in Taylor's `\\frac{df}{dx}(x - a)`."""
    slope = base if isinstance(base, Derivative) and isinstance(base.body, Symbol) else None
    if cursor.peek() != "(" or not (slope or base.bracketed):
        return base
    functions = _uncalled(cursor, slope.body if slope else base)
    terms = base.terms if isinstance(base, Add) else (base,)
    if not slope and not all(_uncalled(cursor, term) for term in terms):
        return base
    end = closing(cursor.tokens, cursor.position)
    values, separators = brackets.parsed_arguments(cursor, cursor.tokens[cursor.position + 1 : end])
    if not separators and (isinstance(values[0], Add | Negate) or _uncalled(cursor, values[0])):
        return base
    if slope and not functions:
        if separators or values[0] in slope.variables:
            raise Unreadable(
                f"{latex(slope.body)} has no parameters, so this bracket could be a point or a "
                r"factor. Write \big|_{x = a} or \cdot",
                cursor.here,
            )
        return base
    cursor.position = end + 1
    calls = [cursor.since(f.start, Call(f, values, separators)) for f in functions]
    if base == Product(tuple(functions), (Joint.ENTRYWISE,) * (len(functions) - 1)):
        composed = calls[-1]
        for outer in reversed(functions[:-1]):
            composed = cursor.since(base.start, Call(outer, (composed,)))
        return composed
    return cursor.since(base.start, Applied(base, tuple(calls)))


def _uncalled(cursor: Cursor, node: Node) -> list[Symbol]:
    """The names of functions that stand in a formula without their arguments."""
    match node:
        case Symbol():
            return [node] if cursor.vocabulary.is_function(node) else []
        case Applied() | Evaluated():
            return []
    inside = node.arguments if isinstance(node, Call) else node.children
    return [function for part in inside for function in _uncalled(cursor, part)]
