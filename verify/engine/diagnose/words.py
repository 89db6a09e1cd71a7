"""The parts of a diagnosis, in the user's own symbols."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from verify.claim import Claim, Derivative
from verify.engine.diagnose.evidence import Evidence, Lengths
from verify.engine.instance import Instance

_NOUNS = {"jacobian": "Jacobian", "hessian": "Hessian", "vjp": "pullback", "jvp": "pushforward"}
_CONSTANTS = {
    "pi": math.pi,
    "sqrt(2)": math.sqrt(2),
    "ln(2)": math.log(2),
    "ln(10)": math.log(10),
    "sqrt(pi)": math.sqrt(math.pi),
    "sqrt(2 pi)": math.sqrt(2 * math.pi),
    "e": math.e,
}


@dataclass(frozen=True)
class Clause:
    """Something confirmed about the claimed side, worded to follow its name."""

    kinds: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Product:
    """A positive number, or a product of symbols, as the factors above and below a line."""

    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()

    def __mul__(self, other: Product) -> Product:
        return Product(self.above + other.above, self.below + other.below)

    def __bool__(self) -> bool:
        return bool(self.above or self.below)

    def __str__(self) -> str:
        if len(self.above) == 1 and not self.below:
            return self.above[0]
        above, below = (" ".join(map(_bracketed, part)) for part in (self.above, self.below))
        below = f"({below})" if len(self.below) > 1 else below
        return (above or "1") + (f"/{below}" if below else "")

    @property
    def inverse(self) -> Product:
        return Product(self.below, self.above)


def _bracketed(factor: str) -> str:
    return f"({factor})" if " - " in factor or " + " in factor else factor


def simple_numbers(near: float) -> Iterator[tuple[float, Product]]:
    """The positive numbers that someone might have written, and that are close to this one."""
    if not 1e-300 < near < 1e300:
        return
    named = [(c**p, (name,), p) for name, c in _CONSTANTS.items() for p in (1, -1)]
    for constant, name, power in ((1.0, (), 1), *named):
        ratio = Fraction(near / constant).limit_denominator(8 if name else 24)
        value = float(ratio) * constant
        if abs(value - near) < 1e-4 * near and ratio.numerator <= (8 if name else 1000):
            above, below = (() if n == 1 else (str(n),) for n in ratio.as_integer_ratio())
            yield value, Product(above, below) * (Product(name) if power > 0 else Product((), name))
    for digits in (1, 2, 3):
        for power in (1, -1):
            text = f"{near**power:.{digits}g}"
            if abs(float(text) ** power - near) < 1e-4 * near and float(text) != 1:
                spelled = Product((f"{float(text):g}",))
                yield float(text) ** power, spelled if power > 0 else spelled.inverse


def subject(claim: Claim, paths: Sequence[str] = ()) -> str:
    if claim.on_paper:
        return "The right-hand side"
    kind = claim.expected.kind if isinstance(claim.expected, Derivative) else "value"
    at = "at" if any(path[:1] in "[." for path in paths) else "for"
    return f"The claimed {_NOUNS.get(kind, kind)}" + (f" {at} {listed(paths)}" if paths else "")


def other_side(claim: Claim) -> str:
    return "the left-hand side" if claim.on_paper else "the expected one"


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def input_name(evidence: Evidence, position: int) -> str:
    instance = evidence.instances[0]
    name = instance.names[position]
    return name if name in instance.inputs else f"the {name}"


def axis_name(lengths: Lengths, instances: Sequence[Instance]) -> str | None:
    """The length of an axis in terms of the sizes, if it has a simple one."""
    if len(set(lengths)) == 1 and len(lengths) > 1:
        return str(lengths[0])
    sizes = {name: [i.sizes[name] for i in instances] for name in instances[0].sizes}
    options = dict(sizes)
    for name, values in sizes.items():
        options |= {f"{name}{c:+}": [n + c for n in values] for c in (-1, 1, -2, 2)}
        options[f"2*{name}"] = [2 * n for n in values]
        options[f"{name}*{name}"] = [n * n for n in values]
    for (a, ones), (b, others) in combinations(sizes.items(), 2):
        options[f"{a}*{b}"] = [m * n for m, n in zip(ones, others, strict=True)]
        options[f"{a}+{b}"] = [m + n for m, n in zip(ones, others, strict=True)]
    matches = [name for name, values in options.items() if tuple(values) == lengths]
    if len(lengths) == 1 and (len(matches) != 1 or lengths[0] == 1):
        return str(lengths[0])
    return matches[0] if matches else None


def free_index(claim: Claim, axis: int) -> str | None:
    """The note's name for the index that runs along an axis of the result."""
    return list(claim.indices)[axis] if axis < len(claim.indices) else None


def lying_along(claim: Claim, axes: Sequence[int], rank: int) -> str:
    """A subscript that tells along which axes of the result an input lies."""
    indices = [free_index(claim, axis) for axis in sorted(axes)]
    if all(indices):
        return f"[{', '.join(map(str, indices))}]"
    return f"[{', '.join(':' if axis in axes else 'None' for axis in range(rank))}]"


def slice_noun(claim: Claim, axis: int, rank: int) -> str:
    """What one step along an axis of the result picks out."""
    axis, rank = axis - len(claim.indices), rank - len(claim.indices)
    if rank <= 2:
        return "entry" if rank == 1 else ("row", "column")[axis]
    return f"slice of axis {axis + claim.on_paper}"
