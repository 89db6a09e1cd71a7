"""Which equations a note sets out to solve, as in "setting this to zero" and `A \\Rightarrow B`."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from verify.context.clauses import Clause
from verify.context.context import Context
from verify.context.facts import Definition, Equation, Origin, Scope
from verify.context.meanings import Meanings
from verify.context.parsed import Parsed
from verify.context.sentences import INLINE
from verify.conventions.words import Cue
from verify.syntax.lexicon import word_of
from verify.syntax.tree import ZERO, Call, Derivative, Node, Symbol
from verify.syntax.trees import as_name, free_names, free_values, is_zero, name_of


class Solving:
    """It sees the statements in order."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._derivative: Parsed | None = None  # the last that was worked out
        self._zeroed: set[Parsed] = set()

    def in_force(self, at: int) -> list[Equation]:
        return self._context.in_force(Equation, at)

    def premise(self, statement: Parsed, meanings: Meanings, defines: bool) -> int | None:
        """The position of the link that states an equation to solve, which is then recorded."""
        written, sides, last = statement.entry.statement, statement.sides, len(statement.sides) - 2
        is_slope = _derivative_in(sides[0]) is not None
        if is_slope and not written.implies and _is_at_a_known_point(sides[0], meanings):
            return None
        announced = _sets_to_zero(statement.clause) or statement.clause.says(Cue.SOLVING)
        restates = False
        if not is_slope and _sets_to_zero(statement.clause):
            restates = self._zero_the_last_derivative(statement)
        elif is_slope and not is_zero(sides[-1]):
            self._derivative = statement
        if statement.signs[-1] != "=" or written.is_implied or restates:
            return None
        stationary = is_slope and is_zero(sides[-1]) and (announced or written.implies)
        opens = written.implies or (announced and not self.in_force(statement.start))
        if not stationary and (last or defines or is_slope or not opens):
            return None
        self._add(statement, (sides[last], sides[-1]), statement.relations[-1].start)
        return last

    def unknown_named_by(self, statement: Parsed) -> Symbol | None:
        """The w that `\\hat w = ...` or `w^* = ...` gives the solution for."""
        head = statement.head
        equations = self.in_force(statement.start)
        if not isinstance(head, Symbol) or not equations or statement.entry.statement.explains:
            return None
        plain = re.sub(r"^\\hat\{(.*?)\}|\^\{\*\}", r"\1", head.name)
        indices = tuple(i for i in head.indices if not word_of(name_of(i)))
        base = replace(head, name=plain, indices=indices)
        is_new = base != head and plain not in free_names(statement.sides[1])
        last = equations[-1]
        unknowns = last.unknowns or {name for side in last.sides for name in free_names(side)}
        return base if is_new and plain in unknowns else None

    def _zero_the_last_derivative(self, statement: Parsed) -> bool:
        last, outline = self._derivative, self._context.outline
        if not last or outline.section(last.start) != outline.section(statement.start):
            return False
        if last not in self._zeroed:
            self._zeroed.add(last)
            self._add(last, (last.sides[0], ZERO), statement.start)
        return True

    def _add(self, statement: Parsed, sides: tuple[Node, Node], start: int) -> None:
        derivative = _derivative_in(statement.sides[0])
        below = derivative.variables if isinstance(derivative, Derivative) else ()
        calls = derivative.find(Call) if derivative and not below else ()
        below += tuple(argument for call in calls for argument in call.arguments[:1])
        names = (symbol for node in below for symbol in free_values(node))
        self._context.add(
            Equation(
                span=statement.entry.span,
                origin=Origin.WRITTEN,
                scope=Scope(range(start, self._context.outline.end(statement.start))),
                sides=sides,
                unknowns=frozenset(symbol.name for symbol in names),
            )
        )


def _derivative_in(side: Node) -> Node | None:
    primed = isinstance(side, Call) and side.function.name.endswith("'")
    return side if primed or (isinstance(side, Derivative) and side.order == 1) else None


def _is_at_a_known_point(slope: Node, meanings: Meanings) -> bool:
    """With a formula for \\hat w, that the gradient vanishes there is a claim."""
    call = slope.body if isinstance(slope, Derivative) else slope
    points = [as_name(a) for a in call.arguments] if isinstance(call, Call) else []
    known = (not name or isinstance(meanings.meaning(name), Definition) for name in points)
    return bool(points) and all(known)


def _sets_to_zero(clause: Clause) -> bool:
    zero = clause.says(Cue.ZERO) or ("to", INLINE) in pairwise(clause.before)
    return zero and (clause.says(Cue.CHOOSING) or clause.says(Cue.SOLVING))
