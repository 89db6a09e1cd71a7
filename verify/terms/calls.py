"""Calls: which of a name's functions is meant, and what its parameters rebind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from verify.context.facts import Definition, Variable
from verify.context.overloads import is_function, overload, parameter_name
from verify.context.spaces import NO_HIGH, NO_LOW, Space
from verify.context.stating import has_chance_through
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import CURVATURES, Trait
from verify.problems import Misfit, Undeclared, Unreadable
from verify.syntax.lexicon import REDUCTIONS
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Apply,
    Bars,
    Call,
    Column,
    Dots,
    Expectation,
    Index,
    Integral,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Relation,
    Row,
    Symbol,
    Transpose,
)
from verify.syntax.trees import (
    as_name,
    free_symbols,
    is_plain,
    is_relation,
    name_of,
    subscripts_of,
    unprimed,
    whole_number,
)
from verify.syntax.vocabulary import built_in_function
from verify.terms import algebra, arbitrary, built_in, names, slopes
from verify.terms.axes import reduction
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.operations import Across, Compare, Named, Op

_RISING = (Trait.STRONGLY_CONVEX, Trait.SMOOTH, Trait.LIPSCHITZ)  # their constants
_POINT = "argument "  # starts the name of the point at which a derivative is taken
_OF_ARRAYS = Transpose | Norm | Index | Row | Column | Over | Integral | Expectation


def call(builder: Builder, node: Call, bindings: Bindings) -> Term:
    head, meanings = node.function, builder.meanings
    if definition := overload(meanings, node):
        return _defined(builder, definition, node, bindings)
    if function := arbitrary_function(builder, head):
        return _arbitrary(builder, function, node, bindings)
    if head.name.endswith("'") and len(node.arguments) <= 1:
        plain = replace(node, function=replace(head, name=head.name[:-1]))
        return at_argument(builder, plain, bindings, entrywise=True)
    if restates_arguments(builder, head, node.arguments, bindings):
        return builder.term(head, bindings)
    if (name := built_in_function(head)) in REDUCTIONS and node.arguments:
        return _reduction(builder, name, node, bindings)
    if name and node.arguments:
        values = [builder.term(argument, bindings) for argument in node.arguments]
        return names.indexed(
            builder, built_in.apply(builder.graph, name, values), head.indices, bindings
        )
    if known := meanings.functions(head.name):
        given = " or ".join(latex(m.left) for m in known[:3])
        if any(name_of(argument).startswith(_POINT) for argument in node.arguments):
            raise Misfit(f"{latex(head)} has no formula to differentiate, but only {given}")
        raise Misfit(f"{latex(node)} is not clearly {given}")
    raise Undeclared(
        f"the function {latex(head)} is neither declared nor defined",
        node.start,
        declaration=rf"{latex(head)} : \mathbb{{R}} \to \mathbb{{R}}",
    )


def _reduction(builder: Builder, name: str, node: Call, bindings: Bindings) -> Term:
    """`rowsum(A)`, `mean(x)`, `sum(A, axis = 0)` and `mean_i(x_i)`."""
    body, *options = node.arguments
    match node.function.indices:
        case [Symbol() as index] if name in ("sum", "mean") and index in free_symbols(body):
            letter = builder.indexing.new_index(index.name, None)
            entry = builder.term(body, names.rebound(bindings, {index.name: letter}))
            assert letter.range
            total = builder.graph.like(entry, Across("sum"), letter, entry)
            count = builder.graph.whole(letter.range.count if name == "mean" else 1)
            return algebra.divide(builder.graph, total, count)
    axes = [whole_number(option.operands[-1]) for option in options if is_relation(option, "=")]
    axis = axes[0] if axes and axes[0] in (0, 1) else None
    value = reduction(builder.graph, name, builder.term(body, bindings), axis)
    return names.indexed(builder, value, node.function.indices, bindings)


def arbitrary_function(builder: Builder, head: Symbol) -> Variable | None:
    found = (m for m in builder.meanings.values(head) if isinstance(m, Variable))
    return next(
        (m for m in found if m.space.is_function and len(head.indices) <= len(m.pattern)), None
    )


def _defined(builder: Builder, definition: Definition, node: Call, bindings: Bindings) -> Term:
    given, slots = definition.takes(node.function) or [], definition.slots
    values: dict[str, Term] = {}
    for slot, argument in zip(slots, given, strict=False):
        if slot != argument:
            values[slot.name] = _as_parameter(
                builder, slot, names.index(builder, argument, bindings)
            )
    counters: dict[str, Term] = {}
    for parameter, argument in zip(definition.parameters, node.arguments, strict=False):
        name = parameter_name(parameter)
        value = argument.operands[1] if isinstance(argument, Relation) else argument
        if name is None or as_name(value) == name or isinstance(value, Dots):
            continue
        if name_of(value) == name.name and len(value.children) == len(name.indices):
            # L(x_n), for a definition of L(x_i), means n wherever the body says i.
            for old, new in zip(subscripts_of(name), subscripts_of(value), strict=True):
                if old != new and is_plain(old):
                    counters[old.name] = names.index(builder, new, bindings)
        values[latex(name)] = _as_parameter(builder, name, builder.term(value, bindings))
        values = {**_root_of(builder, name, values[latex(name)]), **values}

    def value_at(changed: Bindings) -> Term:
        inner = names.rebound(names.rebound(bindings, counters), {**values, **changed})
        return names.written_out(builder, definition, inner)

    result = _entry_by_entry(builder, definition, bindings, values, value_at) or value_at({})
    return names.indexed(builder, result, given[len(slots) :], bindings)


def _root_of(builder: Builder, name: Symbol, value: Term) -> Bindings:
    """A formula in the parameter \\sigma^2 may hold a bare \\sigma too."""
    if not name.name.endswith("^{2}") or value.shape:
        return {}
    root = replace(name, name=name.name.removesuffix("^{2}"))
    return {latex(root): algebra.apply(builder.graph, "sqrt", value)}


def _as_parameter(builder: Builder, name: Symbol, value: Term) -> Term:
    """A node of its own, so that a derivative inside the body varies the parameter alone."""
    graph, space = builder.graph, names.declared_space(builder, name)
    if value.whole and space and not space.is_discrete:
        value = graph.make(Op.FILL, value, shape=space.shape or ())  # as in f(0)
    return value if value.range else graph.named(Named(latex(name)), value)


def passed(builder: Builder, node: Call, variable: Symbol, bindings: Bindings) -> Term | None:
    """What a call passes for the parameter that is named like `variable`."""
    definition = overload(builder.meanings, node)
    if not definition:
        return None
    parameters = [*definition.slots, *map(parameter_name, definition.parameters)]
    arguments = [*(definition.takes(node.function) or definition.slots), *node.arguments]
    for parameter, argument in zip(parameters, arguments, strict=False):
        if parameter == variable != argument:
            return _as_parameter(builder, variable, builder.term(argument, bindings))
    return None


def _entry_by_entry(
    builder: Builder,
    definition: Definition,
    bindings: Bindings,
    values: Bindings,
    value_at: Callable[[Bindings], Term],
) -> Term | None:
    """A function of one number acts on each entry of an array."""
    name = parameter_name(definition.parameters[0]) if len(definition.parameters) == 1 else None
    if not name or is_function(name, builder.meanings):
        return None
    argument = values.get(latex(name))
    if (argument and not argument.shape) or not _could_be_scalar(builder, definition, name):
        return None
    if argument is None and names.has_meaning(builder, name, bindings):
        argument = builder.term(name, bindings)
    if argument is None or not argument.shape:
        return None
    before = dict(builder.graph.sizes.solved)
    try:
        return each_entry(builder, argument, lambda entry: value_at({latex(name): entry}))
    except (Misfit, Unreadable):
        builder.graph.sizes.solved = before
        return None


def _could_be_scalar(builder: Builder, definition: Definition, parameter: Symbol) -> bool:
    space = names.declared_space(builder, parameter)
    if space and not space.shape:
        return True
    if has_chance_through(builder.meanings, definition.body):
        return False
    is_matrix = space is not None and space.rank == 2
    for node in definition.body.walk():
        match node:
            case Apply("det" | "tr" | "diag" | "inner"):
                return False
            case Symbol(name, [_, *_]) if name in parameter.name:
                return False
            case Power(base) | Bars(base) if is_matrix and base == parameter:
                return False
            case Call(head) if built_in_function(head) in ("softmax", "logsumexp", "normal"):
                return False
        if isinstance(node, _OF_ARRAYS):
            return False
    return True


def each_entry(builder: Builder, array: Term, function: Callable[[Term], Term]) -> Term:
    graph = builder.graph
    entry = graph.bound("entry")
    value = algebra.require_number(graph, function(entry), "a function of each entry")
    graph.oddities += 1
    return graph.like(array, Op.EACH, entry, value, array)


def at_argument(
    builder: Builder, node: Call, bindings: Bindings, entrywise: bool, order: int = 1
) -> Term:
    """f'(a) and \\nabla f(a): the derivative of f, evaluated at its one argument."""
    meanings = builder.meanings
    definition = overload(meanings, replace(node, function=unprimed(node.function)))
    usual = (
        definition.parameters
        if definition
        else meanings.usual_arguments.get(unprimed(node.function).name, ())
    )
    arguments = list(node.arguments or usual)
    real = [
        i
        for i, a in enumerate(arguments)
        if len(arguments) == 1 or not builder.term(a, bindings).range
    ]
    model = definition.head if definition and definition.head and not node.arguments else node
    whole = replace(node, arguments=tuple(arguments), separators=model.separators)
    is_gradient = not entrywise and len(arguments) == len(usual)
    if definition and is_gradient and _takes_coordinates(builder, definition):
        value, points = _at_points(builder, whole, bindings)
        if not any(term.shape for term in points):
            return slopes.in_coordinates(builder, value, points, order)
    if len(real) != 1:
        raise Misfit(
            f"cannot tell in which variable {latex(node.function)} is differentiated. "
            r"Write \nabla_x or \frac{\partial}{\partial x}"
        )
    return _in_argument(builder, whole, real[0], bindings, entrywise, order)


def _takes_coordinates(builder: Builder, definition: Definition) -> bool:
    """As f(x, y) and f(x_1, x_2) do, and J(w, b) beside a vector of two entries.

    The gradient of u(x, t) leaves the time out.
    """
    names = [p.name if isinstance(p, Symbol) else "" for p in definition.parameters]
    is_listed = definition.head is not None and set(definition.head.separators) == {","}
    tables = (n for side in builder.sides for n in side.walk() if isinstance(n, Row | Column))
    are_usual = all(is_a(n, Custom.COORDINATE) and not is_a(n, Custom.TIME) for n in names)
    return is_listed and (are_usual or any(len(table.entries) == len(names) for table in tables))


def _at_points(builder: Builder, node: Call, bindings: Bindings) -> tuple[Term, list[Term]]:
    """A call, and for each of its arguments a term that varies alone."""
    points: dict[str, Term] = {}
    for place in range(len(node.arguments)):
        name = f"{_POINT}{len(bindings) + place}"
        points[name] = builder.graph.named(Named(name), _real_at(builder, node, place, bindings))
    whole = replace(node, arguments=tuple(Symbol(name).at(node) for name in points))
    return call(builder, whole, {**bindings, **points}), list(points.values())


def _real_at(builder: Builder, node: Call, place: int, bindings: Bindings) -> Term:
    """The argument at a place, as a value that can be varied."""
    definition = overload(builder.meanings, replace(node, function=unprimed(node.function)))
    array = builder.term(node.arguments[place], bindings)
    if array.range and definition and (name := parameter_name(definition.parameters[place])):
        array = _as_parameter(builder, name, array)
    return builder.graph.like(array, Op.REAL, array) if array.range else array


def _in_argument(
    builder: Builder, node: Call, place: int, bindings: Bindings, entrywise: bool, order: int
) -> Term:
    graph, arguments = builder.graph, list(node.arguments)
    array = _real_at(builder, node, place, bindings)
    arguments[place] = placeholder = Symbol(f"{_POINT}{len(bindings)}").at(node)
    whole = replace(node, arguments=tuple(arguments))

    def slope(value: Term) -> Term:
        point = graph.named(Named(placeholder.name), value)
        result = call(builder, whole, {**bindings, placeholder.name: point})
        if value.shape and result.shape and entrywise:
            return each_entry(builder, value, slope)
        for _ in range(order):
            result = slopes.by(builder, result, point)
        return result

    return slope(array)


def restates_arguments(
    builder: Builder, head: Node, arguments: Sequence[Node], bindings: Bindings
) -> bool:
    """Whether `L(w)` merely says that the defined value L depends on w."""
    if not isinstance(head, Symbol) or head.bracketed or head.name in bindings or not arguments:
        return False
    found = next(iter(builder.meanings.values(head)), None)
    if not isinstance(found, Definition) or found.head:
        return False
    return all(name_of(argument) in builder.meanings.mentions(found) for argument in arguments)


def _arbitrary(builder: Builder, function: Variable, node: Call, bindings: Bindings) -> Term:
    usual = builder.meanings.usual_arguments.get(function.name, ())
    spaces = function.space.parameters
    arguments = [*node.arguments, *usual[len(node.arguments) : len(spaces or usual)]]
    arguments = [
        usual[i] if isinstance(a, Dots) and i < len(usual) else a for i, a in enumerate(arguments)
    ]
    if any(node.function in a.walk() for a in arguments if a not in node.arguments):
        raise Misfit(f"{function.label} has no arguments here. Write them")
    values = [builder.term(argument, bindings) for argument in arguments]
    if not function.has_shape:
        raise Undeclared(f"the note does not say what {function.label} takes and gives", node.start)
    if spaces is None:  # it takes whatever it is given
        spaces = tuple(Space(value.shape) for value in values)
    if not values:
        raise Misfit(f"{function.label} is a function elsewhere, but has no arguments here")
    if len(values) != len(spaces):
        raise Misfit(f"{function.label} takes {len(spaces)} arguments, but has {len(values)} here")
    # The subscript of f_\theta, or of f_i, is one more argument.
    below = [
        names.index(builder, i, bindings) for i in function.takes(node.function) or function.slots
    ]
    every = (*spaces, *(Space(value.shape) for value in below))

    def value_at(*given: Term) -> Term:
        if function.space.traits & CURVATURES:
            return _of_a_class(builder, function, [*given, *below], bindings)
        return arbitrary.value_of(builder.graph, function, every, [*given, *below])

    if len(values) == 1 and values[0].shape and not spaces[0].shape and not function.space.shape:
        return each_entry(builder, values[0], value_at)
    return value_at(*values)


def _of_a_class(
    builder: Builder, function: Variable, arguments: Sequence[Term], bindings: Bindings
) -> Term:
    graph, space = builder.graph, function.space
    both = {Trait.SMOOTH, Trait.LIPSCHITZ} <= space.traits
    if len(arguments) != 1 or space.shape or both or (space.low, space.high) != (NO_LOW, NO_HIGH):
        raise Misfit(f"a function with all the properties of {function.label} cannot be drawn")
    if space.parameters and len(space.parameters[0].shape or ()) == len(arguments[0].shape):
        all(map(graph.sizes.agree, space.parameters[0].shape or (), arguments[0].shape))
    constants = {
        trait: builder.term(Number(name) if name.isdigit() else Symbol(name), bindings)
        for trait, name in space.constants
    }
    value = arbitrary.of_a_class(graph, function, arguments[0], constants)
    rising = [graph.whole(0), *filter(None, map(constants.get, _RISING))]
    builder.required += [(value, graph.make(Compare("<"), *pair)) for pair in pairwise(rising)]
    return value
