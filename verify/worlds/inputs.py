"""The domain that each input of a link is drawn from."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Sequence

from verify import domains
from verify.context.sizes import TIMES, Size, Unifier
from verify.context.spaces import NO_HIGH, NO_LOW, Bound, Space
from verify.conventions.phrases import CURVATURES, Trait, implied
from verify.domains import Domain
from verify.shapes import Axis
from verify.terms.arbitrary import HEIGHTS, MIX
from verify.terms.chance.outcomes import TABLE, WIDTHS
from verify.terms.graph import Term
from verify.terms.operations import Weights

Shape = Sequence[Axis]
T = Trait
_GENTLE = 2.0  # phases and frequencies stay below this, so that a function can be integrated
# Of two domains that each lack one thing, the one whose members have fewer freedoms wins.
_MATRICES: list[tuple[set[Trait], bool, Callable[[Shape], Domain]]] = [
    ({T.PERMUTATION}, True, domains.Permutation),
    ({T.ROTATION}, True, domains.Rotation),
    ({T.IDEMPOTENT, T.SYMMETRIC}, True, lambda s: domains.Idempotent(s, symmetric=True)),
    ({T.IDEMPOTENT}, True, lambda s: domains.Idempotent(s, symmetric=False)),
    ({T.ORTHOGONAL}, False, domains.Orthonormal),
    ({T.ORTHONORMAL}, False, domains.Orthonormal),
    ({T.ORTHONORMAL_COLUMNS}, False, domains.Orthonormal),
    ({T.ORTHONORMAL_ROWS}, False, lambda s: _by_columns(domains.Orthonormal, s)),
    ({T.DEFINITE}, True, domains.PositiveDefinite),
    ({T.SEMIDEFINITE, T.INVERTIBLE}, True, domains.PositiveDefinite),
    ({T.SEMIDEFINITE}, True, domains.PositiveSemidefinite),
    ({T.SYMMETRIC}, True, domains.Symmetric),
    ({T.SKEW}, True, domains.SkewSymmetric),
    ({T.FULL_COLUMN_RANK}, False, domains.IndependentColumns),
    ({T.FULL_ROW_RANK}, False, lambda s: _by_columns(domains.IndependentColumns, s)),
    ({T.FULL_RANK}, False, domains.FullRank),
    ({T.INVERTIBLE}, True, domains.Invertible),
]
_OF_ROWS = {
    T.UNIT_COLUMNS: T.UNIT,
    T.ONE_HOT_COLUMNS: T.ONE_HOT,
    T.COLUMNS_SUM_TO_ONE: T.SUMS_TO_ONE,
    T.COLUMNS_SUM_TO_ZERO: T.SUMS_TO_ZERO,
}
_ORTHONORMAL = {T.ORTHOGONAL, T.ORTHONORMAL, T.ORTHONORMAL_COLUMNS, T.ORTHONORMAL_ROWS}
# Nearly every member of any domain has these, and a point that lacks one has no value to compare.
_GENERIC = {T.NONZERO, T.INVERTIBLE, T.FULL_RANK, T.COVARIANCE}


def identifier(size: str) -> str:
    """The name by which the engine knows a size such as d' or |V|."""
    plain = re.sub(
        r"\\operatorname|\\math[a-z]+|\W", "", size.replace("'", "_prime").replace(" of ", "_of_")
    )
    return f"{plain}_" if keyword.iskeyword(plain) else plain


def domain_of(term: Term, sizes: Unifier) -> Domain:
    return _drawn(term, sizes)[0]


def unmet(term: Term, sizes: Unifier) -> Space:
    """What the note says of an input that its domain is too wide for."""
    return _drawn(term, sizes)[1]


def _drawn(term: Term, sizes: Unifier) -> tuple[Domain, Space]:
    assert term.variable
    shape, space = [axis_of(sizes.resolve(size)) for size in term.shape], term.variable.space
    if isinstance(term.op, Weights):
        heights = term.op.role == HEIGHTS
        domain: Domain = (
            domains.Real(shape) if heights else domains.Interval(shape, low=-_GENTLE, high=_GENTLE)
        )
        if term.op.role in (TABLE, WIDTHS):
            domain = domains.Positive(shape)
        if term.op.role == MIX:
            domain = domains.ClosedInterval(shape, low=0.0, high=1.0)
        return domain, Space(traits=space.limits.traits - {T.NONZERO} - CURVATURES)
    if (
        term.range
        and T.ONE_HOT not in space.traits
        and not {T.BINARY, T.SUMS_TO_ONE} <= space.traits
    ):
        labels = domains.Labels(shape, classes=axis_of(sizes.resolve(term.range.count)))
        return labels, Space(traits=space.limits.traits - {T.WHOLE, T.BINARY})
    found = _matrix(space, shape) if len(space.shape or ()) == 2 else None
    domain, met, bounded = found or _vectors(space, shape) or _entries(space, shape)
    left = space.limits if not bounded else Space(traits=space.limits.traits)
    return domain, Space(None, left.traits - met - _GENERIC, left.low, left.high)


def axis_of(size: Size) -> str | int:
    products = (("*".join(map(identifier, name.split(TIMES))), k) for name, k in size.parts)
    parts = [f"{k}*{name}".removeprefix("1*") for name, k in products]
    constant = f"{size.constant:+}" if size.constant else ""
    return "+".join(parts) + constant if parts else size.constant


_Found = tuple[Domain, frozenset[Trait], bool]  # the traits that it meets, and whether the bounds


def _by_columns(make: Callable[[Shape], Domain], shape: Shape) -> Domain:
    return domains.Transposed(make([*shape[:-2], shape[-1], shape[-2]]))


def _matrix(space: Space, shape: Shape) -> _Found | None:
    traits, square = space.traits, shape[-1] == shape[-2]
    if square and traits & {T.DIAGONAL, T.LOWER, T.UPPER}:
        return _triangular(space, shape)
    bounds = Space(low=space.low, high=space.high)
    if square and space.limits.traits == {T.SYMMETRIC} and bounds != Space():
        entries = _entries(bounds, ())[0]
        return domains.BoundedSymmetric(shape, entries=entries), space.traits, True
    for wanted, needs_square, make in _MATRICES:
        if wanted <= traits and (square or not needs_square):
            met = implied(*wanted) | ({T.FULL_COLUMN_RANK, T.FULL_ROW_RANK} if square else set())
            orthonormal = met & _ORTHONORMAL and square
            return make(shape), met | _ORTHONORMAL if orthonormal else met, False
    for trait, of_rows in _OF_ROWS.items():
        if trait in traits:
            rows = Space(traits=frozenset({of_rows}), low=space.low, high=space.high)
            if found := _vectors(rows, [*shape[:-2], shape[-1], shape[-2]]):
                return domains.Transposed(found[0]), frozenset({trait}), found[2]
    return None


def _triangular(space: Space, shape: Shape) -> _Found:
    traits, diagonal = space.traits, T.DIAGONAL in space.traits
    entries = Space(low=space.low, high=space.high) if diagonal else Space()
    met = {T.DIAGONAL, T.LOWER, T.UPPER, T.POSITIVE_DIAGONAL}
    met |= {T.SYMMETRIC, T.SEMIDEFINITE, T.DEFINITE} if diagonal else set()
    if traits & {T.POSITIVE_DIAGONAL, T.DEFINITE}:
        entries = entries.narrowed(Space.of(T.POSITIVE))
    elif T.SEMIDEFINITE in traits:
        entries = entries.narrowed(Space.of(T.NON_NEGATIVE))
    elif T.INVERTIBLE in traits:
        entries = entries.narrowed(Space.of(T.NONZERO))
    made = domains.Triangular(shape, diagonal=_entries(entries, ())[0], lower=not diagonal)
    return domains.Transposed(made) if T.UPPER in traits else made, frozenset(met), diagonal


def _vectors(space: Space, shape: Shape) -> _Found | None:
    traits = space.traits
    if not shape:
        return None
    if T.ONE_HOT in traits or {T.BINARY, T.SUMS_TO_ONE} <= traits:
        return (
            domains.OneHot(shape),
            frozenset({T.ONE_HOT, T.BINARY, T.SUMS_TO_ONE, T.UNIT, T.WHOLE}),
            True,
        )
    if T.SUMS_TO_ONE in traits and space.low.value == 0 and space.high.value >= 1:
        closed = space.low.closed and (space.high.closed or space.high.value > 1)
        return (
            (domains.ClosedSimplex if closed else domains.Simplex)(shape),
            frozenset({T.SUMS_TO_ONE}),
            True,
        )
    for trait, total in ((T.SUMS_TO_ONE, 1), (T.SUMS_TO_ZERO, 0)):
        if trait in traits:
            return domains.Summing(shape, total=total), frozenset({trait}), False
    if T.ORTHONORMAL in traits and len(shape) == 2:  # a family of vectors
        return (
            _by_columns(domains.Orthonormal, shape),
            frozenset({T.ORTHONORMAL, T.ORTHOGONAL, T.UNIT}),
            False,
        )
    if traits & {T.UNIT, T.ORTHONORMAL} and (space.shape or len(shape) == 1):
        return domains.UnitVector(shape), frozenset({T.UNIT}), False
    return None


def _entries(space: Space, shape: Shape) -> _Found:
    low, high = space.low, space.high
    if T.SPIN in space.traits:
        return domains.Spins(shape), frozenset({T.SPIN}), True
    if T.NONZERO in space.traits or (T.INVERTIBLE in space.traits and not space.shape):
        low, high = (Bound(end.value, end.closed and end.value != 0) for end in (low, high))
        if (low, high) == (NO_LOW, NO_HIGH):
            return domains.NonZero(shape), frozenset(), True
    domain: Domain
    if low.closed or high.closed:
        domain = domains.ClosedInterval(
            shape, low=float(low.value), high=float(high.value), closed=(low.closed, high.closed)
        )
    elif high == NO_HIGH and low in (NO_LOW, Bound(0)):
        domain = domains.Real(shape) if low == NO_LOW else domains.Positive(shape)
    else:
        domain = domains.Interval(shape, low=float(low.value), high=float(high.value))
    return domain, frozenset(), True
