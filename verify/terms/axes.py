"""Shorthand that acts along one axis of a matrix: broadcasting, and sums and means of rows."""

from __future__ import annotations

from collections.abc import Iterator

from verify.context.sizes import Size
from verify.conventions.letters import Custom, looks_like
from verify.problems import Misfit
from verify.terms.graph import Graph, Term
from verify.terms.operations import Along, Op, Reduce, Spread

_ODDITY = 4  # a guess avoids broadcasting, but less than it avoids a lower-case matrix


def spread(graph: Graph, vector: Term, matrix: Term) -> Term:
    """The vector as a matrix, or unchanged if it fits neither axis."""
    axis = _axis_of(graph, vector, matrix)
    if axis is None or not graph.sizes.agree(vector.shape[0], matrix.shape[axis]):
        return vector
    graph.oddities += _ODDITY
    return graph.make(Spread(axis), vector, shape=matrix.shape)


def _axis_of(graph: Graph, vector: Term, matrix: Term) -> int | None:
    reduced = {term.op.axis for term in _sources(vector) if isinstance(term.op, Along)}
    if len(reduced) == 1:
        return 1 - reduced.pop()
    if vector.lie == "row":
        return 1
    length, sizes = graph.sizes.resolve(vector.shape[0]), map(graph.sizes.resolve, matrix.shape)
    gaps = [size - length for size in sizes]
    fitting = [axis for axis, gap in enumerate(gaps) if gap == Size()]
    if len(fitting) == 1 or (not fitting and all(gap.is_known for gap in gaps)):
        return next(iter(fitting), None)
    if graph.axes.vectors_lie_along is not None:
        return graph.axes.vectors_lie_along
    # A bias has one entry for each output of its layer.
    product = matrix.unnamed
    for axis, factor in enumerate(product.args if product.op is Op.MATMUL else ()):
        weights = (factor.args[0] if factor.op is Op.TRANSPOSE else factor).root.variable
        if weights and looks_like(weights.name.replace(r"\mathbf{", ""), Custom.WEIGHT):
            return axis
    raise Misfit(
        f"{graph.describe(vector)} could go with each row of {graph.describe(matrix)}, or with "
        f"each "
        r'column. Write b \mathbf{1}^\top, or say "added to each row"'
    )


def _sources(vector: Term) -> Iterator[Term]:
    """The vector, and those from which it is computed entry by entry."""
    yield vector
    if not isinstance(vector.op, Along) and vector.op is not Op.MATMUL:
        for arg in (arg for arg in vector.args if len(arg.shape) == 1):
            yield from _sources(arg)


def reduction(graph: Graph, name: str, array: Term, axis: int | None) -> Term:
    """`name` is such as sum, mean or rowsum."""
    operator = name.removeprefix("row").removeprefix("col")
    axis = {"row": 1, "col": 0}.get(name[:3], axis)
    if len(array.shape) == 1 and name == operator:
        return graph.make(Reduce(operator), array)
    if len(array.shape) != 2:
        raise Misfit(f"{name} needs a matrix, but has {graph.describe(array)}")
    if axis is None:
        raise Misfit(
            f"this {name} of a matrix could be over its rows, its columns or both. Write "
            f"row{name}, col{name}, or a sum with its indices"
        )
    kept = array.shape[1 - axis]
    return graph.make(
        Along(operator, axis), array, shape=(kept,), lie="column" if axis else "either"
    )
