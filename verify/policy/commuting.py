"""Letters that were taken for numbers commute, which they may not as their author means them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from verify.context.facts import Open, Variable
from verify.context.sizes import ONE, Size
from verify.conventions.letters import Custom, is_a
from verify.policy.probes import plainly_fails
from verify.problems import Unreadable
from verify.syntax.printing import latex
from verify.syntax.tree import Add, Column, Negate, Number, Power, Product, Row, Symbol, Transpose
from verify.syntax.trees import name_of
from verify.terms.links import Link

_POLYNOMIAL = Symbol | Number | Add | Negate | Product | Power
_OF_BLOCKS = Row | Column | Transpose


def needs_commuting(
    link: Link, seed: int, among_groups: bool = False, among_operators: bool = False
) -> str | None:
    """The advice for a polynomial identity that fails if its letters are square matrices.

    Capitals may be matrices anywhere. Where groups are the subject, any factor may be an element.
    Where operators are, a hat marks one.
    """
    nodes = [node for side in link.nodes for node in side.walk()]
    tables = [node for node in nodes if isinstance(node, Row | Column)]
    blocks = {symbol.name for table in tables for symbol in table.find(Symbol)}
    if not all(isinstance(n, _POLYNOMIAL) or (tables and isinstance(n, _OF_BLOCKS)) for n in nodes):
        return None
    numbers = [v for v in link.variables if Open.RANK in v.open and is_a_number(link, v)]
    counts = {s.name for n in nodes if isinstance(n, Power) for s in n.exponent.find(Symbol)}
    is_a_word = among_groups and not any(isinstance(side, Add) for side in link.nodes)
    letters = [v for v in numbers if is_a_capital(v) or (is_a_word and v.name not in counts)]
    letters += [v for v in numbers if v not in letters and v.name in blocks and v.name.isupper()]
    letters += [v for v in numbers if v not in letters and among_operators and r"\hat{" in v.name]
    names = {variable.name for variable in letters}
    written = [*dict.fromkeys(n for n in nodes if isinstance(n, Symbol) and n.name in names)]
    if len(written) < 2:
        return None
    matrices = [replace(v, space=replace(v.space, shape=(Size(2), Size(2)))) for v in letters]
    with suppress(Unreadable):
        cubed = (
            side.rewritten(lambda n: Number("3").at(n) if name_of(n) in counts else None)
            for side in link.nodes
        )
        other = link.with_sides(*cubed).under(link.chain.meanings.changed(matrices, letters))
        if other.same_shape and plainly_fails(other, seed):
            listed = " and ".join(map(latex, written))
            others = "in every group" if is_a_word else "for matrices"
            return f"it holds if {listed} are numbers, but not {others}. Say which they are."
    return None


def is_a_number(link: Link, variable: Variable) -> bool:
    """Or a matrix of 1 by 1, as a number beside it may have made it."""
    sizes = map(link.graph.sizes.resolve, variable.space.shape or ())
    return all(size == ONE for size in sizes) and not variable.space.is_function


def is_a_capital(variable: Variable) -> bool:
    return is_a(variable.name, Custom.MATRIX) and not is_a(variable.name, Custom.NUMBER)
