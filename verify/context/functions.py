"""Guess which names with no formula are functions, since that decides how a bracket is parsed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeGuard

from verify.conventions.laws import SPELLED
from verify.conventions.letters import Custom, is_a, looks_like
from verify.syntax.lexicon import MOMENTS, word_of
from verify.syntax.tree import Call, Derivative, Node, Number, Power, Product, Symbol, Transpose
from verify.syntax.trees import is_plain, unprimed
from verify.syntax.vocabulary import Vocabulary, built_in_function


def called_as_a_rule(trees: Sequence[Node], vocabulary: Vocabulary) -> list[Symbol]:
    """The unknown names of one section that are followed by a bracket more often than not."""
    votes: Counter[str] = Counter()
    first: dict[str, Symbol] = {}
    separators: dict[str, set[str]] = defaultdict(set)

    def vote(symbol: Symbol, count: int) -> None:
        votes[unprimed(symbol).name] += count
        if count > 0:
            first.setdefault(unprimed(symbol).name, unprimed(symbol))

    for node in (node for tree in trees for node in tree.walk()):
        match node:
            case Call(function):
                vote(function, 3)
                separators[unprimed(function).name].add(node.separators.replace(";", "|"))
            case Product(factors):
                for factor, after in pairwise(factors):
                    before = factor.body if _is_a_gradient(factor) else factor
                    is_raised = isinstance(after, Power | Transpose) and not after.bracketed
                    bracket = after.children[0] if is_raised else after
                    # Nobody brackets a lone symbol to multiply by it.
                    lone = isinstance(after, Symbol) and bracket is after
                    if (
                        isinstance(before, Symbol)
                        and bracket.bracketed
                        and (lone or _is_usual(before))
                    ):
                        # 2\pi(a + b) is a product, though \pi(a) is a policy.
                        constant = is_a(before.name, Custom.BUILT_IN) and not (
                            before.indices or isinstance(bracket, Symbol)
                        )
                        vote(before, -3 if constant or before in bracket.walk() else 2)
            case Symbol() if not node.name.endswith("'"):
                vote(node, -1)
    return [
        replace(symbol, bracketed=False)
        for name, symbol in first.items()
        if votes[name] > 0
        and not vocabulary.owns(name)
        and not built_in_function(symbol)
        and all(is_plain(i) or isinstance(i, Number) for i in symbol.indices)
        and name not in MOMENTS
        and not vocabulary.is_law(name)
        and (word_of(name) or "").lower() not in SPELLED
        # p(x, z) and p(x | z) are different functions, and no one declaration covers both.
        and len(separators[name] - {""}) <= 1
    ]


def _is_a_gradient(node: Node) -> TypeGuard[Derivative]:
    return isinstance(node, Derivative) and not node.variables


def _is_usual(symbol: Symbol) -> bool:
    return looks_like(symbol.name, Custom.FUNCTION) or bool(word_of(symbol.name))
