"""A counterexample in the note's own symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from verify.errors import InvalidClaim
from verify.render.values import array
from verify.report_data import Counterexample
from verify.terms import slopes
from verify.terms.arbitrary import arguments_of
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Named, Op, Slope, Weights
from verify.worlds.claims import is_large, quick_frame
from verify.worlds.frames import Frame
from verify.worlds.inputs import identifier
from verify.worlds.rules import evaluate
from verify.worlds.tables import tables_of

Axes = tuple[tuple[str, int], ...]  # the name and the first value of each free index

_MOST_CALLS = 8  # shown of one function
_STEP = 1e-3
# Central differences of fourth order, for the first derivative and the second.
_STENCILS = {1: (1 / 12, -2 / 3, 0, 2 / 3, -1 / 12), 2: (-1 / 12, 4 / 3, -5 / 2, 4 / 3, -1 / 12)}


def in_own_symbols(link: Link, example: Counterexample) -> Counterexample:
    """Whole numbers as the note counts them, sizes by its names, and functions by their values."""
    sizes = {name: example.sizes[identifier(name)] for name in link.sizes}
    values = {}
    for term in (term for term in link.inputs if not isinstance(term.op, Weights)):
        first = link.graph.sizes.resolve(term.range.first).at(sizes) if term.range else 0
        values[term.label] = np.asarray(example.inputs[term.label] + first)
    remarks = [example.remark] if example.remark else []
    remarks += tables_of(link, example)
    if functions := [v.label for v in link.variables if v.space.is_function]:
        if not is_large(link, example.sizes):
            values |= dict(_values_of_functions(link, example))
        kind = "is a smooth function" if len(functions) == 1 else "are smooth functions"
        remarks.append(f"{' and '.join(functions)} {kind}, drawn at random.")
    return replace(example, sizes=sizes, inputs=values, remark=" ".join(remarks) or None)


def _values_of_functions(link: Link, example: Counterexample) -> Iterator[tuple[str, np.ndarray]]:
    calls: dict[str, dict[str, tuple[Frame, Term]]] = {}

    def watching(frame: Frame, term: Term) -> Any:
        # A derivative is looked at where it is taken. An integral has too many points to show.
        if isinstance(term.op, Slope) or term.op is Op.ALONG:
            frame.value(term.args[0])
            return frame.under(evaluate).real(term)
        if term.op is Op.INTEGRAL:
            return frame.under(evaluate).real(term)
        if isinstance(term.op, Named) and term.op.function:
            where = ", ".join(array(frame.real(x), 4) for x in arguments_of(term))
            calls.setdefault(term.label, {}).setdefault(where, (frame, term))
        return evaluate(frame, term)

    point = [example.inputs[term.label] for term in link.inputs]
    order = max(map(slopes.order, link.compared))
    with np.errstate(all="ignore"), suppress(InvalidClaim, np.linalg.LinAlgError):
        frame = quick_frame(link, example.sizes, point, watching)
        for side in link.compared:
            frame.value(side)
        for name, places in calls.items():
            for where, (inner, term) in list(places.items())[:_MOST_CALLS]:
                yield f"{name}({where})", _rounded(inner.under(evaluate).real(term))
                yield from _derivatives(inner, term, where, order)


def _derivatives(
    frame: Frame, term: Term, where: str, order: int
) -> Iterator[tuple[str, np.ndarray]]:
    arguments = [x for x in arguments_of(term) if not x.range]

    def slope(argument: Term, index: Sequence[int], times: int) -> Any:
        step = np.zeros(frame.shape(argument))
        step[tuple(index)] = _STEP
        values = [
            frame.under(evaluate).inner({}, {argument: k * step}).real(term) for k in range(-2, 3)
        ]
        return np.tensordot(_STENCILS[times], values, 1) / _STEP**times

    if len(arguments) == 1 and not arguments[0].shape:
        for times in range(1, min(order, len(_STENCILS)) + 1):
            yield (
                f"{term.label}{chr(39) * times}({where})",
                _rounded(slope(arguments[0], (), times)),
            )
    elif order and arguments:
        every = [slope(x, index, 1) for x in arguments for index in np.ndindex(*frame.shape(x))]
        yield rf"\nabla {term.label}({where})", _rounded(every)


def _rounded(values: Any) -> np.ndarray:
    return np.asarray(np.vectorize(lambda x: float(f"{x:.6g}"))(np.round(values, 9)) + 0.0)


def axes_of(link: Link, example: Counterexample) -> Axes:
    resolve = link.graph.sizes.resolve
    return tuple(
        (i.label, resolve(i.range.first).at(example.sizes)) for i in link.indices if i.range
    )


def at_one_index(example: Counterexample, axes: Axes) -> Counterexample:
    """The first values of the free indices at which the sides differ, as inputs like any other."""
    if not axes or isinstance(example.expected, dict) or isinstance(example.claimed, dict):
        return example
    if not np.size(example.expected):  # the shapes differ, and an index has no values
        return example
    differs = example.differs if isinstance(example.differs, np.ndarray) else None
    found = np.argwhere(False if differs is None else differs)
    at = tuple(found[0][: len(axes)]) if len(found) else (0,) * len(axes)
    indices = {name: np.asarray(first + i) for (name, first), i in zip(axes, at, strict=True)}
    return replace(
        example,
        inputs=example.inputs | indices,
        expected=np.asarray(example.expected[at]),
        claimed=np.asarray(example.claimed[at]),
        differs=None if differs is None else np.asarray(differs[at]),
    )
