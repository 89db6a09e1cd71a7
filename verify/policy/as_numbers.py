"""Notation that was read as arithmetic on real numbers, under which a link holds too easily."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from verify.context.facts import Open, Variable
from verify.conventions.letters import Custom, is_a
from verify.errors import InvalidClaim
from verify.policy.commuting import is_a_number
from verify.policy.lettered import advice_on, word_read_as_letters
from verify.policy.memory import holds
from verify.policy.note import Note, PlacedLink
from verify.problems import Unreadable
from verify.syntax.tree import (
    Apply,
    Bars,
    Call,
    Fraction,
    Joint,
    Node,
    Norm,
    Power,
    Product,
    Symbol,
)
from verify.syntax.trees import exponents_in, free_names, name_of, product_of
from verify.terms.links import Link


def taken_for_numbers(note: Note, placed: PlacedLink) -> str | None:
    """The reason to doubt that it holds."""
    link = placed.link
    numbers = {v.name for v in link.variables if Open.RANK in v.open and _is_one_number(link, v)}
    word = word_read_as_letters(note, placed)
    if word and _fails_as_a_call(link, word[-1], note.options.seed):
        return f"the sides agree, but {advice_on(word)}"
    for name in _before_lone_letters(note, placed):
        if name in numbers and _fails_as_a_call(link, name, note.options.seed):
            return f"it holds if {name} is a factor, but it may be a function. Say which it is."
    for name in _placed_like_operators(placed):
        if name in numbers and is_a(name, Custom.OPERATOR):
            return f"it holds if {name} is a factor, but it may be an operator. Say which it is."
    lonely = (t.variable.name for t in link.inputs if t.variable and link.is_on_one_side(t))
    if any(is_a(name, Custom.ORDER) for name in lonely) and has_an_order(placed):
        return r"the sides agree, but \Theta and \Omega as orders are not read."
    if unit := _unit_that_is_no_real(link):
        return f"the sides agree for real {unit}, but it may be the imaginary unit."
    vectors = sorted(name for name in numbers if r"\vec{" in name)
    if vectors[1:] and any(_multiplies(n, vectors) for side in link.nodes for n in side.walk()):
        return f"the sides agree if {vectors[0]} is a number, but it has an arrow."
    if any(_is_an_idle_extreme(node, numbers) for side in link.nodes for node in side.walk()):
        return "the sides agree, but a max or a min is taken of one number. Say what it is over."
    if _has_a_convolution(placed):
        return "the sides agree if * multiplies, but between functions it may be a convolution."
    return None


def _is_one_number(link: Link, variable: Variable) -> bool:
    return is_a_number(link, variable) and not variable.ranges


def _before_lone_letters(note: Note, placed: PlacedLink) -> list[str]:
    """The x of x(t). Whoever also writes x(x) multiplies out."""
    text = note.reading.contents.document.maths
    pairs = [
        (before.name, after.name)
        for side in placed.written
        for product in side.find(Product)
        for (before, after), joint in zip(pairwise(product.factors), product.joints, strict=True)
        if isinstance(before, Symbol) and isinstance(after, Symbol) and joint is Joint.NONE
        if after.bracketed and not before.bracketed and text[after.start] != "{"
    ]
    return [] if any(a == b for a, b in pairs) else list(dict.fromkeys(a for a, _ in pairs))


def _placed_like_operators(placed: PlacedLink) -> Iterator[str]:
    """The D of D(fg), whose bracket no product needs, and of Dy / Dx."""
    for node in (node for side in placed.written for node in side.walk()):
        match node:
            case Product([Symbol(name, ()), Product(bracketed=True) | Power(bracketed=True), *_]):
                yield name
            case Fraction(Product([Symbol(name, ()), _]), Product([Symbol(other, ()), Symbol()])):
                if name == other:
                    yield name


def has_an_order(placed: PlacedLink) -> bool:
    """Whether a side has a \\Theta(n) or an \\Omega(n), which were read as calls or products."""

    def is_an_order(node: Node) -> bool:
        match node:
            case Call(Symbol(name, ())) | Product([Symbol(name, ()), *_]):
                is_called = isinstance(node, Call) or node.children[1].bracketed
                has_formula = any(found.name == name for found in placed.link.definitions)
                return is_a(name, Custom.ORDER) and is_called and not has_formula
        return False

    return any(is_an_order(node) for side in placed.written for node in side.walk())


def _fails_as_a_call(link: Link, name: str, seed: int) -> bool:
    """Any curve will do for the function."""

    def curved(node: Node) -> Node | None:
        if not isinstance(node, Product):
            return None
        factors = [factor.rewritten(curved) for factor in node.factors]
        for at, (before, after) in enumerate(pairwise(node.factors), 1):
            if name_of(before) == name and after.bracketed:
                factors[at] = Apply("arctan", (factors[at],)).at(after)
        return product_of(factors, node.joints).at(node)

    with suppress(Unreadable, InvalidClaim):
        return not holds(link.with_sides(*(s.rewritten(curved) for s in link.nodes)), seed)
    return False


def _unit_that_is_no_real(link: Link) -> str | None:
    """In a modulus, or in a phase of which a logarithm or a root is taken."""
    nodes = [node for side in link.nodes for node in side.walk()]
    moduli = (node for node in nodes if isinstance(node, Bars | Norm))
    phases = (p for node in nodes if _has_branches(node) for p in exponents_in(node.children[0]))
    inside = link.chain.meanings.reach(*moduli, *phases)
    free = (t.variable for t in link.inputs if t.variable and not t.range)
    units = (v.name for v in free if Open.VALUE in v.open and is_a(v.label, Custom.IMAGINARY))
    return next((name for name in units if name in inside), None)


def _has_branches(node: Node) -> bool:
    if isinstance(node, Power):
        parts = list(node.exponent.walk())
        is_real = any(name_of(part) and not is_a(name_of(part), Custom.SIZE) for part in parts)
        return is_real or any(isinstance(part, Fraction) for part in parts)
    return isinstance(node, Apply) and node.function in ("log", "sqrt")


def _multiplies(node: Node, names: list[str]) -> bool:
    factors = node.factors if isinstance(node, Product) else ()
    return sum(not free_names(factor).isdisjoint(names) for factor in factors) > 1


def _is_an_idle_extreme(node: Node, numbers: set[str]) -> bool:
    is_bare = isinstance(node, Apply) and node.function in ("max", "min") and not node.children[1:]
    return is_bare and bool(names := free_names(node)) and names <= numbers


def _has_a_convolution(placed: PlacedLink) -> bool:
    """As in x(t) * h(t), where the other side has no star to show that it only multiplies."""

    def stars(side: Node) -> list[tuple[Node, Node]]:
        typed = [t.start for t in placed.parsed.entry.statement.tokens if t.text == "*"]
        pairs = (pair for product in side.find(Product) for pair in pairwise(product.factors))
        return [(a, b) for a, b in pairs if any(a.end <= at < b.start for at in typed)]

    left, right = map(stars, placed.written)
    return not (left and right) and any(
        isinstance(a, Call)
        and isinstance(b, Call)
        and a.arguments == b.arguments
        and all(is_a(name_of(time), Custom.TIME) for time in a.arguments)
        for a, b in left + right
    )
