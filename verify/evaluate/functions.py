"""A user's function at fixed sizes: traced to a program if it can be, else called on copies."""

from __future__ import annotations

import dis
import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.claim import Formula, Point
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Arithmetic, Shaken
from verify.evaluate.notices import NoExactRule, Notice, Unconverged, notice
from verify.evaluate.program import Program, trace
from verify.render.values import describe_sizes
from verify.shapes import Sizes

_CALL_WORK = 100  # what one call of a function that we cannot see into is taken to cost
_MODERATE = 1e3
_RAISES = (dis.opmap["RAISE_VARARGS"], dis.opmap["RERAISE"])


@dataclass(frozen=True)
class Block:
    """One array of a result, which may be a pytree."""

    path: str
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def arrays_of(name: str, result: Any) -> tuple[list[Any], list[Block]]:
    """The leaves of what a function returned, which must all be numbers."""
    if isinstance(result, np.ndarray | np.generic) and result.dtype == np.float64:
        return [np.asarray(result)], [Block("", result.shape, result.dtype)]  # thousands of calls
    leaves, blocks = [], []
    for path, leaf in jax.tree.flatten_with_path(result, is_leaf=lambda x: x is None)[0]:
        where = jax.tree_util.keystr(path).replace("'", '"')
        if leaf is None:
            if path:
                continue
            raise InvalidClaim(f"{name} returned None. Is a `return` missing?")
        array = leaf if isinstance(leaf, jax.Array) else np.asarray(leaf)
        if not jnp.issubdtype(array.dtype, jnp.number) and array.dtype != np.bool_:
            raise InvalidClaim(
                f"{name} returned {type(leaf).__name__} (dtype {array.dtype}){where}, "
                "which is not numeric. Return an array of numbers."
            )
        leaves.append(array)
        blocks.append(Block(where, array.shape, array.dtype))
    if not leaves:
        raise InvalidClaim(f"{name} returned {result!r}, which holds no array.")
    return leaves, blocks


class Untraceable(Exception):
    """JAX could not trace a function. The cause is the error that the function raised."""


class Traced:
    def __init__(self, name: str, function: Callable[..., Any], point: Sequence[Any]) -> None:
        raised: list[Exception] = []

        def flattened(*args: Any) -> list[Any]:
            try:
                leaves, self.blocks = arrays_of(name, function(*args))
            except Exception as error:
                raised.append(error)  # JAX would spend 15 ms on filtering its traceback
                return []
            return leaves

        try:
            closed = trace(flattened, *point)
            if raised:
                raise raised[0]
        except InvalidClaim as error:
            raise InvalidClaim(*error.args) from None  # without JAX's note on tracebacks
        except Exception as error:  # code that is given a tracer may raise anything
            raise Untraceable(name) from error
        self.program: Program = Program(closed)

    def run(self, args: Sequence[Any], arithmetic: Arithmetic) -> list[np.ndarray]:
        return self.program.run(args, arithmetic)


class Opaque:
    """A function that JAX cannot trace: NumPy, SciPy, or Python that branches on values."""

    program = None

    def __init__(self, formula: Formula, sizes: Sizes, points: Sequence[Point]) -> None:
        self._formula, self._sizes = formula, sizes
        self._takes_subclass = True
        errors: list[Exception] = []
        # Code that mixes `x.at[...]` with Python branches needs JAX arrays.
        for point in points:
            for self._copy in (np.array, jnp.array):
                try:
                    result = formula.function(sizes, *map(self._copy, point))
                except (InvalidClaim, Unconverged):
                    raise
                except Exception as error:
                    errors.append(error)
                else:
                    self.blocks = arrays_of(formula.name, result)[1]
                    return
        raise self._theirs(errors[isinstance(errors[0], AttributeError)])

    def run(self, args: Sequence[Any], arithmetic: Arithmetic) -> list[np.ndarray]:
        if arithmetic.exact:
            raise NoExactRule(f"{self._formula.name} cannot be traced")
        arithmetic.meter.work += _CALL_WORK + sum(arg.size for arg in args) / 50
        if isinstance(arithmetic, Shaken) and self._takes_subclass and self._copy is np.array:
            try:
                results = self._call([ShakenArray.of(arg, arithmetic) for arg in args])
            except _Raised:
                # The plain call below shows whether the subclass was the cause.
                self._takes_subclass = False
            else:
                # Code that calls np.asarray sheds the subclass, but its result is still rounded.
                return [arithmetic.shake(result) for result in results]
        try:
            results = self._call([self._copy(arg) for arg in args])
        except _Raised as raised:
            (error,) = raised.args
            if isinstance(error, InvalidClaim | Unconverged):
                raise error from None
            if not isinstance(error, ArithmeticError | ValueError):
                raise self._theirs(error) from None
            # It ran at these sizes before, so this is a value that it cannot take.
            notice(Notice.POLE if _has_no_value(error, args) else Notice.VAGUE)
            return [np.full(block.shape, np.nan) for block in self.blocks]
        return [arithmetic.shake(r) for r in results] if isinstance(arithmetic, Shaken) else results

    def _call(self, args: list[Any]) -> list[np.ndarray]:
        with np.errstate(over="call", under="call", invalid="log", call=_FloatTrouble()):
            try:
                result = self._formula.function(self._sizes, *args)
            except Exception as error:
                raise _Raised(error) from None
        leaves, blocks = arrays_of(self._formula.name, result)
        if [block.shape for block in blocks] != [block.shape for block in self.blocks]:
            raise InvalidClaim(
                f"The shape that {self._formula.name} returns depends on the values of its inputs: "
                f"{self.blocks[0].shape}, then {blocks[0].shape}. Return one shape for given sizes."
            )
        return [np.array(leaf) for leaf in leaves]

    def _theirs(self, error: Exception) -> Exception:
        where = f" at {describe_sizes(self._sizes)}" if self._sizes else ""
        error.add_note(f"This was raised by your function {self._formula.name}{where}.")
        return UsersError(error.with_traceback(_from_their_frame(error)))


class _Raised(Exception):
    """Holds what the user's function raised, to tell it from an error of our own."""


def _has_no_value(error: Exception, args: Sequence[np.ndarray]) -> bool:
    """Whether an error means a pole or a domain that was left, and not a limit of floats."""
    if isinstance(error, np.linalg.LinAlgError):
        # At extreme scales, rounding alone makes a matrix singular or indefinite.
        sizes = np.concatenate([np.abs(arg[arg != 0]) for arg in args] or [[]])
        return bool(((sizes > 1 / _MODERATE) & (sizes < _MODERATE)).all())
    if not isinstance(error, ValueError):
        return isinstance(error, ZeroDivisionError)
    # A built-in such as math.log refuses its argument. A `raise` is a check with its own tolerance.
    trail = error.__traceback__
    while trail and trail.tb_next:
        trail = trail.tb_next
    return bool(trail and trail.tb_frame.f_code.co_code[trail.tb_lasti] not in _RAISES)


class _FloatTrouble:
    """Receives NumPy's floating-point errors: a call for overflow, and a line for a NaN."""

    def __call__(self, *_: Any) -> None:
        notice(Notice.VAGUE)

    def write(self, line: str) -> None:
        if line in _lines_for_leaving_a_domain():
            notice(Notice.OUTSIDE)


@cache
def _lines_for_leaving_a_domain() -> frozenset[str]:
    """What this release of NumPy logs for the likes of log(-2), as against 0/0 or inf - inf."""
    log, outside = io.StringIO(), np.float64(-2)
    logarithms = (np.log, np.log2, np.log10, np.log1p)
    with np.errstate(invalid="log", call=log):
        for function in (*logarithms, np.sqrt, np.arcsin, np.arccos, np.arccosh, np.arctanh):
            function(outside)
        for power in (np.power, np.float_power, pow):
            power(outside, 0.3)
    return frozenset(log.getvalue().splitlines(keepends=True))


class UsersError(Exception):
    """Carries an exception of the user's own through the engine, to be raised at the door."""


def _from_their_frame(error: Exception) -> Any:
    trail = error.__traceback__
    while trail and trail.tb_frame.f_globals.get("__name__", "").startswith("verify."):
        trail = trail.tb_next
    return trail


def prepare(formula: Formula, sizes: Sizes, points: Sequence[Point]) -> Traced | Opaque:
    # If the fault is the function's own, it comes again when the function is called.
    with suppress(Untraceable):
        if not formula.is_opaque:
            traced = Traced(formula.name, lambda *args: formula.function(sizes, *args), points[0])
            formula.traced.append(True)
            return traced
    formula.traced.append(False)
    return Opaque(formula, sizes, points)


class ShakenArray(np.ndarray):
    """An array that disturbs the result of every ufunc, so that NumPy code shows its rounding."""

    arithmetic: Shaken

    @classmethod
    def of(cls, values: Any, arithmetic: Shaken) -> Any:
        if np.asarray(values).dtype.kind not in "fc":
            return np.array(values) if isinstance(values, np.ndarray) else values
        array = np.array(values).view(cls)
        array.arithmetic = arithmetic
        return array

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, ShakenArray) and hasattr(source, "arithmetic"):
            self.arithmetic = source.arithmetic

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item if isinstance(item, np.ndarray) else self.of(item, self.arithmetic)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        def plain(x: Any) -> Any:
            return x.view(np.ndarray) if isinstance(x, ShakenArray) else x

        targets = options.get("out")
        if targets:
            options["out"] = tuple(map(plain, targets))
        result = getattr(ufunc, method)(*map(plain, inputs), **options)
        if result is None or isinstance(result, tuple):
            return result
        # Small whole numbers from plain arithmetic are exact, and code relies on that.
        shaken = self.arithmetic.shake(np.asarray(result))
        if ufunc in _EXACT_ON_INTEGERS and all(
            np.all(np.real(x) % 1 == 0) for x in map(plain, inputs)
        ):
            shaken = result
        if ufunc in _NEVER_ROUND:
            shaken = result
        if not targets:
            return self.of(shaken, self.arithmetic) if shaken.dtype.kind in "fc" else result
        options["out"][0][...] = shaken
        return targets[0]


_EXACT_ON_INTEGERS = (np.add, np.subtract, np.multiply)
_NEVER_ROUND = (
    np.maximum,
    np.minimum,
    np.negative,
    np.absolute,
    np.sign,
    np.floor,
    np.ceil,
    np.rint,
)
