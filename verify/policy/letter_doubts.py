"""Doubts about a letter that is read by one custom, and may follow another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise

from verify.context.facts import Open
from verify.conventions.letters import Custom, is_a, looks_like
from verify.policy.alternative import Alternative
from verify.policy.customs import imaginary_units
from verify.problems import Unreadable
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Add,
    Apply,
    Call,
    Column,
    Derivative,
    Fraction,
    Integral,
    Joint,
    Node,
    Over,
    Power,
    Product,
    Row,
    Symbol,
    Transpose,
)
from verify.syntax.trees import (
    free_values,
    is_constant,
    name_of,
)
from verify.terms.links import Link
from verify.terms.operations import Entrywise, Op


def letter_doubts(link: Link) -> Iterator[str]:
    for name in _special_functions(link):
        yield f"{name} is read as a factor, and may be a function. If so, say what it is."
    if space := _space_added(link):
        yield f"{space} is read as a number, and may be a subspace."
    yield from _constants_as_names(link)
    if radius := _radius_held_fixed(link):
        yield f"{radius} is read as a constant, and may be the distance from the origin."
    if unit := _unit_in_an_inner_product(link):
        yield f"{unit} may be the imaginary unit, which an inner product conjugates."


def as_complex(link: Link) -> Iterator[Alternative]:
    if unit := _likely_unit(link):
        advice = f"the sides differ, but {unit} may be the imaginary unit, and no real number."
        yield Alternative(advice, is_remote=_can_be_read_in_parts(link))


def _special_functions(link: Link) -> Iterator[str]:
    """The u of u(t - 1) u(t - 2), which never stands without a bracket."""
    products = (product for side in link.nodes for product in side.find(Product))
    pairs = (zip(pairwise(p.factors), p.joints, strict=True) for p in products)
    applied = Counter(a for (a, b), joint in chain(*pairs) if joint is Joint.NONE and b.bracketed)
    written = Counter(symbol for side in link.nodes for symbol in side.find(Symbol))
    for variable in link.variables:
        is_usual = Open.VALUE in variable.open and is_a(variable.name, Custom.SPECIAL)
        if is_usual and 1 < written[variable.symbol] == applied[variable.symbol]:
            yield variable.label


def _space_added(link: Link) -> str | None:
    """The U of the coset v + U."""
    if not link.chain.meanings.chance.usage.says("subspace|子空间"):
        return None
    numbers = {v.symbol for v in link.variables if Open.RANK in v.open and v.name.isupper()}
    last = (add.terms[-1] for side in link.nodes for add in side.find(Add))
    is_lone = len(numbers) == 1
    return next((latex(term) for term in last if is_lone and term in numbers), None)


def _radius_held_fixed(link: Link) -> str | None:
    """A derivative in x of a formula in r comes to one that divides by r."""
    left, right = link.nodes
    moving = left.variables if isinstance(left, Derivative) else ()
    is_in_space = any(looks_like(name_of(variable), Custom.POSITION) for variable in moving)
    below = {s for fraction in right.find(Fraction) for s in fraction.bottom.find(Symbol)}
    free = (v for v in link.variables if Open.VALUE in v.open and is_a(v.name, Custom.RADIUS))
    return next((v.label for v in free if is_in_space and v.symbol in below & {*left.walk()}), None)


def _constants_as_names(link: Link) -> Iterator[str]:
    """A moment of inertia is no matrix, and a stationary law no number."""
    nodes = [node for side in link.nodes for node in side.walk()]
    leads = sum(node.factors[:-1].count(Symbol("I")) for node in nodes if isinstance(node, Product))
    has_arrays = any(isinstance(node, Column | Transpose) for node in nodes) or any(
        v.rank and Open.RANK not in v.open for v in link.variables
    )
    is_identity = any(term.op is Op.IDENTITY for term in link.terms)
    if is_identity and 0 < leads == nodes.count(Symbol("I")) and not has_arrays:
        yield "I is read as the identity, and may be a number. If so, declare it."
    means = sum(p.factors[:-1].count(Symbol("E")) for p in nodes if isinstance(p, Product))
    if 0 < means == nodes.count(Symbol("E")) and _stands_before_random_letters(nodes):
        yield r"E is read as a number, and may be a mean. If so, write \mathbb{E}."
    if _has_a_bare_e(link, nodes):
        yield "e is read as Euler's number, and may be a neutral element or a name. Declare it."
    if Symbol(r"\pi") in link.nodes and not link.same_shape:
        yield r"\pi is read as a number, and may be a vector. If so, declare it."


def _has_a_bare_e(link: Link, nodes: Sequence[Node]) -> bool:
    """Among letters, with no exponent, and no function or limit that could give rise to it."""
    e, meanings = Symbol("e"), link.chain.meanings
    is_raised = any(isinstance(node, Power) and node.base == e for node in nodes)
    is_analysis = any(isinstance(n, Apply | Call | Over | Integral | Derivative) for n in nodes)
    is_bare = e in nodes and not (is_raised or is_analysis or meanings.meaning(e))
    return is_bare and bool(link.inputs) and not link.definitions


def _stands_before_random_letters(nodes: Sequence[Node]) -> bool:
    pairs = (pair for n in nodes if isinstance(n, Product) for pair in pairwise(n.factors))
    after = (s for first, rest in pairs if first == Symbol("E") for s in rest.find(Symbol))
    return any(looks_like(symbol.name, Custom.RANDOM) for symbol in after)


def _unit_in_an_inner_product(link: Link) -> str | None:
    """As an entry of a vector that is written out."""
    inner = (a for side in link.nodes for a in side.find(Apply) if a.function == "inner")
    tables = (v for product in inner for v in product.arguments if isinstance(v, Row | Column))
    names = (symbol.name for table in tables for symbol in free_values(table))
    return next((name for name in names if is_a(name, Custom.IMAGINARY)), None)


def _likely_unit(link: Link) -> str | None:
    """An undeclared i or j in an exponent of e, or anywhere if the words suggest it."""
    is_said = link.chain.meanings.chance.usage.says(r"imaginary|complex (number|plane)|复数|虚数")
    is_said = is_said or _writes_complex_numbers(link.chain.meanings.chance.usage.trees)
    exponents = (
        link.sides if is_said else [t.args[0] for t in link.terms if t.op == Entrywise("exp")]
    )
    inside = (part.variable for exponent in exponents for part in exponent.walk())
    own = (v for v in inside if v and Open.VALUE in v.open and not v.space.is_discrete)
    return next((v.label for v in own if is_a(v.label, Custom.IMAGINARY)), None)


def _writes_complex_numbers(trees: Sequence[Node]) -> bool:
    """As in 1 + 2i, with the real part first, in a section where i is no subscript."""
    unit = Symbol("i")
    if any(unit in symbol.indices for tree in trees for symbol in tree.find(Symbol)):
        return False
    pairs = (add.terms for tree in trees for add in tree.find(Add) if len(add.terms) == 2)
    # A lone 1 + i is as likely to add a rate of interest.
    parts = (part for real, part in pairs if is_constant(real) and part != unit)
    return any(set(part.find(Symbol)) == {unit} and not any(part.find(Power)) for part in parts)


def _can_be_read_in_parts(link: Link) -> bool:
    for custom in imaginary_units(link):
        with suppress(Unreadable):
            return custom.of(link).same_shape
    return False
