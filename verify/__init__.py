"""Check hand-derived mathematics against JAX autodiff, over random shapes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verify.errors import Inconclusive, InvalidClaim, Refuted

if TYPE_CHECKING:
    from verify.checks import (
        check_argmax,
        check_at_most,
        check_custom_rule,
        check_equal,
        check_estimator,
        check_gradient,
        check_hessian,
        check_jacobian,
        check_jvp,
        check_steps,
        check_vjp,
    )
    from verify.domains import (
        Binary,
        Boolean,
        Choice,
        ClosedInterval,
        ClosedSimplex,
        Complex,
        Diagonal,
        FullRank,
        Idempotent,
        Interval,
        Invertible,
        Key,
        Labels,
        LowerTriangular,
        NonNegative,
        NonZero,
        OneHot,
        Orthogonal,
        Orthonormal,
        Permutation,
        Positive,
        PositiveDefinite,
        PositiveSemidefinite,
        Real,
        Rotation,
        Simplex,
        SkewSymmetric,
        Spins,
        Symmetric,
        UnitVector,
        UpperTriangular,
    )
    from verify.door.from_torch import from_torch
    from verify.formulas.function import formula
    from verify.integrate import expectation, log_partition
    from verify.report import Report
    from verify.strategies import points

__all__ = [
    "Binary",
    "Boolean",
    "Choice",
    "ClosedInterval",
    "ClosedSimplex",
    "Complex",
    "Diagonal",
    "FullRank",
    "Idempotent",
    "Inconclusive",
    "Interval",
    "InvalidClaim",
    "Invertible",
    "Key",
    "Labels",
    "LowerTriangular",
    "NonNegative",
    "NonZero",
    "OneHot",
    "Orthogonal",
    "Orthonormal",
    "Permutation",
    "Positive",
    "PositiveDefinite",
    "PositiveSemidefinite",
    "Real",
    "Refuted",
    "Report",
    "Rotation",
    "Simplex",
    "SkewSymmetric",
    "Spins",
    "Symmetric",
    "UnitVector",
    "UpperTriangular",
    "check_argmax",
    "check_at_most",
    "check_custom_rule",
    "check_equal",
    "check_estimator",
    "check_gradient",
    "check_hessian",
    "check_jacobian",
    "check_jvp",
    "check_steps",
    "check_vjp",
    "expectation",
    "formula",
    "from_torch",
    "log_partition",
    "points",
]

_HOMES = {
    "Report": "report",
    "expectation": "integrate",
    "formula": "formulas.function",
    "from_torch": "door.from_torch",
    "log_partition": "integrate",
    "points": "strategies",
}


def __getattr__(name: str) -> Any:
    # Pytest imports this package in every project, so JAX must wait until it is asked for.
    if name not in __all__:
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
    home = _HOMES.get(name, "checks" if name.startswith("check_") else "domains")
    return getattr(import_module(f"verify.{home}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
