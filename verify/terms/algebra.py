"""The shape rules of matrix algebra. Each function makes a term, or raises `Misfit`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from verify.context.sizes import ONE, Range, Shape, Size
from verify.problems import Misfit, Mismatch
from verify.syntax.tree import Joint
from verify.terms.axes import spread
from verify.terms.graph import Graph, Lie, Term
from verify.terms.operations import Blocks, Entrywise, MatrixPower, Op, Operation, WholePower
from verify.terms.symmetry import is_symmetric

_MOST_MATRIX_POWER = 64
_LOOSEST_FIRST = (
    *(Joint.KRONECKER, Joint.OVER, Joint.ENTRYWISE),
    *(Joint.DOT, Joint.CROSS, Joint.VECTOR),
)


def same_shape(graph: Graph, a: Term, b: Term) -> bool:
    if len(a.shape) != len(b.shape) or {a.lie, b.lie} == {"row", "column"}:
        return False
    return all(graph.sizes.agree(x, y) for x, y in zip(a.shape, b.shape, strict=True))


def entrywise(graph: Graph, op: Operation, verb: str, *terms: Term) -> Term:
    """A number goes with anything, and a vector with the rows or the columns of a matrix."""
    matrix = next((term for term in terms if len(term.shape) == 2), None)
    if matrix and op in (Op.ADD, Op.MULTIPLY, Op.DIVIDE):
        terms = tuple(spread(graph, t, matrix) if len(t.shape) == 1 else t for t in terms)
    arrays = [term for term in terms if term.shape]
    for other in arrays[1:]:
        if not same_shape(graph, arrays[0], other):
            raise Mismatch(f"cannot {verb} {graph.describe(arrays[0])} and {graph.describe(other)}")
    model = min(arrays, key=lambda term: term.lie == "either", default=terms[0])
    return graph.like(model, op, *terms)


def add(graph: Graph, *terms: Term) -> Term:
    ranges = [term.range for term in terms if term.range and not term.shape]
    if len(ranges) == len(terms):
        total = Range(sum((r.first for r in ranges), Size()), sum((r.last for r in ranges), Size()))
        fixed = total.first == total.last
        return graph.whole(total.first) if fixed else graph.make(Op.ADD, *terms, range=total)
    graph.oddities += 3 * (len({not term.shape for term in terms if not term.whole}) > 1)
    return entrywise(graph, Op.ADD, "add", *terms)


def negate(graph: Graph, term: Term) -> Term:
    if term.range and not term.shape:
        flipped = Range(term.range.last * -1, term.range.first * -1)
        return (
            graph.whole(flipped.first) if term.whole else graph.make(Op.NEGATE, term, range=flipped)
        )
    return graph.like(term, Op.NEGATE, term)


def apply(graph: Graph, function: str, term: Term) -> Term:
    graph.oddities += bool(term.shape)
    return graph.like(term, Entrywise(function), term)


def divide(graph: Graph, top: Term, bottom: Term) -> Term:
    graph.oddities += 2 * len(bottom.shape)
    return entrywise(graph, Op.DIVIDE, "divide", top, bottom)


def transpose(graph: Graph, term: Term) -> Term:
    if len(term.shape) == 2:
        return graph.make(Op.TRANSPOSE, term, shape=term.shape[::-1])
    if len(term.shape) > 2:
        raise Misfit(f"cannot transpose {graph.describe(term)}")
    graph.oddities += 4 * (not term.shape)
    return lying(graph, term, "column" if term.lie == "row" else "row")


def lying(graph: Graph, term: Term, lie: Lie) -> Term:
    if len(term.shape) != 1 or term.lie == lie:
        return term
    return graph.make(Op.SAME, term, shape=term.shape, lie=lie, starts=term.starts)


def multiply(graph: Graph, a: Term, b: Term, dot: bool = False) -> Term:
    """The matrix product. A dot between two columns or two rows is their inner product."""
    if not (a.shape and b.shape):
        for factor, other in ((a, b), (b, a)):
            if factor.whole and not factor.whole.parts and other.range and not other.shape:
                return _whole_multiple(graph, factor, other)
        graph.oddities += bool(a.shape) and not b.shape
        return graph.like(a if a.shape else b, Op.MULTIPLY, a, b)
    complaint = f"cannot multiply {graph.describe(a)} by {graph.describe(b)}"
    if len(a.shape) > 2 or len(b.shape) > 2:
        raise Mismatch(complaint)
    if len(a.shape) == len(b.shape) == 1:
        if a.lie != "row" and b.lie == "row":
            return graph.make(Op.OUTER, a, b, shape=a.shape + b.shape)
        fits = dot or (b.lie != "row" and a.lie != "column")
    else:
        fits = (len(a.shape) == 2 or a.lie != "column") and b.lie != "row"
    if not (fits and graph.sizes.agree(a.shape[-1], b.shape[0])):
        raise Mismatch(complaint)
    lie: Lie = "row" if len(a.shape) == 1 else "column"
    return graph.make(Op.MATMUL, a, b, shape=a.shape[:-1] + b.shape[1:], lie=lie)


def _whole_multiple(graph: Graph, factor: Term, other: Term) -> Term:
    assert other.range and factor.whole  # noqa: PT018
    ends = [end * factor.whole.constant for end in (other.range.first, other.range.last)]
    if other.whole:
        return graph.whole(ends[0])
    span = Range(*(ends if factor.whole.constant >= 0 else ends[::-1]))
    return graph.make(Op.MULTIPLY, factor, other, range=span)


def product(graph: Graph, factors: Sequence[Term], joints: Sequence[Joint]) -> Term:
    """Juxtaposition binds tighter than a dot, and a dot tighter than the entrywise product."""
    before = dict(graph.sizes.solved)
    try:
        return _by_precedence(graph, factors, joints, _LOOSEST_FIRST)
    except Misfit:
        if Joint.NONE not in joints or len(set(joints)) == 1:
            raise
        graph.sizes.solved = before
    result = factors[0]
    for joint, factor in zip(joints, factors[1:], strict=True):
        result = _joined(graph, joint, result, factor)
    return result


def _by_precedence(
    graph: Graph, factors: Sequence[Term], joints: Sequence[Joint], loosest: Sequence[Joint]
) -> Term:
    if not loosest or not joints:
        return _juxtaposed(graph, list(factors))
    cuts = [0, *(i + 1 for i, joint in enumerate(joints) if joint is loosest[0]), len(factors)]
    parts = [
        _by_precedence(graph, factors[a:b], joints[a : b - 1], loosest[1:])
        for a, b in pairwise(cuts)
    ]
    return reduce(lambda a, b: _joined(graph, loosest[0], a, b), parts)


def _joined(graph: Graph, joint: Joint, a: Term, b: Term) -> Term:
    if joint is Joint.OVER:
        return entrywise(graph, Op.DIVIDE, "divide", a, b)
    if joint is Joint.KRONECKER:
        return kronecker(graph, a, b)
    if joint is Joint.VECTOR:
        return _cross(graph, a, b)
    if joint is Joint.ENTRYWISE:
        graph.oddities += 2 * (not a.shape or not b.shape)
        return entrywise(graph, Op.MULTIPLY, "multiply entry by entry", a, b)
    return multiply(graph, a, b, dot=joint is Joint.DOT)


def _cross(graph: Graph, a: Term, b: Term) -> Term:
    """With P a cyclic shift, it is P (a ⊙ P b - P a ⊙ b)."""
    if not all(len(t.shape) == 1 and graph.sizes.agree(t.shape[0], Size(3)) for t in (a, b)):
        found = f"{graph.describe(a)} and {graph.describe(b)}"
        raise Misfit(f"a cross product needs two vectors of 3 entries, and not {found}")
    rows = ([graph.whole(int(j == (i + 1) % 3)) for j in range(3)] for i in range(3))
    shift = blocks(graph, [blocks(graph, row, 1) for row in rows], 0)
    u, v = (lying(graph, term, "column") for term in (a, b))
    ahead = graph.like(u, Op.MULTIPLY, u, multiply(graph, shift, v))
    behind = graph.like(u, Op.MULTIPLY, multiply(graph, shift, u), v)
    return lying(graph, multiply(graph, shift, add(graph, ahead, negate(graph, behind))), a.lie)


def _juxtaposed(graph: Graph, factors: list[Term]) -> Term:
    result, rest = factors[0], factors[1:]
    while rest:
        factor = rest.pop(0)
        # In A x^T y, the number x^T y must be formed first.
        if factor.lie == "row" and (len(result.shape) == 2 or result.lie == "row"):
            while rest and factor.shape:
                factor = multiply(graph, factor, rest.pop(0))
        result = multiply(graph, result, factor)
    return result


def require_square(graph: Graph, term: Term, what: str) -> None:
    graph.oddities += 4 * (not term.shape)
    if term.shape and not (len(term.shape) == 2 and graph.sizes.agree(*term.shape)):
        raise Misfit(f"{what} needs a square matrix, but this is {graph.describe(term)}")


def require_number(graph: Graph, term: Term, what: str) -> Term:
    if term.shape:
        raise Misfit(f"{what} must be a number, but is {graph.describe(term)}")
    return term


def power(graph: Graph, base: Term, exponent: Term) -> Term:
    if len(base.shape) < 2:
        graph.oddities += 3 * len(base.shape) + 2 * len(exponent.shape)
        if exponent.whole:
            graph.oddities += 6 * (bool(base.shape) and exponent.whole.constant < 0)
            return graph.like(base, WholePower(exponent.whole), base)
        return entrywise(graph, Op.POWER, "raise", base, exponent)
    require_square(graph, base, "a power of a matrix")
    if not exponent.range and not exponent.shape:
        if not is_symmetric(base):
            raise Misfit("only a symmetric matrix can be raised to a power that is not whole")
        return graph.like(base, Op.SYMMETRIC_POWER, base, exponent)
    if not exponent.whole or abs(exponent.whole.constant) > _MOST_MATRIX_POWER:
        raise Misfit(f"a matrix can be raised only to a whole power, up to {_MOST_MATRIX_POWER}")
    return graph.like(base, MatrixPower(exponent.whole), base)


def _extent(term: Term) -> Shape:
    """Rows and columns."""
    if len(term.shape) == 1:
        return (ONE, *term.shape) if term.lie == "row" else (*term.shape, ONE)
    return term.shape or (ONE, ONE)


def from_extent(graph: Graph, op: Operation, args: Sequence[Term], extent: Shape) -> Term:
    """A matrix with one row is a row, with one column a column, and with one of each a number."""
    shape = tuple(size for size in extent if size != ONE)
    lie: Lie = "row" if extent[0] == ONE else "column"
    return graph.make(op, *args, shape=shape, lie=lie)


def kronecker(graph: Graph, a: Term, b: Term) -> Term:
    if len(a.shape) > 2 or len(b.shape) > 2:
        raise Misfit("a Kronecker product needs matrices or vectors")
    graph.oddities += 4 * (not a.shape or not b.shape)
    matrices = [graph.make(Op.RESHAPE, term, shape=_extent(term)) for term in (a, b)]
    extent = tuple(map(Size.times, _extent(a), _extent(b)))
    return from_extent(graph, Op.KRONECKER, matrices, extent)


def blocks(graph: Graph, parts: Sequence[Term], axis: int) -> Term:
    """Blocks above one another (axis 0) or side by side (axis 1)."""
    extents = [_extent(part) for part in parts]
    for extent in extents:
        if len(extent) > 2 or not graph.sizes.agree(extent[1 - axis], extents[0][1 - axis]):
            raise Misfit("the blocks of this matrix do not line up")
    whole = list(extents[0])
    whole[axis] = sum((extent[axis] for extent in extents), Size())
    return from_extent(graph, Blocks(axis, tuple(extents)), parts, tuple(whole))


def with_zeros_fitted(graph: Graph, grid: Sequence[Sequence[Term]]) -> list[list[Term]]:
    zero = graph.whole(0)

    def length(line: Sequence[Term], axis: int) -> Size:
        return next((_extent(term)[axis] for term in line if term is not zero), ONE)

    widths = [length(column, 1) for column in zip(*grid, strict=True)]
    return [
        [
            from_extent(graph, Op.FILL, [zero], (length(row, 0), width)) if term is zero else term
            for term, width in zip(row, widths, strict=True)
        ]
        for row in grid
    ]


def run(graph: Graph, stacked: Term, entry: Term, axis: int) -> Term:
    """A family of numbers, rows or columns, laid out along an axis."""
    if not entry.shape:
        return lying(graph, stacked, "row" if axis else "column")
    if len(entry.shape) > 1 or (entry.lie == "row") == bool(axis):
        raise Misfit(f"cannot line up this run, each entry of which is {graph.describe(entry)}")
    return transpose(graph, stacked) if axis else stacked
