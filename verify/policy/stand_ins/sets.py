"""A sum over a set, checked as one over all points with an arbitrary weight for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.facts import Definition
from verify.context.meanings import Meanings
from verify.policy.customs import Customary
from verify.policy.stand_ins.case import WEIGHT, StandIn
from verify.syntax.lexicon import word
from verify.syntax.printing import latex
from verify.syntax.tree import Bars, Call, Node, Over, Relation, Symbol
from verify.syntax.trees import is_plain, members, product_of, subscripts_of

_COUNTERS = "ijkl"
_NUMBERS = r"\mathbb"


def any_sets(sides: Sequence[Node], meanings: Meanings) -> list[StandIn]:
    sums = [over for side in sides for over in side.find(Over) if _place_of(over)]
    letters = {letter.name for over in sums for letter in _letters_of(over)}
    formulas = [m for m in meanings.reached(*sides) if isinstance(m, Definition)]
    hidden = {name for m in formulas if not m.head for name in meanings.reach(m.body)}
    names = meanings.reach(*sides)
    counters = [Symbol(name) for name in _COUNTERS if name not in names]
    if not sums or not counters or letters & hidden or WEIGHT in names:
        return []
    weighted = _Weighted(sums, counters)
    if not weighted.is_consistent:
        return []
    own = meanings.changed([], [m for name in letters for m in meanings.named(name)])
    legend = f"{WEIGHT} is the weight of each point in a set: 1 for a member"
    return [StandIn(Customary("its sets are finite", weighted.read), own, legend)]


class _Weighted:
    """A point x becomes x_i. A letter that is a subscript already stays as it is."""

    def __init__(self, sums: Sequence[Over], counters: Sequence[Symbol]) -> None:
        self._counters = counters
        self._first = {_name_of(_place_of(over)): over for over in reversed(sums)}
        kinds = {(_name_of(_place_of(s)), _counts(s), len(_letters_of(s))) for s in sums}
        depth = max(sum(inner in sums for inner in over.find(Over)) for over in sums)
        self.is_consistent = len(kinds) == len(self._first) and depth <= len(counters)

    def read(self, node: Node, depth: int = 0) -> Node:
        if isinstance(node, Bars) and (first := self._first.get(_name_of(node.inside))):
            counters = self._counters[depth:][:1]
            if counters and not (_counts(first) and _letters_of(first)[1:]):
                return Over("sum", _weight(node.inside, counters), tuple(counters)).at(node)
        place = _place_of(node) if isinstance(node, Over) else None
        first = self._first.get(_name_of(place))
        if not (isinstance(node, Over) and place and first and self._counters[depth:]):
            return node.mapped(lambda child: self.read(child, depth))
        counters, body = _letters_of(node), node.body
        if not _counts(node):
            counters = [self._counters[depth]]
            points = (replace(letter, indices=(counters[0],)) for letter in _letters_of(first))
            put = dict[Node, Node](zip(_letters_of(node), points, strict=False))
            body = body.rewritten(lambda part: put[part].at(part) if part in put else None)
        term = product_of([_weight(place, counters).at(node), self.read(body, depth + 1)])
        return replace(node, body=term, limits=tuple(counters))


def _place_of(over: Over) -> Node | None:
    """The set, if it is written as D, C_k or N(i), and its members as letters."""
    match over:
        case Over("sum", _, [Relation([r"\in"], [point, Symbol() | Call() as place])], None):
            parts = (*members(point), *_parameters_of(place))
            is_named = all(map(is_plain, parts)) and not _name_of(place).startswith(_NUMBERS)
            return place if is_named else None
    return None


def _letters_of(over: Over) -> list[Symbol]:
    return list(over.limits[0].children[0].find(Symbol))


def _counts(over: Over) -> bool:
    used = {index for node in over.body.walk() for index in subscripts_of(node)}
    return not used.isdisjoint(_letters_of(over))


def _name_of(place: Node | None) -> str:
    if isinstance(place, Call):
        return f"{latex(place.function)}()"
    return place.name + "_" * len(place.indices) if isinstance(place, Symbol) else ""


def _parameters_of(place: Node) -> Sequence[Node]:
    return place.arguments if isinstance(place, Call) else subscripts_of(place)


def _weight(place: Node, counters: Sequence[Symbol]) -> Symbol:
    label = Symbol(word("in " + _name_of(place)))
    return Symbol(WEIGHT, (label, *_parameters_of(place), *counters))
