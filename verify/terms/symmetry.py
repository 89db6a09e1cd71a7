"""Whether the form of a term shows it to be a symmetric matrix."""

from __future__ import annotations

from verify.conventions.phrases import Trait
from verify.terms.graph import Term
from verify.terms.operations import Across, Entry, Input, MatrixPower, Op


def is_symmetric(term: Term, surely: bool = False) -> bool:
    """Unless `surely`, a variable passes, since its domain may yet be guessed."""
    term = term.unnamed
    match term.op:
        case Op.IDENTITY | Op.DIAG:
            return True
        case Input() | Entry():
            variable = term.root.variable
            return bool(variable and (not surely or Trait.SYMMETRIC in variable.space.traits))
        case Op.OUTER | Op.MATMUL:
            factors = _factors(term)
            pairs = zip(factors, reversed(factors), strict=True)
            return all(is_symmetric(a, surely) if a is b else _mirrors(a, b) for a, b in pairs)
        case Across("sum"):
            return is_symmetric(term.args[1], surely)
        case Op.ADD | Op.NEGATE | Op.MULTIPLY | Op.DIVIDE | Op.TRANSPOSE | Op.SYMMETRIC_POWER:
            return all(is_symmetric(arg, surely) for arg in term.args if arg.shape)
        case MatrixPower():
            return is_symmetric(term.args[0], surely)
    return False


def _factors(term: Term) -> list[Term]:
    """Those of a matrix product, less the numbers that scale them."""
    arrays = [arg for arg in term.args if arg.shape]
    if term.op in (Op.MATMUL, Op.OUTER) or (term.op is Op.MULTIPLY and len(arrays) == 1):
        return [factor for array in arrays for factor in _factors(array)]
    return [term]


def _mirrors(one: Term, other: Term) -> bool:
    pairs = ((one, other), (other, one))
    return any(a.op in (Op.TRANSPOSE, Op.SAME) and a.args[0] is b for a, b in pairs)
