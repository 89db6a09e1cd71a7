"""The integers that the user's code holds, any of which may be a block, chunk or window."""

from __future__ import annotations

import dis
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from verify.claim import Claim, Derivative

SMALLEST_BLOCK, LARGEST_BLOCK = 4, 4096  # the usual sizes already pass a smaller one twice
_LIBRARIES = frozenset({"verify", "jax", "jaxlib", "numpy", "scipy", "torch", "jaxtyping"})
_MOST_OBJECTS = 2000
_MOST_ITEMS = 32  # of a container; a longer one holds data


def block_sizes(claim: Claim) -> list[int]:
    """Those in plain inputs, and in both sides and all that they name. The nearest come first."""
    expected = claim.expected.f if isinstance(claim.expected, Derivative) else claim.expected
    waiting: deque[Any] = deque([*claim.plain_values, claim.claimed.function, expected.function])
    seen: dict[int, Any] = {}  # holds each object, so that its id is not used again
    found: dict[int, None] = {}
    while waiting and len(seen) < _MOST_OBJECTS:
        item = waiting.popleft()
        if issubclass(type(item), int | np.integer):
            found[abs(int(item))] = None
        elif id(item) not in seen:
            seen[id(item)] = item
            waiting += _held_by(item)
    return [size for size in found if SMALLEST_BLOCK <= size <= LARGEST_BLOCK]


def _held_by(item: Any) -> Iterator[Any]:
    if isinstance(item, FunctionType):
        yield from _in_function(item)
    elif isinstance(item, partial):
        yield from (item.func, *item.args, *item.keywords.values())
    elif isinstance(item, MethodType):
        yield from (item.__func__, item.__self__)
    elif isinstance(item, staticmethod | classmethod):
        yield item.__func__
    elif isinstance(item, dict | tuple | list):
        if len(item) <= _MOST_ITEMS:
            yield from item.values() if isinstance(item, dict) else item
    elif isinstance(item, type):
        if not _is_library(item.__module__):
            yield from (*_attributes(item), *item.__bases__)
    elif not isinstance(item, ModuleType):
        kind = type(item)
        # A namespace is the standard library's class, but its contents are the user's.
        if _is_library(kind.__module__) and kind.__name__ not in ("SimpleNamespace", "Namespace"):
            yield from filter(callable, _attributes(item))  # a wrapper, such as jit or custom_vjp
        else:
            yield from (*_attributes(item), kind)
            slots = getattr(kind, "__slots__", ())
            yield from (getattr(item, name, None) for name in slots)


def _in_function(function: FunctionType) -> Iterator[Any]:
    wraps_only = _is_library(function.__globals__.get("__name__"))
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable not yet assigned
            held = cell.cell_contents
            # A library's wrapper leads to the user's function, but its numbers mean nothing.
            if not (wraps_only and isinstance(held, int | dict | tuple | list)):
                yield held
    if not wraps_only:
        yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        yield from _in_code(function.__code__, function.__globals__)


def _in_code(code: CodeType, scope: Mapping[str, Any]) -> Iterator[Any]:
    # From Python 3.14, small integers are in the instructions and not among the constants.
    yield from (i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_SMALL_INT")
    for constant in code.co_consts:
        yield from _in_code(constant, scope) if isinstance(constant, CodeType) else [constant]
    for named in (scope[name] for name in code.co_names if name in scope):
        if not isinstance(named, ModuleType):
            yield named
        elif not _is_library(named.__name__):
            yield from (vars(named).get(name) for name in code.co_names)


def _attributes(item: Any) -> Iterator[Any]:
    fields = getattr(item, "__dict__", None) or {}
    own = (v for k, v in fields.items() if k in ("__wrapped__", "__call__") or k[:2] != "__")
    return islice(own, 2 * _MOST_ITEMS)


def _is_library(module: object) -> bool:
    package = str(module).partition(".")[0]
    return package != "__main__" and (package in _LIBRARIES or package in sys.stdlib_module_names)
