"""A series over the odd or the even numbers, as one over all numbers."""

from __future__ import annotations

from dataclasses import replace

from verify.problems import Unreadable
from verify.syntax.lexicon import word_of
from verify.syntax.tokens import Token, closing, split, text_at
from verify.syntax.tree import ONE, TWO, Add, Infinity, Node, Number, Over, Relation, Symbol
from verify.syntax.trees import equation, product_of, whole_number


def without_parity(below: list[Token]) -> tuple[list[Token], str]:
    """The n = 1 and the "odd" of `n = 1, n \\text{ odd}`."""
    is_stacked = text_at(below, 0) == "{" and closing(below, 0) == len(below) - 1
    match split(below[1:-1] if is_stacked else below, r"\\", ","):
        case [start, [letter, word]] if start and letter.text == start[0].text:
            parity = word_of(word.text).removeprefix("is ")
            if parity in ("odd", "even"):
                return start, parity
    return below, ""


def every_other(over: Over, parity: str) -> Over:
    match over:
        case Over(_, body, [Relation(["="], [Symbol(_, ()) as counter, start])], Infinity()):
            if (first := whole_number(start)) is not None:
                is_odd, double = parity == "odd", product_of([TWO, counter])
                value: Node = Add((double, ONE)) if is_odd else double
                value = replace(value, bracketed=True)
                body = body.rewritten(lambda node: value.at(node) if node == counter else None)
                lowest = Number(str((first + 1 - is_odd) // 2))
                return replace(over, body=body, limits=(equation(counter, lowest),))
    raise Unreadable(f"only a series from a number on can run over {parity} numbers", over.start)
