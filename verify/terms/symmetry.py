"""Whether the form of a term shows it to be a symmetric matrix."""

from __future__ import annotations

from verify.terms.graph import Term
from verify.terms.operations import Across, Entry, Input, MatrixPower, Op


def is_symmetric(term: Term) -> bool:
    """A variable passes, since its domain may yet be guessed."""
    term = term.unnamed
    match term.op:
        case Input() | Op.IDENTITY | Op.DIAG:
            return True
        case Entry():
            return isinstance(term.root.op, Input)
        case Op.OUTER | Op.MATMUL:
            factors = _factors(term)
            return all(map(_mirrors, factors, reversed(factors)))
        case Across("sum"):
            return is_symmetric(term.args[1])
        case Op.ADD | Op.NEGATE | Op.MULTIPLY | Op.DIVIDE | Op.TRANSPOSE | Op.SYMMETRIC_POWER:
            return all(is_symmetric(arg) for arg in term.args if arg.shape)
        case MatrixPower():
            return is_symmetric(term.args[0])
    return False


def _factors(term: Term) -> list[Term]:
    """Those of a matrix product, less the numbers that scale them."""
    arrays = [arg for arg in term.args if arg.shape]
    if term.op in (Op.MATMUL, Op.OUTER) or (term.op is Op.MULTIPLY and len(arrays) == 1):
        return [factor for array in arrays for factor in _factors(array)]
    return [term]


def _mirrors(one: Term, other: Term) -> bool:
    if one is other:
        return is_symmetric(one)
    pairs = ((one, other), (other, one))
    return any(a.op in (Op.TRANSPOSE, Op.SAME) and a.args[0] is b for a, b in pairs)
