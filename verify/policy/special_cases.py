"""Ways in which a reading makes a special case of a link, so that it holds too easily."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations, islice, pairwise, permutations

from verify.context.chance.notation import stem_of
from verify.context.facts import Open
from verify.context.overloads import is_density
from verify.conventions.letters import Custom, is_a
from verify.policy.probes import plainly_fails
from verify.problems import Unreadable
from verify.syntax.lexicon import GREEK, is_letter
from verify.syntax.printing import latex
from verify.syntax.tree import (
    TWO,
    Add,
    Call,
    Integral,
    Joint,
    Node,
    Product,
    Symbol,
    Transpose,
)
from verify.syntax.trees import as_name, free_values, is_zero, name_of
from verify.terms.fingerprints import resolved
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Across, Compare, Op, Reduce

_MOST_PAIRS = 6


def special_case(link: Link, seed: int) -> str | None:
    """The reason to doubt that it holds."""
    if value := _one_value(link):
        return f"the sides agree, but {value} may be meant of that one case, and not of all."
    if value := _passing_value(link, seed):
        return f'it holds only for {value}, which is said in passing. If that is meant, say "let".'
    if tested := _real_labels(link):
        return f"the sides agree, but {tested} is tested for equality, and was taken for any real."
    if name := _number_after_a_row(link):
        return f"the sides agree only if {name} is a number, and no vector. Say which it is."
    if region := unknown_region(link):
        return f"the sides agree only if {region} is the whole domain. Give its limits."
    if product := _swapped_maps(link):
        return f"the sides agree entry by entry, but {product} may be a composition."
    return _confuses_variables(link) or _lends_an_argument(link)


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


def _passing_value(link: Link, seed: int) -> str | None:
    """After "usually c = 1", whoever keeps c on both sides of a step means any c."""
    for found in link.definitions if link.inputs else ():
        is_kept = all(found.symbol in map(as_name, side.walk()) for side in link.nodes)
        if found.in_passing and is_kept:
            other = replace(found, body=Add((found.body, TWO)).at(found.body))
            with suppress(Unreadable):
                if plainly_fails(link.under(link.chain.meanings.changed([other], [found])), seed):
                    return f"{latex(found.left)} = {latex(found.body)}"
    return None


def _real_labels(link: Link) -> str | None:
    """A sum over the i with g_i = k is empty, if g_i may be any number."""
    tests = [term for term in link.terms if term.op in (Compare("="), Compare(r"\ne"))]
    of_labels = (t for t in tests if t.op == Compare("=") and any(b.range for b in t.args))
    compared = [a.root for test in of_labels for a in test.args]
    compared += [part for test in tests if _is_never_met(test) for part in test.walk()]
    real = (term.variable for term in compared if term.variable and not term.range)
    return next((v.label for v in real if Open.DOMAIN in v.open and not v.space.is_discrete), None)


def _is_never_met(test: Term) -> bool:
    """Two drawn reals are never equal, unless one is picked from among the others."""
    picks = (Across("max"), Across("min"), Op.MAXIMUM, Op.MINIMUM, Reduce("max"), Reduce("min"))
    is_real = not any(side.range for side in test.args)
    return is_real and not any(term.op in picks for term in test.walk())


def _number_after_a_row(link: Link) -> str | None:
    """Numbers are guessed where vectors would not fit, as in the wrong x^T y = y x^T."""
    numbers = {v.symbol for v in link.variables if Open.RANK in v.open and not v.rank}
    for product in (found for side in link.nodes for found in side.find(Product)):
        match product.factors:
            case [Transpose(Symbol()), Symbol(name) as last] if last in numbers and name.islower():
                return name if is_letter(name) else None
    return None


def _swapped_maps(link: Link) -> str | None:
    """f \\circ g is read as f \\odot g, which is also g \\odot f."""
    maps = {
        v.symbol for v in link.variables if Open.RANK in v.open and is_a(v.name, Custom.FUNCTION)
    }

    def pairs(side: Node) -> set[tuple[Node, Node]]:
        joined = (zip(pairwise(p.factors), p.joints, strict=True) for p in side.find(Product))
        return {
            pair for pair, joint in chain(*joined) if joint is Joint.ENTRYWISE and maps >= {*pair}
        }

    left, right = map(pairs, link.nodes)
    swapped = (rf"{latex(f)} \circ {latex(g)}" for f, g in left - right if (g, f) in right)
    return min(swapped, default=None)


def unknown_region(link: Link) -> str | None:
    """The C of an integral over C, if one side alone has it. X and Ω are names for everything.

    But two regions of one variable in one side cannot both be.
    """
    left, right = ([i for i in side.find(Integral) if not i.high] for side in link.nodes)
    lonely = {i.low for i in left} ^ {i.low for i in right}
    wholes = {stem_of(i.variable).lower() for i in (*left, *right)} | {"r", "x", r"\omega"}
    named = [low for low in lonely if isinstance(low, Symbol)]
    parts = [s for s in named if s.name in GREEK or (is_letter(s.name) and s.name.isupper())]
    parts = [part for part in parts if part.name.lower() not in wholes]
    for one, other in chain(permutations(left, 2), permutations(right, 2)):
        if one.variable == other.variable and other.low not in (None, one.low):
            parts += [region for region in named if region == one.low]
    return min(map(latex, parts), default=None)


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
