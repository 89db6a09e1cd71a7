"""A frame evaluates terms, and keeps the values that its inner frames may share."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from verify.notation.evaluation.backends import Backend
from verify.notation.meaning.sizes import Size, Unifier
from verify.notation.meaning.terms import Term
from verify.shapes import Sizes

Rule = Callable[["Frame", Term], Any]


class Frame:
    """The values of terms, given the inputs and what the enclosing operators bind or vary."""

    def __init__(
        self,
        rules: Mapping[str, Rule],
        backend: Backend,
        unifier: Unifier,
        sizes: Sizes,
        given: Mapping[Term, Any],
    ) -> None:
        self.backend, self.xp, self._unifier, self._sizes = backend, backend.xp, unifier, sizes
        self._rules = rules
        self._given, self._offsets = dict(given), dict[Term, Any]()
        self._parent: Frame | None = None
        self._changed = 0  # the bits of the terms whose values differ from the parent's
        self._known: dict[Term, Any] = {}

    def inner(self, given: Mapping[Term, Any], offsets: Mapping[Term, Any] | None = None) -> Frame:
        frame = Frame(
            self._rules, self.backend, self._unifier, self._sizes, {**self._given, **given}
        )
        frame._parent, frame._offsets = self, dict(self._offsets)
        for term, offset in (offsets or {}).items():
            frame._offsets[term] = self._offsets[term] + offset if term in self._offsets else offset
        frame._changed = sum(term.bit for term in (*given, *(offsets or ())))
        return frame

    def size(self, size: Size) -> int:
        return self._unifier.resolve(size).at(self._sizes)

    def shape(self, term: Term) -> tuple[int, ...]:
        return tuple(max(self.size(size), 0) for size in term.shape)

    def value(self, term: Term) -> Any:
        frame = self
        while term not in frame._known and frame._parent and not term.contains & frame._changed:
            frame = frame._parent
        if term in frame._known:
            return frame._known[term]
        value = self._given[term] if term in self._given else self._rules[term.op](self, term)
        value = value + self._offsets[term] if term in self._offsets else value
        # A traced value may belong to a trace that ends with this frame, so it stays here.
        (frame if self.xp is np else self)._known[term] = value
        return value

    def real(self, term: Term) -> Any:
        value = self.value(term)
        if isinstance(value, int | float):
            return float(value)
        return value if value.dtype.kind == "f" else value.astype(float)

    def reals(self, term: Term) -> list[Any]:
        return [self.real(arg) for arg in term.args]

    def logarithm(self, term: Term) -> Any:
        """Without forming exponentials, which underflow far out in the tails of an integral."""
        if term not in self._offsets and _is_exponential(term):
            if term.op == "apply":
                return self.real(term.args[0])
            logs = [self.logarithm(arg) for arg in term.args]
            return logs[0] - logs[1] if term.op == "divide" else reduce(operator.add, logs)
        return self.xp.log(self.real(term))


def _is_exponential(term: Term) -> bool:
    """Whether it is an exponential, scaled by what is surely positive."""
    if term.op in ("multiply", "divide", "named"):
        kinds = [_is_exponential(arg) or (_is_positive(arg) and None) for arg in term.args]
        return True in kinds and False not in kinds
    return term.op == "apply" and term.data == "exp"


def _is_positive(term: Term) -> bool:
    if term.op in ("multiply", "divide", "named", "add"):
        return term.depth < 12 and all(map(_is_positive, term.args))
    if term.op in ("integral", "over"):
        return (
            len(term.args) != 3 and _is_positive(term.args[1]) and term.shape == term.args[1].shape
        )
    if term.op in ("index", "power", "whole_power"):
        return _is_positive(term.args[0])
    if term.op == "input":
        return hasattr(term.data, "space") and (
            term.data.space.low >= 0 or term.data.space.kind == "simplex"
        )
    if term.op == "whole":
        return (
            term.data.constant >= 0
            and term.data != Size()
            and all(k > 0 for _, k in term.data.parts)
        )
    return (
        term.data > 0
        if term.op == "number"
        else term.op == "apply" and term.data in ("exp", "sqrt")
    )
