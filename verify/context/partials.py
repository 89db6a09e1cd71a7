"""Which partial derivatives hold the other defined names fixed. The rest are total."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.outline import Outline
from verify.context.parsed import Parsed
from verify.conventions.letters import Custom, is_a
from verify.conventions.words import Cue
from verify.syntax.tree import Applied, Derivative, Holding, Node, Sign, Symbol
from verify.syntax.trees import as_name, free_names

Key = tuple[str, str]  # the names above and below


def with_partials(statements: Sequence[Parsed], outline: Outline) -> list[Parsed]:
    formulas: dict[str, set[str]] = {}
    for statement in statements:
        if name := statement.defined:
            formulas.setdefault(name.name, free_names(statement.sides[1]))
    every = [(s, node) for s in statements for side in s.sides for node in side.find(Derivative)]
    nodes = {key[1] for _, node in every if (key := _key(node)) and is_a(key[0], Custom.LOSS)}
    holdings: dict[tuple[int, Key], Holding] = {}
    for statement, node in every:
        if not (key := _key(node)):
            continue
        place = outline.section(statement.start), key
        twin = replace(node, sign=Sign.TOTAL)
        beside_total = any(twin in side.walk() for side in statement.sides)
        if node.sign is Sign.PARTIAL and (beside_total or _says_local(statement)):
            holdings[place] = Holding()
        elif node.sign is Sign.TOTAL:
            holdings.setdefault(place, Holding(stated=False))
        elif arguments := _other_arguments(statement, node):
            holdings.setdefault(place, Holding(arguments, stated=False))
        elif key[0] in nodes and (others := formulas.get(key[0], set()) & nodes - set(key)):
            # The loss is differentiated by each of these, so each is a node of the graph.
            holdings.setdefault(place, Holding(frozenset(others), stated=False))

    def marked(statement: Parsed) -> Parsed:
        def mark(node: Node) -> Node | None:
            if not isinstance(node, Derivative) or node.sign is not Sign.PARTIAL:
                return None
            key = _key(node)
            holding = key and holdings.get((outline.section(statement.start), key))
            return replace(node, holding=holding) if holding else None

        return replace(statement, sides=tuple(side.rewritten(mark) for side in statement.sides))

    return list(map(marked, statements)) if holdings else list(statements)


def _key(node: Derivative) -> Key | None:
    if len(node.variables) != 1:
        return None
    body, variable = as_name(node.body), as_name(node.variables[0])
    return (body.name, variable.name) if body and variable else None


def _other_arguments(statement: Parsed, node: Derivative) -> frozenset[str]:
    """In f_x + f_y y', each derivative of the function f holds its other argument fixed."""
    if not (isinstance(node.body, Symbol) and statement.vocabulary.is_function(node.body)):
        return frozenset()
    if any(found.body == node for side in statement.sides for found in side.find(Applied)):
        return frozenset()  # it is taken at a point of its own
    beside = (other for side in statement.sides for other in side.find(Derivative))
    keys = {_key(o) for o in beside if o.body == node.body and o.sign is Sign.PARTIAL}
    return frozenset(key[1] for key in keys - {_key(node)} if key)


def _says_local(statement: Parsed) -> bool:
    clause = statement.clause
    if clause.says(Cue.HOLDING) and clause.says(Cue.FIXED):
        return clause.says(Cue.OTHERS)
    return clause.says(Cue.LOCAL) and not clause.says(Cue.UPSTREAM)
