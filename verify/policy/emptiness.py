"""A link that holds for an empty reason does not hold."""

from __future__ import annotations

from verify.context.facts import Open
from verify.conventions.letters import Custom, looks_like
from verify.conventions.phrases import Trait
from verify.policy.commuting import needs_commuting
from verify.policy.probes import sides_equal_to
from verify.policy.special_cases import special_case
from verify.syntax.printing import latex
from verify.syntax.tree import Symbol
from verify.syntax.trees import name_of
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Across, Compare, Entrywise, Input, Named, Op, Reduce, Slope
from verify.terms.symmetry import is_symmetric
from verify.worlds.claims import quick_value
from verify.worlds.inputs import identifier


def empty_reason(link: Link, seed: int) -> str | None:
    if empty := empty_derivatives(link, through_names=False):
        return f"the sides agree, but {unrelated(empty[0])}"
    complex_ones = [v.label for v in link.variables if Trait.COMPLEX in v.space.traits]
    if complex_ones and not all(map(_extends_to_complex_numbers, link.terms)):
        return f"the sides agree for real {complex_ones[0]}, but complex values cannot be drawn."
    spectral = (t for t in link.terms if t.op in (Op.EIGENVALUES, Op.SYMMETRIC_POWER))
    if not all(is_symmetric(term.args[0], surely=True) for term in spectral):
        return "the sides agree, but have values only for a symmetric matrix. Say that it is one."
    slopes = [[t for t in side.walk() if isinstance(t.op, Slope)] for side in link.sides]
    if all(slopes) and all(
        _is_empty(t) and (_has_free_variables(t.args[0]) or _is_one_value(t))
        for own in slopes
        for t in own
    ):
        return f"the sides agree, but {unrelated(slopes[0][0])}"
    if (
        link.mask
        and not any(term.variable for term in link.mask.walk())
        and not _ever_true(link, link.mask)
    ):
        return "no values of its indices meet all the conditions on it."
    empty = [term for own in slopes for term in own if _is_empty(term)]
    if all(slopes) and empty and _is_zero(link, seed):
        return f"both sides are zero, and {unrelated(empty[0])}"
    return special_case(link, seed) or needs_commuting(link, seed)


def _is_zero(link: Link, seed: int) -> bool:
    is_guessed = any(Open.VALUE in variable.open for variable in link.variables)
    return is_guessed and all(sides_equal_to(0, link, seed))


def empty_derivatives(link: Link, through_names: bool) -> list[Term]:
    """Those that are zero for want of a formula.

    `through_names` adds derivatives in a defined name that the body spells out, or may invert.
    """
    found = []
    for term in link.terms:
        if not isinstance(term.op, Slope) or not _is_empty(term):
            continue
        body, target, written = *term.args, term.op.of
        bare = isinstance(written, Symbol)
        variable = body.root.op.variable if isinstance(body.root.op, Input) else None
        entries = (
            variable is not None
            and target.variable is not None
            and variable.name == target.variable.name
        )
        lacks_formula = (
            bare and variable and Trait.CONSTANT not in variable.space.traits and not entries
        )
        # For a function f(x), df/du may mean f'(u).
        chained = isinstance(written, Symbol) and link.chain.meanings.vocabulary.is_function(
            written
        )
        function = body.op.function if isinstance(body.op, Named) else None
        # The arguments of Q(s, a) leave out its parameters.
        is_fitted = looks_like(name_of(term.op.by), Custom.FITTED)
        arbitrary = function is not None and (bare or (is_fitted and bool(function.open)))
        # What stands on one side only may be short for a formula in the target.
        lonely = through_names and any(
            t.variable and Open.VALUE in t.variable.open and link.is_on_one_side(t)
            for t in body.walk()
        )
        if (
            lacks_formula
            or arbitrary
            or lonely
            or (through_names and (chained or isinstance(target.op, Named) or _is_one_value(term)))
        ):
            found.append(term)
    return found


def unrelated(derivative: Term) -> str:
    assert isinstance(derivative.op, Slope)
    of = latex(derivative.op.of) if derivative.op.of else "the function"
    by = latex(derivative.op.by) if derivative.op.by else "its argument"
    return (
        f"{of} is not defined in terms of {by}, so this derivative is zero. Give it a formula, or "
        f"call it a constant."
    )


def _is_empty(derivative: Term) -> bool:
    body, target = derivative.args
    return target not in body


def _is_one_value(derivative: Term) -> bool:
    """After "when x = 6", dx/dt is a rate at that moment."""
    is_named = isinstance(derivative.op, Slope) and isinstance(derivative.op.of, Symbol)
    return is_named and not any(term.variable for term in derivative.args[0].walk())


def _has_free_variables(body: Term) -> bool:
    return any(t.variable and Trait.CONSTANT not in t.variable.space.traits for t in body.walk())


def _ever_true(link: Link, mask: Term) -> bool:
    sizes = {identifier(name): high for name, (_, high) in link.sizes.items()}
    return bool(quick_value(link, mask, sizes, [0] * len(link.inputs)).any())


def _extends_to_complex_numbers(term: Term) -> bool:
    """An identity of analytic functions that is true of the reals is true of all numbers."""
    match term.op:
        case Entrywise(function):
            return function in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")
        case Across(operator) | Reduce(operator):
            return operator in ("sum", "prod")
        case Compare():
            return all(arg.range for arg in term.args)
    return term.op not in (Op.NORM, Op.POWER, Op.SYMMETRIC_POWER, Op.MAXIMUM, Op.MINIMUM)
