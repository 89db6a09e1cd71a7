"""Derivatives and differentials. A derivative varies one term, and recomputes what is above it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.meaning import algebra, calls, names, slopes
from verify.notation.meaning.declarations import as_name
from verify.notation.meaning.meanings import Variable
from verify.notation.meaning.overloads import overload, parameter_name
from verify.notation.meaning.terms import Term
from verify.notation.problems import Misfit, Undeclared
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, bare_call, free_symbols, members

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Bindings, Resolver

_VARIABLES = ("input", "named", "bound")


def derivative(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    variables = list(node.children[1:])
    if not variables[0]:
        called = node[0].kind == "call"
        bare = node[0].kind == "symbol" and resolver.meanings.vocabulary.is_function(node[0])
        if called or bare:
            whole = node[0] if called else bare_call(node[0])
            return calls.at_argument(resolver, whole, bindings, False, len(variables))
        variables = [_only_variable(resolver, node[0], bindings)] * len(variables)
    if regrouped := _transposed_gradient(resolver, node, bindings):
        return regrouped
    result = resolver.term(node[0], bindings)
    hessian = len(variables) == 2 and any(v.kind == "transpose" for v in variables)
    for variable in reversed(variables):
        result = _by_node(resolver, result, node[0], variable, bindings, hessian)
    return result


def _transposed_gradient(resolver: Resolver, node: Node, bindings: Bindings) -> Term | None:
    """In \\nabla_x f(x)^T v nobody transposes the number f(x): it is the gradient."""
    body = node[0]
    factors = list(body.children) if body.kind == "product" and not body.bracketed else [body]
    first = factors[0]
    inner = first[0] if first.kind == "apply" and not first[0].bracketed else first
    if inner.kind != "transpose" or inner.bracketed or inner[0].kind not in ("call", "symbol"):
        return None
    if resolver.term(inner[0], bindings).shape or inner.end > node.end:
        return None
    plain = inner[0] if inner is first else first.with_children(inner[0])
    factors[0] = inner.with_children(node.with_children(plain, *node.children[1:]))
    whole = replace(body, children=tuple(factors), doubt="") if len(factors) > 1 else factors[0]
    return resolver.term(whole, bindings)


def _only_variable(resolver: Resolver, body: Node, bindings: Bindings) -> Node:
    heads = {node[0] for node in body.walk() if node.kind == "call"}
    written = [symbol for symbol in dict.fromkeys(free_symbols(body)) if symbol not in heads]
    real = [s for s in written if (space := names.declared_space(resolver, s)) and not space.values]
    if len(real) != 1:
        raise Misfit(r"cannot tell in which variable this gradient is. Write \nabla_x")
    return real[0]


def _by_node(
    resolver: Resolver, body: Term, operand: Node, variable: Node, bindings: Bindings, hessian: bool
) -> Term:
    transposed = variable.kind == "transpose"
    variable = variable[0] if transposed else variable
    # In \nabla_w L(\hat w), w names the parameter of L.
    name = as_name(variable)
    written = [node for node in operand.walk() if node.kind == "call"] if name else []
    try:
        target = resolver.term(variable, bindings)
    except Undeclared:
        if not (passed := _passed(resolver, written, name, bindings)):
            raise
        target = passed
    if _root(target) not in body and (passed := _passed(resolver, written, name, bindings)):
        target = passed
    root = _root(target)
    if root.range and root.op != "input":
        raise Misfit(f"there is no derivative in {latex(variable)}, which is a whole number")
    if root.op not in _VARIABLES:
        return _by_expression(resolver, body, target, variable, transposed)
    if root not in body and root.op == "named" and root.args[0].op in _VARIABLES and root is target:
        target = root = root.args[0]  # another name for the same thing
    result = slopes.by(resolver, body, target, transposed, hessian)
    if root not in body:
        sentence = (
            f"{latex(operand)} is not defined in terms of {latex(variable)}, "
            "so this derivative is zero"
        )
        missing = _root(body).op == "input" and operand.kind == "symbol"
        # For a function f(x), df/du may mean f'(u).
        chained = operand.kind == "symbol" and resolver.meanings.vocabulary.is_function(operand)
        # The author may have spelled out the formula of a defined z, or may mean to invert it.
        if missing or chained or root.op == "named":
            resolver.obstacles[f"{sentence}. A definition is probably missing"] = result
        else:
            resolver.doubts[sentence] = result
    return result


def _passed(
    resolver: Resolver, written: list[Node], name: Node | None, bindings: Bindings
) -> Term | None:
    found = set()
    for node in written:
        try:
            found.add(calls.passed(resolver, node, name, bindings) if name else None)
        except Undeclared:
            continue  # its argument holds an index that a sum in the operand binds
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def _root(target: Term) -> Term:
    """The array of which the target is an entry or a row."""
    while target.op in ("index", "same"):
        target = target.args[0]
    return target


def _by_expression(
    resolver: Resolver, body: Term, target: Term, variable: Node, transposed: bool
) -> Term:
    """By \\sigma^2 or \\log\\sigma, where \\sigma is the variable; or by a whole subformula."""
    graph, inner = resolver.graph, target
    while inner.op in ("apply", "whole_power") or _is_reciprocal(inner):
        inner = inner.args[-1]
    if not inner.shape and not target.shape and _root(inner).op in _VARIABLES:
        return algebra.divide(
            graph, slopes.by(resolver, body, inner), slopes.by(resolver, target, inner)
        )
    if target.op == "matrix_power" and target.data.constant == -1 and not body.shape:
        # With P the inverse of S, dS = -S dP S.
        turned = algebra.transpose(graph, target.args[0])
        found = algebra.product(
            graph, [turned, slopes.jacobian(resolver, body, target.args[0]), turned], "  "
        )
        flipped = resolver.meanings.numerator_layout != transposed
        return algebra.negate(graph, algebra.transpose(graph, found) if flipped else found)
    if _root(target) not in body:
        raise Misfit(
            f"cannot differentiate by {latex(variable)}. Define a name for it, and use that"
        )
    result = slopes.by(resolver, body, target, transposed)
    resolver.doubts[f"only {latex(variable)}, exactly as written, is varied"] = result
    return result


def _is_reciprocal(term: Term) -> bool:
    return term.op == "divide" and term.args[0].op == "whole"


def differential(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    """What is varied is each variable whose own differential the statement mentions."""
    graph, body = resolver.graph, resolver.term(node[0], bindings)
    written = [n[0] for side in resolver.sides for n in side.walk() if n.kind == "differential"]
    lone = [part[0] if part.kind == "transpose" else part for part in written]
    named = [_root(resolver.term(part, bindings)) for part in lone if part.kind == "symbol"]
    varied = [term for term in dict.fromkeys(named) if term.op == "input"]
    if not varied:
        varied = [a for a in dict.fromkeys(named) if not any(b is not a and b in a for b in named)]
    if not varied or any(term.range for term in varied):
        raise Misfit("cannot tell what varies here: no differential of a real variable is written")
    pairs = []
    for term in varied:
        owner = term.data
        symbol = Node("symbol", "d" + getattr(owner, "label", "?"))
        symmetric = isinstance(owner, Variable) and owner.space.kind in ("symmetric", "definite")
        key = ("differential", term)
        if key not in resolver.written_out:
            change = Variable(symbol, (), node.start)
            space = replace(
                change.space, kind="symmetric" if symmetric else "real", shape=term.shape
            )
            resolver.written_out[key] = graph.make(
                "input", data=replace(change, space=space), shape=term.shape
            )
        pairs += [term, resolver.written_out[key]]
    made = graph.like(body, "along", body, *pairs)
    if body in varied and node in resolver.sides:
        sentence = f"d{latex(node[0])} is read as a differential, and may be the name of a gradient"
        resolver.obstacles[sentence] = made
    return made


def evaluated(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    """f |_{x = a}, or a formula in functions that is followed by their arguments."""
    if not node.text:
        return resolver.term(node[0], with_values(resolver, members(node[1]), bindings))
    body, settings = node[0], list[Node]()
    for call in node.children[1:]:
        parameters = _parameters(resolver, call, body)
        pairs = zip(parameters, call.children[1:], strict=False)
        settings += [Node("relation", "=", pair) for pair in pairs]
        if not overload(resolver.meanings, call):
            body = _called(body, call.with_children(call[0], *parameters))
    return resolver.term(body, with_values(resolver, settings, bindings))


def _called(body: Node, call: Node) -> Node:
    return body.rewritten(lambda n: call if n == call[0] else n if n.kind == "call" else None)


def _parameters(resolver: Resolver, call: Node, body: Node) -> Sequence[Node]:
    """A function with no formula has no names for them, so its use must supply some."""
    if definition := overload(resolver.meanings, call):
        return [parameter_name(parameter) or parameter for parameter in definition.parameters]
    arguments = call.children[1:]
    varied = [v for v in dict.fromkeys(body.children[1:]) if v and body.kind == "derivative"]
    if not varied:
        return [Node("symbol", f"argument {i}") for i in range(len(arguments))]
    usual = resolver.meanings.usual_arguments.get(call[0].text, ())
    for written in (usual, arguments, varied[:1]):
        stems = {variable.text for variable in written if variable.kind == "symbol"}
        if len(stems) == len(written) == len(arguments) and {v.text for v in varied} <= stems:
            return written
    raise Misfit(f"cannot tell which argument of {latex(call[0])} is varied")


def with_values(resolver: Resolver, settings: Sequence[Node], bindings: Bindings) -> Bindings:
    values = {}
    for setting in settings:
        name = as_name(setting[0])
        if not name:
            raise Misfit(f"only a name can be set to a value, and {latex(setting[0])} is none")
        value, space = resolver.term(setting[1], bindings), names.declared_space(resolver, name)
        if space and space.shape and not value.shape:
            value = resolver.graph.make("fill", value, shape=space.shape)
        real = value if space and space.values else resolver.graph.like(value, "real", value)
        values[latex(name)] = resolver.graph.named(("at", latex(name)), real)
    return names.rebound(bindings, values)
