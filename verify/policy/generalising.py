"""Readings of two sides of which the author's is a special case."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from verify.context.chance.model import Supposed
from verify.context.chance.notation import as_moment, lag_of
from verify.context.draws import random_in
from verify.context.facts import (
    END,
    Declaration,
    Definition,
    Meaning,
    Open,
    Origin,
    Scope,
    Variable,
)
from verify.context.meanings import Meanings, spellings
from verify.context.overloads import overload, parameter_name
from verify.context.spaces import Space
from verify.conventions.phrases import Trait, implied
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Applied,
    Between,
    Call,
    Derivative,
    Differential,
    Evaluated,
    Expectation,
    Node,
    Symbol,
)
from verify.syntax.trees import bound_by, free_names, name_of, unprimed
from verify.syntax.vocabulary import Pattern, built_in_function

Generalised = tuple[Sequence[Node], Meanings]


def with_fewer_formulas(sides: Sequence[Node], meanings: Meanings) -> Iterator[Generalised]:
    """With none; with those of the names that one side lacks; and with all."""
    named = meanings.reached(*sides)
    free = [m for m in named if isinstance(m, Definition) and _can_be_freed(m, sides, meanings)]
    shared = [m for m in free if all(m.name in spellings(side) for side in sides)]
    for dropped in dict.fromkeys(map(tuple, (free, shared, []))):
        yield sides, _generalised(meanings, dropped, sides)
    if apart := _with_members_apart(sides, _generalised(meanings, free, sides)):
        yield apart


def _can_be_freed(definition: Definition, sides: Sequence[Node], meanings: Meanings) -> bool:
    """Not if its formula hides something that the link sums over, varies or averages."""
    if definition.origin is not Origin.WRITTEN:
        return False
    shown = {name_of(parameter_name(p)) for p in definition.parameters} | set(
        map(name_of, definition.slots)
    )
    hidden = meanings.reach(definition.body) - shown - meanings.sizes.keys()
    if definition.head and meanings.chance.usage.is_law(definition.head):
        return not any(any(side.find(Derivative)) for side in sides)
    for node in (node for side in sides for node in side.walk()):
        if isinstance(node, Differential | Evaluated | Applied | Between):
            return False
        if isinstance(node, Derivative):
            varied = {name for variable in node.variables for name in free_names(variable)}
            if not varied or varied & hidden:
                return False
        if hidden & {symbol.name for symbol in bound_by(node)}:
            return False
        if as_moment(node) and (random_in(meanings, definition.body) or node.children[1:]):
            return False
    return True


def _generalised(
    meanings: Meanings, dropped: Sequence[Definition], sides: Sequence[Node]
) -> Meanings:
    """The definitions give way to free symbols, and arrays keep their ranks but not their sizes."""
    usage, added = meanings.chance.usage, list[Meaning]()
    laws = [d for d in dropped if d.head and usage.is_law(d.head)]
    for definition in dropped:
        if definition.head and definition not in laws and not meanings.declared(definition.symbol):
            added.append(_function_like(definition.symbol, definition.pattern))
    calls = (call for side in sides for call in side.find(Call))
    heads = dict.fromkeys(call.function for call in calls if _is_unknown(call, meanings))
    added += [_function_like(head, tuple(map(latex, head.indices))) for head in heads]
    named = meanings.reached(*sides)
    arrays = [
        m
        for m in named
        if isinstance(m, Variable) and m.facts and m.space.shape and not m.space.is_function
    ]
    # In a sum over n, the size of x \in R^n cannot be any other letter.
    bound = {s.name for side in sides for node in side.walk() for s in bound_by(node)}
    arrays = [a for a in arrays if not any(bound & set(n.names) for n in a.space.shape or ())]
    added += map(_of_any_size, arrays)
    steps = any(lag_of(argument) for d in laws for argument in d.parameters)
    chance = replace(meanings.chance, supposed=Supposed.USUAL) if steps else meanings.chance
    return replace(meanings.changed(added, [*dropped, *arrays]), chance=chance)


def _is_unknown(call: Call, meanings: Meanings) -> bool:
    """Whether nothing in force says what the function is."""
    head = unprimed(call.function)
    known = built_in_function(head) or as_moment(call) or meanings.chance.usage.is_law(call)
    declared = meanings.declared(head)
    return not (known or overload(meanings, call) or (declared and declared.space.is_function))


def _function_like(symbol: Symbol, pattern: Pattern) -> Variable:
    function = guessed_variable(unprimed(symbol), pattern, Space.of(Trait.FUNCTION))
    return replace(function, open=Open.DOMAIN)


def guessed_variable(symbol: Symbol, pattern: Pattern, space: Space) -> Variable:
    name: dict[str, Any] = {"symbol": symbol, "pattern": pattern, "space": space}
    span = symbol.start, symbol.end
    fact = Declaration(span=span, origin=Origin.GUESSED, scope=Scope(range(END)), **name)
    return Variable(**name, facts=(fact,))


def _of_any_size(array: Variable) -> Variable:
    shape = array.space.shape or ()
    if len(shape) > 2 or not all(size.names for size in shape):
        return array
    kind = (
        Trait.VECTOR if len(shape) == 1 else Trait.SQUARE if shape[0] == shape[1] else Trait.MATRIX
    )
    return replace(
        array, space=replace(array.space, shape=None, traits=array.space.traits | implied(kind))
    )


def _with_members_apart(
    sides: Sequence[Node], meanings: Meanings
) -> tuple[Sequence[Node], Meanings] | None:
    """x_t and x_{t-1} as two names, if nothing sums over t."""
    bound = {s.name for side in sides for node in side.walk() for s in bound_by(node)}
    added: dict[str, Variable] = {}

    def apart(node: Node) -> Node | None:
        if isinstance(node, Call) and meanings.chance.usage.is_law(node):
            return node
        if not isinstance(node, Symbol) or not (lag := lag_of(node)) or lag[0] in bound:
            return None
        found = meanings.meaning(node)
        if isinstance(found, Definition) or meanings.vocabulary.is_function(node):
            return node
        own = Symbol(latex(node)).at(node)
        if found and found.facts and found.slots:
            fact = replace(found.facts[0], span=found.facts[0].span)
            added.setdefault(
                own.name,
                replace(
                    found, symbol=own, pattern=(), ranges=(), facts=(fact,), has_namesake=False
                ),
            )
        return own

    if any(
        isinstance(n, Derivative | Expectation) or as_moment(n)
        for side in sides
        for n in side.walk()
    ):
        return None
    changed = [side.rewritten(apart) for side in sides]
    return None if changed == list(sides) else (changed, meanings.changed(added.values()))
