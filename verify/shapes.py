"""Shapes written with size names, such as "N D", "2*D N+1" or "... D"."""

from __future__ import annotations

import ast
import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Integral

from verify.errors import InvalidClaim
from verify.report_data import BATCH, batch_axes

Axis = int | str
Shape = tuple[Axis, ...]
ShapeLike = str | int | Sequence[Axis]
Sizes = Mapping[str, int]

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def parse_shape(shape: ShapeLike) -> Shape:
    listed = shape if isinstance(shape, Sequence) else [shape]
    axes = shape.split() if isinstance(shape, str) else listed
    if axes and _is_batch(axes[0]):
        return (BATCH, *map(parse_axis, axes[1:]))
    return tuple(map(parse_axis, axes))


def is_batched(shape: Shape) -> bool:
    return shape[:1] == (BATCH,)


def spelled_out(shape: Shape, count: int) -> Shape:
    """The shape with this many named axes in place of a leading "..."."""
    return (*batch_axes(count), *shape[1:]) if is_batched(shape) else shape


def without_spare_axes(sizes: Sizes) -> dict[str, int]:
    """The sizes with each unused batch axis at 1, so that equal shapes have equal sizes."""
    used = {BATCH, *batch_axes(sizes.get(BATCH, 0))}
    return {n: 1 if n.startswith(BATCH) and n not in used else size for n, size in sizes.items()}


def _is_batch(axis: object) -> bool:
    return axis is Ellipsis or (isinstance(axis, str) and axis == BATCH)


def parse_axis(axis: object) -> Axis:
    if _is_batch(axis):
        raise InvalidClaim('"..." can only be the first axis of a shape, as in "... N D".')
    if isinstance(axis, str) and not axis.isdecimal():
        size_names(axis)
        return axis
    if isinstance(axis, str | Integral) and not isinstance(axis, bool) and int(axis) >= 1:
        return int(axis)
    raise _malformed(axis)


@lru_cache(maxsize=1024)
def size_names(axis: Axis) -> tuple[str, ...]:
    """The names that an axis mentions."""
    if isinstance(axis, int):
        return ()
    if axis == BATCH:
        return (BATCH,)
    nodes = list(ast.walk(_tree(axis)))
    for node in nodes:
        whole = isinstance(node, ast.Constant) and type(node.value) is int
        if not whole and not isinstance(node, (ast.Name, ast.Load, ast.BinOp, *_OPERATORS)):
            raise _malformed(axis)
    return tuple(node.id for node in nodes if isinstance(node, ast.Name))


def length(axis: Axis, sizes: Sizes) -> int:
    if isinstance(axis, int):
        return axis
    return sizes[axis] if axis in sizes else _value(_tree(axis), sizes)


def _tree(axis: str) -> ast.expr:
    if axis.isidentifier():
        return ast.Name(axis, ast.Load())
    try:
        return ast.parse(axis, mode="eval").body
    except (SyntaxError, ValueError):
        raise _malformed(axis) from None


def _value(node: ast.expr, sizes: Sizes) -> int:
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_value(node.left, sizes), _value(node.right, sizes))
    return sizes[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)


def _malformed(axis: object) -> InvalidClaim:
    return InvalidClaim(
        f"{axis!r} is not an axis of a shape. Write size names and positive integers with "
        'spaces between axes and none inside one, as in "N D", "2 N" or "N+1 2*D".'
    )
