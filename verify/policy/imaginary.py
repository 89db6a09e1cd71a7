"""An undeclared i or j may be the imaginary unit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from verify.context.facts import Open
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.syntax.imaginary import parts_of
from verify.syntax.tree import Bars, Column, Norm, Symbol, Transpose
from verify.terms.links import Link


def with_imaginary_unit(link: Link) -> Iterator[tuple[str, Callable[[], Link]]]:
    """The link between the real and imaginary parts of its sides."""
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
        if variable not in others and Open.VALUE in variable.open and unit not in defined:
            yield f"{variable.label} is the imaginary unit", partial(_in_parts, link, unit)


def _in_parts(link: Link, unit: Symbol) -> Link:
    return link.with_sides(*(Column(parts_of(side, unit)).at(side) for side in link.nodes))
