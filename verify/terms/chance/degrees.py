"""The degree of a term as a polynomial in a variable."""

from __future__ import annotations

import math
from functools import cache

from verify.conventions.laws import NORMAL
from verify.terms.graph import Term
from verify.terms.operations import (
    Across,
    Average,
    Blocks,
    Entry,
    Entrywise,
    LogDensity,
    Named,
    Op,
    Reduce,
    Slope,
    Spread,
    Stack,
    WholePower,
)

_LINEAR = (
    *(Op.ADD, Op.NEGATE, Op.SAME, Op.REAL, Op.FILL, Op.RESHAPE, Op.TRANSPOSE, Op.TRACE, Op.DIAG),
    *(Op.HELD, Reduce("sum")),
)
_PRODUCTS = (Op.MULTIPLY, Op.MATMUL, Op.OUTER, Op.KRONECKER)


def degree_in(term: Term, variable: Term) -> float:
    """Infinite, unless it is surely a polynomial."""

    @cache
    def degree(term: Term) -> float:
        if variable not in term or term is variable:
            return float(term is variable)
        op, (first, *rest) = term.op, term.args
        if op in _LINEAR or isinstance(op, Named | Blocks | Spread):
            return max(map(degree, term.args))
        if op in _PRODUCTS:
            return sum(map(degree, term.args))
        if op == Entrywise("log"):
            return of_logarithm(first)
        if op is Op.WHERE:
            return math.inf if degree(first) else max(map(degree, rest))
        if isinstance(op, WholePower) and not op.exponent.parts and op.exponent.constant > 0:
            is_square = first.op is Op.NORM and op.exponent.constant % 2 == 0
            return degree(first.args[0] if is_square else first) * op.exponent.constant
        if op is Op.LOG_NORMAL or op == LogDensity(NORMAL):
            return math.inf if degree(term.args[-1]) else 2 * max(map(degree, term.args))
        if isinstance(op, Average) and op.law is NORMAL and not degree(term.args[-1]):
            return degree(rest[0]) + op.degree * degree(rest[1])
        if op == Across("sum") or isinstance(op, Stack | Average):
            first, *rest = rest
        elif not (op is Op.DIVIDE or isinstance(op, Entry | Slope)):
            return math.inf
        return math.inf if any(map(degree, rest)) else degree(first)

    def of_logarithm(term: Term) -> float:
        if variable not in term:
            return 0
        if term.op == Entrywise("exp"):
            return degree(term.args[0])
        if term.op in (Op.MULTIPLY, Op.DIVIDE) or isinstance(term.op, Named):
            return max(map(of_logarithm, term.args))
        return of_logarithm(term.args[1]) if term.op == Across("prod") else math.inf

    return degree(term)
