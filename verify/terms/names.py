"""What a symbol stands for: a bound name, a variable, a definition, a size or a built-in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from verify.context.counting import is_unbounded
from verify.context.facts import Definition, Meaning, Origin, Variable
from verify.context.primes import as_derivative
from verify.context.sizes import Range, Size, size_name
from verify.context.spaces import Space
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.problems import Undeclared, Unreadable
from verify.syntax.lexicon import EITHER_SIGN, bold
from verify.syntax.printing import latex
from verify.syntax.tree import (
    WHOLE_AXIS,
    Add,
    Dots,
    Fraction,
    Negate,
    Node,
    Number,
    Product,
    Symbol,
    Upper,
)
from verify.syntax.trees import (
    bare_call,
    ends_in,
    is_plain,
    is_written_above,
    subscripts_of,
    unwrapped,
)
from verify.terms import algebra, built_in
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Graph, Lie, Term
from verify.terms.operations import Compare, Input, Named, Op, Stack


def has_meaning(builder: Builder, node: Symbol, bindings: Bindings) -> bool:
    meanings = builder.meanings
    bound = node.name in bindings or latex(node) in bindings
    return bound or bool(meanings.meaning(node)) or size_name(node) in meanings.sizes


def size(builder: Builder, name: str) -> Term:
    return builder.graph.whole(Size.named(name))


def symbol(builder: Builder, node: Symbol, bindings: Bindings) -> Term:
    if bindings and latex(node) in bindings:
        return bindings[latex(node)]
    meanings = builder.meanings
    if node.name not in bindings:
        in_bold = node.indices and bold(node.name) in bindings
        node = replace(node, name=bold(node.name)) if in_bold else meanings.spelling(node)
    meaning = _likeliest(builder, node, meanings.values(node))
    if meaning and meaning.stem != node.name and meaning.stem in bindings:
        return indexed(builder, bindings[meaning.stem], meaning.takes(node) or (), bindings)
    if node.name in bindings and _hides(builder, bindings[node.name], meaning, node):
        return indexed(builder, bindings[node.name], node.indices, bindings)
    if not meaning or _is_kronecker(node, meaning):
        return _without_meaning(builder, node, bindings)
    given = meaning.takes(node) or []
    if isinstance(meaning, Definition):
        return _defined(builder, meaning, node, given, bindings)
    if meaning.space.is_function:
        return builder.term(bare_call(node), bindings)
    if not meaning.has_shape:
        raise Undeclared(
            f"the note does not give the shape of {meaning.label}",
            node.start,
            node.name,
            rf"{latex(meaning.symbol)} \in \mathbb{{R}}",
        )
    whole = variable(builder, meaning)
    above = bool(node.indices) and isinstance(node.indices[0], Upper)
    if given and not whole.shape and not above:
        raise Undeclared(
            f"{latex(node)} is not declared, and {meaning.label} is a number", node.start
        )
    compound = len(given) == 1 and isinstance(given[0], Add | Negate | Product | Fraction)
    if compound and above and not whole.shape:  # p^{(1 - y)} can be no index
        return algebra.power(builder.graph, whole, builder.term(given[0], bindings))
    entry = indexed(builder, whole, given, bindings)
    is_row = Trait.ROW in meaning.space.traits and len(given) == len(meaning.ranges)
    return algebra.lying(builder.graph, entry, "row") if is_row else entry


def _likeliest(builder: Builder, node: Symbol, options: list[Meaning]) -> Meaning | None:
    """With a vector x beside a family x_i, x_j is the vector's entry unless j runs as i does."""
    match options, node.indices:
        case [Variable() as first, Variable() as second, *_], [Symbol() as index] if (
            second.space.shape
        ):
            letter = builder.meanings.declared(index)
            if first.ranges and letter and letter.space.values not in (None, first.ranges[0]):
                return second
    return next(iter(options), None)


def _hides(builder: Builder, bound: Term, meaning: Meaning | None, node: Symbol) -> bool:
    """Whether a subscript means an entry of the bound name, and not of a family that shares it."""
    if meaning is None or not meaning.pattern or not node.indices:
        return True
    if len(meaning.slots) < len(meaning.pattern):
        return False
    first, above = node.indices[0], is_written_above(node)
    if isinstance(meaning, Definition):
        return len(bound.shape) >= len(node.indices) and not above
    if len(bound.shape) == meaning.rank:
        return True
    letter = builder.meanings.declared(unwrapped(first))
    counts_members = first == meaning.symbol.indices[0] or (
        letter and letter.space.values in meaning.ranges[:1]
    )
    return bool(bound.shape) and not above and (meaning.is_written_above or not counts_members)


def _is_kronecker(node: Symbol, meaning: Meaning) -> bool:
    fewer_axes = meaning.rank < 2 if isinstance(meaning, Variable) else len(meaning.slots) == 1
    letters = len(node.indices) == 2 and not any(meaning.pattern) and not is_written_above(node)
    return node.name == r"\delta" and letters and fewer_axes


def variable(builder: Builder, meaning: Variable) -> Term:
    """The whole of a declared variable. An index is not drawn: it takes all its values at once."""
    space, shape = meaning.space, meaning.space.shape or ()
    if drawn := builder.outcome(meaning):
        return drawn
    if space.is_index and not meaning.ranges:
        return free_index(builder, meaning.label, space.values)
    if Trait.SQUARE in space.traits and len(shape) == 2:
        builder.graph.sizes.identify(*shape)
    return builder.graph.make(
        Input(meaning),
        shape=(*(span.count for span in meaning.ranges), *shape),
        range=space.values,
        starts=tuple(span.first.constant for span in meaning.ranges),
    )


def free_index(builder: Builder, name: str, declared: Range | None) -> Term:
    if name not in builder.free:
        builder.free[name] = builder.indexing.new_index(name, declared)
    return builder.free[name]


def declared_space(builder: Builder, node: Node) -> Space | None:
    meanings = builder.meanings
    found = meanings.declared(meanings.spelling(node)) if isinstance(node, Symbol) else None
    return found.space if found and (found.has_shape or found.space.is_function) else None


def indexed(builder: Builder, array: Term, indices: Sequence[Node], bindings: Bindings) -> Term:
    if not indices:
        return array
    nodes = [unwrapped(index) for index in indices]
    if len(nodes) == 1 and ends_in(nodes[0]) and len(array.shape) == 1:
        return _part(builder, array, nodes[0], bindings)
    match nodes:
        case [Number(digits) as both] if (
            len(digits) == len(array.shape) == 2 and len(array.starts) != 1
        ):
            nodes = [replace(both, digits=digit) for digit in digits]  # A_{12}
    found = [(None if n == WHOLE_AXIS else index(builder, n, bindings), n) for n in nodes]
    entry = builder.indexing.entry(array, found)
    is_row = len(array.shape) == len(nodes) == 2 and nodes[0] != nodes[1] == WHOLE_AXIS
    return algebra.lying(builder.graph, entry, "row") if is_row else entry


def ends_of(builder: Builder, span: Node, whole: Range, bindings: Bindings) -> list[Term]:
    """The first and the last index that a subscript selects."""
    pairs = zip(ends_in(span) or (span, span), (whole.first, whole.last), strict=True)
    return [
        builder.graph.whole(usual) if isinstance(end, Dots) else index(builder, end, bindings)
        for end, usual in pairs
    ]


def is_between(graph: Graph, position: Term, ends: Sequence[Term]) -> Term:
    at_most = Compare(r"\le")
    return graph.make(
        Op.ALL, graph.make(at_most, ends[0], position), graph.make(at_most, position, ends[1])
    )


def _part(builder: Builder, array: Term, span: Node, bindings: Bindings) -> Term:
    """x_{1:t} as the argument of a function: the whole family, with zeros outside the span."""
    graph, first = builder.graph, (*array.starts, 1)[0]
    whole = Range(Size(first), array.shape[0] + (first - 1))
    position = graph.bound("member", range=whole)
    inside = is_between(graph, position, ends_of(builder, span, whole, bindings))
    entry = builder.indexing.entry(array, [(position, span)])
    return stack(builder, position, graph.like(entry, Op.WHERE, inside, entry, graph.whole(0)))


def index(builder: Builder, node: Node, bindings: Bindings) -> Term:
    """A subscript, in which a letter with no other meaning is a free index."""
    named = builder.meanings.meaning(node) if is_plain(node) and node.name not in bindings else None
    if isinstance(named, Variable) and not (named.has_shape or named.space.is_function):
        return free_index(builder, named.name, None)  # the words only name it: "a state s"
    for part in node.find(Symbol):
        if (
            is_plain(part)
            and is_a(part.name, Custom.MAY_COUNT)
            and not has_meaning(builder, part, bindings)
        ):
            free_index(builder, part.name, None)
    return builder.term(node, bindings)


def _without_meaning(builder: Builder, node: Symbol, bindings: Bindings) -> Term:
    if size_name(node) in builder.meanings.sizes or is_unbounded(node.name):
        return size(builder, size_name(node))
    if is_plain(node) and (node.name in builder.free or _is_subscript(builder, node)):
        return free_index(builder, node.name, None)
    if node.name in EITHER_SIGN:
        raise Unreadable(
            f"`{node.name}` can be checked in a claim, not in a definition", node.start
        )
    squared = replace(node, name=f"{node.name}^{{2}}")
    if has_meaning(builder, squared, bindings):
        return algebra.apply(builder.graph, "sqrt", symbol(builder, squared, bindings))
    if derivative := as_derivative(node, builder.meanings):
        return builder.term(derivative, bindings)
    if node.name.endswith("'") and builder.meanings.vocabulary.is_function(node):
        return builder.term(bare_call(node), bindings)
    if built_in.is_constant(node):
        subscripts = [index(builder, part, bindings) for part in subscripts_of(node)]
        return built_in.constant(builder, node, subscripts)
    name = latex(node)
    raise Undeclared(
        f"{name} is neither declared nor defined",
        node.start,
        node.name,
        rf"{name} \in \mathbb{{R}}",
    )


def _is_subscript(builder: Builder, letter: Symbol) -> bool:
    return is_a(letter.name, Custom.MAY_COUNT) and any(
        letter in subscripts_of(node)
        and not (isinstance(node, Symbol) and builder.meanings.has_labels(node))
        for side in builder.sides
        for node in side.walk()
    )


def _defined(
    builder: Builder, definition: Definition, node: Symbol, given: list[Node], bindings: Bindings
) -> Term:
    if definition.head:
        return builder.term(bare_call(node), bindings)
    slots = definition.slots
    if definition.origin is not Origin.WRITTEN and built_in.has_any_size(definition.body):
        # Each use of a name for the identity may have a size of its own.
        pairs = dict(zip(slots, given, strict=False))
        body = definition.body.rewritten(lambda n: pairs.get(n) if isinstance(n, Symbol) else None)
        return indexed(builder, builder.term(body, bindings), given[len(slots) :], bindings)
    if not slots:
        return indexed(builder, written_out(builder, definition, bindings), given, bindings)
    if steps := builder.unrolled(definition, bindings):
        if not given:  # the whole family, less the value that it starts from
            space = declared_space(builder, slots[0])
            assert space and space.values  # noqa: PT018
            first = Size(max(space.values.first.constant, steps.starts[0]))
            step = builder.graph.bound(slots[0].name, range=Range(first, space.values.last))
            return stack(builder, step, builder.indexing.entry(steps, [(step, node)]))
        entry = indexed(builder, steps, given, bindings)
        is_row = len(given) == 1 and definition in builder.rows
        return algebra.lying(builder.graph, entry, "row") if is_row else entry
    if family := _family(builder, definition, bindings):
        entry = indexed(builder, family, given, bindings)
        is_row = len(given) == len(slots) and family.args[0].op == Stack(of_rows=True)
        return algebra.lying(builder.graph, entry, "row") if is_row else entry
    if len(given) < len(slots):
        raise Unreadable(f"{latex(definition.symbol)} needs its subscripts here", node.start)
    values = {slot.name: index(builder, n, bindings) for slot, n in zip(slots, given, strict=False)}
    entry = written_out(builder, definition, rebound(bindings, values))
    return indexed(builder, entry, given[len(slots) :], bindings)


def _family(builder: Builder, definition: Definition, bindings: Bindings) -> Term | None:
    """All members at once, so that a derivative can vary one and hold the rest."""
    letters = [slot.name for slot in definition.slots]
    outer = {name: term for name, term in bindings.items() if name not in letters}
    key = ("family", *circumstances(builder, definition, outer))
    if key in builder.written_out:
        return builder.written_out[key]
    spaces = [declared_space(builder, slot) for slot in definition.slots]
    counts = any(space and Trait.WHOLE in space.traits for space in spaces)
    if counts or any(letter in builder.meanings.sizes for letter in letters):
        return None  # a sequence has no last member
    new = [
        builder.indexing.new_index(letter, space.values if space else None)
        for letter, space in zip(letters, spaces, strict=True)
    ]
    body = written_out(builder, definition, rebound(outer, dict(zip(letters, new, strict=True))))
    if any(map(builder.indexing.take_back, new)):
        return None
    stacked = body.args[0]
    for member in reversed(new):
        assert member.range
        if not builder.graph.sizes.resolve(member.range.first).is_known:
            return None
        stacked = stack(builder, member, stacked, body.lie)
    builder.written_out[key] = builder.graph.named(Named(definition.label, definition), stacked)
    return builder.written_out[key]


def stack(builder: Builder, member: Term, body: Term, lie: Lie = "column") -> Term:
    assert member.range
    first = builder.graph.sizes.resolve(member.range.first).constant
    return builder.graph.make(
        Stack(of_rows=lie == "row"),
        member,
        body,
        shape=(member.range.count, *body.shape),
        range=body.range,
        starts=(first, *body.starts),
    )


def rebound(bindings: Bindings, values: Bindings) -> Bindings:
    """A new index also ends any binding of an entry, such as x_i, that it subscripts."""
    kept = {
        name: term
        for name, term in bindings.items()
        if not any(new in name.partition("_")[2] or f"({new})" in name for new in values)
    }
    return {**kept, **values}


def written_out(builder: Builder, definition: Definition, bindings: Bindings) -> Term:
    key = circumstances(builder, definition, bindings)
    if key not in builder.written_out:
        builder.used.add(definition)
        with expanding(builder, definition):
            value = builder.term(definition.body, bindings)
        builder.written_out[key] = builder.graph.named(Named(definition.label, definition), value)
    return builder.written_out[key]


def circumstances(
    builder: Builder, definition: Definition, bindings: Bindings
) -> tuple[object, ...]:
    """The definition, and those of the bindings that could change its value."""
    mentioned = builder.meanings.mentions(definition) if bindings else ()
    relevant = (name for name in sorted(bindings) if name in mentioned or set(name) & {"_", "("})
    return definition, *((name, bindings[name]) for name in relevant)


@contextmanager
def expanding(builder: Builder, definition: Definition) -> Iterator[None]:
    if definition in builder.expanding:
        name = latex(definition.left)
        raise Unreadable(f"{name} is defined in terms of itself", definition.symbol.start)
    builder.expanding.append(definition)
    try:
        yield
    finally:
        builder.expanding.pop()
