"""Put one side of an equation in place of the other, wherever a tree has it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.syntax.tree import (
    Add,
    Call,
    Derivative,
    Differential,
    Expectation,
    Integral,
    Joint,
    Node,
    Over,
    Product,
    Symbol,
)
from verify.syntax.trees import bound_by, free_names, is_plain, product_of, shifted, subscripts_of


def substituted(tree: Node, old: Node, new: Node, everywhere: bool) -> Node:
    """Unless the equation is true `everywhere`, it is kept out of operators that vary its names."""
    names = free_names(old) | free_names(new)

    def put(node: Node) -> Node:
        if letters := _letters_for(old, node) if everywhere else None:
            return in_place(new.rewritten(letters.get), node)
        if later := _at_another_step(old, new, node) if everywhere else None:
            return in_place(later, node)
        if node == old:
            return in_place(new, node)
        if isinstance(node, Symbol) or (not everywhere and _varies(node, names)):
            return node
        if isinstance(node, Over | Integral | Expectation | Derivative):
            captured = {s.name for s in bound_by(node)} & (free_names(new) - free_names(old))
            is_varied = isinstance(node, Derivative) and old in node.variables
            return node if captured or is_varied else replace(node, body=put(node.body))
        if isinstance(node, Call):
            return replace(node, arguments=tuple(map(put, node.arguments)))
        return _in_a_part(node.mapped(put), old, new)

    return put(tree)


def in_place(new: Node, place: Node) -> Node:
    return replace(new.at(place), bracketed=isinstance(new, Add | Product))


def _varies(node: Node, names: set[str]) -> bool:
    bound = {symbol.name for symbol in bound_by(node)}
    return isinstance(node, Derivative | Differential) or not bound.isdisjoint(names)


def _letters_for(old: Node, node: Node) -> dict[Node, Node] | None:
    """What is said of x_{t+1} is said of x_{s+1}."""
    if not (isinstance(old, Symbol) and isinstance(node, Symbol)) or old.name != node.name:
        return None
    own, other = (
        [part for index in subscripts_of(symbol) for part in index.walk() if is_plain(part)]
        for symbol in (old, node)
    )
    letters: dict[Node, Node] = dict(zip(own, other, strict=False))
    steps = any(isinstance(index, Add) for index in subscripts_of(old))
    return letters if steps and old.rewritten(letters.get) == node else None


def _at_another_step(old: Node, new: Node, node: Node) -> Node | None:
    """A formula for G_t that is no recurrence gives G_{t+1} too."""
    match old, node:
        case Symbol(name, [Symbol(_, ()) as step]), Symbol(same, [Add() as index]) if name == same:
            is_shifted = (shifted(index) or "?")[0] == step.name
            if is_shifted and step.name in free_names(new) and name not in free_names(new):
                return new.rewritten(lambda part: index if part == step else None)
    return None


def _in_a_part(node: Node, old: Node, new: Node) -> Node:
    """Some neighbouring factors of a product, or some terms of a sum."""
    if isinstance(node, Add) and isinstance(old, Add) and set(old.terms) < set(node.terms):
        rest = list(node.terms)
        for term in old.terms:
            if term not in rest:
                return node
            rest.remove(term)
        return replace(node, terms=(in_place(new, node), *rest))
    if isinstance(node, Product) and isinstance(old, Product):
        at = _position(node.factors, old.factors)
        if at is not None and {*node.joints, *old.joints} == {Joint.NONE}:
            after = node.factors[at + len(old.factors) :]
            return product_of([*node.factors[:at], in_place(new, node), *after]).at(node)
    return node


def _position(whole: Sequence[Node], part: Sequence[Node]) -> int | None:
    return next((i for i in range(len(whole)) if whole[i : i + len(part)] == part), None)
