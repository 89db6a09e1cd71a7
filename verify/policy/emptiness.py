"""A link that holds for an empty reason does not hold."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, permutations

from verify.context.chance.notation import stem_of
from verify.context.facts import Open
from verify.context.overloads import is_density
from verify.conventions.phrases import Trait
from verify.policy.commuting import needs_commuting
from verify.policy.probes import plainly_fails, sides_equal_to
from verify.problems import Unreadable
from verify.syntax.printing import latex
from verify.syntax.tree import TWO, Add, Call, Node, Symbol
from verify.syntax.trees import as_name, free_values, is_zero, name_of
from verify.terms.fingerprints import resolved
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Across, Compare, Entrywise, Input, Named, Op, Reduce, Slope
from verify.terms.symmetry import is_symmetric
from verify.worlds.claims import quick_value
from verify.worlds.inputs import identifier

_MOST_PAIRS = 6


def empty_reason(link: Link, among_groups: bool = False) -> str | None:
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
    if all(slopes) and any(_is_empty(t) for own in slopes for t in own) and _is_zero(link):
        empty = [term for own in slopes for term in own if _is_empty(term)]
        return f"both sides are zero, and {unrelated(empty[0])}"
    if value := _one_value(link):
        return f"the sides agree, but {value} may be meant of that one case, and not of all."
    if value := _passing_value(link):
        return f'it holds only for {value}, which is said in passing. If that is meant, say "let".'
    if tested := _real_labels(link):
        return f"the sides agree, but {tested} is tested for equality, and was taken for any real."
    return (
        _confuses_variables(link) or _lends_an_argument(link) or needs_commuting(link, among_groups)
    )


def _is_zero(link: Link) -> bool:
    is_guessed = any(Open.VALUE in variable.open for variable in link.variables)
    return is_guessed and all(sides_equal_to(0, link, seed=0))


def _one_value(link: Link) -> str | None:
    """f(a) = b reads as a definition, under which nearly anything is true of f(x)."""
    meanings = link.chain.meanings
    nodes = [node for side in link.nodes for node in side.walk()]
    for found in link.definitions:
        own = {
            symbol.name
            for part in (*found.parameters, *found.slots)
            for symbol in part.find(Symbol)
        }
        if not own or found.literals or not own.isdisjoint(meanings.reach(found.body)):
            continue
        if found.head and not is_density(found.name):
            uses = [n for n in nodes if isinstance(n, Call) and n.function == found.symbol]
            is_moved = any(call.arguments not in ((), found.parameters) for call in uses)
        else:
            is_moved = is_zero(found.body) and any(
                name_of(n) == found.name and n != found.symbol for n in nodes
            )
        if is_moved:
            return f"{latex(found.left)} = {latex(found.body)}"
    return None


def _passing_value(link: Link) -> str | None:
    """After "usually c = 1", whoever keeps c on both sides of a step means any c."""
    for found in link.definitions if link.inputs else ():
        is_kept = all(found.symbol in map(as_name, side.walk()) for side in link.nodes)
        if found.in_passing and is_kept:
            other = replace(found, body=Add((found.body, TWO)).at(found.body))
            with suppress(Unreadable):
                if plainly_fails(link.under(link.chain.meanings.changed([other], [found])), seed=0):
                    return f"{latex(found.left)} = {latex(found.body)}"
    return None


def _real_labels(link: Link) -> str | None:
    """A sum over the i with g_i = k is empty, if g_i may be any number."""
    tests = (term for term in link.terms if term.op == Compare("="))
    compared = (a.root for test in tests if any(b.range for b in test.args) for a in test.args)
    real = (term.variable for term in compared if term.variable and not term.range)
    return next((v.label for v in real if Open.DOMAIN in v.open and not v.space.is_discrete), None)


def _confuses_variables(link: Link) -> str | None:
    """X_{ij} and X_{ik} have their values in common, and may have been given one state too."""
    meanings = link.chain.meanings
    symbols = dict.fromkeys(s for side in link.nodes for s in free_values(side))
    random = [s for s in symbols if s.name[0].isupper() and meanings.chance.is_random(s)]
    pairs = ((a, b) for a, b in combinations(random, 2) if stem_of(a) == stem_of(b))
    for one, other in islice(pairs, _MOST_PAIRS):
        renamed: dict[Node, Node] = {other: one}
        with suppress(Unreadable):
            merged = link.with_sides(*(side.rewritten(renamed.get) for side in link.nodes))
            if resolved(merged) == resolved(link):
                return f"the sides agree, but {latex(one)} and {latex(other)} were not told apart."
    return None


def _lends_an_argument(link: Link) -> str | None:
    """L(w) may be short for L(w, b), but H(X) beside H(X, Y) is not."""
    guessed = {v.name for v in link.variables if v.space.is_function and v.open & Open.GUESSED}
    calls = (c for side in link.nodes for c in side.find(Call) if c.function.name in guessed)
    for one, other in permutations(dict.fromkeys(calls), 2):
        rest = other.separators[len(one.separators) :]
        if one.arguments and one.function == other.function and rest[:1] in (",", "|"):
            return f"the sides agree only if {latex(one)} is short for {latex(other)}."
    return None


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
        arbitrary = isinstance(body.op, Named) and body.op.function is not None and bare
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
    of, by = (latex(node) if node else "it" for node in (derivative.op.of, derivative.op.by))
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
