"""The numbers written in a function that cannot be traced, read from its compiled code."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

_LIBRARIES = ("jax", "numpy", "scipy")
_MOST_FUNCTIONS = 40


def written_numbers(function: Any) -> set[float]:
    """Those in its body, defaults and closure, and in the globals and functions that it names."""
    numbers: set[float] = set()
    seen: set[FunctionType] = set()
    waiting = [function]
    while waiting:
        item = waiting.pop()
        if isinstance(item, int | float) and abs(item) < 1e300:
            numbers.add(float(item))
        elif isinstance(item, partial):
            waiting += [item.func, *item.args, *item.keywords.values()]
        elif isinstance(item, MethodType):
            waiting.append(item.__func__)
        elif isinstance(item, FunctionType) and item not in seen and len(seen) < _MOST_FUNCTIONS:
            seen.add(item)
            waiting += _mentions(item)
    return numbers


def _mentions(function: FunctionType) -> Iterator[Any]:
    package = str(function.__module__).partition(".")[0]
    if package in _LIBRARIES:
        return
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable not yet assigned
            # Our own wrappers lead to the user's function, but their numbers mean nothing.
            if package != "verify" or not isinstance(cell.cell_contents, int | float):
                yield getattr(cell.cell_contents, "function", cell.cell_contents)
    if package != "verify":
        yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        yield from _in_code(function.__code__, function.__globals__)


def _in_code(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    yield from (scope.get(name) for name in code.co_names)
    for constant in code.co_consts:
        yield from _in_code(constant, scope) if isinstance(constant, CodeType) else [constant]
