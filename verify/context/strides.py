"""Beside a_k, the subscript of a_{2k} is a product, and not a row and a column."""

from __future__ import annotations

from dataclasses import replace

from verify.context.parsed import Parsed
from verify.syntax.tree import Node, Number, Symbol
from verify.syntax.trees import is_plain, product_of, whole_number


def with_strides(statement: Parsed) -> Parsed:
    symbols = (symbol for side in statement.sides for symbol in side.find(Symbol))
    sequences = {symbol.name for symbol in symbols if len(symbol.indices) == 1}

    def joined(node: Node) -> Node | None:
        match node:
            case Symbol(name, [Number() as step, letter]) if name in sequences and is_plain(letter):
                if (whole_number(step) or 0) > 1 and step.end == letter.start:
                    return replace(node, indices=(product_of([step, letter]),))
        return None

    if not any(joined(node) for side in statement.sides for node in side.walk()):
        return statement
    return replace(statement, sides=tuple(side.rewritten(joined) for side in statement.sides))
