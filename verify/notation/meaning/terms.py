"""Terms: a graph of shaped operations, in which a definition that is used twice is one node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from verify.notation.meaning.sizes import Size, Unifier
from verify.notation.problems import MOST_DEPTH, MOST_TERMS, Misfit

Shape = tuple[Size, ...]
# How a vector lies. The derivative of a vector by a number takes whichever way fits.
Lie = Literal["column", "row", "either"]

BINDERS = ("over", "integral")  # their first argument is the variable that they bind


@dataclass(frozen=True)
class Range:
    """The whole numbers from `first` to `last`."""

    first: Size
    last: Size

    @property
    def count(self) -> Size:
        return self.last - self.first + 1


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    op: str  # the key of a rule in `evaluation.rules`
    args: tuple[Term, ...]
    data: Any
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


class Graph:
    """Makes terms. Equal ones are the same object, so a derivative can find its variable."""

    def __init__(self, sizes: Unifier | None = None) -> None:
        self.sizes = sizes or Unifier()
        self.oddities = 0  # uses that are legal but rare, which inference avoids
        self._terms: dict[tuple[Any, ...], Term] = {}

    def make(
        self,
        op: str,
        *args: Term,
        data: Any = None,
        shape: Shape = (),
        lie: Lie = "column",
        range: Range | None = None,
        starts: tuple[int, ...] = (),
    ) -> Term:
        lie = lie if len(shape) == 1 else "column"
        key = (op, args, data, shape, lie, range)
        if key not in self._terms:
            bit = 1 << len(self._terms)
            contains, unbound = bit, bit * (op == "bound")
            for arg in args:
                contains, unbound = contains | arg.contains, unbound | arg.unbound
            unbound &= ~args[0].bit if op in BINDERS else -1
            depth = 1 + max((arg.depth for arg in args), default=0)
            if len(self._terms) > MOST_TERMS or depth > MOST_DEPTH:
                raise Misfit(
                    f"with its definitions written out, this is past the limit of {MOST_TERMS:,} "
                    f"operations, {MOST_DEPTH} deep"
                )
            made = Term(op, args, data, shape, lie, range, starts, bit, contains, unbound, depth)
            self._terms[key] = made
        return self._terms[key]

    def like(self, model: Term, op: str, *args: Term, data: Any = None) -> Term:
        return self.make(op, *args, data=data, shape=model.shape, lie=model.lie)

    def whole(self, value: Size | int) -> Term:
        size = value if isinstance(value, Size) else Size(value)
        return self.make("whole", data=size, range=Range(size, size))

    def bound(self, name: str, shape: Shape = (), range: Range | None = None) -> Term:
        """A new variable for an operator to bind."""
        return self.make("bound", data=(name, len(self._terms)), shape=shape, range=range)

    def named(self, name: Any, value: Term) -> Term:
        """The same value as a node of its own, at which a derivative can cut."""
        same: dict[str, Any] = {k: getattr(value, k) for k in ("shape", "lie", "range", "starts")}
        return self.make("named", value, data=name, **same)

    def describe(self, term: Term) -> str:
        sizes = [str(self.sizes.resolve(size)) for size in term.shape]
        if len(sizes) == 1:
            return f"a {'row' if term.lie == 'row' else 'column'} of {sizes[0]} entries"
        if len(sizes) == 2:
            return f"a matrix of {sizes[0]} by {sizes[1]}"
        return f"an array of {' by '.join(sizes)}" if sizes else "a number"
