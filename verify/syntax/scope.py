"""How far an operator runs, where the terms beside it show that."""

from __future__ import annotations

from dataclasses import replace

from verify.syntax.tree import Add, Call, Derivative, Negate, Node, Over, Product, Row
from verify.syntax.trees import bound_by, free_names, random_arguments
from verify.syntax.vocabulary import built_in_function

_Later = list[tuple[Node, set[str]]]  # the later terms, last first, with their free names


def shorten_derivatives(terms: list[Node]) -> list[Node]:
    """In \\nabla f g + f \\nabla g, as the product rule is written, the first ends with f."""
    slopes = {slope for term in terms for slope in term.find(Derivative)}

    def shortened(term: Node) -> Node:
        match term:
            case Derivative(Product([first, second], bracketed=False) as body, prefix=True):
                is_a_rule = any(
                    first in p.factors for t in terms for p in t.find(Product) if p != body
                )
                if is_a_rule and replace(term, body=second) in slopes and not term.bracketed:
                    own = replace(term, body=first, end=first.end)
                    return replace(body, factors=(own, second), start=term.start)
        return term

    return list(map(shortened, terms))


def extend_sums(terms: list[Node]) -> list[Node]:
    """Over later terms, for as long as they use its index."""
    done: _Later = []
    for term in reversed(terms):
        extended = _extended(term, done) if done else term
        done.append((extended, _used_names(extended) if len(terms) > 1 else set()))
    return [term for term, _ in reversed(done)]


def _used_names(term: Node) -> set[str]:
    """A divergence sums over the variables of its laws itself."""

    def conditions(node: Node) -> Node | None:
        if not isinstance(node, Call) or built_in_function(node.function) != "kl":
            return None
        laws = (law for law in node.arguments if isinstance(law, Call))
        return Row(tuple(a for law in laws for a in law.arguments[len(random_arguments(law)) :]))

    return free_names(term.rewritten(conditions))


def _extended(node: Node, later: _Later) -> Node:
    """The node with the open sums at its right end extended, by terms taken from `later`."""
    match node:
        case Negate(last) | Over(body=last) | Derivative(body=last) | Product([*_, last]):
            if node.bracketed or last.end < node.end:
                return node
        case _:
            return node
    inner, taken = _extended(last, later), 0
    if isinstance(node, Over):
        indices = {symbol.name for symbol in bound_by(node)}
        using = [i for i, (_, names) in enumerate(later) if names & indices]
        whole_side = node.operator.startswith("arg")
        taken = len(later) if whole_side else len(later) - min(using, default=len(later))
    if taken:
        terms = (inner, *(later.pop()[0] for _ in range(taken)))
        inner = Add(terms, start=inner.start, end=terms[-1].end)
    changed = node.mapped(lambda child: inner if child is last else child)
    return replace(changed, end=max(node.end, inner.end))
