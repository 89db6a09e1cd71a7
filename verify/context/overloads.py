"""Which of the functions that share a name a call means."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeGuard

from verify.context.facts import Definition
from verify.context.meanings import Meanings
from verify.conventions.letters import Custom, looks_like
from verify.syntax.tree import Call, Node, Relation, Symbol
from verify.syntax.trees import as_name, free_names, name_of, random_arguments


def is_density(name: str) -> bool:
    return looks_like(name, Custom.DENSITY)


def parameter_name(parameter: Node) -> Symbol | None:
    """What a parameter binds: `x`, `x_i`, `\\sigma^2`, or the k of `y = k`. Else it is literal."""
    return as_name(parameter.operands[-1] if isinstance(parameter, Relation) else parameter)


def overload(meanings: Meanings, call: Call) -> Definition | None:
    """The function that a call means, told by its separators and then by its arguments' names."""
    if call not in meanings.overloads:
        meanings.overloads[call] = _overload(meanings, call)
    return meanings.overloads[call]


def _overload(meanings: Meanings, call: Call) -> Definition | None:
    options = [m for m in meanings.values(call.function) if isinstance(m, Definition)]
    if meanings.chance.usage.is_law(call):
        options = [m for m in options if not _is_of_other_variables(meanings, m, call)]
    ranked = [(rank, i) for i, m in enumerate(options) if (rank := _misfit(m, call)) is not None]
    if not ranked:
        return None
    (rank, best), *others = sorted(ranked)
    tied = any(r == rank and options[i].pattern == options[best].pattern for r, i in others)
    if tied and is_density(call.function.name):
        return None
    return _with_functions_passed(meanings, options[best], call)


def is_function(node: Node, meanings: Meanings) -> TypeGuard[Symbol]:
    """Whether it is the bare name of a function or a law."""
    vocabulary = meanings.vocabulary
    return isinstance(node, Symbol) and (
        vocabulary.is_function(node) or vocabulary.is_law(node.name)
    )


def _with_functions_passed(meanings: Meanings, definition: Definition, call: Call) -> Definition:
    """L(q^*) is the formula of L(q), with the one function in place of the other."""
    pairs = zip(definition.parameters, call.arguments, strict=False)
    passed: dict[Node, Node] = {
        own: given
        for own, given in pairs
        if own != given and is_function(own, meanings)
        if is_function(given, meanings) or meanings.chance.usage.is_law(given)
    }
    if not passed or not definition.head:
        return definition

    def put(node: Node) -> Node | None:
        new = passed.get(node.function) if isinstance(node, Call) else None
        if not isinstance(node, Call) or not isinstance(new, Call):
            return passed.get(node)
        count = len(random_arguments(new))
        return replace(new, arguments=(*node.arguments[:count], *new.arguments[count:]))

    head = replace(
        definition.head, arguments=tuple(passed.get(p, p) for p in definition.parameters)
    )
    return replace(definition, head=head, body=definition.body.rewritten(put))


def _is_of_other_variables(meanings: Meanings, definition: Definition, call: Call) -> bool:
    """Beside p(x | z), a formula for p(z) is none for p(x)."""
    usage = meanings.chance.usage
    if not definition.head or not usage.is_law(definition.head):
        return False
    own, asked = usage.asked(definition.head), usage.asked(call)
    if (own.law, own.tests, own.given_tests) != (asked.law, asked.tests, asked.given_tests):
        return True
    if len(own.members) != len(asked.members):
        return True
    pairs = zip(own.members, asked.members, strict=False)
    return any(
        a.role != b.role
        and any({a.role, b.role} <= {m.role for m in c.members} for c in usage.all_asked)
        for a, b in pairs
    )


def _misfit(definition: Definition, call: Call) -> tuple[int, ...] | None:
    arguments, parameters = call.arguments, definition.parameters
    if not definition.head or len(arguments) > len(parameters):
        return None
    strangers = namesakes = 0
    for parameter, argument in zip(parameters, arguments, strict=False):
        name = None if parameter in definition.literals else parameter_name(parameter)
        if argument == parameter:
            strangers -= name is None
            continue
        # p(x | z) is another density than p(z | x).
        swapped = argument in parameters and "|" in call.separators and is_density(definition.name)
        if name is None or swapped or not _fits(parameter, argument):
            return None
        unasked = isinstance(argument, Relation) and not isinstance(parameter, Relation)
        value = argument.children[0] if unasked else argument
        strangers += name.name not in {stem.rstrip("'") for stem in free_names(value)}
        namesakes += 1  # such as x_0 for x_1
    own, used = definition.head.separators, call.separators
    if own == used and len(arguments) == len(parameters):
        return 0, strangers, namesakes
    if len(arguments) < len(parameters) and ";" in own[: len(used)] and set(used) == {","}:
        return None  # B(a, b) is no short form of B(x; a, b)
    if is_density(definition.name) and arguments:
        # p(x), p(x, z) and p(x | z) differ, but p(x; t) may be written p(x | t) or p(x).
        dropped = own[len(used) : len(used) + 1]
        alike = own[: len(used)].replace(";", "|")[:1] == used.replace(";", "|")[:1]
        if strangers or not alike or (dropped and dropped != ";" and ";" not in used):
            return None
    return 1, strangers, namesakes


def _fits(parameter: Node, argument: Node) -> bool:
    """An argument such as `y = 1` must set what the parameter sets."""
    if not isinstance(argument, Relation):
        return True
    same = not isinstance(parameter, Relation) or (
        name_of(argument.operands[0]) == name_of(parameter.operands[0])
    )
    return argument.sign == "=" and same
