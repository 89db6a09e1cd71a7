"""Laws that a note gives as a vector of probabilities, or as a function of its own."""

from __future__ import annotations

from dataclasses import replace

from verify.context.chance.notation import named_law
from verify.context.facts import Definition
from verify.context.overloads import overload
from verify.context.spaces import NUMBER, Space
from verify.problems import Misfit, Undeclared
from verify.syntax.printing import latex
from verify.syntax.tree import Call, Dots, Expectation, Index, Node, Symbol
from verify.syntax.trees import free_symbols, random_arguments
from verify.syntax.vocabulary import built_in_function
from verify.terms import calls, names, sums
from verify.terms.builder import Bindings, Builder
from verify.terms.chance import named
from verify.terms.graph import Term


def density(
    builder: Builder, law: Node, symbols: list[Node], bindings: Bindings
) -> tuple[list[Node], Node]:
    """The random variables, and a formula for their density."""
    meanings = builder.meanings
    if isinstance(law, Call) and built_in_function(law.function) != "softmax":
        own: list[Node] = [s for s in random_arguments(law) if isinstance(s, Symbol)]
        is_open = isinstance(law.arguments[0], Dots)
        if is_open and symbols:
            return symbols, replace(law, arguments=(*symbols, *law.arguments[1:]))
        if not is_open and (not symbols or any(s in own for s in symbols)):
            return symbols or own, law
        if is_open or overload(meanings, law):
            raise Misfit(
                f"cannot tell that {latex(law)} is a density of "
                f"{latex(symbols[0]) if symbols else 'any variable'}"
            )
    if isinstance(law, Symbol) and law.name not in bindings:
        defined = [m for m in meanings.functions(law.name) if m in meanings.values(law)]
        heads = [replace(m.head, function=law) for m in defined if m.head]
        if not heads and calls.arbitrary_function(builder, law):
            heads = [Call(law, tuple(meanings.usual_arguments.get(law.name, symbols)[:1])).at(law)]
        fitting = [head for head in heads if list(random_arguments(head)) == symbols] or heads
        if len(fitting) > 1:
            raise Misfit(f"{latex(law)} names several densities. Write its arguments")
        if fitting:
            symbols = symbols or list(random_arguments(fitting[0]))
            return symbols, replace(
                fitting[0], arguments=(*symbols, *fitting[0].arguments[len(symbols) :])
            )
    if len(symbols) > 1:
        raise Misfit(f"{latex(law)} is not a density")
    weights = builder.term(law, bindings)
    if len(weights.shape) != 1:
        raise Misfit(rf"{latex(law)} is not a law. Write x \sim p, with p a density or a vector")
    symbols = symbols or [_shared_index(builder, law, weights)]
    return symbols, Index(law, (symbols[0],)).at(law)


def _shared_index(builder: Builder, law: Node, weights: Term) -> Node:
    letters = {
        symbol
        for side in builder.sides
        for node in side.find(Expectation)
        if node.laws == (law,)
        for symbol in free_symbols(node.body)
        if (space := names.declared_space(builder, symbol))
        and space.is_index
        and space.values
        and space.values.count == weights.shape[0]
    }
    return letters.pop() if len(letters) == 1 else Symbol("the outcome")


def set_of(builder: Builder, symbol: Symbol, density: Node, bindings: Bindings) -> Space:
    """The set that a density is averaged over."""
    space = names.declared_space(builder, symbol)
    if isinstance(density, Index) and not (space and space.is_index):
        return sums.ANY_INDEX
    if space is None and isinstance(density, Call) and symbol in density.arguments:
        definition = overload(builder.meanings, density)
        own = definition.parameters[density.arguments.index(symbol)] if definition else symbol
        space = names.declared_space(builder, own)
        if space is None and builder.setting.usage.is_law(density):
            space = _of_a_named_law(builder, definition, bindings)
    if space is None:
        raise Undeclared(f"{latex(symbol)} has no domain to average over", symbol.start)
    return space


def _of_a_named_law(builder: Builder, definition: Definition | None, bindings: Bindings) -> Space:
    if not definition or not (law := named_law(definition.body)):
        return NUMBER
    return Space(named.shape_for(named.given(builder, law, bindings), None))
