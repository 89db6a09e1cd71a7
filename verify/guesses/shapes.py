"""Choose the form of each unknown so that most formulas can be formed. No verdict is consulted."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from verify.context.facts import Variable
from verify.context.meanings import Meanings
from verify.context.sizes import Unifier
from verify.guesses.forms import Form, fitted, with_form
from verify.guesses.unknowns import Statement, Unknown
from verify.problems import Unreadable, contained
from verify.terms import algebra
from verify.terms.graph import Term
from verify.terms.links import Chain

# What a link costs, against 1 to 4 for a use that is merely odd.
_UNFORMED, _OTHER_RANK, _OTHER_SHAPE = 30, 20, 5
_SUSPECT = 3  # a statement that costs this much may need two forms changed at once
_MOST_WORK = 12_000  # sides read for one group of unknowns, over all trials
_HASTY_WORK = 1500
_TERMS_IN_A_SIDE = 8  # a larger one counts as several
_MOST_STATEMENTS = 30  # that one change is tried on
_MOST_PAIRED = 7  # unknowns of one statement
_ROUNDS = 4
_A_TIE = 1e-9

Group = tuple[Unknown, ...]
Forms = Mapping[Unknown, Form]


@dataclass
class Trial:
    sizes: Unifier = field(default_factory=Unifier)
    terms: list[Term] = field(default_factory=list)
    costs: dict[Statement, float] = field(default_factory=dict)
    consulted: set[str] = field(default_factory=set)


def meanings_with(
    statement: Statement, variables: Mapping[Unknown, Variable], known: Meanings | None = None
) -> Meanings:
    """`known` stands in for the statement's own meanings."""
    meanings, added = known or statement.meanings, []
    for unknown, variable in variables.items():
        if statement not in unknown.statements:
            continue
        if described := unknown.statements[statement]:
            same = (
                m
                for m in meanings.named(described.name)
                if isinstance(m, Variable) and m.facts[0] is described.facts[0]
            )
            variable = fitted(next(same, described), variable.space)
        added.append(variable)
    return meanings.changed(added)


class Search:
    """Over unknowns that share statements, given what each of their forms costs."""

    def __init__(self, options: Mapping[Unknown, Mapping[Form, float]], hasty: bool) -> None:
        self._options, self._work = options, 0
        self._most_work = _HASTY_WORK if hasty else _MOST_WORK
        self._statements = sorted({s for u in options for s in u.statements}, key=lambda s: s.at)
        self.forms = {
            unknown: min(costs, key=costs.__getitem__) for unknown, costs in options.items()
        }
        self.variables = {unknown: with_form(unknown, form) for unknown, form in self.forms.items()}
        # What each statement costs by itself, with the forms that it looked at.
        self._seen: dict[Statement, list[tuple[Forms, float]]] = {s: [] for s in self._statements}
        self._present: Trial | None = None

    def best(self) -> Trial:
        """Always make the change that helps most: of one form, or failing that of two."""
        singles: list[Group] = [(u,) for u, costs in self._options.items() if len(costs) > 1]
        for _ in range(_ROUNDS):
            self._descend(singles)
            if not self._descend(list(dict.fromkeys(self._groups()))):
                break
        return self._as_it_stands()

    def _as_it_stands(self) -> Trial:
        self._present = self._present or self._trial(self._statements, {})
        return self._present

    def _groups(self) -> Iterable[Group]:
        for statement in self._statements:
            if self._work < self._most_work and self._alone(statement, {}) >= _SUSPECT:
                near = [
                    u
                    for u, costs in self._options.items()
                    if statement in u.statements and len(costs) > 1
                ]
                yield from combinations(near[:_MOST_PAIRED], 2)
                yield from [tuple(near)] if 2 < len(near) <= 4 else []

    def _descend(self, groups: Sequence[Group]) -> bool:
        moves = {group: self._best_move(group) for group in groups}
        improved = False
        while moves:
            group = max(moves, key=lambda g: moves[g][0])
            gain, forms = moves.pop(group)
            if gain <= 0:
                break
            improved = True
            self.forms |= forms
            self._present = None
            self.variables |= {unknown: with_form(unknown, form) for unknown, form in forms.items()}
            touched = set(self._touching(group))
            stale = [g for g in moves if not touched.isdisjoint(self._touching(g))]
            moves |= {other: self._best_move(other) for other in stale}
        return improved

    def _touching(self, group: Group) -> list[Statement]:
        return list(dict.fromkeys(s for unknown in group for s in unknown.statements))[
            :_MOST_STATEMENTS
        ]

    def _best_move(self, group: Group) -> tuple[float, dict[Unknown, Form]]:
        """Other forms for the group, and how much they would gain."""
        others = ([form for form in self._options[u] if form is not self.forms[u]] for u in group)
        changes = [dict(zip(group, forms, strict=True)) for forms in product(*others)]
        if self._work > self._most_work or not changes:
            return 0, {}
        statements = sorted(self._touching(group), key=lambda s: s.at)
        current = least = self._current(statements) + self._prior(statements, group, {})
        best: dict[Unknown, Form] = {}
        for forms in changes:
            prior = self._prior(statements, group, forms)
            if (cost := prior + self._cost(statements, forms, least - prior)) < least - _A_TIE:
                least, best = cost, forms
        return current - least, best

    def _prior(self, statements: Sequence[Statement], group: Group, forms: Forms) -> float:
        usual = sum(self._options[u][forms.get(u, self.forms[u])] for u in group)
        return usual * len(statements) ** 0.5

    def _current(self, statements: Sequence[Statement]) -> float:
        """As a rule, the sizes of one statement do not clash with those of another."""
        costs = {statement: self._alone(statement, {}) for statement in statements}
        if len(costs) > 1 and not costs.items() <= self._as_it_stands().costs.items():
            costs = self._trial(statements, {}).costs
        return sum(costs.values())

    def _cost(self, statements: Sequence[Statement], forms: Forms, limit: float) -> float:
        """Infinite once it is seen to reach the limit. A statement costs no less among others."""
        cost = 0.0
        for statement in sorted(statements, key=lambda s: -self._alone(s, {})):
            if cost >= limit or (cost := cost + self._alone(statement, forms)) >= limit:
                return math.inf
        return sum(self._trial(statements, forms).costs.values()) if statements[1:] else cost

    def _alone(self, statement: Statement, changed: Forms) -> float:
        forms = self.forms | dict(changed)
        for looked_at, cost in self._seen[statement]:
            if looked_at.items() <= forms.items():
                return cost
        trial = self._trial([statement], changed)
        own = (u for u in forms if statement in u.statements)
        looked_at = {u: forms[u] for u in own if self.variables[u].name in trial.consulted}
        self._seen[statement].append((looked_at, trial.costs[statement]))
        return trial.costs[statement]

    def _trial(self, statements: Sequence[Statement], forms: Forms) -> Trial:
        trial = Trial()
        variables = self.variables | {u: with_form(u, form) for u, form in forms.items()}
        for statement in statements:
            chain = Chain(
                meanings_with(statement, variables),
                statement.sides,
                statement.conditions,
                trial.sizes,
            )
            cost = sum(_cost_of_link(chain, position, trial) for position in statement.positions)
            for equation in statement.equations:
                own = Chain(chain.meanings, equation.sides, (), trial.sizes)
                cost += _cost_of_link(own, 0, trial) / len(statement.equations)
            trial.costs[statement] = cost + chain.resolver.graph.oddities
            trial.consulted |= chain.meanings.consulted
            self._work += 2 * len(statement.positions)
            self._work += chain.resolver.graph.size // _TERMS_IN_A_SIDE
            # A condition or a square matrix ties named sizes for its own statement alone.
            trial.sizes.solved = {n: size for n, size in trial.sizes.solved.items() if n[0] == "?"}
        return trial


def _cost_of_link(chain: Chain, position: int, trial: Trial) -> float:
    before = dict(trial.sizes.solved)
    with contained(0, list[Unreadable]()):  # forming the link for good will report it
        left, right = chain.sides(position)
        trial.terms += [left, right]
        if algebra.same_shape(chain.resolver.graph, left, right):
            return 0
        return _OTHER_SHAPE if len(left.shape) == len(right.shape) else _OTHER_RANK
    trial.sizes.solved = before
    return _UNFORMED
