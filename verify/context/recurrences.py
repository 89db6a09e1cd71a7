"""Families that are defined step by step, each from the members before: h_t = f(h_{t-1})."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from verify.context.facts import Definition
from verify.context.meanings import Meanings
from verify.syntax.tree import MINUS_ONE, Add, Node, Number, Symbol, Upper
from verify.syntax.trees import free_values, subscripts_of


def circle_of(definition: Definition, meanings: Meanings) -> list[Definition]:
    """The families of its recurrence, if any, in the order in which a step computes them."""
    if (
        not definition.slots
        or definition.head
        or definition.name not in meanings.mentions(definition)
    ):
        return []
    reached = _reached(definition, meanings)
    circle = [d for d in reached if definition in _reached(d, meanings)]
    lags = [
        (user, used, _lag(user, used, s))
        for user in circle
        for s, used in _uses(user, meanings)
        if used in circle
    ]
    if any(lag is None for _, _, lag in lags):
        return []
    order = TopologicalSorter[Definition](dict.fromkeys(sorted(circle, key=lambda d: d.at), ()))
    for user, used, lag in lags:
        if not lag:
            order.add(user, used)
    try:
        return list(order.static_order())
    except CycleError:
        return []


def carried(circle: Sequence[Definition], meanings: Meanings) -> set[Definition]:
    """Those whose earlier member is used, and which so need a first value."""
    pairs = ((user, *use) for user in circle for use in _uses(user, meanings))
    return {used for user, s, used in pairs if used in circle and _lag(user, used, s)}


def first_member(definition: Definition, meanings: Meanings) -> tuple[int, Symbol | None]:
    """Its number, and its name if the note gives it a meaning of its own, as h_0."""
    for number in (0, 1):
        symbol = member(definition, Number(str(number)))
        found = meanings.meaning(symbol)
        if found and any(label == str(number) for label in found.pattern):
            return number, symbol
    return 0, None


def member(definition: Definition, step: Node) -> Symbol:
    """The name with this in place of its step, and without its later indices."""
    place, indices = definition.pattern.index(None), definition.symbol.indices
    index = Upper(step) if isinstance(indices[place], Upper) else step
    later = [i for i, label in zip(indices, definition.pattern, strict=True) if label][place:]
    return replace(definition.symbol, indices=(*indices[:place], index, *later))


def one_step_earlier(head: Symbol, body: Node) -> tuple[Symbol, Node] | None:
    """h_{t+1} = f(h_t), written as h_t = f(h_{t-1})."""
    match subscripts_of(head):
        case [Add([Symbol() as step, Number("1")]) as later, *_]:
            earlier = Add((step, MINUS_ONE)).at(step)

            def shifted(node: Node) -> Node | None:
                return step if node == later else earlier if node == step else None

            return head.mapped(lambda i: i.rewritten(shifted)), body.rewritten(shifted)
    return None


def _uses(definition: Definition, meanings: Meanings) -> Iterator[tuple[Symbol, Definition]]:
    for symbol in free_values(definition.body):
        if isinstance(found := meanings.meaning(symbol), Definition):
            yield symbol, found


def _reached(start: Definition, meanings: Meanings) -> list[Definition]:
    found, waiting = list[Definition](), [start]
    while waiting:
        new = {used: None for _, used in _uses(waiting.pop(), meanings) if used not in found}
        found += new
        waiting += new
    return found


def _lag(user: Definition, used: Definition, symbol: Symbol) -> int | None:
    """0 for the same step, 1 for the one before, and None for any other."""
    given = used.takes(symbol)
    if not (user.slots and used.slots and given):
        return None
    steps: dict[Node, int] = {user.slots[0]: 0, Add((user.slots[0], MINUS_ONE)): 1}
    return steps.get(given[0])
