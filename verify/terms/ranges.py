"""The values that each size of a link runs over."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from verify.claim import DEFAULT_SIZES
from verify.context.sizes import Size, Unifier
from verify.problems import Misfit
from verify.terms.graph import Term
from verify.terms.operations import (
    Across,
    Bound,
    Input,
    MatrixPower,
    Op,
    Recurrence,
    Whole,
    WholePower,
)

_MOST_DIMENSIONS = 2  # of an integral
_MOST_STEPS = 4  # of a recurrence
_MOST_LABELS = 4  # in a vector whose states a sum runs over


def size_ranges(
    terms: Sequence[Term], sizes: Unifier, least: Mapping[str, int], caps: Mapping[str, int]
) -> dict[str, tuple[int, int]]:
    """For each size that the terms mention, by the note's name for it."""
    lows: dict[str, int] = {}
    highs: dict[str, int] = {}
    for term in terms:
        for size in map(sizes.resolve, sizes_in(term)):
            if not size.is_known:
                raise Misfit(f"cannot tell {_unknown(term)}")
            lows |= {name: lows.get(name, least.get(name, 1)) for name in size.names}
        is_input = term.variable is not None
        counts = [term.range.count] if is_input and term.range else []
        for size in map(sizes.resolve, (*term.shape, *counts)):
            short = 1 - size.at(lows)  # an axis of N - 1 entries needs N to be 2
            if (short > 0 and not size.parts) or (is_input and any(k < 0 for _, k in size.parts)):
                raise Misfit(f"an axis of {size} entries can be empty")
            if short > 0 and is_input:
                lows[max(size.parts, key=lambda part: part[1])[0]] += short
        if term.op is Op.INTEGRAL or (
            isinstance(term.op, Across) and _has_many_states(term.args[0])
        ):
            most = _MOST_DIMENSIONS if term.op is Op.INTEGRAL else _MOST_LABELS
            axes = [name for size in term.args[0].shape for name in sizes.resolve(size).names]
            highs |= {name: min(highs.get(name, most), most) for name in axes}
        if isinstance(term.op, Recurrence) and (steps := term.args[0].range):
            highs |= dict.fromkeys(sizes.resolve(steps.last).names, _MOST_STEPS)
    for capped, most in caps.items():
        names = sizes.resolve(Size.named(capped)).names
        highs |= {name: min(highs.get(name, most), most) for name in names}
    most = DEFAULT_SIZES[1]
    return {n: (low, max(low, highs.get(n, max(most, low + 2)))) for n, low in sorted(lows.items())}


def _has_many_states(variable: Term) -> bool:
    return bool(variable.range and variable.range.count != Size(2))


def sizes_in(term: Term) -> Iterable[Size]:
    yield from term.shape
    if isinstance(term.op, Bound | Input | Whole) and term.range:
        yield from (term.range.first, term.range.last)
    if isinstance(term.op, WholePower | MatrixPower):
        yield term.op.exponent


def _unknown(term: Term) -> str:
    if isinstance(term.op, Bound):
        return rf"the range of {term.label}. Declare it, as in {term.label} = 1, \dots, N"
    if term.variable:
        return f"the shape of {term.variable.label}"
    return r"the size of an identity matrix or a vector of ones here. Give it, as in I_n"
