"""Derivatives and differentials. A derivative varies one term, and recomputes what is above it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.facts import Definition, Jacobians, Variable
from verify.context.overloads import overload, parameter_name
from verify.context.spaces import Space
from verify.conventions.letters import Custom, looks_like
from verify.conventions.phrases import Trait
from verify.problems import Misfit, Undeclared
from verify.syntax.lexicon import word_of
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Applied,
    Apply,
    Call,
    Derivative,
    Differential,
    Holding,
    Joint,
    Node,
    Product,
    Relation,
    Symbol,
    Transpose,
)
from verify.syntax.trees import as_name, bare_call, equation, free_symbols, name_of
from verify.terms import algebra, calls, names, slopes
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.operations import (
    Bound,
    Entrywise,
    Input,
    MatrixPower,
    Named,
    Op,
    Slope,
    WholePower,
)

_VARIABLES = Input | Named | Bound
_WHICH_VARIABLE = r"cannot tell in which variable this gradient is. Write \nabla_x"


def derivative(builder: Builder, node: Derivative, bindings: Bindings) -> Term:
    body, variables = node.body, node.variables
    if not variables:
        if isinstance(body, Symbol) and builder.meanings.vocabulary.is_function(body):
            body = bare_call(body)
        if isinstance(body, Call):
            return calls.at_argument(builder, body, bindings, False, node.order)
        if axes := _coordinates(builder, body):
            value, *points = (builder.term(part, bindings) for part in (body, *axes))
            if any(term.shape for term in points):
                raise Misfit(_WHICH_VARIABLE)
            return slopes.in_coordinates(builder, value, points, node.order)
        variables = (_only_variable(builder, body, bindings),) * node.order
    if regrouped := _transposed_gradient(builder, node, bindings):
        return regrouped
    result = builder.term(body, bindings)
    hessian = len(variables) == 2 and any(isinstance(v, Transpose) for v in variables)
    for variable in reversed(variables):
        result = _by_node(builder, result, node, variable, bindings, hessian)
    return result


def _transposed_gradient(builder: Builder, node: Derivative, bindings: Bindings) -> Term | None:
    """In \\nabla_x f(x)^T v nobody transposes the number f(x): it is the gradient."""
    body = node.body
    open_product = isinstance(body, Product) and not body.bracketed
    first = body.children[0] if open_product else body
    inner = first.arguments[0] if isinstance(first, Apply) and first.bare else first
    if not isinstance(inner, Transpose) or inner.bracketed or not node.prefix:
        return None
    if not isinstance(inner.base, Call | Symbol):
        return None
    value = builder.term(inner.base, bindings)
    if value.shape or isinstance(value.root.op, Input):
        return None
    plain = replace(first, arguments=(inner.base,)) if isinstance(first, Apply) else inner.base
    gradient = replace(inner, base=replace(node, body=plain))
    if open_product and isinstance(body, Product):
        return builder.term(replace(body, factors=(gradient, *body.factors[1:])), bindings)
    return builder.term(gradient, bindings)


def _coordinates(builder: Builder, body: Node) -> list[Symbol]:
    """Those of x, y and z that it holds, if they are several and the first is a number."""
    reached = builder.meanings.reach(body)
    if any(looks_like(name, Custom.FITTED) for name in reached):
        return []
    axes = (Symbol(name).at(body) for name in "xyz" if name in reached)
    spaces = {axis: names.declared_space(builder, axis) for axis in axes}
    real = [(axis, s) for axis, s in spaces.items() if s and not (s.values or s.is_function)]
    return [axis for axis, _ in real] if real[1:] and not real[0][1].shape else []


def _only_variable(builder: Builder, body: Node, bindings: Bindings) -> Node:
    heads = {call.function for call in body.find(Call)}
    written = [symbol for symbol in dict.fromkeys(free_symbols(body)) if symbol not in heads]
    real = [s for s in written if (space := names.declared_space(builder, s)) and not space.values]
    if real == [body]:
        raise Misfit(rf"{latex(body)} has no formula to take the gradient of. Write \nabla_x (...)")
    angles = {f.children[0] for f in body.find(Apply) if f.function in ("sin", "cos")}
    for custom in () if angles.intersection(real) else (Custom.FITTED, Custom.POSITION):
        real = [symbol for symbol in real if looks_like(symbol.name, custom)] or real
    if len(real) != 1:
        raise Misfit(_WHICH_VARIABLE)
    return real[0]


def _by_node(
    builder: Builder,
    body: Term,
    node: Derivative,
    variable: Node,
    bindings: Bindings,
    hessian: bool,
) -> Term:
    transposed = isinstance(variable, Transpose)
    variable = variable.base if isinstance(variable, Transpose) else variable
    try:
        target = builder.term(variable, bindings)
    except Undeclared:
        if not (passed := _passed(builder, node.body, variable, bindings)):
            raise
        target = passed
    if target.root not in body:
        target = _passed(builder, node.body, variable, bindings) or target
    root = target.root
    if root.range and not isinstance(root.op, Input):
        raise Misfit(f"there is no derivative in {latex(variable)}, which is a whole number")
    if not isinstance(root.op, _VARIABLES):
        return _by_expression(builder, body, target, variable, transposed)
    is_alias = isinstance(root.op, Named) and isinstance(root.args[0].op, _VARIABLES)
    if is_alias and root is target and root not in body:
        target = root.args[0]
    holding = node.holding
    held = _held(body, target.root, holding) if holding else 0
    slope = Slope(held, node.body, variable, alone=bool(holding and holding.names is None))
    return slopes.by(builder, body, target, transposed, hessian, slope)


def _held(body: Term, target: Term, holding: Holding) -> int:
    """The bits of the defined values that lie between a target and a body, and stay fixed."""
    own = body.root
    between = [
        (term, term.op.definition)
        for term in body.walk()
        if isinstance(term.op, Named) and term.op.definition and not term.op.definition.head
        if term not in (own, target) and target in term
    ]
    held = sum(t.bit for t, d in between if holding.names is None or d.name in holding.names)
    # With no direct path, the author can only have meant those through the other names.
    return held if _reaches(body, target, held) else 0


def _reaches(body: Term, target: Term, held: int) -> bool:
    waiting, seen = [body], held
    while waiting:
        term = waiting.pop()
        if term is target:
            return True
        if not seen & term.bit:
            seen |= term.bit
            waiting += term.args
    return False


def _passed(builder: Builder, operand: Node, variable: Node, bindings: Bindings) -> Term | None:
    """In \\nabla_w L(\\hat w), w names the parameter of L."""
    name, found = as_name(variable), set()
    for call in operand.find(Call):
        try:
            found.add(calls.passed(builder, call, name, bindings) if name else None)
        except Undeclared:
            continue  # its argument holds an index that a sum in the operand binds
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def _by_expression(
    builder: Builder, body: Term, target: Term, variable: Node, transposed: bool
) -> Term:
    """By \\sigma^2 or \\log\\sigma, where \\sigma is the variable; or by a whole subformula."""
    graph, inner = builder.graph, target
    while isinstance(inner.op, Entrywise | WholePower) or (
        inner.op is Op.DIVIDE and inner.args[0].whole
    ):
        inner = inner.args[-1]
    if not inner.shape and not target.shape and isinstance(inner.root.op, _VARIABLES):
        return algebra.divide(
            graph, slopes.by(builder, body, inner), slopes.by(builder, target, inner)
        )
    if isinstance(target.op, MatrixPower) and target.op.exponent.constant == -1 and not body.shape:
        # With P the inverse of S, dS = -S dP S.
        turned = algebra.transpose(graph, target.args[0])
        factors = [turned, slopes.jacobian(builder, body, target.args[0]), turned]
        found = algebra.product(graph, factors, [Joint.NONE] * 2)
        flipped = (builder.meanings.jacobians is Jacobians.NUMERATOR) != transposed
        return algebra.negate(graph, algebra.transpose(graph, found) if flipped else found)
    if target.root not in body:
        raise Misfit(
            f"cannot differentiate by {latex(variable)}. Define a name for it, and use that"
        )
    return slopes.by(builder, body, target, transposed)


def _has_a_differential(builder: Builder, name: Symbol) -> bool:
    """In an index, or in its formula, as y = x + dx has."""
    formulas = (m.body for m in builder.meanings.reached(name) if isinstance(m, Definition))
    return any(any(formula.find(Differential)) for formula in (name, *formulas))


def differential(builder: Builder, node: Differential, bindings: Bindings) -> Term:
    """What is varied is each variable whose own differential the statement mentions."""
    graph, body = builder.graph, builder.term(node.body, bindings)
    written = [d.body for side in builder.sides for d in side.find(Differential)]
    lone = [part.base if isinstance(part, Transpose) else part for part in written]
    # A declared dx is the differential of x.
    declared = {
        builder.term(Symbol(name[1:]), bindings): builder.term(symbol, bindings)
        for side in builder.sides
        for symbol in side.find(Symbol)
        if len(name := word_of(symbol.name)) == 2
        and name[0] == "d"
        and builder.meanings.declared(Symbol(name[1]))
    }
    plain = (p for p in lone if isinstance(p, Symbol) and not _has_a_differential(builder, p))
    named = [*declared, *(builder.term(part, bindings).root for part in plain)]
    varied = [term for term in dict.fromkeys(named) if isinstance(term.op, Input)]
    if not varied:
        varied = [a for a in dict.fromkeys(named) if not any(b is not a and b in a for b in named)]
    if not varied or any(term.range for term in varied):
        raise Misfit("cannot tell what varies here: no differential of a real variable is written")
    pairs = [
        part for term in varied for part in (term, declared.get(term) or _change_of(builder, term))
    ]
    return graph.like(body, Op.ALONG, body, *pairs)


def _change_of(builder: Builder, term: Term) -> Term:
    key = ("differential", term)
    if key not in builder.written_out:
        kept = {Trait.SYMMETRIC} & term.variable.space.traits if term.variable else ()
        change = Variable(
            symbol=Symbol(f"d{term.label}"), pattern=(), space=Space.of(*kept, shape=term.shape)
        )
        builder.written_out[key] = builder.graph.make(Input(change), shape=term.shape)
    return builder.written_out[key]


def applied(builder: Builder, node: Applied, bindings: Bindings) -> Term:
    body, settings = node.body, list[Relation]()
    for call in node.calls:
        parameters = _parameters(builder, call, body)
        settings += map(equation, parameters, call.arguments)
        if not overload(builder.meanings, call):
            body = _called(body, replace(call, arguments=tuple(parameters)))
    return builder.term(body, with_values(builder, settings, bindings))


def _called(body: Node, call: Call) -> Node:
    return body.rewritten(
        lambda n: call if n == call.function else n if isinstance(n, Call) else None
    )


def _parameters(builder: Builder, call: Call, body: Node) -> Sequence[Node]:
    """A function with no formula has no names for them, so its use must supply some."""
    if definition := overload(builder.meanings, call):
        return [parameter_name(parameter) or parameter for parameter in definition.parameters]
    varied = list(dict.fromkeys(body.variables)) if isinstance(body, Derivative) else []
    if not varied:
        return [Symbol(f"argument {i}") for i in range(len(call.arguments))]
    usual = builder.meanings.usual_arguments.get(call.function.name, ())
    for written in (usual, call.arguments, varied[:1]):
        stems = {variable.name for variable in written if isinstance(variable, Symbol)}
        if len(stems) == len(written) == len(call.arguments) and set(map(name_of, varied)) <= stems:
            return written
    raise Misfit(f"cannot tell which argument of {latex(call.function)} is varied")


def with_values(builder: Builder, settings: Sequence[Relation], bindings: Bindings) -> Bindings:
    graph, values = builder.graph, {}
    for left, right in (setting.operands for setting in settings):
        name = as_name(left)
        if not name:
            raise Misfit(f"only a name can be set to a value, and {latex(left)} is none")
        value, space = builder.term(right, bindings), names.declared_space(builder, name)
        if space and space.shape and not value.shape:
            value = graph.make(Op.FILL, value, shape=space.shape)
        elif space and space.shape and len(space.shape) == len(value.shape):
            all(map(graph.sizes.identify, space.shape, value.shape))
        real = value if space and space.values else graph.like(value, Op.REAL, value)
        values[latex(name)] = graph.named(Named(latex(name)), real)
    return names.rebound(bindings, values)
