"""What a link resolves to, as a value that is equal wherever the engine would see the same claim.

Offsets in the note and serial numbers are left out. An object that is not known here stands for
itself, so it can only make two links differ.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import fields

from verify.context.facts import Definition, Variable
from verify.context.sizes import Range, Size
from verify.syntax.printing import latex
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import (
    Blocks,
    Bound,
    Input,
    MatrixPower,
    Named,
    Remainder,
    Slope,
    Weights,
    Whole,
    WholePower,
)

_TAKEN_APART = (Range, Input, Weights, Named, Whole, WholePower, MatrixPower, Blocks)


def fingerprint(link: Link) -> Hashable:
    return link.statement, resolved(link)


def resolved(link: Link) -> Hashable:
    """Whatever its spelling."""
    own = (getattr(link, field.name) for field in fields(link)[2:])  # all but its place in a chain
    printer = _Printer(link)
    roots = tuple(map(printer.of, own))
    return link.sign, link.same_shape, roots, printer.terms()


class _Printer:
    def __init__(self, link: Link) -> None:
        self._sizes = link.graph.sizes
        self._numbers: dict[Term, int] = {}
        self._serials: dict[object, int] = {}

    def of(self, value: object) -> Hashable:
        match value:
            case Term():
                for term in value.walk():
                    self._numbers.setdefault(term, len(self._numbers))
                return Term, self._numbers[value]
            case Size():
                size = self._sizes.resolve(value)
                parts = ((self._serial(n) if "?" in n else n, k) for n, k in size.parts)
                return Size, size.constant, frozenset(parts)
            case Variable():
                return value.label, value.space, value.open, self.of(value.ranges)
            case Definition():
                return latex(value.left), value.origin
            case Bound():
                return Bound, value.name
            case Remainder():
                return Remainder, value.little, value.dots, self._serial(value.at)
            case Slope():
                held = tuple(n for term, n in self._numbers.items() if term.bit & value.held)
                return Slope, held, value.alone
            case Mapping():
                return tuple(value.items())
            case tuple():
                return tuple(map(self.of, value))
        if isinstance(value, _TAKEN_APART):
            return type(value).__name__, tuple(
                self.of(getattr(value, f.name)) for f in fields(value)
            )
        return value

    def terms(self) -> Hashable:
        """Every term that has been given a number."""
        return tuple(
            (
                self.of(term.op),
                tuple(self._numbers[arg] for arg in term.args),
                self.of((term.shape, term.range)),
                term.lie,
                term.starts,
            )
            for term in list(self._numbers)
        )

    def _serial(self, unique: object) -> int:
        return self._serials.setdefault(unique, len(self._serials))
