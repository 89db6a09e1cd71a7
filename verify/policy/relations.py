"""Doubts that belong to bounds, and to links that hold up to a constant."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from verify.context.facts import Open, Origin
from verify.context.overloads import overload
from verify.conventions.letters import Custom, is_a
from verify.policy.account import cited
from verify.policy.alternative import Alternative
from verify.policy.note import Note, PlacedLink
from verify.syntax.lexicon import BOUNDS
from verify.syntax.printing import latex
from verify.syntax.tree import Call, Number, Symbol
from verify.syntax.trees import free_names
from verify.terms.links import Link
from verify.terms.operations import Slope
from verify.terms.relations import LOOSE

_OF_CONSTANTS = "constant|integra|differential eq|separa|general solution|常数|通解"


def other_constants(link: Link) -> Iterator[Alternative]:
    if link.sign in LOOSE:
        for variable in (v for v in link.variables if not v.space.is_function and v.facts):
            chain = replace(link.chain, varied=[variable.symbol])
            advice = f'it holds in {variable.label}. If that is meant, write "as a function of" it.'
            if not link.chain.varied or _is_a_likelihood(link):
                yield Alternative(advice, partial(chain.link, link.position))
        if not link.chain.varied:
            yield Alternative('the note does not say what varies. Write "as a function of".')
    elif not any(isinstance(term.op, Slope) for term in link.terms):
        for definition in (d for d in link.definitions if d.loose):
            yield Alternative(
                f"the sides differ, but {definition.label} is known only up to a constant."
            )


def renamed_constants(link: Link) -> Iterator[Alternative]:
    """A constant of integration keeps its letter, as from e^{x + C} to C e^x."""
    free = [v.symbol for v in link.variables if Open.VALUE in v.open and not v.space.is_function]
    arbitrary = [s for s in free if is_a(s.name, Custom.ARBITRARY) and s.name.isupper()]
    varied = [symbol for symbol in free if symbol not in arbitrary]
    is_said = link.chain.meanings.chance.usage.says(_OF_CONSTANTS)
    left, right = ({s for s in side.find(Symbol) if _is_numbered(s)} for side in link.nodes)
    if len(left) == len(right) == 1 and left != right:
        yield Alternative(f"the sides differ, but {latex(*right)} may be a new constant.")
    if link.sign == "=" and arbitrary and varied and is_said:
        for sign in LOOSE:
            chain = replace(link.chain, signs=[sign] * len(link.chain.nodes), varied=varied)
            advice = f"it holds if {latex(arbitrary[0])} stands for another constant on each side."
            yield Alternative(advice, partial(chain.link, link.position))


def _is_numbered(symbol: Symbol) -> bool:
    """As the constants of integration C_1 and C_2 are."""
    is_arbitrary = is_a(symbol.name, Custom.ARBITRARY) and symbol.name.isupper()
    return is_arbitrary and list(map(type, symbol.indices)) == [Number]


def _is_a_likelihood(link: Link) -> bool:
    """A density with a formula may be meant as a function of what it is conditioned on."""
    calls = (call for call in link.chain.nodes[0].find(Call) if len(call.arguments) > 1)
    found = (overload(link.chain.meanings, call) for call in calls)
    return any(definition and not definition.loose for definition in found)


def other_hypotheses(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """A bound on a function, for all its arguments, cannot be imposed by drawing them."""
    link, source = placed.link, note.source
    functions = {v.name for v in link.variables if v.space.is_function}
    for condition in (*placed.doubted, *link.chain.conditions) if link.sign in BOUNDS else ():
        if condition.origin is not Origin.WRITTEN and functions & free_names(condition.relation):
            words = cited(condition, source)
            yield Alternative(f"it may rest on {words}, which cannot be imposed everywhere.")
    if link.sign in BOUNDS and len(placed.doubted) > 1:
        chain = replace(link.chain, conditions=[*link.chain.conditions, *placed.doubted])
        advice = 'it holds under the inequalities before it. If they are hypotheses, say "suppose".'
        yield Alternative(advice, partial(chain.link, link.position))
