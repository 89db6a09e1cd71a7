"""A frame evaluates terms, and keeps the values that its inner frames may share."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from verify.context.sizes import Size, Unifier
from verify.shapes import Sizes
from verify.terms.graph import Term
from verify.terms.operations import (
    Across,
    Decimal,
    Entry,
    Entrywise,
    Input,
    Named,
    Op,
    Whole,
    WholePower,
)
from verify.worlds.backends import Backend

Rule = Callable[["Frame", Term], Any]
_EXACT = 2**40  # a whole number up to this is a float, with room to spare
_SHALLOW = 12  # terms deeper than this are not searched for their sign


class Frame:
    """The values of terms, given the inputs and what the enclosing operators bind or vary."""

    def __init__(
        self,
        rule: Rule,
        backend: Backend,
        unifier: Unifier,
        sizes: Sizes,
        given: Mapping[Term, Any],
    ) -> None:
        self.backend, self.xp, self._unifier, self._sizes = backend, backend.xp, unifier, sizes
        self._rule, self.given, self.offsets = rule, dict(given), dict[Term, Any]()
        self._parent: Frame | None = None
        self._changed = 0  # the bits of the terms whose values differ from the parent's
        self._held: list[
            tuple[int, dict[Term, Any]]
        ] = []  # bits, and the only offsets that they feel
        self._known: dict[Term, Any] = {}

    def inner(
        self, given: Mapping[Term, Any], offsets: Mapping[Term, Any] | None = None, held: int = 0
    ) -> Frame:
        """The terms whose bits are `held` do not feel the new offsets."""
        frame = self.apart(self.offsets, given)
        frame._parent, frame._held = (
            self,
            [*self._held, (held, self.offsets)] if held else self._held,
        )
        for term, offset in (offsets or {}).items():
            frame.offsets[term] = self.offsets[term] + offset if term in self.offsets else offset
        frame._changed = sum(term.bit for term in {*given, *(offsets or ())})
        return frame

    def apart(self, offsets: Mapping[Term, Any], given: Mapping[Term, Any] | None = None) -> Frame:
        """A frame with other offsets, which shares no values with this one."""
        frame = Frame(
            self._rule, self.backend, self._unifier, self._sizes, {**self.given, **(given or {})}
        )
        frame.offsets = dict(offsets)
        return frame

    def under(self, rule: Rule) -> Frame:
        frame = self.apart(self.offsets)
        frame._rule = rule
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
        felt = next((offsets for bits, offsets in self._held if bits & term.bit), None)
        if felt is not None:
            value = self.apart(felt).value(term)
        else:
            value = self.given[term] if term in self.given else self._rule(self, term)
            value = value + self.offsets[term] if term in self.offsets else value
        # A traced value may belong to a trace that ends with this frame, so it stays here.
        (frame if self.xp is np else self)._known[term] = value
        return value

    def real(self, term: Term) -> Any:
        value = self.value(term)
        if isinstance(value, int | float):
            return self._exactly(value)
        return value if value.dtype.kind == "f" else value.astype(float)

    def _exactly(self, number: float) -> Any:
        """A large whole number is built from small ones, which balls can multiply exactly."""
        if isinstance(number, float) or abs(number) < _EXACT:
            return float(number)
        high, low = divmod(number, _EXACT)
        return self.xp.add(self.xp.multiply(self._exactly(high), float(_EXACT)), float(low))

    def reals(self, term: Term) -> list[Any]:
        return [self.real(arg) for arg in term.args]

    def logarithm(self, term: Term) -> Any:
        """Without forming exponentials, which underflow far out in the tails of an integral."""
        if term not in self.offsets and not self._held and _is_exponential(term):
            if isinstance(term.op, Entrywise):
                return self.real(term.args[0])
            logs = [self.logarithm(arg) for arg in term.args]
            return logs[0] - logs[1] if term.op is Op.DIVIDE else reduce(operator.add, logs)
        return self.xp.log(self.real(term))


def _is_exponential(term: Term) -> bool:
    """Whether it is an exponential, scaled by what is surely positive."""
    if term.op in (Op.MULTIPLY, Op.DIVIDE) or isinstance(term.op, Named):
        scales = [arg for arg in term.args if not _is_exponential(arg)]
        return len(scales) < len(term.args) and all(map(is_positive, scales))
    return term.op == Entrywise("exp")


def is_positive(term: Term) -> bool:
    match term.op:
        case Op.MULTIPLY | Op.DIVIDE | Op.ADD | Named():
            return term.depth < _SHALLOW and all(map(is_positive, term.args))
        case Op.INTEGRAL | Across():
            body = term.args[1]
            return len(term.args) != 3 and is_positive(body) and term.shape == body.shape
        case Op.POWER | Entry() | WholePower():
            return is_positive(term.args[0])
        case Input(variable):
            return variable.space.low.value >= 0
        case Whole(size):
            return size.constant >= 0 and size != Size() and all(k > 0 for _, k in size.parts)
        case Decimal(value):
            return value > 0
    return term.op in (Entrywise("exp"), Entrywise("sqrt"))
