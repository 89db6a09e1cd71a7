"""Terms: a graph of shaped operations, in which a definition that is used twice is one node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from verify.context.facts import Axes, Variable
from verify.context.sizes import Range, Shape, Size, Unifier
from verify.problems import MOST_DEPTH, MOST_TERMS, Misfit
from verify.terms.operations import (
    Across,
    Average,
    Bound,
    Decimal,
    Entry,
    Input,
    Member,
    Named,
    Op,
    Operation,
    Recurrence,
    Series,
    Stack,
    Weights,
    Whole,
)

# How a vector lies. The derivative of a vector by a number takes whichever way fits.
Lie = Literal["column", "row", "either"]


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    op: Operation
    args: tuple[Term, ...]
    shape: Shape
    lie: Lie
    range: Range | None  # set if the value is a whole number
    starts: tuple[int, ...]  # the first index of each leading axis, where that is not 1
    bit: int
    contains: int  # the bits of this term and of all below it
    unbound: int  # the bits of the bound variables in it that it does not itself bind
    depth: int

    def __contains__(self, other: Term) -> bool:
        return bool(self.contains & other.bit)

    def walk(self) -> Iterator[Term]:
        """Each term at or below this one, once."""
        seen, waiting = self.bit, [self]
        while waiting:
            term = waiting.pop()
            yield term
            for arg in reversed(term.args):
                if not seen & arg.bit:
                    seen |= arg.bit
                    waiting.append(arg)

    @property
    def whole(self) -> Size | None:
        """Its value, if that is a number or a sum of sizes."""
        return self.op.size if isinstance(self.op, Whole) else None

    @property
    def variable(self) -> Variable | None:
        """The variable that it is, or the arbitrary function whose weights it holds."""
        return self.op.variable if isinstance(self.op, Input | Weights) else None

    @property
    def label(self) -> str:
        """What a report calls it."""
        match self.op:
            case Input(variable):
                return variable.label
            case Weights(variable, role):
                return f"{variable.label}: {role}"
            case Bound(name) | Named(name):
                return name
        return "?"

    @property
    def root(self) -> Term:
        """The array of which it is an entry or a row."""
        return self.args[0].root if self.op is Op.SAME or isinstance(self.op, Entry) else self

    @property
    def nudges(self) -> Term | None:
        """Of a family in a recurrence: what is added to each member before the next is computed."""
        if not isinstance(member := self.unnamed.op, Member):
            return None
        recurrence = self.unnamed.args[0]
        return recurrence.args[member.number - (len(recurrence.args) - 1) // 4]

    @property
    def unnamed(self) -> Term:
        return self.args[0].unnamed if isinstance(self.op, Named) else self


class Graph:
    """Makes terms. Equal ones are the same object, so a derivative can find its variable."""

    def __init__(self, sizes: Unifier | None, axes: Axes) -> None:
        self.axes = axes
        self.sizes = sizes or Unifier()
        self.oddities = 0  # uses that are legal but rare, which a guess avoids
        self._terms: dict[tuple[Any, ...], Term] = {}

    def make(
        self,
        op: Operation,
        *args: Term,
        shape: Shape = (),
        lie: Lie = "column",
        range: Range | None = None,
        starts: tuple[int, ...] = (),
    ) -> Term:
        lie = lie if len(shape) == 1 else "column"
        key = (op, args, shape, lie, range)
        if key not in self._terms:
            bit = 1 << len(self._terms)
            contains, unbound = bit, bit if isinstance(op, Bound) else 0
            for arg in args:
                contains, unbound = contains | arg.contains, unbound | arg.unbound
            if op in (Op.EACH, Op.INTEGRAL) or isinstance(op, Across | Stack | Series | Average):
                unbound &= ~args[0].bit
            if op is Op.ELSEWHERE and len(args) == 3 and args[1].range and args[2].unbound:
                unbound &= ~args[1].bit
            if isinstance(op, Recurrence):
                unbound &= ~sum(arg.bit for arg in args[: 1 + op.families])
            depth = 1 + max((arg.depth for arg in args), default=0)
            if len(self._terms) > MOST_TERMS or depth > MOST_DEPTH:
                raise Misfit(
                    f"with its definitions written out, this is past the limit of {MOST_TERMS:,} "
                    f"operations, {MOST_DEPTH} deep"
                )
            made = Term(op, args, shape, lie, range, starts, bit, contains, unbound, depth)
            self._terms[key] = made
        return self._terms[key]

    @property
    def size(self) -> int:
        return len(self._terms)

    def like(self, model: Term, op: Operation, *args: Term) -> Term:
        return self.make(op, *args, shape=model.shape, lie=model.lie)

    def whole(self, value: Size | int) -> Term:
        size = value if isinstance(value, Size) else Size(value)
        return self.make(Whole(size), range=Range(size, size))

    def decimal(self, value: float) -> Term:
        return self.make(Decimal(value))

    def bound(
        self, name: str, shape: Shape = (), range: Range | None = None, starts: tuple[int, ...] = ()
    ) -> Term:
        """A new variable for an operator to bind."""
        return self.make(Bound(name, len(self._terms)), shape=shape, range=range, starts=starts)

    def named(self, name: Named, value: Term) -> Term:
        return self.make(
            name, value, shape=value.shape, lie=value.lie, range=value.range, starts=value.starts
        )

    def describe(self, term: Term) -> str:
        sizes = [str(self.sizes.resolve(size)) for size in term.shape]
        if len(sizes) == 1:
            return f"a {'row' if term.lie == 'row' else 'column'} of {sizes[0]} entries"
        if len(sizes) == 2:
            return f"a matrix of {sizes[0]} by {sizes[1]}"
        return f"an array of {' by '.join(sizes)}" if sizes else "a number"
