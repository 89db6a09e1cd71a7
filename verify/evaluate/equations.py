"""What an equation of a jaxpr is, across releases of JAX: its body, its origin and its rule."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal

from verify.evaluate.rules import RULES, Kind, Rule

# The parameter that holds the body of each primitive that is only a call.
_CALLS = {
    "jit": "jaxpr",
    "remat2": "jaxpr",
    "closed_call": "call_jaxpr",
    "eval_jaxpr": "call_jaxpr",
    "custom_jvp_call": "call_jaxpr",
    "custom_vjp_call": "call_jaxpr",
}
_WITH_DEFJVPS = frozenset(
    {"relu", "relu6", "log1mexp", "logit", "_wofz", "_erfcx", "_dawsn", "poch", "hyp1f1", "hyp2f1"}
)
_PLACEMENT = frozenset({"sharding", "out_sharding", "weak_type", "accuracy"})
_JAX_SOURCE = os.path.join(os.path.dirname(jax.__file__), "_src", "")
_BETALN_SERIES_FROM = 8

_distrusted: ContextVar[frozenset[str]] = ContextVar("distrusted", default=frozenset())


@contextmanager
def left_to_xla(primitives: Iterable[str]) -> Iterator[None]:
    """Programs that are traced inside use no rule of ours for these primitives."""
    token = _distrusted.set(_distrusted.get() | set(primitives))
    try:
        yield
    finally:
        _distrusted.reset(token)


def is_trusted(primitive: str) -> bool:
    return primitive not in _distrusted.get()


def dtype_of(aval: Any) -> np.dtype | None:
    """None for what NumPy cannot hold, such as a PRNG key."""
    dtype = getattr(aval, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) else None


def rule_for(equation: JaxprEqn) -> tuple[Rule | None, dict[str, Any]]:
    """The table's entry and its parameters. An unknown parameter leaves it with no entry."""
    name, given = equation.primitive.name, parameters(equation)
    rule = RULES.get(name) if is_trusted(name) else None
    if rule is None or not rule.required <= {*given, "site", "avals"}:
        return None, given
    for key, value in given.items():
        known = key in rule.parameters or key in _PLACEMENT or key in rule.ignores
        if not known and value is not None:  # None is how JAX leaves an option unset
            return None, given
    atoms = (*equation.invars, *equation.outvars)
    if rule.kind is not Kind.NESTS and any(dtype_of(atom.aval) is None for atom in atoms):
        return None, given
    return (rule if rule.accepts is None or rule.accepts(given) else None), given


def parameters(equation: JaxprEqn) -> dict[str, Any]:
    """Those of the equation, in the form that the rules know."""
    given = equation.params
    if equation.primitive.name != "scan" or "ft_in" not in given:
        return given
    # Newer releases give a scan the tree of its operands, and not their counts.
    fixed, carried, _ = given["ft_in"].unpack()
    rest = {key: value for key, value in given.items() if key not in ("ft_in", "ft_out")}
    return rest | {"num_consts": len(fixed), "num_carry": len(carried)}


def body_of(equation: JaxprEqn) -> ClosedJaxpr | None:
    """What the equation calls, if it is only a call."""
    primitive: Any = equation.primitive
    if primitive.name == "call_hi_primitive":
        # Newer releases keep some functions whole, until they are lowered to plain primitives.
        expand = jax.make_jaxpr(lambda *args: primitive.to_lojax(*args, **equation.params))
        return expand(*(atom.aval for atom in equation.invars))
    body = equation.params.get(_CALLS.get(primitive.name, ""))
    if body is None or isinstance(body, ClosedJaxpr):
        return body
    return ClosedJaxpr(body, ())


def nested(equation: JaxprEqn) -> Iterator[JaxprEqn]:
    """The equations inside this one, at any depth."""
    waiting = list(equation.params.values())
    while waiting:
        value = waiting.pop()
        if isinstance(value, tuple):
            waiting += value
        elif isinstance(value, ClosedJaxpr | Jaxpr):
            for inner in value.eqns:
                yield inner
                yield from nested(inner)


def is_from_jax(info: Any) -> bool:
    """Whether a traced function is one of JAX's own, going by the file that defines it."""
    return _JAX_SOURCE in info.func_src_info


def is_rule_of_jax(equation: JaxprEqn, body: Any) -> bool:
    """The body does not tell: a user may attach a rule to `jnp.square`."""
    rule = getattr(equation.params.get("jvp_jaxpr_fun"), "debug_info", None)
    if rule is None or not (is_from_jax(rule) and is_from_jax(body)):
        return False
    # `defjvps` wraps everyone's rules in a function of its own.
    return "custom_derivatives" not in rule.func_src_info or body.func_name in _WITH_DEFJVPS


def is_under(equation: JaxprEqn, transformation: str) -> bool:
    """Whether a transformation such as "jvp" wrote it."""
    return f"{transformation}(" in str(equation.source_info.name_stack)


def is_plain_call(equation: JaxprEqn, arity: int) -> bool:
    """Autodiff keeps a function's name on the pieces that it cuts the function into."""
    shapes = {getattr(v.aval, "shape", None) for v in (*equation.invars, *equation.outvars)}
    transformed = is_under(equation, "jvp") or is_under(equation, "vmap")
    if transformed and equation.primitive.name == "jit":
        return False
    return (len(equation.invars), len(equation.outvars)) == (arity, 1) and len(shapes - {()}) <= 1


def reads_sign_bit(equation: JaxprEqn) -> bool:
    """Whether it is the cast to bits in JAX's own `signbit`."""
    if equation.primitive.name != "bitcast_convert_type":
        return False
    return any(frame.function_name == "signbit" for frame in _frames_in_jax(equation))


def chooses_betaln_series(equation: JaxprEqn) -> bool:
    """Older releases switch from the exact formula to a series, with no call to show for it."""
    if equation.primitive.name != "lt":
        return False
    bound = equation.invars[1]
    if type(bound) is not Literal or np.ndim(bound.val) or bound.val != _BETALN_SERIES_FROM:
        return False
    return any(frame.file_name.endswith("betaln.py") for frame in _frames_in_jax(equation))


def _frames_in_jax(equation: JaxprEqn) -> list[Any]:
    trail = equation.source_info.traceback
    frames: list[Any] = [] if trail is None else trail.frames
    return [frame for frame in frames if frame.file_name.startswith(_JAX_SOURCE)]
