"""Sums that are not written as they are meant: implied ones, and those with a turned limit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from verify.context.parsed import Parsed
from verify.context.sentences import Sentence
from verify.conventions.letters import Custom, is_a
from verify.conventions.words import Cue, has_cue
from verify.syntax.printing import latex
from verify.syntax.tree import ZERO, Index, Node, Over, Product, Relation, Symbol
from verify.syntax.trees import bound_by, free_symbols, is_plain


def with_implied_sums(statements: Sequence[Parsed], sentences: Sequence[Sentence]) -> list[Parsed]:
    said = [
        sentence.start
        for sentence in sentences
        if has_cue(sentence.texts, Cue.SUMMATION) and not has_cue(sentence.texts[:6], Cue.DENYING)
    ]
    return [_summed(s) if said and s.start > said[0] else s for s in statements]


def with_counters_first(statement: Parsed) -> Parsed:
    """\\sum_{i \\ne j} runs over j, if only i has a use outside it."""

    def turned(node: Node) -> Node | None:
        if not (pair := _unequal_letters(node)) or pair[0] not in outside or pair[1] in outside:
            return None
        limit = Relation((r"\ne",), pair[::-1]).at(node.children[1])
        return node.mapped(lambda c: limit if c is node.children[1] else c.rewritten(turned))

    rest = (s.rewritten(lambda n: ZERO if _unequal_letters(n) else None) for s in statement.sides)
    if not any(_unequal_letters(node) for side in statement.sides for node in side.find(Over)):
        return statement
    outside = {symbol for side in rest for symbol in free_symbols(side)}
    return replace(statement, sides=tuple(side.rewritten(turned) for side in statement.sides))


def _unequal_letters(node: Node) -> tuple[Node, ...]:
    match node:
        case Over(limits=[Relation([r"\ne"], pair)]) if all(map(is_plain, pair)):
            return pair
    return ()


def _summed(statement: Parsed) -> Parsed:
    left = statement.sides[0]
    free = _letters(_with_sums(left, set()))
    return replace(statement, sides=tuple(_with_sums(side, free) for side in statement.sides))


def _with_sums(node: Node, free: set[Symbol]) -> Node:
    """Each sum covers the smallest product in which its index stands twice."""
    if isinstance(node, Over):
        free = free | set(bound_by(node))
    if isinstance(node, Symbol):
        counts = Counter(index for index in node.indices if is_plain(index))
    else:
        node = node.mapped(lambda child: _with_sums(child, free))
        factors = node.factors if isinstance(node, Product) else ()
        counts = Counter(letter for factor in factors for letter in _letters(factor))
    for letter in sorted((i for i, n in counts.items() if n > 1 and i not in free), key=latex):
        node = Over("sum", node, (letter,), bracketed=True).at(node)
    return node


def _letters(node: Node) -> set[Symbol]:
    below = {i for part in node.find(Symbol) for i in part.indices if is_plain(i)}
    below |= {i for part in node.find(Index) for i in part.indices if is_plain(i)}
    return {s for s in free_symbols(node) if s in below and is_a(s.name, Custom.MAY_COUNT)}
