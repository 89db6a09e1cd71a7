"""Which of the functions that share a name a call means."""

from __future__ import annotations

from verify.notation.meaning.declarations import as_name
from verify.notation.meaning.meanings import Definition, Meanings, is_density
from verify.notation.syntax.tree import Node, free_names


def parameter_name(parameter: Node) -> Node | None:
    """What a parameter binds: `x`, `x_i`, `\\sigma^2`, or the k of `y = k`. Else it is literal."""
    return as_name(parameter[-1] if parameter.kind == "relation" else parameter)


def overload(meanings: Meanings, node: Node) -> Definition | None:
    """The function that a call means, told by its separators and then by its arguments' names."""
    options = [m for m in meanings.values(node[0]) if isinstance(m, Definition) and m.head]
    ranked = [(rank, i) for i, m in enumerate(options) if (rank := _misfit(m, node)) is not None]
    if not ranked:
        return None
    best, *others = sorted(ranked)
    tied = [
        i
        for rank, i in others
        if rank == best[0] and options[i].pattern == options[best[1]].pattern
    ]
    return None if tied and is_density(node[0].text) else options[best[1]]


def _misfit(definition: Definition, node: Node) -> tuple[int, ...] | None:
    arguments, parameters = node.children[1:], definition.parameters
    if len(arguments) > len(parameters):
        return None
    strangers = 0
    for parameter, argument in zip(parameters, arguments, strict=False):
        name = None if parameter in definition.literals else parameter_name(parameter)
        if name is None and argument != parameter:
            return None
        if argument.kind == "relation" and argument.text != "=" and argument != parameter:
            return None
        if parameter.kind == argument.kind == "relation" and argument[0].text != parameter[0].text:
            return None
        value = (
            argument[0]
            if argument.kind == "relation" and parameter.kind != "relation"
            else argument
        )
        given = {stem.rstrip("'") for stem in free_names(value)}
        strangers += name is not None and name.text not in given and argument != parameter
        strangers -= name is None
    own, used = definition.head.text[1:], node.text[1:]
    if own == used and len(arguments) == len(parameters):
        return 0, strangers
    if is_density(definition.name) and arguments:
        # p(x), p(x, z) and p(x | z) differ, but p(x; t) may be written p(x | t) or p(x).
        dropped = own[len(used) : len(used) + 1]
        alike = own[: len(used)].replace(";", "|")[:1] == used.replace(";", "|")[:1]
        if strangers or not alike or (dropped and dropped != ";" and ";" not in used):
            return None
    return 1, strangers
