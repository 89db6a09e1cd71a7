"""Sizes such as N or 2D + 1, and the unknown ones that take the size that fits."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import count, product

from verify.problems import Unreadable
from verify.syntax.printing import latex
from verify.syntax.tree import Add, Bars, Negate, Node, Number, Product, Symbol

_unknowns = count()
TIMES = "·"


@dataclass(frozen=True)
class Size:
    """A whole number, linear in named sizes. A name that starts with ? is still unknown."""

    constant: int = 0
    parts: tuple[tuple[str, int], ...] = ()

    @classmethod
    def named(cls, name: str) -> Size:
        return cls(0, ((name, 1),))

    @classmethod
    def unknown(cls) -> Size:
        return cls.named(f"?{next(_unknowns)}")

    def __add__(self, other: Size | int) -> Size:
        if not isinstance(other, Size):
            return Size(self.constant + other, self.parts)
        if not other.parts:
            return Size(self.constant + other.constant, self.parts)
        parts = dict(self.parts)
        for name, factor in other.parts:
            parts[name] = parts.get(name, 0) + factor
        kept = sorted(part for part in parts.items() if part[1])
        return Size(self.constant + other.constant, tuple(kept))

    def __mul__(self, factor: int) -> Size:
        parts = [(name, k * factor) for name, k in self.parts if factor]
        return Size(self.constant * factor, tuple(parts))

    def __sub__(self, other: Size | int) -> Size:
        return self + other * -1

    def __str__(self) -> str:
        terms = [f"{k if k != 1 else ''}{'?' if n[0] == '?' else n}" for n, k in self.parts]
        terms += [str(self.constant)] if self.constant or not terms else []
        return "+".join(terms).replace("+-", "-")

    @property
    def names(self) -> list[str]:
        return [name for product, _ in self.parts for name in product.split(TIMES)]

    @property
    def is_known(self) -> bool:
        return not any(name.startswith("?") for name in self.names)

    def at(self, sizes: Mapping[str, int]) -> int:
        values = (k * math.prod(sizes[n] for n in name.split(TIMES)) for name, k in self.parts)
        return self.constant + sum(values)

    def times(self, other: Size) -> Size:
        """A product of names is one more name, which nothing else can be made equal to."""
        total = self * other.constant + Size(0, other.parts) * self.constant
        for (one, j), (another, k) in product(self.parts, other.parts):
            names = sorted([*one.split(TIMES), *another.split(TIMES)])
            total += Size.named(TIMES.join(names)) * (j * k)
        return total


ONE = Size(1)
Shape = tuple[Size, ...]


@dataclass(frozen=True)
class Range:
    """The whole numbers from `first` to `last`."""

    first: Size
    last: Size

    @property
    def count(self) -> Size:
        return self.last - self.first + 1


def size_of(node: Node) -> Size:
    match node:
        case Number(digits) if digits.isdigit():
            return Size(int(digits))
        case Bars(Symbol(name, ())):
            return Size.named(f"|{name}|")
        case Symbol(_, indices) if all(isinstance(i, Symbol | Number) for i in indices):
            return Size.named(size_name(node))
        case Add(terms):
            return sum(map(size_of, terms), Size())
        case Negate(operand):
            return size_of(operand) * -1
        case Product([Number(digits), factor]) if digits.isdigit():
            return size_of(factor) * int(digits)
    raise Unreadable(
        "a size must be a letter, a number or a sum of them, such as D + 1", node.start
    )


def size_name(node: Node) -> str:
    """The name that the node has as a size, if it could be one."""
    if not isinstance(node, Symbol):
        return ""
    below = "".join(map(latex, node.indices))
    return f"{node.name}_{below}" if below else node.name


class Unifier:
    """What has been learnt about the unknown sizes."""

    def __init__(self) -> None:
        self.solved: dict[str, Size] = {}
        self._elastic: set[str] = set()  # the lengths that only a subscript has asked for

    def resolve(self, size: Size) -> Size:
        if not (size.parts and self.solved) or self.solved.keys().isdisjoint(size.names):
            return size
        result = Size(size.constant)
        for name, factor in size.parts:
            known = (
                self.resolve(self.solved[n]) if n in self.solved else Size.named(n)
                for n in name.split(TIMES)
            )
            result += reduce(Size.times, known) * factor
        return result

    def agree(self, one: Size, other: Size) -> bool:
        """Make two sizes equal, if they are or can be."""
        if one == other:
            return True
        gap = self.resolve(one - other)
        for name, factor in reversed(gap.parts):
            if name.startswith("?") and abs(factor) == 1 and TIMES not in name:
                self.solved[name] = Size.named(name) - gap * factor
                return True
        return gap == Size() or self._agree_by_factors(gap)

    def _agree_by_factors(self, gap: Size) -> bool:
        """Two products, as of a Kronecker product's axes, with their factors paired in order."""
        if gap.constant or sorted(k for _, k in gap.parts) != [-1, 1] or gap.is_known:
            return False
        one, other = (Counter(name.split(TIMES)) for name, _ in gap.parts)
        own = [sorted(c.elements(), key=lambda n: (len(n), n)) for c in (one - other, other - one)]
        is_product = one.total() == other.total() > 1
        return is_product and all(
            self.agree(Size.named(a), Size.named(b)) for a, b in zip(*own, strict=True)
        )

    def reach(self, end: Size, last: Size) -> None:
        """Let an axis end where a subscript does, unless a later one goes further."""
        before = set(self.solved)
        self.agree(last, end)
        self._elastic |= self.solved.keys() - before

    def lengthen(self, end: Size, last: Size) -> None:
        """Give such an axis the few entries that it lacks."""
        lacking = self.resolve(last - end)
        for name, factor in end.parts if lacking.constant > 0 and not lacking.parts else ():
            if factor == 1 and name in self.solved:
                if name in self._elastic:
                    self.solved[name] += lacking
                else:
                    self.lengthen(self.solved[name], self.solved[name] + lacking)
                return

    def identify(self, one: Size, other: Size) -> bool:
        """As `agree`, but two named sizes may become one, as when a matrix is said to be square."""
        if self.agree(one, other):
            return True
        one, other = self.resolve(one), self.resolve(other)
        for size, value in ((other, one), (one, other)):
            if (
                size.names
                and size == Size.named(size.names[0])
                and size.names[0] not in value.names
            ):
                self.solved[size.names[0]] = value
                return True
        return False
