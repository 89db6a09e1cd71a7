"""Arguments after a formula that stands for a function: `\\frac{df}{dx}(0)` and `(f + g)(x)`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.problems import Unreadable
from verify.notation.syntax import brackets
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tokens import closing
from verify.notation.syntax.tree import Node

if TYPE_CHECKING:
    from verify.notation.syntax.parser import Parser


def applied(parser: Parser, base: Node) -> Node:
    """A sum in the bracket is a factor, as in Taylor's `\\frac{df}{dx}(x - a)`."""
    is_derivative = base.kind == "derivative" and base[0].kind == "symbol"
    if parser.peek() != "(" or not (is_derivative or base.bracketed):
        return base
    functions = _uncalled(parser, base[0] if is_derivative else base)
    terms = base.children if base.kind == "add" else (base,)
    if not is_derivative and not all(_uncalled(parser, term) for term in terms):
        return base
    end = closing(parser.tokens, parser.position)
    parts, separators = brackets.arguments(parser.tokens[parser.position + 1 : end])
    values, separators = brackets.parsed_arguments(parser, parts, separators)
    is_factor = not separators and (
        values[0].kind in ("add", "negate") or _uncalled(parser, values[0])
    )
    if not functions and not is_factor and (separators or values[0] in base.children[1:]):
        raise Unreadable(
            f"{latex(base[0])} has no parameters, so this bracket could be a point or a factor. "
            r"Write \big|_{x = a} or \cdot",
            parser.here,
        )
    if not functions or is_factor:
        doubt = f"the bracket after {latex(base)} is read as a factor, and not as its argument"
        return replace(base, doubt=doubt) if functions or not is_factor else base
    parser.position = end + 1
    calls = [parser.node("call", "(" + separators, [f, *values], f.start) for f in functions]
    if base.kind == "product" and set(base.text) == {"o"} and base.children == tuple(functions):
        composed = calls[-1]
        for outer in reversed(functions[:-1]):
            composed = parser.node("call", "(", [outer, composed], base.start)
        return composed
    return parser.node("at", "(", [base, *calls], base.start)


def _uncalled(parser: Parser, node: Node) -> list[Node]:
    """The names of functions that stand in a formula without their arguments."""
    if node.kind == "symbol":
        return [node] * parser.vocabulary.is_function(node)
    inside = () if node.kind == "at" else node.children[node.kind == "call" :]
    return [function for part in inside for function in _uncalled(parser, part)]
