"""Domains from jaxtyping annotations such as `Float[Array, "N D"]`. Nothing is imported for it."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from verify.arguments import Inputs, name_of
from verify.domains import Boolean, Complex, Domain, Key, Real
from verify.errors import InvalidClaim

_SCALARS = {float: Real, complex: Complex}


def completed(inputs: Inputs | None, functions: Sequence[Any]) -> Inputs:
    """The inputs, with those left out read from the first function that is annotated."""
    if not isinstance(inputs, Mapping | None):
        return inputs
    given = inputs or {}
    for function in functions:
        needed = _parameters(function, given)
        if inputs is not None and not given.keys() < needed.keys():
            return inputs
        missing = {name: hint for name, hint in needed.items() if name not in given}
        if not any(hint is not inspect.Parameter.empty for hint in missing.values()):
            continue
        found = {name: _domain(name, hint, function) for name, hint in missing.items()}
        unread = [name for name, domain in found.items() if domain is None]
        if not unread:
            return {name: given[name] if name in given else found[name] for name in needed}
        if len(unread) < len(found):
            raise InvalidClaim(
                f"The annotations of {name_of(function, 'the function')} give no shape for "
                f'{unread[0]}. Add its domain, as in inputs={{"{unread[0]}": Real("N")}}.'
            )
    if inputs is None:
        raise InvalidClaim(
            'Say what to check on: domains as inputs={"x": Real("N")}, your own arrays as '
            'at={"x": x}, or jaxtyping annotations such as x: Float[Array, "N"].'
        )
    return inputs


def _parameters(function: Any, given: Inputs) -> dict[str, Any]:
    """The annotation of each positional parameter that has no default, or has a domain."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {}
    return {
        p.name: p.annotation
        for p in found
        if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        and (p.default is p.empty or p.name in given)
    }


def _domain(name: str, hint: Any, owner: Callable[..., Any]) -> Any:
    """A domain or a pytree of them, or None if the annotation does not give one."""
    if isinstance(hint, str):
        hint = _evaluated(hint, owner)
    if hasattr(hint, "dim_str") and hasattr(hint, "dtypes"):
        return _of_array(name, hint)
    if hint in (float, complex):
        return _SCALARS[hint]()
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union and hasattr(parts[0], "dim_str"):  # as Float[ArrayLike, "N"] is
        return _of_array(name, parts[0])
    if origin is tuple:
        items = tuple(_domain(f"{name}_{i}", part, owner) for i, part in enumerate(parts))
        return None if None in items else items
    if typing.is_typeddict(hint) or (isinstance(hint, type) and hasattr(hint, "_fields")):
        hints = typing.get_type_hints(hint)
        fields = {key: _domain(f"{name}_{key}", part, owner) for key, part in hints.items()}
        return hint(**fields) if fields and None not in fields.values() else None
    return None


def _evaluated(text: str, owner: Any) -> Any:
    """`from __future__ import annotations` leaves every annotation as text."""
    function = inspect.unwrap(getattr(owner, "func", owner))
    try:
        return eval(text, dict(getattr(function, "__globals__", {})))
    except (NameError, AttributeError, SyntaxError):
        return None


def _of_array(name: str, hint: Any) -> Domain:
    shape = [_axis(name, i, axis) for i, axis in enumerate(hint.dim_str.split())]
    dtypes = " ".join(map(str, hint.dtypes)) if isinstance(hint.dtypes, tuple | list) else "float"
    if "key" in dtypes and "float" not in dtypes and not shape:
        return Key()
    for word, kind in (("float", Real), ("complex", Complex), ("bool", Boolean)):
        if word in dtypes:
            return kind(shape)
    raise InvalidClaim(
        f"The annotation of {name} does not say which values it takes. Add its domain, as in "
        f'inputs={{"{name}": Labels("{" ".join(shape)}", classes="K")}}; the other inputs can '
        "still come from their annotations."
    )


def _axis(name: str, position: int, axis: str) -> str:
    """A variadic axis is taken as one axis, and one that may broadcast as one that does not."""
    axis = axis.split("=")[-1].lstrip("#*?")
    if axis == "...":
        return "batch"
    return f"{name}_{position}" if not axis or axis.startswith("_") else axis
