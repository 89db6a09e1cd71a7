"""The derivative of a user's function, by autodiff and by difference quotients of its values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.claim import Derivative, Point
from verify.domains import Domain
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Arithmetic, Shaken
from verify.evaluate.balls import each, to_balls
from verify.evaluate.functions import Block, Opaque, Traced, arrays_of, prepare
from verify.evaluate.program import Program, is_real, trace
from verify.evaluate.sides import Side, flatten, unflatten
from verify.render.values import describe_sizes
from verify.shapes import Sizes

Direction = dict[int, np.ndarray]  # a change of some inputs, by position


class DerivativeSide(Side):
    """Points hold the inputs of f, and then any tangent or cotangent."""

    def __init__(
        self,
        derivative: Derivative,
        domains: Mapping[str, Domain],
        sizes: Sizes,
        points: Sequence[Point],
    ) -> None:
        super().__init__()
        self.kind, self._formula, self._sizes = derivative.kind, derivative.f, sizes
        self.name, self.order = derivative.f.name, 2 if self.kind == "hessian" else 1
        self._count, self._foreign = len(domains), derivative.autodiff
        self._points = [point[: self._count] for point in points]
        self._names, self._domains = list(domains), list(domains.values())
        self.wrt = [self._names.index(name) for name in derivative.wrt]
        self._inputs = [
            Block(self._names[i], points[0][i].shape, points[0][i].dtype) for i in self.wrt
        ]
        self._outputs: list[Block] = []
        self.fast = None if self._formula.is_opaque else self._trace_autodiff(points[0])
        if self.fast is None:
            self._outputs = self._checked(self._f.blocks)
        else:
            self._formula.traced.append(True)
        self.blocks = [_joined(*pair) for pair in product(*self.factors())]
        self.constrained = self.kind != "jvp" and not all(self._domains[i].flat for i in self.wrt)

    def value(self, point: Point, arithmetic: Arithmetic) -> np.ndarray | None:
        if self.fast is None:
            blocks = self._foreign(self._sizes, point) if self._foreign else None
            if blocks is None and isinstance(arithmetic, Shaken):
                blocks = [np.full(block.shape, np.nan) for block in self.blocks]
            return None if blocks is None else flatten(blocks)
        results = self.fast.run(point, arithmetic)
        slopes = flatten(results[len(self._outputs) :])
        defined = all(np.isfinite(value).all() for value in results[: len(self._outputs)])
        return slopes if defined else slopes * np.nan

    def along_domain(self, flat: np.ndarray) -> np.ndarray:
        """The part of a derivative that changes inside the domain can see."""
        if not self.constrained:
            return flat
        parts = []
        for part, (row, column) in zip(
            unflatten(flat, self.blocks), product(*self.factors()), strict=True
        ):
            part = self._domains[self._names.index(column.path)].tangent(part)
            if self.kind == "hessian":
                own = np.arange(len(row.shape))
                moved = np.moveaxis(part, own, own - len(own))
                moved = self._domains[self._names.index(row.path)].tangent(moved)
                part = np.moveaxis(moved, own - len(own), own)
            parts.append(np.asarray(part))
        return flatten(parts)

    def quotient(
        self, point: Point, arithmetic: Arithmetic, step: Any, entries: np.ndarray
    ) -> np.ndarray:
        slope = self._slopes(point, arithmetic, step)
        rows, columns = (index[entries] for index in self.rows_and_columns)
        if self.kind == "jvp":
            return slope(dict(zip(self.wrt, point[self._count :], strict=True)))[rows]
        if self.kind == "hessian":
            units = {i: self._unit(i, arithmetic) for i in {*rows, *columns}}
            return np.array(
                [slope(units[i], units[j])[0] for i, j in zip(rows, columns, strict=True)]
            )
        found = {j: self._column(j, slope, point, arithmetic) for j in set(columns)}
        return np.array([found[j][i] for i, j in zip(rows, columns, strict=True)])

    def slope_along(
        self, point: Point, arithmetic: Arithmetic, step: Any, direction: Direction
    ) -> np.ndarray:
        """The one-sided quotient of every output of f, to test whether f is smooth."""
        inputs = {
            i: self._domains[i].tangent(to_balls(change) if arithmetic.exact else change)
            for i, change in direction.items()
            if i < self._count
        }
        return self._slopes(point, arithmetic, step)(*[inputs] * self.order)

    def weighted(
        self, point: Point, arithmetic: Arithmetic, step: Any, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """The real part of a sum of all entries, each weighted by its row and by its column."""

        def direction(weights: np.ndarray) -> Direction:
            parts = zip(self.wrt, self._inputs, unflatten(weights, self._inputs), strict=True)
            return {
                i: self._domains[i].tangent(arithmetic.lift(_like(block, part)))
                for i, block, part in parts
                if part.any()
            }

        slope = self._slopes(point, arithmetic, step)
        if self.kind == "hessian":
            return _real(slope(direction(rows), direction(columns)))
        if self.kind == "jvp":
            rows = rows * columns[0]
            change = slope(dict(zip(self.wrt, point[self._count :], strict=True)))
        else:
            change = slope(direction(columns))
        if self.kind == "vjp":
            change = change * flatten(point[self._count :])
        return _real((change * arithmetic.lift(rows)).sum(keepdims=True))

    def outputs(self, point: Point, arithmetic: Arithmetic) -> np.ndarray:
        return flatten(self._f.run(point[: self._count], arithmetic))

    @property
    def plain(self) -> Program | None:
        return self._f.program

    def runs(self, entries: np.ndarray) -> int:
        columns = len(set(self.rows_and_columns[1][entries]))
        return 1 + (3 * len(entries) if self.kind == "hessian" else columns)

    @cached_property
    def _f(self) -> Traced | Opaque:
        return prepare(self._formula, self._sizes, self._points)

    def factors(self) -> tuple[list[Block], list[Block]]:
        """The derivative has one block for each pair of these: its rows and its columns."""
        none = [Block("", (), np.dtype(float))]
        rows = {"jacobian": self._outputs, "jvp": self._outputs, "hessian": self._inputs}
        return rows.get(self.kind, none), none if self.kind == "jvp" else self._inputs

    @cached_property
    def rows_and_columns(self) -> tuple[np.ndarray, np.ndarray]:
        def ranges(blocks: list[Block]) -> list[np.ndarray]:
            return [r.ravel() for r in unflatten(np.arange(sum(b.size for b in blocks)), blocks)]

        pairs = list(product(*map(ranges, self.factors())))
        rows = np.concatenate([np.repeat(row, len(column)) for row, column in pairs])
        return rows, np.concatenate([np.tile(column, len(row)) for row, column in pairs])

    def _unit(self, column: int, arithmetic: Arithmetic) -> Direction:
        for position, block in zip(self.wrt, self._inputs, strict=True):
            if column < block.size:
                unit = (np.arange(block.size) == column).reshape(block.shape).astype(block.dtype)
                return {position: self._domains[position].tangent(arithmetic.lift(unit))}
            column -= block.size
        raise IndexError(column)

    def _column(
        self, column: int, slope: Callable[..., np.ndarray], point: Point, arithmetic: Arithmetic
    ) -> np.ndarray:
        def change(direction: Direction) -> np.ndarray:
            if self.kind != "vjp":
                return slope(direction)
            return _real((slope(direction) * flatten(point[self._count :])).sum(keepdims=True))

        ((position, unit),) = self._unit(column, arithmetic).items()
        if self._points[0][position].dtype.kind != "c":
            return change({position: unit})
        # JAX's convention for a complex input is d/dx - i d/dy of the real part.
        i = arithmetic.lift(np.asarray(1j))
        return _real(change({position: unit})) - i * _real(change({position: i * unit}))

    def _slopes(self, point: Point, arithmetic: Arithmetic, step: Any) -> Callable[..., np.ndarray]:
        """A function from one or two directions to the quotient of f along them."""
        seen: dict[tuple[Any, ...], np.ndarray] = {}

        def at(*moves: tuple[Direction, Any]) -> np.ndarray:
            moved = list(point[: self._count])
            for direction, length in moves:
                for position, change in direction.items():
                    moved[position] = np.asarray(moved[position] + change * length)
            arithmetic.hold(centre=not moves)
            values = flatten(self._f.run(moved, arithmetic))
            return to_balls(values) if arithmetic.exact else values

        def once(direction: Direction, length: Any) -> np.ndarray:
            key = (id(direction), length is step)
            if key not in seen:
                seen[key] = at((direction, length))
            return seen[key]

        centre = at()

        def slope(first: Direction, second: Direction | None = None) -> np.ndarray:
            if second is None:
                return (at((first, step)) - centre) / step
            # The inner step goes the other way, so that a kink shows.
            back = -step / 2
            both = at((first, step), (second, back))
            return (both - once(first, step) - once(second, back) + centre) / (step * back)

        return slope

    def _trace_autodiff(self, point: Point) -> Program | None:
        for mode in (self._reverse, self._forward)[:: -1 if self.kind == "jvp" else 1]:
            try:
                closed = trace(lambda *args, m=mode: self._autodiff(m, args), *point)
            except InvalidClaim as error:
                raise InvalidClaim(*error.args) from None  # without JAX's note on tracebacks
            except Exception:
                # Reverse mode refuses while_loop, and forward mode custom_vjp. If f itself is
                # at fault, the error comes again when f is called alone.
                if not self._outputs:
                    return None
            else:
                program = Program(closed)
                # Forward mode through a custom_vjp traces, and refuses only when it runs.
                if all(step.name != "custom_lin" for step in program.all_steps()):
                    return program
        return None

    def _autodiff(self, mode: Callable[..., Any], args: Sequence[Any]) -> Any:
        def f(varied: Sequence[Any]) -> list[Any]:
            inputs = list(args[: self._count])
            for position, value in zip(self.wrt, varied, strict=True):
                inputs[position] = value
            leaves, blocks = arrays_of(self.name, self._formula.function(self._sizes, *inputs))
            self._outputs = self._checked(blocks)
            return leaves

        return mode(f, [args[i] for i in self.wrt], list(args[self._count :]))

    def _reverse(self, f: Callable[..., Any], x: list[Any], vector: list[Any]) -> Any:
        values, pull = jax.vjp(f, x)
        if self.kind == "gradient":
            return values, pull([np.ones((), values[0].dtype)])
        if self.kind == "vjp":
            return values, pull([g.astype(y.dtype) for g, y in zip(vector, values, strict=True)])
        if self.kind == "jvp":
            return values, jax.vjp(lambda g: pull(g)[0], values)[1](vector)
        tall = sum(y.size for y in values) > max(1024, sum(part.size for part in x))
        if tall:
            with suppress(TypeError):  # forward mode refuses a custom_vjp, and complex inputs
                return values, jax.jacfwd(f)(x)
        rows = jax.jacrev(f, holomorphic=jnp.iscomplexobj(values[0]))
        return values, (
            jax.jacrev(rows, holomorphic=jnp.iscomplexobj(values[0])) if self.order == 2 else rows
        )(x)

    def _forward(self, f: Callable[..., Any], x: list[Any], vector: list[Any]) -> Any:
        if self.kind == "jvp":
            return jax.jvp(f, (x,), (vector,))
        if self.kind == "vjp":
            paired = lambda x: sum(jnp.vdot(g, y) for g, y in zip(vector, f(x), strict=True))  # noqa: E731
            return f(x), jax.jacfwd(paired)(x)
        return f(x), (jax.jacfwd(jax.jacfwd(f)) if self.order == 2 else jax.jacfwd(f))(x)

    def _checked(self, outputs: list[Block]) -> list[Block]:
        where = f" at {describe_sizes(self._sizes)}" if self._sizes else ""
        if self.kind in ("gradient", "hessian") and [b.shape for b in outputs] != [()]:
            found = f"shape {outputs[0].shape}" if len(outputs) == 1 else f"{len(outputs)} arrays"
            raise InvalidClaim(
                f"check_{self.kind} needs a scalar, but {self.name} returns {found}{where}. "
                "Sum the output, or use check_jacobian."
            )
        if not any(is_real(block.dtype) for block in outputs):
            raise InvalidClaim(
                f"{self.name} returns dtype {outputs[0].dtype}, which has no derivative. "
                "Return floating-point values."
            )
        if self.kind == "hessian" and outputs[0].dtype.kind != "c":
            for block in self._inputs:
                if block.dtype.kind == "c":
                    raise InvalidClaim(
                        f"A real function of the complex input {block.path} has no single Hessian. "
                        "Pass its real and imaginary parts as two Real inputs."
                    )
        return outputs


def _joined(row: Block, column: Block) -> Block:
    path = ", ".join(filter(None, (row.path, column.path)))
    return Block(path, row.shape + column.shape, np.result_type(row.dtype, column.dtype, float))


def _like(block: Block, values: np.ndarray) -> np.ndarray:
    return values if block.dtype.kind == "c" else values.real


def _real(values: np.ndarray) -> np.ndarray:
    return each(lambda ball: ball.real, values) if values.dtype == object else values.real
