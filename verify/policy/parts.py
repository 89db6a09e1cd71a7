"""A link that cannot be decided whole may still hold as a case of something more general.

Only the parts that differ are compared, and names may lose their formulas. What fails under such a
reading says nothing of the link, so none of this can refute.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from verify.context.chance.model import Supposed
from verify.context.chance.notation import as_moment, lag_of
from verify.context.draws import random_in
from verify.context.entries import Mark
from verify.context.facts import Declaration, Definition, Meaning, Open, Origin, Variable
from verify.context.meanings import Meanings, spellings
from verify.context.overloads import parameter_name
from verify.context.parsed import Parsed
from verify.context.spaces import Space
from verify.conventions.phrases import Trait, implied
from verify.errors import InvalidClaim
from verify.evaluate.functions import UsersError
from verify.guesses.guesser import Guesser
from verify.guesses.unknowns import Statement
from verify.policy.emptiness import empty_reason
from verify.policy.memory import holds, search
from verify.policy.note import Note, guesses_in
from verify.policy.results import LinkResult
from verify.policy.targets import targets_at
from verify.problems import contained
from verify.report import Report
from verify.syntax.differences import differing_parts, without_shared_summands
from verify.syntax.lexicon import BOUNDS
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Applied,
    Between,
    Call,
    Derivative,
    Differential,
    Evaluated,
    Expectation,
    Integral,
    Node,
    Number,
    Symbol,
)
from verify.syntax.trees import bound_by, free_names, is_unparsed, name_of
from verify.terms.links import Chain, Link
from verify.terms.thresholds import past_thresholds

_MOST_TRIES = 8  # for one link


def in_general(
    note: Note, parsed: Parsed, statement: Statement, position: int
) -> LinkResult | None:
    left, right = statement.sides[position : position + 2]
    at = parsed.relations[position].start
    if not note.options.infer or note.reading.contents.marked(Mark.WRONG, at):
        return None
    prover = _Prover(note, parsed, statement, position)
    if left == right or not (found := prover.proof(left, right, parsed.signs[position])):
        return None
    link, report = found[0]
    compared = "; ".join(link.statement for link, _ in found)
    guesses = dict.fromkeys(guess for link, _ in found for guess in guesses_in(link))
    return LinkResult(
        note.source.place(at),
        at,
        replace(report, statement=compared),
        ((left.start, left.end), (right.start, right.end)),
        (latex(link.nodes[0]), latex(link.nodes[1])),
        assuming=tuple(guesses),
    )


class _Prover:
    def __init__(self, note: Note, parsed: Parsed, statement: Statement, position: int) -> None:
        self._note, self._parsed, self._statement = note, parsed, statement
        self._around, self._tries = statement.sides[position : position + 2], 0

    def proof(self, left: Node, right: Node, sign: str) -> list[tuple[Link, Report]]:
        """The links that hold and make these sides so related. The smallest are tried first."""
        if left == right:
            return []
        rest = without_shared_summands(left, right) if sign in BOUNDS else None
        pairs = differing_parts(left, right) if sign == "=" else [rest] if rest else []
        found: list[tuple[Link, Report]] = []
        for a, b in pairs:
            if not (own := self.proof(a, b, sign)):
                break
            found += own
        else:
            if found:
                return found
        return self._directly(left, right, sign)

    def _directly(self, left: Node, right: Node, sign: str) -> list[tuple[Link, Report]]:
        if is_unparsed(left) or is_unparsed(right):
            return []
        if all(isinstance(side, Symbol | Number) for side in (left, right)):
            return []
        tried: set[object] = set()
        for sides, meanings, key in self._readings(left, right):
            if key in tried or self._tries >= _MOST_TRIES:
                continue
            tried.add(key)
            with contained(left.start, []), suppress(InvalidClaim, UsersError):
                link = self._link(sides, meanings, sign)
                self._tries += 1
                if _is_faithful(link) and holds(link, self._note.options.seed):
                    return [(link, search(link, self._note.options.seed)[0])]
        return []

    def _link(self, sides: Sequence[Node], meanings: Meanings, sign: str) -> Link:
        written = self._statement.conditions
        own = Statement(sides, (0,), meanings, written, self._statement.at, around=self._around)
        guessed = Guesser(self._note.reading.context, [own]).meanings(own)
        guessed = past_thresholds(guessed, sides)
        chain = Chain(guessed, sides, written, None, (sign,), self._parsed.varied)
        return replace(chain, targets=targets_at(self._note.reading, own.at)).link(0)

    def _readings(
        self, left: Node, right: Node
    ) -> Iterator[tuple[Sequence[Node], Meanings, object]]:
        """With no formulas; with those of the names that one side lacks; and with all."""
        meanings, sides = self._statement.meanings, (left, right)
        named = (m for name in sorted(meanings.reach(*sides)) for m in meanings.named(name))
        free = [m for m in named if isinstance(m, Definition) and _can_be_freed(m, sides, meanings)]
        shared = [m for m in free if all(m.name in set(spellings(side)) for side in sides)]
        # Quadrature is dear, and the whole link with all its formulas has had its turn.
        dear = sides == tuple(self._around) and any(any(side.find(Integral)) for side in sides)
        for dropped in filter(None, (free, shared)) if dear else (free, shared, []):
            general = _generalised(meanings, dropped, sides)
            yield sides, general, tuple(dropped)
        if (apart := _with_members_apart(sides, _generalised(meanings, free, sides))) is not None:
            yield *apart, "apart"


def _is_faithful(link: Link) -> bool:
    """Whether it is no emptier than the note's link: no array has become a number, for one."""
    numbers = any(
        r"\mathbf" in v.name and not v.rank and not v.space.is_function for v in link.variables
    )
    strict = link.sign in ("<", ">")
    return link.same_shape and not (numbers or strict or link.attained_in or empty_reason(link))


def _can_be_freed(definition: Definition, sides: Sequence[Node], meanings: Meanings) -> bool:
    """Not if its formula hides something that the link sums over, varies or averages."""
    if definition.origin is not Origin.WRITTEN:
        return False
    shown = {name_of(parameter_name(p)) for p in definition.parameters} | set(
        map(name_of, definition.slots)
    )
    hidden = meanings.reach(definition.body) - shown - meanings.sizes.keys()
    if definition.head and meanings.chance.usage.is_law(definition.head):
        return not any(any(side.find(Derivative)) for side in sides)
    for node in (node for side in sides for node in side.walk()):
        if isinstance(node, Differential | Evaluated | Applied | Between):
            return False
        if isinstance(node, Derivative):
            varied = {name for variable in node.variables for name in free_names(variable)}
            if not varied or varied & hidden:
                return False
        if hidden & {symbol.name for symbol in bound_by(node)}:
            return False
        if as_moment(node) and (random_in(meanings, definition.body) or node.children[1:]):
            return False
    return True


def _generalised(
    meanings: Meanings, dropped: Sequence[Definition], sides: Sequence[Node]
) -> Meanings:
    """The definitions give way to free symbols, and arrays keep their ranks but not their sizes."""
    usage, added = meanings.chance.usage, list[Meaning]()
    laws = [d for d in dropped if d.head and usage.is_law(d.head)]
    for definition in dropped:
        if definition.head and definition not in laws and not meanings.declared(definition.symbol):
            added.append(_function_like(definition))
    named = (m for name in meanings.reach(*sides) for m in meanings.named(name))
    arrays = [
        m
        for m in named
        if isinstance(m, Variable) and m.facts and m.space.shape and not m.space.is_function
    ]
    # In a limit over n, the size of x \in R^n cannot be any other letter.
    bound = {s.name for side in sides for node in side.walk() for s in bound_by(node)}
    arrays = [a for a in arrays if not any(bound & set(n.names) for n in a.space.shape or ())]
    added += map(_of_any_size, arrays)
    steps = any(lag_of(argument) for d in laws for argument in d.parameters)
    chance = replace(meanings.chance, supposed=Supposed.USUAL) if steps else meanings.chance
    return replace(meanings.changed(added, [*dropped, *arrays]), chance=chance)


def _function_like(definition: Definition) -> Variable:
    space = Space.of(Trait.FUNCTION)
    name: dict[str, Any] = {
        "symbol": definition.symbol,
        "pattern": definition.pattern,
        "space": space,
    }
    fact = Declaration(span=definition.span, origin=Origin.GUESSED, scope=definition.scope, **name)
    return Variable(**name, open=Open.DOMAIN, facts=(fact,))


def _of_any_size(array: Variable) -> Variable:
    shape = array.space.shape or ()
    if len(shape) > 2 or not all(size.names for size in shape):
        return array
    kind = (
        Trait.VECTOR if len(shape) == 1 else Trait.SQUARE if shape[0] == shape[1] else Trait.MATRIX
    )
    return replace(
        array, space=replace(array.space, shape=None, traits=array.space.traits | implied(kind))
    )


def _with_members_apart(
    sides: Sequence[Node], meanings: Meanings
) -> tuple[Sequence[Node], Meanings] | None:
    """x_t and x_{t-1} as two names, if nothing sums over t."""
    bound = {s.name for side in sides for node in side.walk() for s in bound_by(node)}
    added: dict[str, Variable] = {}

    def apart(node: Node) -> Node | None:
        if isinstance(node, Call) and meanings.chance.usage.is_law(node):
            return node
        if not isinstance(node, Symbol) or not (lag := lag_of(node)) or lag[0] in bound:
            return None
        found = meanings.meaning(node)
        if isinstance(found, Definition) or meanings.vocabulary.is_function(node):
            return node
        own = Symbol(latex(node)).at(node)
        if found and found.facts and found.slots:
            fact = replace(found.facts[0], span=found.facts[0].span)
            added.setdefault(
                own.name,
                replace(
                    found, symbol=own, pattern=(), ranges=(), facts=(fact,), has_namesake=False
                ),
            )
        return own

    if any(
        isinstance(n, Derivative | Expectation) or as_moment(n)
        for side in sides
        for n in side.walk()
    ):
        return None
    changed = [side.rewritten(apart) for side in sides]
    return None if changed == list(sides) else (changed, meanings.changed(added.values()))
