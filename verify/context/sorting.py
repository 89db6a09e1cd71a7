"""Sort each relation of a note, from the top down, into a definition, a condition or a claim."""

from __future__ import annotations

from dataclasses import dataclass, replace

from verify.context import roles
from verify.context.clauses import Stance
from verify.context.context import Context
from verify.context.definitions import Role, literals_of, pattern_of, role_of
from verify.context.entries import Contents, Mark
from verify.context.facts import (
    END,
    NOWHERE,
    Bearing,
    Condition,
    Declaration,
    Definition,
    Open,
    Origin,
    Scope,
    UnreadCondition,
    Variable,
)
from verify.context.meanings import Meanings
from verify.context.parsed import Parsed
from verify.context.recurrences import circle_of, one_step_earlier
from verify.context.solving import Solving
from verify.context.spaces import Space
from verify.context.stating import Stating, claims_a_law
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.conventions.words import Cue
from verify.problems import limit
from verify.syntax.lexicon import BOUNDS, COMPARISONS, MOMENTS, NEGATIONS
from verify.syntax.numerals import gives_a_value
from verify.syntax.reasons import NO_EQUALITY, Skip, Skipped
from verify.syntax.tree import Call, Derivative, Power, Relation, Symbol
from verify.syntax.trees import as_name, equation, free_names, free_values, is_constant, is_zero
from verify.syntax.vocabulary import built_in_function

_REMEMBERED = 1000  # characters
_NO_CLAIMS = {Role.RECURS: Skip.RECURRENCE, Role.REPEATS: Skip.REPEATED}


@dataclass(frozen=True, eq=False)
class Claims:
    """A statement that has links. Each joins the side at its position to the next."""

    statement: Parsed
    positions: tuple[int, ...]


class Sorter:
    def __init__(self, contents: Contents, context: Context, stating: Stating, infer: bool) -> None:
        self.claims: list[Claims] = []
        self.skipped: list[Skipped] = []
        self.taken: set[int] = set()  # the offset of each sign that has been sorted
        self.origins: dict[Definition, Parsed] = {}
        self._contents, self._context, self._infer = contents, context, infer
        self._used: dict[str, int] = {}  # where a claim last used each name
        self._on_both_sides: dict[str, int] = {}
        self._written: set[Symbol] = set()  # in any statement so far
        self._last: Parsed | None = None
        self._solving, self._stating = Solving(context), stating

    def sort(self, statement: Parsed) -> None:
        meanings = self._context.meanings(statement.start, statement.vocabulary)
        has_law = statement.signs[-1] == r"\sim" and claims_a_law(
            statement.sides[-2], statement.sides[-1], meanings
        )
        if statement.is_inline and not (has_law or roles.may_be_judged(statement, meanings)):
            if set(statement.signs) <= COMPARISONS:
                self._add_condition(statement)
            return
        marked = self._contents.marked(Mark.SKIP, statement.relations[0].start)
        defines = bool(statement.head) and not self._in_use(statement, meanings)
        defines &= not (statement.entry.statement.implies and isinstance(statement.sides[0], Power))
        aside = marked or statement.entry.statement.no_claim
        premise = None if aside else self._solving.premise(statement, meanings, defines)
        if premise is not None:
            self._used |= dict.fromkeys(meanings.reach(*statement.sides), statement.start)
        positions = []
        for position, relation in enumerate(statement.relations):
            found = (
                Skip.TO_SOLVE
                if position == premise
                else self._sorted(statement, position, meanings)
            )
            if isinstance(found, Skip):
                self._skip(statement, position, found)
            elif found not in (Role.DEFINES, Role.REDEFINES, Role.CHOOSES):
                positions.append(position)
            elif not position and (unknown := self._solving.unknown_named_by(statement)):
                solved = replace(statement, head=None, sides=(unknown, *statement.sides[1:]))
                self._add_claims(solved, [0], meanings)
            self.taken.add(relation.start)
        if positions:
            self._add_claims(statement, positions, meanings)
        self._written.update(symbol for side in statement.sides for symbol in free_values(side))
        self._last = statement

    def _sorted(self, statement: Parsed, position: int, meanings: Meanings) -> Skip | Role:
        written, relation = statement.entry.statement, statement.relations[position]
        if self._contents.marked(Mark.SKIP, relation.start):
            return Skip.MARKED
        solves = bool(self._solving.in_force(statement.start))
        # What follows from a definition is an identity. What follows from a claim may not be.
        follows = written.follows or written.is_implied
        works_out = isinstance(statement.sides[0], Derivative) and not is_zero(statement.sides[-1])
        if follows and not (solves or works_out) and self._last not in self.origins.values():
            return Skip.IMPLICATION
        if written.no_claim:
            return written.no_claim
        if found := self._stating.sorted(statement, position, meanings):
            return found
        if relation.text in BOUNDS:
            return Skip.CONDITION if roles.is_a_hypothesis(statement) else Role.CLAIMS
        if relation.text == r"\propto":
            if position or not roles.is_new(statement.head, meanings):
                return Role.CLAIMS
            return self._define(statement, position, meanings) or Role.CLAIMS
        if relation.text == r"\approx" and gives_a_value(*statement.sides[position:][:2]):
            return Role.CLAIMS
        if relation.text not in ("=", ":="):
            return NO_EQUALITY.get(relation.text, Skip.NO_CLAIM)
        in_use = self._in_use(statement, meanings)
        reason = roles.reason_to_skip(statement, position, meanings, self._context.counting, in_use)
        # Among the steps of a solution, x = 0 is a result and no condition.
        concluded = follows or not (statement.is_inline or roles.is_imposed(statement))
        if reason and not (solves and concluded and reason is Skip.CONDITION):
            return reason
        role = None if reason else self._define(statement, position, meanings)
        if role is Role.CLAIMS and roles.is_only_supposed(statement, meanings):
            return Skip.CONDITION
        return _NO_CLAIMS.get(role or Role.CLAIMS) or role or Role.CLAIMS

    def _skip(self, statement: Parsed, position: int, reason: Skip) -> None:
        self.skipped.append(Skipped(statement.relations[position].start, reason))
        if position:
            return
        if reason in (Skip.CONDITION, Skip.CONSTRAINT):
            self._add_condition(statement)
        elif reason is Skip.IMPLICATION:
            self._doubt(statement, Bearing.EQUATIONS, self._rest_of_section(statement))

    def _rest_of_section(self, statement: Parsed) -> range:
        return range(statement.entry.span[1], self._context.outline.end(statement.start))

    def _doubt(self, statement: Parsed, bearing: Bearing, where: range) -> None:
        span = statement.entry.span
        self._context.add(
            UnreadCondition(span=span, origin=Origin.WRITTEN, scope=Scope(where), bearing=bearing)
        )

    def _add_condition(self, statement: Parsed) -> None:
        clause, outline, at = statement.clause, self._context.outline, statement.start
        if clause.denied:
            return
        start = min(clause.start, at)
        section = range(start, outline.end(at))
        signs = tuple(relation.text for relation in statement.relations)
        is_example = (
            signs == ("=",) and is_constant(statement.sides[1]) and as_name(statement.sides[0])
        )
        explains = clause.trailing or clause.follows(Cue.EXPLAINING)
        # A name that no claim has used yet is introduced by its bounds: 0 < \eta \le 1/L.
        names = [side.name for side in statement.sides if isinstance(side, Symbol)]
        ties = set(signs) <= BOUNDS and any(name not in self._used for name in names)
        ties &= clause.stance is not Stance.CONCLUDED
        if is_example:  # a value that is only mentioned is soon forgotten
            section = range(start, min(section.stop, statement.entry.span[1] + _REMEMBERED))
        if is_example or clause.stance is Stance.CONDITIONAL:
            section = range(start, min(section.stop, outline.next_general_case(at)))
        local = clause.stance in (Stance.CONDITIONAL, Stance.RANGING)
        if clause.unsure:
            scope = Scope(NOWHERE, section)
            signs = (NEGATIONS.get(signs[0], signs[0]), *signs[1:]) if clause.excepted else signs
        elif local or (is_example and clause.stance is not Stance.SUPPOSED):
            governs = clause.looks_ahead or explains
            scope = Scope(range(start, clause.end) if governs else NOWHERE, section)
        elif clause.looks_ahead or explains or roles.is_imposed(statement) or ties:
            scope = Scope(range(start, self._imposed_until(statement)))
        else:
            scope = Scope(NOWHERE, section)
        relation = Relation(signs, statement.sides, start=at, end=statement.entry.span[1])
        *others, last = statement.sides
        each = [equation(name, last) for name in others] if roles.sets_several(statement) else []
        for part in each or [relation]:
            span = statement.entry.span
            self._context.add(Condition(span=span, origin=Origin.PROSE, scope=scope, relation=part))

    def _imposed_until(self, statement: Parsed) -> int:
        """A supposition that sets the scene lasts. One that opens a special case does not."""
        clause, outline, at = statement.clause, self._context.outline, statement.start
        scene_is_set = self._last is not None and self._last.start < outline.start(at)
        special = outline.has_display(0, at) or (
            scene_is_set and outline.has_display(at, outline.end(at))
        )
        temporary = clause.says(Cue.AFRESH) or (special and clause.stance is Stance.SUPPOSED)
        return outline.supposed_until(at) if temporary and not clause.says(Cue.LASTING) else END

    def _in_use(self, statement: Parsed, meanings: Meanings) -> bool:
        """Whether earlier claims have used the name on its left, with the meaning that it has now.

        One that is not declared, and has stood on one side only, was waiting for its definition.
        """
        if not (symbol := statement.defined):
            return False
        found = meanings.meaning(symbol)
        before = (
            statement.start
            if not statement.entry.statement.explains
            else statement.entry.passage.start
        )
        if isinstance(found, Definition):
            return found.at < self._used.get(found.name, -1)
        if isinstance(found, Variable) and found.facts and Open.VALUE not in found.open:
            return found.facts[0].scope.sure.start <= self._used.get(found.name, -1) < before
        return (
            self._context.outline.start(statement.start)
            <= self._on_both_sides.get(symbol.name, -1)
            < before
        )

    def _define(self, statement: Parsed, position: int, meanings: Meanings) -> Role | None:
        left, right = statement.sides[position : position + 2]
        head, body = statement.head, right
        names_it = statement.relations[position].text == ":="
        if position or (names_it and not head):  # a chain may end by naming its value: ... =: L
            named = right if isinstance(right, Call) else as_name(right)
            head, body, position = named if names_it else None, left, max(position, 1)
        elif not head and _names_a_given_gradient(statement, meanings):
            head, body, position = as_name(right), left, 1
        if not head:
            return None
        if isinstance(head, Symbol) and self._context.counting.is_unrolled(head.name):
            head, body = one_step_earlier(head, body) or (head, body)
        context, in_use = self._context, self._in_use(statement, meanings)
        new = Definition(
            span=statement.entry.span,
            origin=Origin.WRITTEN,
            scope=Scope(NOWHERE),
            symbol=head.function if isinstance(head, Call) else head,
            pattern=pattern_of(head, body, meanings, context),
            at=statement.start,
            body=body,
            loose=not position and statement.signs[0] != "=",
            in_passing=isinstance(head, Symbol) and roles.gives_a_value_in_passing(statement),
            head=head if isinstance(head, Call) else None,
            literals=literals_of(head, body, meanings) if isinstance(head, Call) else (),
        )
        role = role_of(
            new, replace(statement, head=None) if position else statement, meanings, context, in_use
        )
        if role is Role.CLAIMS and new.head and not meanings.named(new.name):
            self._declare_function(new)
        if role in (Role.CLAIMS, Role.RECURS, Role.REPEATS):
            return role
        if role is Role.RESTATES_OR_REDEFINES and self._solving.in_force(statement.start):
            role = Role.RESTATES  # it is the value at the solution
        sign = statement.relations[0].start
        renews = role in (Role.REDEFINES, Role.RESTATES_OR_REDEFINES)
        if renews and not position and self._contents.marked(Mark.WRONG, sign):
            role = Role.RESTATES if meanings.meaning(new.symbol) else role
        doubtful = role is Role.RESTATES_OR_REDEFINES
        # A statement that is also a claim must itself be read under the old meaning.
        at = statement.entry.span[1] if doubtful else new.at
        anew = role in (Role.REDEFINES, Role.RESTATES_OR_REDEFINES)
        new = replace(
            new,
            scope=self._scope(new, role, statement, meanings),
            at=at,
            anew=anew,
            doubtful=doubtful,
        )
        context.add(new)
        if doubtful:
            self._doubt(statement, Bearing.NEW_MEANING, range(sign, sign + 1))
        elif role is Role.SOLVES:
            self._doubt(statement, Bearing.SOLUTION, range(sign, sign + 1))
            self._doubt(statement, Bearing.EQUATIONS, self._rest_of_section(statement))
        elif role is not Role.RESTATES:
            self.origins[new] = statement
            limit("definitions", len(self.origins), statement.start)
            if not position:
                self._add_last_form(new, statement)
            if circle_of(new, meanings.changed([new])):
                self._declare_step(new, meanings)
        return role

    def _declare_function(self, claimed: Definition) -> None:
        """A left side that turns out to define nothing still shows that its name is a function."""
        name, context = claimed.name, self._context
        if not (
            name.endswith("'")
            or context.is_law(name, claimed.at)
            or claimed.symbol.indices
            or "^" in name
            or built_in_function(claimed.symbol)
            or name in MOMENTS
        ):
            context.add(
                Declaration(
                    span=claimed.span,
                    origin=Origin.GUESSED,
                    scope=Scope(
                        range(context.outline.start(claimed.at), context.outline.end(claimed.at))
                    ),
                    symbol=claimed.symbol,
                    pattern=(),
                    space=Space.of(Trait.FUNCTION),
                    open=Open.DOMAIN | Open.VALUE,
                )
            )

    def _declare_step(self, family: Definition, meanings: Meanings) -> None:
        """The steps of a recurrence have a range, whether or not the note gives one."""
        step, context = family.slots[0], self._context
        if not meanings.declared(step):
            steps = context.counting.range_of(step.name, family.at, family.at)
            context.add(
                Declaration(
                    span=family.span,
                    origin=Origin.GUESSED,
                    scope=Scope(range(context.outline.start(family.at), END)),
                    symbol=step,
                    pattern=(),
                    space=Space((), values=steps),
                )
            )

    def _add_last_form(self, definition: Definition, statement: Parsed) -> None:
        """After `f = a = b`, the author may go on with b, though it rests on more than we know."""
        last = statement.sides[-1]
        equal = all(relation.text in ("=", ":=") for relation in statement.relations)
        if equal and last is not definition.body and definition.name not in free_names(last):
            scope = Scope(NOWHERE, self._rest_of_section(statement))
            self._context.add(replace(definition, body=last, scope=scope, anew=False))

    def _scope(self, new: Definition, role: Role, statement: Parsed, meanings: Meanings) -> Scope:
        outline, clause, at = self._context.outline, statement.clause, statement.start
        resets = self._contents.resets
        first = max((reset for reset in resets if reset <= at), default=0)
        last = min((reset for reset in resets if reset > at), default=END)
        after = statement.entry.span[1]
        match role:
            case Role.RESTATES | Role.SOLVES:
                if self._context.supposes(at, meanings.reach(new.body, new.left)):
                    last = min(last, outline.next_general_case(at))
                return Scope(NOWHERE, range(after, min(last, outline.end(at))))
            case Role.RESTATES_OR_REDEFINES:
                # If it only restates, it may rest on a supposition, and must end with that.
                supposed = self._context.supposes(after, meanings.reach(new.body, new.left))
                until = min(last, outline.supposed_until(at)) if supposed else last
                return Scope(range(after, until))
        imposed = roles.is_imposed(statement) and not statement.entry.statement.explains
        supposed = imposed and not clause.trailing and new.symbol in self._written
        if role is Role.CHOOSES or (supposed and not clause.says(Cue.LASTING)):
            sure = range(at, min(last, outline.supposed_until(at)))
            lingers = range(at, min(last, outline.next_general_case(at)))
            return Scope(sure, NOWHERE if clause.is_hypothesis else lingers)
        if is_constant(new.body) and new.symbol in self._written and not clause.trailing:
            last = min(last, outline.next_general_case(at))  # it opens an example
        known = meanings.meaning(new.symbol)
        if role is Role.REDEFINES and known:
            return Scope(range(at, last))
        if statement.entry.passage.kind == "comment" or not self._infer or outline.is_notation(at):
            return Scope(range(first, last))
        narrows = (
            clause.is_hypothesis
            or clause.says(Cue.AFRESH)
            or clause.follows(Cue.CHOOSING)
            or is_constant(new.body)
        )
        if narrows and not (clause.trailing or statement.entry.statement.explains):
            start = statement.entry.passage.start
            return Scope(
                range(start, last),
                range(max(first, outline.start(at)), start) if is_constant(new.body) else NOWHERE,
            )
        start = max(first, outline.start(at))
        declared = isinstance(known, Variable) and Open.VALUE not in known.open
        return Scope(range(start, last), NOWHERE if declared else range(first, start))

    def _add_claims(self, statement: Parsed, positions: list[int], meanings: Meanings) -> None:
        self.claims.append(Claims(statement, tuple(positions)))
        for position in positions:
            left, right = (
                meanings.reach(side) for side in statement.sides[position : position + 2]
            )
            self._used |= dict.fromkeys(left | right, statement.start)
            self._on_both_sides |= dict.fromkeys(left & right, statement.start)

    def doubt_equations(self, claims: Claims) -> None:
        """Mark a claim that may be an equation and no identity. It needs every definition."""
        statement = claims.statement
        meanings = self._context.meanings(statement.start, statement.vocabulary)
        first, last = statement.sides[0], statement.sides[-1]
        sign, clause = statement.relations[-1].start, statement.clause
        end = self._context.outline.end(sign)
        qualified = statement.entry.statement.conditions or clause.is_hypothesis
        primed = isinstance(first, Call) and first.function.name.endswith("'")
        general = primed and all(isinstance(a, Symbol) for a in first.children)
        is_slope = (isinstance(first, Derivative) or general) and statement.signs[-1] == "="
        if is_slope and is_zero(last) and not qualified:
            self._doubt(statement, Bearing.STATIONARY, range(sign, end))
        elif statement.entry.statement.is_implied or self._solving.in_force(statement.start):
            return  # it is judged on the solutions
        elif claims.positions == (0,) and roles.may_be_a_condition(statement, meanings):
            self._doubt(statement, Bearing.OWN_CONDITION, range(sign, sign + 1))
            if clause.stance is not Stance.CONCLUDED:
                scope = Scope(NOWHERE, range(min(clause.start, statement.start), end))
                span, relation = statement.entry.span, Relation(statement.signs, (first, last))
                self._context.add(
                    Condition(span=span, origin=Origin.PROSE, scope=scope, relation=relation)
                )


def _names_a_given_gradient(statement: Parsed, meanings: Meanings) -> bool:
    """As in "given $\\partial L / \\partial y = g$"."""
    left, right = statement.sides[:2]
    if len(statement.sides) > 2 or not isinstance(left, Derivative):
        return False
    names = [side for side in (left.body, right) if isinstance(side, Symbol)]
    undefined = [s for s in names if not isinstance(meanings.meaning(s), Definition)]
    clause = statement.clause
    given = clause.looks_ahead or (statement.is_inline and clause.says(Cue.UPSTREAM))
    return len(undefined) == 2 and given and is_a(names[0].name, Custom.LOSS)
