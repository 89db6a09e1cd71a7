"""Meanings that nobody troubles to state: i is the imaginary unit, and \\mu_X the mean of X."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from verify.context.facts import Open, Variable
from verify.context.spaces import NO_LOW
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.guesses.forms import COUNTER
from verify.policy.reaches import Rereading
from verify.syntax.imaginary import parts_of
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Apply,
    Bars,
    Column,
    Derivative,
    Expectation,
    Fraction,
    Integral,
    Moment,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Product,
    Relation,
    Row,
    Sign,
    Symbol,
    Transpose,
)
from verify.syntax.trees import equation, free_names, is_zero
from verify.terms.links import Link

_AXIS = re.compile(r"(?:\\(?:mathbf|hat|vec)\{)+([ijk])\}+")
_OTHER_CENTRES = r"median|\bmode\b|quantile|estimat|sample mean|中位|众数|估计"


@dataclass(frozen=True)
class Customary:
    supposed: str
    read: Callable[[Node], Node]  # a side, as it is then meant. It may raise `Unreadable`

    def of(self, link: Link) -> Link:
        return link.with_sides(*map(self.read, link.nodes))


def customs(link: Link) -> Iterator[Customary]:
    yield from imaginary_units(link)
    yield from _named_moments(link)
    yield from _harmonic_numbers(link)
    yield from _unit_vectors(link)
    yield from _supports(link)
    is_a_number = not link.same_shape or any(map(is_zero, link.nodes))
    if is_a_number and any(_laplacian(node) for side in link.nodes for node in side.walk()):
        yield Customary(r"\nabla^2 is the Laplacian", partial(_rewritten, _laplacian))
    if any(_multisets(side) is not side for side in link.nodes):
        yield Customary("double brackets count multisets", _multisets)
    if any(_empty_entropy(node) for side in link.nodes for node in side.walk()):
        yield Customary(r"0 \log 0 is 0", partial(_rewritten, _empty_entropy))


def imaginary_units(link: Link, described: bool = False) -> Iterator[Customary]:
    """Each side becomes its real and its imaginary part.

    `described` takes the letters of which something was said, such as a "suppose i > 0".
    """
    nodes = [node for side in link.nodes for node in side.walk()]
    if link.sign != "=" or any(term.shape for term in link.sides):
        return
    # What is true of a modulus for real values need not be for complex ones.
    others = [v for v in link.variables if not is_a(v.label, Custom.IMAGINARY)]
    if any(isinstance(node, Bars | Norm | Transpose) for node in nodes) and any(
        v.space.is_function or Trait.COMPLEX in v.space.traits or is_a(v.name, Custom.COMPLEX)
        for v in others
    ):
        return
    defined = {symbol for found in link.definitions for symbol in found.body.find(Symbol)}
    for variable in link.variables:
        unit = variable.symbol
        is_taken = (Open.VALUE not in variable.open) == described
        if variable not in others and is_taken and unit not in defined:
            yield Customary(f"{variable.label} is the imaginary unit", partial(_in_parts, unit))


def _in_parts(unit: Symbol, side: Node) -> Node:
    return Column(parts_of(side, unit)).at(side)


def _named_moments(link: Link) -> Iterator[Customary]:
    if link.chain.meanings.chance.usage.says(_OTHER_CENTRES):
        return
    spelled = link.chain.resolver.setting.spellings.values()
    random = {node for own in spelled for node in own if isinstance(node, Symbol)}
    moments: dict[Node, Node] = {}
    for name in (v.symbol for v in link.variables if Open.VALUE in v.open and not v.rank):
        if len(name.indices) == 1 and (variable := name.indices[0]) in random:
            if is_a(name.name, Custom.MEAN):
                moments[name] = Expectation(Moment.MEAN, variable, ())
            elif is_a(name.name, Custom.DEVIATION):
                moments[name] = Expectation(Moment.DEVIATION, variable, ())
    if moments:
        supposed = " and ".join(f"{latex(name)} is {latex(m)}" for name, m in moments.items())
        yield Customary(supposed, partial(_rewritten, moments.get))


def _harmonic_numbers(link: Link) -> Iterator[Customary]:
    def summed(name: str, node: Node) -> Node | None:
        if isinstance(node, Symbol) and node.name == name and len(node.indices) == 1:
            first = equation(COUNTER, ONE)
            return Over("sum", Fraction(ONE, COUNTER), (first,), node.indices[0]).at(node)
        return None

    is_said = link.chain.meanings.chance.usage.says("harmonic (number|sum|series)|调和")
    for name in (v.name for v in link.variables if is_said and is_a(v.name, Custom.HARMONIC)):
        read = partial(_rewritten, partial(summed, name))
        yield Customary(f"{name}_n is the nth harmonic number", read)


def _supports(link: Link) -> Iterator[Customary]:
    """Limits from 0 under a density with no formula say where its variable lies."""
    is_law = link.chain.meanings.chance.usage.is_law
    integrals = [integral for side in link.nodes for integral in side.find(Integral)]
    if link.definitions or not any(any(map(is_law, i.body.walk())) for i in integrals):
        return
    (variable, low, high), *others = {(i.variable, i.low, i.high) for i in integrals}
    is_cut = any(any(side.find(Relation)) for side in link.nodes)  # as by P(X > 1)
    is_from_zero = low == ZERO and not _is_called_real(link, variable)
    if not (others or is_cut) and is_from_zero and high and free_names(high) <= {r"\pi"}:
        supposed = f"{latex(variable)} lies between 0 and {latex(high)}"
        yield Customary(supposed, partial(_rewritten, _without_limits))


def _is_called_real(link: Link, value: Node) -> bool:
    """The x of an integral, or the X whose value it is."""
    spellings = (latex(value), latex(value).upper())
    meanings = (link.chain.meanings.meaning(Symbol(name)) for name in spellings)
    spaces = (found.space for found in meanings if isinstance(found, Variable))
    return any(Trait.REAL in space.traits and space.low == NO_LOW for space in spaces)


def _without_limits(node: Node) -> Node | None:
    return replace(node, low=None, high=None) if isinstance(node, Integral) else None


def _unit_vectors(link: Link) -> Iterator[Customary]:
    free = (v.symbol for v in link.variables if Open.VALUE in v.open)
    axes = {s: "ijk".index(found[1]) for s in free if (found := _AXIS.fullmatch(latex(s)))}
    if len(set(axes.values())) > 1:
        supposed = f"{' and '.join(map(latex, axes))} are unit vectors along the axes"
        for count in range(max(axes.values()) + 1, 4):
            yield Customary(supposed, partial(_rewritten, partial(_along, axes, count)))


def _along(axes: Mapping[Symbol, int], count: int, node: Node) -> Node | None:
    if not isinstance(node, Symbol) or node not in axes:
        return None
    entries = tuple(ONE if i == axes[node] else ZERO for i in range(count))
    return Row(entries, has_commas=True).at(node)


def _laplacian(node: Node) -> Node | None:
    is_second = isinstance(node, Derivative) and node.sign is Sign.NABLA and node.order == 2
    return Apply("tr", (node,)).at(node) if is_second else None


def _multisets(side: Node) -> Node:
    match side:
        case Apply("binom", [kinds, drawn], bracketed=True):
            return Apply("binom", (Add((kinds, drawn, Negate(ONE))).at(side), drawn)).at(side)
    return side


def _empty_entropy(node: Node) -> Node | None:
    match node:
        case Product([(Number("0") | Fraction(Number("0"))) as share, Apply("log" | "logbase")]):
            return ZERO.at(node) if node.children[1].children[0] == share else None
    return None


def _rewritten(reread: Rereading, side: Node) -> Node:
    return side.rewritten(reread)
