"""Calls: which of a name's functions is meant, and what its parameters rebind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.meaning import (
    algebra,
    built_in,
    expectations,
    names,
    slopes,
)
from verify.notation.meaning.declarations import Space, as_name
from verify.notation.meaning.meanings import Definition, Variable, is_density
from verify.notation.meaning.overloads import overload, parameter_name
from verify.notation.meaning.terms import Term
from verify.notation.problems import Misfit, Undeclared, Unreadable
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, unwrapped
from verify.notation.syntax.vocabulary import built_in_function

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Bindings, Resolver

_MATRIX_KINDS = ("transpose", "norm", "index", "row", "column", "over", "integral", "expectation")


def call(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    """A call with no arguments is a bare name, and takes the current values."""
    head, meanings = node[0], resolver.meanings
    if definition := overload(meanings, node):
        return _defined(resolver, definition, node, bindings)
    arbitrary = meanings.declared(head)
    if arbitrary and arbitrary.space.kind == "function":
        return _arbitrary(resolver, arbitrary, node, bindings)
    if head.text.endswith("'") and len(node.children) <= 2:
        plain = node.with_children(replace(head, text=head.text[:-1]), *node.children[1:])
        return at_argument(resolver, plain, bindings, entrywise=True)
    if restates_arguments(resolver, head, node.children[1:], bindings, called=True):
        return resolver.term(head, bindings)
    name = built_in_function(head)
    if name == "kl":
        return expectations.divergence(resolver, node, bindings)
    if name and len(node.children) > 1:
        values = [resolver.term(argument, bindings) for argument in node.children[1:]]
        result = built_in.apply(resolver.graph, name, values)
        return names.indexed(resolver, result, head.children, bindings)
    if head.text in (r"\mathbb{E}", r"\operatorname{Var}") and not meanings.vocabulary.owns(
        head.text
    ):
        raise Misfit(
            rf"{latex(node)} does not say over what. Add the law: {head.text}_{{x \sim p}}"
        )
    known = [m for m in meanings.by_name.get(head.text, ()) if isinstance(m, Definition) and m.head]
    if known:
        raise Misfit(
            f"{latex(node)} is not clearly {' or '.join(latex(m.head) for m in known[:3])}"
        )
    raise Undeclared(f"the function {latex(head)} is neither declared nor defined", node.start)


def _defined(resolver: Resolver, definition: Definition, node: Node, bindings: Bindings) -> Term:
    given, slots = definition.takes(node[0]) or [], definition.slots
    values: dict[str, Term] = {}
    for slot, argument in zip(slots, given, strict=False):
        if slot != argument:
            values[slot.text] = _as_parameter(
                resolver, slot, names.index(resolver, argument, bindings)
            )
    counters: dict[str, Term] = {}
    renamed = False
    for parameter, argument in zip(definition.parameters, node.children[1:], strict=False):
        name = parameter_name(parameter)
        value = argument[1] if argument.kind == "relation" else argument
        if name is None or as_name(value) == name or value.kind == "dots":
            continue
        renamed |= value.kind == "symbol" and value.text.rstrip("'") != name.text
        if value.text == name.text and len(value.children) == len(name.children):
            # L(x_n), for a definition of L(x_i), means n wherever the body says i.
            for old, new in zip(
                map(unwrapped, name.children), map(unwrapped, value.children), strict=True
            ):
                if old != new and old.is_plain_symbol:
                    counters[old.text] = names.index(resolver, new, bindings)
        values[latex(name)] = _as_parameter(resolver, name, resolver.term(value, bindings))

    def value_at(changed: Bindings) -> Term:
        inner = names.rebound(names.rebound(bindings, counters), {**values, **changed})
        return names.written_out(resolver, definition, inner)

    result = _entry_by_entry(resolver, definition, bindings, values, value_at) or value_at({})
    if renamed and is_density(definition.name):
        doubt = f"{latex(node)} is read as {latex(definition.head)} at another argument"
        resolver.doubts[doubt] = result
    return names.indexed(resolver, result, given[len(slots) :], bindings)


def _as_parameter(resolver: Resolver, name: Node, value: Term) -> Term:
    """A node of its own, so that a derivative inside the body varies the parameter alone."""
    graph, space = resolver.graph, names.declared_space(resolver, name)
    if value.op == "whole" and space and not space.values and space.kind == "real":
        value = graph.make("fill", value, shape=space.shape or ())  # as in f(0)
    return value if value.range else graph.named(("parameter", latex(name)), value)


def passed(resolver: Resolver, node: Node, variable: Node, bindings: Bindings) -> Term | None:
    """What a call passes for the parameter that is named like `variable`."""
    definition = overload(resolver.meanings, node)
    if not definition:
        return None
    parameters = [*definition.slots, *map(parameter_name, definition.parameters)]
    arguments = [*(definition.takes(node[0]) or definition.slots), *node.children[1:]]
    for parameter, argument in zip(parameters, arguments, strict=False):
        if parameter and parameter == variable != argument:
            return _as_parameter(resolver, parameter, resolver.term(argument, bindings))
    return None


def _entry_by_entry(
    resolver: Resolver,
    definition: Definition,
    bindings: Bindings,
    values: Bindings,
    value_at: Callable[[Bindings], Term],
) -> Term | None:
    """A function of one number acts on each entry of an array."""
    name = parameter_name(definition.parameters[0]) if len(definition.parameters) == 1 else None
    if not name or not _could_be_scalar(resolver, definition, name):
        return None
    argument = values.get(latex(name))
    if argument is None and names.has_meaning(resolver, name, bindings):
        argument = resolver.term(name, bindings)
    if argument is None or not argument.shape:
        return None
    before = dict(resolver.graph.sizes.solved)
    try:
        return each_entry(resolver, argument, lambda entry: value_at({latex(name): entry}))
    except (Misfit, Unreadable):
        resolver.graph.sizes.solved = before
        return None


def _could_be_scalar(resolver: Resolver, definition: Definition, parameter: Node) -> bool:
    space = names.declared_space(resolver, parameter)
    if space and not space.shape:
        return True
    for node in definition.body.walk():
        if node.kind in _MATRIX_KINDS or node.text in ("det", "tr", "diag", "inner"):
            return False
        if node.kind == "symbol" and node.children and parameter.text.count(node.text):
            return False
        is_matrix = space and len(space.shape or ()) == 2
        if node.kind in ("power", "bars") and is_matrix and node[0] == parameter:
            return False
        if node.kind == "call" and built_in_function(node[0]) in ("softmax", "logsumexp", "normal"):
            return False
    return True


def each_entry(resolver: Resolver, array: Term, function: Callable[[Term], Term]) -> Term:
    graph = resolver.graph
    entry = graph.bound("entry")
    value = algebra.require_number(graph, function(entry), "a function of each entry")
    graph.oddities += 1
    return graph.like(array, "over", entry, value, array, data=("each", None))


def at_argument(
    resolver: Resolver, node: Node, bindings: Bindings, entrywise: bool, order: int = 1
) -> Term:
    """f'(a) and \\nabla f(a): the derivative of f, evaluated at its one argument."""
    stem = replace(node[0], text=node[0].text.rstrip("'"))
    definition = overload(resolver.meanings, node.with_children(stem, *node.children[1:]))
    arguments = list(node.children[1:] or (definition.parameters if definition else ()))
    real = [
        i
        for i, a in enumerate(arguments)
        if len(arguments) == 1 or not resolver.term(a, bindings).range
    ]
    if len(real) != 1:
        raise Misfit(
            f"cannot tell in which variable {latex(node[0])} is differentiated. "
            r"Write \nabla_x or \frac{\partial}{\partial x}"
        )
    graph, array = resolver.graph, resolver.term(arguments[real[0]], bindings)
    if array.range and definition and (name := parameter_name(definition.parameters[real[0]])):
        array = _as_parameter(resolver, name, array)
    array = graph.like(array, "real", array) if array.range else array
    placeholder = Node("symbol", f"argument {len(bindings)}", (), node.start, node.end)
    whole = node.with_children(
        node[0], *arguments[: real[0]], placeholder, *arguments[real[0] + 1 :]
    )
    whole = (
        whole if node.children[1:] or not definition else replace(whole, text=definition.head.text)
    )

    def slope(value: Term) -> Term:
        point = graph.named(placeholder.text, value)
        result = call(resolver, whole, {**bindings, placeholder.text: point})
        if value.shape and result.shape and entrywise:
            return each_entry(resolver, value, slope)
        for _ in range(order):
            result = slopes.by(resolver, result, point)
        return result

    return slope(array)


def restates_arguments(
    resolver: Resolver,
    head: Node,
    arguments: Sequence[Node],
    bindings: Bindings,
    called: bool = False,
) -> bool:
    """Whether `L(w)` merely says that the defined value L depends on w."""
    if head.kind != "symbol" or head.bracketed or head.text in bindings or not arguments:
        return False
    found = next(iter(resolver.meanings.values(head)), None)
    if not isinstance(found, Definition) or found.head:
        return False
    mentioned = resolver.meanings.mentions(found)
    return all(
        a.kind == "symbol" and (called or a.bracketed) and a.text in mentioned for a in arguments
    )


def _arbitrary(resolver: Resolver, function: Variable, node: Node, bindings: Bindings) -> Term:
    spaces = function.space.parameters
    usual = resolver.meanings.usual_arguments.get(function.name, ())
    arguments = [*node.children[1:], *usual[len(node.children) - 1 :]]
    arguments = [
        a if a.kind != "dots" or i >= len(usual) else usual[i] for i, a in enumerate(arguments)
    ]
    values = [resolver.term(argument, bindings) for argument in arguments]
    if function.inferred and not spaces:  # it takes whatever it is given
        spaces = tuple(Space(shape=value.shape) for value in values)
    if len(values) != len(spaces) or not values:
        raise Misfit(f"{function.label} takes {len(spaces)} arguments, but has {len(values)} here")
    if len(values) == 1 and values[0].shape and not spaces[0].shape and not function.space.shape:
        return each_entry(
            resolver, values[0], lambda x: built_in.arbitrary(resolver.graph, function, spaces, [x])
        )
    return built_in.arbitrary(resolver.graph, function, spaces, values)
