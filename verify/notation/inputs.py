"""The inputs and sizes of a claim, from the variables that its terms use."""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Iterable, Mapping, Sequence

from verify import domains
from verify.claim import DEFAULT_SIZES
from verify.notation.meaning.built_in import Weights
from verify.notation.meaning.sizes import Size, Unifier
from verify.notation.meaning.terms import Term
from verify.notation.problems import Misfit


def identifier(size: str) -> str:
    """The name by which the engine knows a size such as d' or |V|."""
    plain = re.sub(r"\\operatorname|\\math[a-z]+|\W", "", size.replace("'", "_prime"))
    return plain + "_" * keyword.iskeyword(plain)


def domain_of(term: Term, sizes: Unifier) -> domains.Domain:
    shape = [_axis(sizes.resolve(size)) for size in term.shape]
    if isinstance(term.data, Weights):
        return domains.Interval(shape, low=-2.0, high=2.0)
    space = term.data.space
    if term.range:
        return domains.Labels(shape, classes=_axis(sizes.resolve(term.range.count)))
    special = {
        "simplex": domains.Simplex,
        "symmetric": domains.Symmetric,
        "definite": domains.PositiveDefinite,
        "spin": domains.Spins,
    }
    if space.kind in special:
        return special[space.kind](shape)
    if space.high == math.inf and space.low in (0, -math.inf):
        return domains.Positive(shape) if space.low == 0 else domains.Real(shape)
    return domains.Interval(shape, low=float(space.low), high=float(space.high))


def _axis(size: Size) -> str | int:
    parts = [f"{k}*{identifier(name)}".removeprefix("1*") for name, k in size.parts]
    constant = f"{size.constant:+}" * bool(size.constant)
    return "+".join(parts) + constant if parts else size.constant


def size_ranges(
    terms: Sequence[Term], sizes: Unifier, least: Mapping[str, int]
) -> dict[str, tuple[int, int]]:
    """The range of each size that the terms mention, by the note's name for it."""
    lows: dict[str, int] = {}
    highs: dict[str, int] = {}
    for term in terms:
        for size in map(sizes.resolve, _sizes_in(term)):
            if not size.is_known:
                raise Misfit(f"cannot tell {_unknown(term)}")
            lows |= {name: lows.get(name, least.get(name, 1)) for name in size.names}
        counts = [term.range.count] if term.op == "input" and term.range else []
        for size in map(sizes.resolve, (*term.shape, *counts)):
            short = 1 - size.at(lows)  # an axis of N - 1 entries needs N to be 2
            if (short > 0 and not size.parts) or (
                term.op == "input" and any(k < 0 for _, k in size.parts)
            ):
                raise Misfit(f"an axis of {size} entries can be empty")
            if short > 0 and term.op == "input":
                lows[max(size.parts, key=lambda part: part[1])[0]] += short
        if term.op == "integral" or (term.op == "over" and _has_many_states(term.args[0])):
            axes = [name for size in term.args[0].shape for name in sizes.resolve(size).names]
            highs |= {n: min(highs.get(n, 4), 2 if term.op == "integral" else 4) for n in axes}
    most = DEFAULT_SIZES[1]
    return {n: (low, max(low, highs.get(n, max(most, low + 2)))) for n, low in sorted(lows.items())}


def _has_many_states(variable: Term) -> bool:
    return bool(variable.range and variable.range.count != Size(2))


def _sizes_in(term: Term) -> Iterable[Size]:
    yield from term.shape
    if term.op in ("bound", "input", "whole") and term.range:
        yield from (term.range.first, term.range.last)
    if isinstance(term.data, Size):
        yield term.data


def _unknown(term: Term) -> str:
    if term.op == "bound":
        return rf"the range of {term.data[0]}. Declare it, as in {term.data[0]} = 1, \dots, N"
    if term.op == "input":
        return f"the shape of {term.data.label}"
    return r"the size of an identity matrix or a vector of ones here. Give it, as in I_n"
