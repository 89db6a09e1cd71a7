"""A user's function at fixed sizes: traced to a program if it can be, else called on copies."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.claim import Formula, Point
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Arithmetic, Shaken
from verify.evaluate.notices import NoExactRule, Notice, Unconverged, notice
from verify.evaluate.program import Program
from verify.render.values import describe_sizes
from verify.shapes import Sizes

_CALL_WORK = 100  # what one call of a function that we cannot see into is taken to cost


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


class Traced:
    def __init__(self, name: str, function: Callable[..., Any], point: Sequence[Any]) -> None:
        def flattened(*args: Any) -> list[Any]:
            leaves, self.blocks = arrays_of(name, function(*args))
            return leaves

        self.program: Program = Program.trace(flattened, *point)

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
                return self._call([ShakenArray.of(arg, arithmetic) for arg in args])
            except Exception:
                # The plain call below shows whether the error is the function's own.
                self._takes_subclass = False
        try:
            results = self._call([self._copy(arg) for arg in args])
        except (InvalidClaim, Unconverged):
            raise
        except (ArithmeticError, ValueError) as error:
            # It ran at these sizes before, so this is a value that it cannot take.
            certain = isinstance(error, ZeroDivisionError) or any(
                words in str(error).lower() for words in ("math domain", "singular matrix")
            )
            notice(Notice.POLE if certain else Notice.VAGUE)
            return [np.full(block.shape, np.nan) for block in self.blocks]
        except Exception as error:
            raise self._theirs(error) from None
        return [arithmetic.shake(r) for r in results] if isinstance(arithmetic, Shaken) else results

    def _call(self, args: list[Any]) -> list[np.ndarray]:
        with np.errstate(over="log", under="log", invalid="log", call=_FloatTrouble()):
            result = self._formula.function(self._sizes, *args)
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
        if ones := [name for name, size in self._sizes.items() if size == 1]:
            error.add_note(f'If it needs {ones[0]} above 1, pass sizes={{"{ones[0]}": (2, 6)}}.')
        return UsersError(error.with_traceback(_from_their_frame(error)))


class _FloatTrouble:
    """NumPy's log of floating-point errors, which alone names the function that met them."""

    def write(self, message: str) -> None:
        if "invalid" not in message:
            notice(Notice.VAGUE)
        elif any(f"in {name}" in message for name in ("log", "sqrt", "power", "arc", "scalar pow")):
            notice(Notice.OUTSIDE)


class UsersError(Exception):
    """Carries an exception of the user's own through the engine, to be raised at the door."""


def _from_their_frame(error: Exception) -> Any:
    trail = error.__traceback__
    while trail and trail.tb_frame.f_globals.get("__name__", "").startswith("verify."):
        trail = trail.tb_next
    return trail


def prepare(formula: Formula, sizes: Sizes, points: Sequence[Point]) -> Traced | Opaque:
    try:
        return Traced(formula.name, lambda *args: formula.function(sizes, *args), points[0])
    except InvalidClaim as error:
        raise InvalidClaim(*error.args) from None  # without JAX's note on tracebacks
    except Exception:
        # If the fault is the function's own, it comes again when the function is called.
        pass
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
