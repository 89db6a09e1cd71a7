"""What a symbol stands for: a bound name, a variable, a definition, a size or a built-in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.meaning import algebra, built_in
from verify.notation.meaning.declarations import Space, size_name
from verify.notation.meaning.meanings import Definition, Meaning, Variable
from verify.notation.meaning.sizes import Size
from verify.notation.meaning.terms import Range, Term
from verify.notation.problems import Undeclared, Unreadable
from verify.notation.syntax.lexicon import bold
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, bare_call, unwrapped

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Bindings, Resolver


def has_meaning(resolver: Resolver, node: Node, bindings: Bindings) -> bool:
    meanings = resolver.meanings
    bound = node.text in bindings or latex(node) in bindings
    return (
        bound or bool(meanings.values(meanings.spelling(node))) or size_name(node) in meanings.sizes
    )


def size(resolver: Resolver, name: str) -> Term:
    return resolver.graph.whole(Size.named(name))


def symbol(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    if node.children and latex(node) in bindings:
        return bindings[latex(node)]
    if not node.children and node.text in bindings:
        return bindings[node.text]
    meanings = resolver.meanings
    node = (
        node if node.text in bindings else _bound_in_bold(node, bindings) or meanings.spelling(node)
    )
    meaning = _likeliest(resolver, node, meanings.values(node))
    if meaning and meaning.stem != node.text and meaning.stem in bindings:
        return indexed(resolver, bindings[meaning.stem], meaning.takes(node) or (), bindings)
    if node.text in bindings and _hides(resolver, bindings[node.text], meaning, node):
        return indexed(resolver, bindings[node.text], node.children, bindings)
    if not meaning or _is_kronecker(node, meaning):
        return _without_meaning(resolver, node, bindings)
    given = meaning.takes(node) or []
    if isinstance(meaning, Definition):
        return _defined(resolver, meaning, node, given, bindings)
    assert isinstance(meaning, Variable)
    if meaning.space.kind == "function":
        return resolver.term(bare_call(node), bindings)
    whole = variable(resolver, meaning)
    if given and not whole.shape and node[0].kind != "upper":
        raise Undeclared(
            f"{latex(node)} is not declared, and {meaning.label} is a number", node.start
        )
    compound = len(given) == 1 and given[0].kind in ("add", "negate", "product", "fraction")
    if compound and node[0].kind == "upper" and not whole.shape:  # p^{(1 - y)} can be no index
        return algebra.power(resolver.graph, whole, resolver.term(given[0], bindings))
    entry = indexed(resolver, whole, given, bindings)
    is_row = meaning.space.is_row and len(given) == len(meaning.ranges)
    return algebra.lying(resolver.graph, entry, "row") if is_row else entry


def _bound_in_bold(node: Node, bindings: Bindings) -> Node | None:
    name = bold(node.text)
    return replace(node, text=name) if node.children and name in bindings else None


def _likeliest(resolver: Resolver, node: Node, options: list[Meaning]) -> Meaning | None:
    """With a vector x beside a family x_i, x_j is the vector's entry unless j runs as i does."""
    if len(options) < 2 or len(node.children) != 1 or node[0].kind != "symbol":
        return next(iter(options), None)
    first, second = options[:2]
    if isinstance(first, Variable) and isinstance(second, Variable) and second.space.shape:
        letter = resolver.meanings.declared(node[0])
        if first.ranges and letter and letter.space.values not in (None, first.ranges[0]):
            return second
    return first


def _hides(resolver: Resolver, bound: Term, meaning: Meaning | None, node: Node) -> bool:
    """Whether a subscript means an entry of the bound name, and not of a family that shares it."""
    if meaning is None or not meaning.pattern:
        return True
    if len(meaning.slots) < len(meaning.pattern):
        return False
    above = node[0].kind == "upper"
    if isinstance(meaning, Definition):
        return len(bound.shape) >= len(node.children) and not above
    assert isinstance(meaning, Variable)
    if len(bound.shape) == meaning.rank:
        return True
    letter = resolver.meanings.declared(unwrapped(node[0]))
    counts_members = node[0] == meaning.symbol[0] or (
        letter and letter.space.values == meaning.ranges[0]
    )
    return bool(bound.shape) and not above and (meaning.is_written_above or not counts_members)


def _is_kronecker(node: Node, meaning: Meaning) -> bool:
    scalar = isinstance(meaning, Variable) and meaning.rank < 2
    family = isinstance(meaning, Definition) and len(meaning.slots) == 1
    letters = len(node.children) == 2 and not any(meaning.pattern) and node[0].kind != "upper"
    return node.text == r"\delta" and letters and (scalar or family)


def variable(resolver: Resolver, meaning: Variable) -> Term:
    """The whole of a declared variable. An index is not drawn: it takes all its values at once."""
    space = meaning.space
    if space.kind == "size":
        return size(resolver, meaning.label)
    if space.is_index and not meaning.ranges:
        return free_index(resolver, meaning.label, space.values)
    return resolver.graph.make(
        "input",
        data=meaning,
        shape=(*(span.count for span in meaning.ranges), *(space.shape or ())),
        range=space.values,
        starts=tuple(span.first.constant for span in meaning.ranges),
    )


def free_index(resolver: Resolver, name: str, declared: Range | None) -> Term:
    if name not in resolver.free:
        resolver.free[name] = resolver.indexing.new_index(name, declared)
    return resolver.free[name]


def declared_space(resolver: Resolver, node: Node) -> Space | None:
    found = resolver.meanings.declared(resolver.meanings.spelling(node))
    return found.space if found else None


def indexed(resolver: Resolver, array: Term, indices: Sequence[Node], bindings: Bindings) -> Term:
    if not indices:
        return array
    nodes = [unwrapped(index) for index in indices]
    if len(array.shape) == 2 and len(array.starts) != 1:
        nodes = _digits_apart(nodes)
    found = [(None if n.text == ":" else index(resolver, n, bindings), n) for n in nodes]
    entry = resolver.indexing.entry(array, found)
    is_row = len(array.shape) == len(nodes) == 2 and nodes[0].text != nodes[1].text == ":"
    return algebra.lying(resolver.graph, entry, "row") if is_row else entry


def _digits_apart(nodes: list[Node]) -> list[Node]:
    """A_{12} is in row 1 and column 2."""
    if len(nodes) == 1 and len(nodes[0].text) == 2 and nodes[0].text.isdigit():
        return [replace(nodes[0], text=digit) for digit in nodes[0].text]
    return nodes


def index(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    """A subscript, in which a letter with no other meaning is a free index."""
    for part in node.walk():
        letter = part.is_plain_symbol and built_in.could_be_index(part.text)
        if letter and not has_meaning(resolver, part, bindings):
            free_index(resolver, part.text, None)
    return resolver.term(node, bindings)


def _without_meaning(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    if size_name(node) in resolver.meanings.sizes:
        return size(resolver, size_name(node))
    if node.is_plain_symbol and (node.text in resolver.free or _is_subscript(resolver, node)):
        return free_index(resolver, node.text, None)
    squared = replace(node, text=f"{node.text}^{{2}}")
    if has_meaning(resolver, squared, bindings):
        return algebra.apply(resolver.graph, "sqrt", symbol(resolver, squared, bindings))
    if node.text.endswith("'") and resolver.meanings.vocabulary.is_function(node):
        return resolver.term(bare_call(node), bindings)
    if built_in.is_constant(node):
        subscripts = [index(resolver, unwrapped(child), bindings) for child in node.children]
        return built_in.constant(resolver, node, subscripts)
    raise Undeclared(f"{latex(node)} is neither declared nor defined", node.start, node.text)


def _is_subscript(resolver: Resolver, letter: Node) -> bool:
    return built_in.could_be_index(letter.text) and any(
        letter in map(unwrapped, node.children[node.kind == "index" :])
        and not any(len(m.slots) < len(m.pattern) for m in resolver.meanings.values(node))
        for side in resolver.sides
        for node in side.walk()
        if node.kind in ("symbol", "index")
    )


def _defined(
    resolver: Resolver, definition: Definition, node: Node, given: list[Node], bindings: Bindings
) -> Term:
    if definition.head:
        return resolver.term(bare_call(node), bindings)
    slots = definition.slots
    if not slots:
        return indexed(resolver, written_out(resolver, definition, bindings), given, bindings)
    if family := _family(resolver, definition, bindings):
        entry = indexed(resolver, family, given, bindings)
        is_row = len(given) == len(slots) and family.args[0].data == ("stack", "row")
        return algebra.lying(resolver.graph, entry, "row") if is_row else entry
    if len(given) < len(slots):
        raise Unreadable(f"{latex(definition.symbol)} needs its subscripts here", node.start)
    values = {
        slot.text: index(resolver, n, bindings) for slot, n in zip(slots, given, strict=False)
    }
    entry = written_out(resolver, definition, rebound(bindings, values))
    return indexed(resolver, entry, given[len(slots) :], bindings)


def _family(resolver: Resolver, definition: Definition, bindings: Bindings) -> Term | None:
    """All members at once, so that a derivative can vary one and hold the rest."""
    letters = [slot.text for slot in definition.slots]
    outer = {name: term for name, term in bindings.items() if name not in letters}
    key = ("family", *_circumstances(resolver, definition, outer))
    if key in resolver.written_out:
        return resolver.written_out[key]
    spaces = [declared_space(resolver, slot) for slot in definition.slots]
    new = [
        resolver.indexing.new_index(letter, space.values if space else None)
        for letter, space in zip(letters, spaces, strict=True)
    ]
    body = written_out(resolver, definition, rebound(outer, dict(zip(letters, new, strict=True))))
    stacked = body.args[0]
    for member in reversed(new):
        assert member.range
        if not resolver.graph.sizes.resolve(member.range.first).is_known:
            return None
        stacked = stack(resolver, member, stacked, body.lie)
    resolver.written_out[key] = resolver.graph.named(definition, stacked)
    return resolver.written_out[key]


def stack(resolver: Resolver, member: Term, body: Term, lie: str = "column") -> Term:
    assert member.range
    first = resolver.graph.sizes.resolve(member.range.first).constant
    return resolver.graph.make(
        "over",
        member,
        body,
        data=("stack", lie),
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


def written_out(resolver: Resolver, definition: Definition, bindings: Bindings) -> Term:
    key = _circumstances(resolver, definition, bindings)
    if key not in resolver.written_out:
        with _expanding(resolver, definition):
            value = resolver.term(definition.body, bindings)
        resolver.written_out[key] = resolver.graph.named(definition, value)
    return resolver.written_out[key]


def _circumstances(
    resolver: Resolver, definition: Definition, bindings: Bindings
) -> tuple[object, ...]:
    """The definition, and those of the bindings that could change its value."""
    mentioned = resolver.meanings.mentions(definition)
    relevant = (name for name in sorted(bindings) if name in mentioned or set(name) & {"_", "("})
    return definition, *((name, bindings[name]) for name in relevant)


@contextmanager
def _expanding(resolver: Resolver, definition: Definition) -> Iterator[None]:
    resolver.used.add(definition)
    if definition.problem:
        raise definition.problem
    if definition in resolver.expanding:
        name = latex(definition.symbol)
        raise Unreadable(f"{name} is defined in terms of itself", definition.symbol.start)
    resolver.expanding.append(definition)
    try:
        yield
    finally:
        resolver.expanding.pop()
