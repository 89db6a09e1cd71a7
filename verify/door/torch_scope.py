"""The conditions under which torch code runs: in float64, with rounding made visible."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from verify.evaluate.arithmetic import Shaken
from verify.evaluate.notices import running

_WIDER = {
    torch.bfloat16: torch.float64,
    torch.float16: torch.float64,
    torch.float32: torch.float64,
    torch.complex64: torch.complex128,
}
_SINGLE = (torch.float32, torch.complex64)
_SINGLE_ROUNDING = 2.0**-24
_SHORT_MANTISSA = 2**12  # a constant with no more bits, such as 0.75, is taken to be exact
_SCRAMBLE = 1e6  # turns a mantissa into a phase that is unrelated to its neighbour's
_SOFTPLUS_LINEAR = 20  # torch's default threshold
_CALL_WORK, _OPERATION_WORK = 400, 40  # in the units of the meter
_PHASES: WeakKeyDictionary[Shaken, float] = WeakKeyDictionary()


def _operations(names: str) -> frozenset[Any]:
    homes = (torch, torch.Tensor, torch.nn.functional, torch.special, torch.linalg)
    return frozenset(
        getattr(home, name) for home in homes for name in names.split() if hasattr(home, name)
    )


_EXACT_ON_INTEGERS = _operations("add sub mul __add__ __radd__ __sub__ __rsub__ __mul__ __rmul__")
_EXACT_IF_WHOLE = _operations(
    "div __truediv__ __rtruediv__ __rdiv__ reciprocal pow __pow__ __rpow__ square sqrt rsqrt log2 "
    "sum mean var std norm vector_norm prod cumsum cumprod dot matmul __matmul__ mm mv bmm einsum "
    "linear inv inverse solve det"
)
_ROUNDING = (
    _EXACT_ON_INTEGERS
    | _EXACT_IF_WHOLE
    | _operations(
        "exp expm1 log log1p sin cos tan sinh cosh tanh erf erfc ndtr sigmoid expit logsigmoid "
        "softplus softmax log_softmax logsumexp logaddexp lgamma digamma gelu silu elu normalize"
    )
)
_DETACHING = _operations("detach") | {torch.Tensor.data.__get__}
# These carry a value past autograd, so that its derivative is not that of the values.
_ESCAPING = _operations("item tolist __float__ __complex__ tensor new_tensor")
# What follows these is computed outside torch, or on a graph of its own.
_LEAVING = _ESCAPING | _operations("numpy __array__ backward") | {torch.autograd.grad}
_VIEWS_BITS = torch.Tensor.view


class Scope(TorchFunctionMode):
    """One call. With `holds`, a difference quotient keeps what is detached at its centre value."""

    def __init__(self, *, holds: bool = False) -> None:
        super().__init__()
        self._arithmetic, self._holds = running.get(), holds
        self._widened: dict[int, tuple[Any, Any]] = {}
        self._constants: dict[int, Any] = {}
        self.substituted = False  # whether a value from the centre was used
        self.bypassed = False  # whether a value that needs a gradient went round autograd
        self.hooked = self.detached = False
        self.departures = 0  # from torch, or from this graph

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        _charge(_OPERATION_WORK)
        if func is _VIEWS_BITS and isinstance(args[-1], torch.dtype):
            return func(*args)
        args = self.widened(args)
        kwargs = {key: self.widened(value) for key, value in kwargs.items()} if kwargs else {}
        if func is torch.Tensor.float:
            func = torch.Tensor.double
        elif func is torch.nn.functional.softplus and isinstance(self._arithmetic, Shaken):
            args, kwargs = _without_shortcut(*args, **kwargs)
        result = func(*args, **kwargs)
        self.hooked |= func is torch.Tensor.register_hook
        self.departures += func in _LEAVING
        self.detached |= func in _DETACHING
        recording = torch.is_grad_enabled()
        if func in _ESCAPING or not recording:
            self.bypassed |= any(isinstance(x, torch.Tensor) and x.requires_grad for x in args)
        if not (isinstance(result, torch.Tensor) and is_inexact(result)):
            return result
        if isinstance(self._arithmetic, Shaken) and func in _ROUNDING and "out" not in kwargs:
            result = _shaken(self._arithmetic, func, args, result)
        # Forward mode is off in inference mode and in a Function's forward, but not in no_grad.
        stops = func in _DETACHING or not recording
        if self._holds and stops and torch._C._is_fwd_grad_enabled():
            return self._held(result, in_place=bool(args) and result is args[0])
        return result

    def widened(self, value: Any) -> Any:
        """Float64 in place of anything narrower. The user's own tensors are never written to."""
        if isinstance(value, torch.Tensor):
            # Autograd cannot save a tensor that was made in inference mode, but can its copy.
            frozen = value.is_inference() and not torch.is_inference_mode_enabled()
            if value.dtype not in _WIDER and not frozen:
                return value
            if id(value) not in self._widened:
                self._widened[id(value)] = value, self._copy(value)
            return self._widened[id(value)][1]
        if type(value) in (tuple, list):
            return type(value)(map(self.widened, value))
        return _WIDER[value] if isinstance(value, torch.dtype) and value in _SINGLE else value

    def _copy(self, narrow: Any) -> Any:
        with torch.inference_mode(False), torch.enable_grad():
            if narrow.dtype not in _WIDER:
                return narrow.clone()
            if not narrow.is_leaf:
                return narrow.to(_WIDER[narrow.dtype])
            wide = narrow.detach().to(_WIDER[narrow.dtype])
            if isinstance(self._arithmetic, Shaken) and wide.layout == torch.strided:
                wide = _within_single_rounding(self._arithmetic, wide)
            return wide.requires_grad_() if narrow.requires_grad else wide

    def _held(self, result: Any, *, in_place: bool) -> Any:
        if self._arithmetic is None or (in_place and id(result) not in self._constants):
            return result
        try:
            value = result.numpy(force=True).copy()
        except (RuntimeError, TypeError):
            return result  # it is sparse, or belongs to a transform of torch.func
        kept = self._arithmetic.held((Scope, value.shape), value)
        if kept is not value:
            self.substituted = True
            centre = torch.from_numpy(kept.copy())
            result = result.copy_(centre) if in_place else centre
        self._constants[id(result)] = result
        return result


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Float64, gradients on and a seed of our own. The caller's settings come back after."""
    dtype, generator = torch.get_default_dtype(), torch.default_generator
    state, threads = generator.get_state(), torch.get_num_threads()
    _charge(_CALL_WORK)
    try:
        torch.set_num_threads(1)  # on small tensors, waking other threads is most of the cost
        torch.set_default_dtype(torch.float64)
        generator.manual_seed(seed)
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_default_dtype(dtype)
        generator.set_state(state)
        torch.set_num_threads(threads)


def _charge(work: float) -> None:
    if arithmetic := running.get():
        arithmetic.meter.work += work


def is_inexact(tensor: Any) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


def _shaken(arithmetic: Shaken, func: Any, args: Any, result: Any) -> Any:
    if result.layout != torch.strided:
        return result
    factors = torch.from_numpy(arithmetic.shake(np.ones(result.shape)))
    if result.is_complex():
        return result * factors
    # Small whole numbers from plain arithmetic are exact, and code relies on that.
    if func in _EXACT_ON_INTEGERS:
        whole = torch.tensor(True)
        for operand in args:
            whole = whole & (torch.as_tensor(operand).double() % 1 == 0)
        factors = torch.where(whole, 1.0, factors)
    elif func in _EXACT_IF_WHOLE:
        factors = torch.where(result % 1 == 0, 1.0, factors)
    return result * factors


def _without_shortcut(input: Any, beta: float = 1, threshold: float = _SOFTPLUS_LINEAR) -> Any:
    """Softplus returns x past its threshold. That is float32's rounding, and counts as noise."""
    meant = 2 * threshold if threshold == _SOFTPLUS_LINEAR else threshold
    return (input, beta, meant), {}


def _within_single_rounding(arithmetic: Shaken, wide: Any) -> Any:
    """A float32 constant as its author may have meant it, alike throughout one quotient."""
    if arithmetic not in _PHASES:
        _PHASES[arithmetic] = float(arithmetic.uncertain(np.zeros(()), np.ones(())))
    if wide.is_complex():
        parts = (_within_single_rounding(arithmetic, part) for part in (wide.real, wide.imag))
        return torch.complex(*parts)
    mantissa = torch.frexp(wide.nan_to_num(0, 0, 0)).mantissa.abs()
    error = _SINGLE_ROUNDING * torch.sin(_SCRAMBLE * _PHASES[arithmetic] * mantissa).sign()
    return torch.where(mantissa * _SHORT_MANTISSA % 1 == 0, wide, wide * (1 + error))
