"""Choose the rank of each unknown so that most formulas can be formed. No verdict is consulted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product

from verify.documents.inference.unknowns import Unknown
from verify.documents.reading import Parsed, Reading
from verify.notation.links import Chain
from verify.notation.meaning import algebra
from verify.notation.meaning.declarations import Space
from verify.notation.meaning.meanings import Meanings, Variable
from verify.notation.meaning.sizes import ONE, Size, Unifier
from verify.notation.meaning.terms import Range, Term
from verify.notation.problems import Misfit, Unreadable
from verify.notation.syntax.lexicon import GREEK
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node

_FAILURE = 30  # against 1 to 4 for a use that is merely odd
_MOST_WORK = 40_000  # sides read, over all trials
_NUMBERS = (r"\lambda", r"\alpha", r"\eta", r"\epsilon", r"\gamma", r"\Delta", *"NZTJLCKE")


@dataclass
class Trial:
    sizes: Unifier = field(default_factory=Unifier)
    terms: list[Term] = field(default_factory=list)
    cost: float = 0


def variable(unknown: Unknown, rank: int) -> Variable:
    """`rank` is that of the unknown as it is written with the fewest indices."""
    fewest, shape = min(unknown.counts, default=0), tuple(Size.unknown() for _ in range(rank))
    space = Space(shape=shape)
    if unknown.is_function:
        space = Space("function", parameters=(Space(),) * rank)
    elif unknown.is_label:
        space = Space("whole", shape, values=Range(ONE, Size.unknown()))
    elif unknown.is_state:
        space = Space("whole", shape, values=Range(Size(0), ONE))
    if fewest == 0 and rank == 1 and unknown.from_zero:
        fewest, space = 1, replace(space, shape=())
    if fewest != 1:
        space = replace(space, shape=(*(Size.unknown() for _ in range(fewest)), *shape))
        return Variable(
            unknown.symbol, tuple(map(latex, unknown.symbol.children)), 0, space, inferred=True
        )
    counter = Node("symbol", r"\iota")
    index = Node("upper", "", (counter,)) if unknown.above else counter
    children = sorted([*unknown.symbol.children, index], key=lambda child: child.kind != "upper")
    pattern = tuple(None if child is index else latex(child) for child in children)
    members = Range(Size(int(not unknown.from_zero)), Size.unknown())
    return Variable(unknown.symbol.with_children(*children), pattern, 0, space, (members,), True)


def preferences(unknown: Unknown) -> dict[int, float]:
    """The ranks that the unknown may have, with what each costs before any formula is seen."""
    if unknown.is_function:
        return {0: 0, 1: 0.5}  # of an array: one number, or one for each entry
    fewest, name = min(unknown.counts), unknown.symbol.text
    least, most = max(unknown.counts) - fewest, 2 if fewest < 2 else 0
    letter = name.rstrip("}'").rpartition("{")[2]
    capital = (len(letter) == 1 or letter in GREEK) and letter.lstrip("\\")[:1].isupper()
    usual = 0
    if r"\mathbf" in name or r"\vec" in name:
        usual = 2 if capital else 1
    elif capital and unknown.in_matrix_algebra and name not in _NUMBERS:
        usual = 2 if not fewest or letter == r"\Sigma" else 0
    if unknown.is_label:
        return {least: 0}
    usual = max(usual, int(unknown.as_vector))
    return {
        rank: 0.7 * abs(rank - usual) * (1 + 8 * (rank > 1 and not capital))
        for rank in range(least, max(most, least) + 1)
    }


class Search:
    def __init__(self, reading: Reading, unknowns: Sequence[Unknown]) -> None:
        self._unknowns, self._work = unknowns, 0
        self._statements = [statement for statement in reading.statements if statement.claims]
        self._meanings = {id(s): reading.meanings(s) for s in self._statements}
        self._options = [preferences(unknown) for unknown in unknowns]
        self._ranks = [min(options, key=options.__getitem__) for options in self._options]
        self.variables = [variable(*pair) for pair in zip(unknowns, self._ranks, strict=True)]

    def best(self) -> Trial:
        """Always make the change that helps most: of one rank, or failing that of two."""
        singles = [(i,) for i, options in enumerate(self._options) if len(options) > 1]
        for _ in range(4):
            self._descend(singles)
            if not self._descend(list(dict.fromkeys(self._pairs()))):
                break
        return self._trial(self._statements, {})

    def _pairs(self) -> Iterable[tuple[int, ...]]:
        for statement in self._statements:
            if self._work < _MOST_WORK and self._trial([statement], {}).cost >= 3:
                near = [i for i, u in enumerate(self._unknowns) if statement in u.statements]
                yield from combinations(near[:7], 2)

    def _descend(self, groups: Sequence[tuple[int, ...]]) -> bool:
        moves = {group: self._best_move(group) for group in groups}
        improved = False
        while moves:
            group = max(moves, key=lambda g: moves[g][0])
            gain, ranks = moves.pop(group)
            if gain <= 0:
                break
            improved = True
            for i, rank in ranks.items():
                self._ranks[i], self.variables[i] = rank, variable(self._unknowns[i], rank)
            touched = set(self._touching(group))
            stale = [g for g in moves if not touched.isdisjoint(self._touching(g))]
            moves |= {other: self._best_move(other) for other in stale}
        return improved

    def _touching(self, group: tuple[int, ...]) -> list[Parsed]:
        return list(dict.fromkeys(s for i in group for s in self._unknowns[i].statements))[:30]

    def _best_move(self, group: tuple[int, ...]) -> tuple[float, dict[int, int]]:
        """Other ranks for the group, and how much they would gain."""
        others = ([rank for rank in self._options[i] if rank != self._ranks[i]] for i in group)
        changes = [dict(zip(group, ranks, strict=True)) for ranks in product(*others)]
        if self._work > _MOST_WORK or not changes:
            return 0, {}
        statements = self._touching(group)
        current = self._cost(statements, {i: self._ranks[i] for i in group})
        gains = [(current - self._cost(statements, ranks), ranks) for ranks in changes]
        return max(gains, key=lambda pair: pair[0])

    def _cost(self, statements: list[Parsed], ranks: Mapping[int, int]) -> float:
        prior = sum(self._options[i][rank] for i, rank in ranks.items())
        return self._trial(statements, ranks).cost + prior * len(statements) ** 0.5

    def _trial(self, statements: Sequence[Parsed], ranks: Mapping[int, int]) -> Trial:
        trial, added = Trial(), dict[str, list[Variable]]()
        for i, current in enumerate(self.variables):
            made = variable(self._unknowns[i], ranks[i]) if i in ranks else current
            added.setdefault(made.name, []).append(made)
        for statement in statements:
            chain = Chain(
                _with(self._meanings[id(statement)], added), statement.nodes, (), trial.sizes
            )
            for position in statement.claims:
                self._work += 2
                before = dict(trial.sizes.solved)
                try:
                    sides = chain.sides(position)
                except (Unreadable, Misfit):
                    trial.cost, trial.sizes.solved = trial.cost + _FAILURE, before
                    continue
                trial.terms += sides
                if not algebra.same_shape(chain.resolver.graph, *sides):
                    trial.cost += _FAILURE / (
                        6 if len(sides[0].shape) == len(sides[1].shape) else 1.5
                    )
            trial.cost += chain.resolver.graph.oddities
        return trial


def _with(meanings: Meanings, added: Mapping[str, list[Variable]]) -> Meanings:
    by_name = dict(meanings.by_name)
    for name, variables in added.items():
        own = [m for m in by_name.get(name, ()) if not (isinstance(m, Variable) and m.inferred)]
        by_name[name] = [*own, *variables]
    return replace(meanings, by_name=by_name)
