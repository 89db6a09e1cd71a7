"""Fill in, section by section, what a note leaves open about its symbols."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain, count

from verify.context.context import Context
from verify.context.facts import END, Definition, Open, Origin, Scope, Variable
from verify.context.meanings import Meanings
from verify.context.sizes import ONE, Range, Size, Unifier
from verify.context.spaces import Space
from verify.conventions.phrases import Trait
from verify.guesses.bounds import bounded
from verify.guesses.forms import Form, preferences
from verify.guesses.shapes import Search, Trial, meanings_with
from verify.guesses.unknowns import Statement, Unknown, find_unknowns
from verify.problems import Unreadable, contained
from verify.syntax.tree import ONE as FIRST
from verify.syntax.tree import Fraction, Over, Symbol, Upper
from verify.syntax.trees import equation
from verify.terms.arbitrary import arguments_of
from verify.terms.graph import Term
from verify.terms.links import Chain
from verify.terms.operations import Named

_STRETCH = 20  # statements, after which the next section starts afresh


class Guesser:
    """A section sees what the last few chose, and nothing of later ones.

    One that is `hasty` gives up sooner, since it serves only one of many tries at a link.
    """

    def __init__(
        self, context: Context, statements: Sequence[Statement], hasty: bool = False
    ) -> None:
        self._context, self._hasty = context, hasty
        self._sections: dict[int, list[Statement]] = defaultdict(list)
        for statement in statements:
            self._sections[context.outline.section(statement.at)].append(statement)
        # The sections of each stretch that are still to be guessed, and what it has chosen.
        self._stretches: dict[int, tuple[list[int], dict[Hashable, Form]]] = {}
        length = _STRETCH
        for section in sorted(self._sections):
            if length >= _STRETCH:
                stretch, length = (list[int](), dict[Hashable, Form]()), 0
            stretch[0].append(section)
            self._stretches[section], length = stretch, length + len(self._sections[section])
        self._guessed: dict[Statement, dict[Unknown, Variable]] = defaultdict(dict)

    def meanings(self, statement: Statement, known: Meanings | None = None) -> Meanings:
        """`known` stands in for the statement's own, to see it under other facts."""
        section = self._context.outline.section(statement.at)
        waiting, chosen = self._stretches[section]
        while waiting and waiting[0] <= section:
            with contained(statement.at, list[Unreadable]()):  # its symbols then stay undeclared
                self._guess(self._sections[waiting.pop(0)], chosen)
        meanings = meanings_with(statement, self._guessed[statement], known)
        meanings = _with_means(meanings, statement)
        needs = bounded(_terms(statement, meanings))
        return meanings.changed(needs.values(), needs) if needs else meanings

    def _guess(self, statements: Sequence[Statement], chosen: dict[Hashable, Form]) -> None:
        unknowns = find_unknowns(statements, self._context.counting)
        if self._context.outline.speaks_of_matrices(statements[0].at):
            for unknown in unknowns:
                unknown.in_matrix_algebra = True
        for group in _connected(unknowns):
            own = {statement for unknown in group for statement in unknown.statements}
            known = [
                m
                for s in own
                for name in s.meanings.reach(*s.sides)
                for m in s.meanings.named(name)
            ]
            with_rows = any(isinstance(m, Variable) and Trait.ROW in m.space.traits for m in known)
            options = {u: preferences(u, chosen.get(u.key), with_rows) for u in group}
            search = Search(options, self._hasty)
            trial = search.best()
            chosen |= {unknown.key: form for unknown, form in search.forms.items()}
            taken = {name for s in own for name in (*s.meanings.reach(*s.sides), *s.meanings.sizes)}
            namer = _Namer(trial, taken)
            for unknown, variable in search.variables.items():
                settled = namer.settled(variable)
                for statement in unknown.statements:
                    self._guessed[statement][unknown] = settled


def _connected(unknowns: Sequence[Unknown]) -> list[list[Unknown]]:
    """Groups that share no statement, so that none can affect another."""
    groups: list[tuple[set[Statement], list[Unknown]]] = []
    for unknown in unknowns:
        touching = [group for group in groups if not group[0].isdisjoint(unknown.statements)]
        groups = [group for group in groups if group[0].isdisjoint(unknown.statements)]
        members = [u for u in unknowns if u is unknown or any(u in own for _, own in touching)]
        groups.append(({s for member in members for s in member.statements}, members))
    return [members for _, members in groups]


class _Namer:
    """Gives a letter to each size that no formula has tied to a known one."""

    def __init__(self, trial: Trial, taken: set[str]) -> None:
        self._sizes: Unifier = trial.sizes
        self._taken = taken
        self._calls = [
            t
            for side in trial.terms
            for t in side.walk()
            if isinstance(t.op, Named) and t.op.function
        ]

    def settled(self, variable: Variable) -> Variable:
        space = variable.space
        ranges = tuple(Range(span.first, self._size(span.last, "NKM")) for span in variable.ranges)
        values = space.values and Range(space.values.first, self._size(space.values.last, "KC"))
        space = replace(space, shape=tuple(map(self._size, space.shape or ())), values=values)
        if space.is_function and space.parameters is None:
            calls = [arguments_of(call) for call in self._calls if call.label == variable.label]
            longest = max(calls, key=len, default=())
            given = longest[: len(longest) - len(variable.slots)]
            parameters = tuple(Space(tuple(map(self._size, x.shape))) for x in given)
            space = replace(space, parameters=parameters or None)
        return replace(variable, space=space, ranges=ranges)

    def _size(self, size: Size, letters: str = "DMPQRS") -> Size:
        for name in self._sizes.resolve(size).names:
            if name.startswith("?"):
                options = chain(letters, (f"{letters[0]}_{i}" for i in count(1)))
                fresh = next(letter for letter in options if letter not in self._taken)
                self._taken.add(fresh)
                self._sizes.agree(Size.named(name), Size.named(fresh))
        return self._sizes.resolve(size)


def _terms(statement: Statement, meanings: Meanings) -> list[Term]:
    found = Chain(meanings, statement.sides, statement.conditions)
    sides: list[Term] = []
    for solved in statement.equations:
        with contained(statement.at, list[Unreadable]()):
            sides += Chain(meanings, solved.sides).sides(0)
    for position in sorted({p + step for p in statement.positions for step in (0, 1)}):
        with contained(statement.at, list[Unreadable]()):
            sides.append(found.term(position))
    return list({term: None for side in sides for term in side.walk()})


def _with_means(meanings: Meanings, statement: Statement) -> Meanings:
    """By custom, a bar over the name of a family is its mean."""
    names = (name for name in sorted(meanings.reach(*statement.sides)) if name.startswith(r"\bar{"))
    for bar in [meaning for name in names for meaning in meanings.named(name)]:
        # A mean, too, is called a constant with respect to its sum.
        if not isinstance(bar, Variable) or not bar.open & (Open.VALUE | Open.DOMAIN) or bar.ranges:
            continue
        for family in meanings.named(bar.name[len(r"\bar{") : -1]):
            if (
                isinstance(family, Variable)
                and family.rank == bar.rank + 1
                and not any(family.pattern)
            ):
                size = (
                    family.ranges[0].count if family.ranges else (family.space.shape or (ONE,))[0]
                )
                from_one = all(span.first == ONE for span in family.ranges)
                of_all = bar.pattern in ((), tuple(size.names))  # as in \bar x_n
                if from_one and of_all and size.names and size == Size.named(size.names[0]):
                    meanings = replace(meanings, sizes={size.names[0]: 1, **meanings.sizes})
                    meanings = meanings.changed(
                        [_mean(bar, family, size.names[0], statement.at)], [bar]
                    )
                    break
    return meanings


def _mean(bar: Variable, family: Variable, size: str, at: int) -> Definition:
    counter = Symbol(r"\iota", start=at, end=at)
    member = Symbol(family.name, (Upper(counter) if family.is_written_above else counter,))
    last = Symbol(size)
    total = Over("sum", member.at(counter), (equation(counter, FIRST),), last.at(counter))
    return Definition(
        span=(at, at),
        origin=Origin.GUESSED,
        scope=Scope(range(END)),
        symbol=bar.symbol,
        pattern=bar.pattern,
        at=at,
        body=Fraction(total.at(counter), last.at(counter)).at(counter),
    )
