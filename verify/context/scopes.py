"""Give each mention its scope: where it starts a new variable, and how far what it says reaches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from verify.context.clauses import Clause, Stance
from verify.context.declarations import is_counter
from verify.context.facts import (
    END,
    NOWHERE,
    Bearing,
    Declaration,
    Fact,
    Open,
    Property,
    Scope,
    UnreadCondition,
)
from verify.context.mentions import Mention
from verify.context.outline import Outline
from verify.context.spaces import Space
from verify.conventions.phrases import KINDS, Trait
from verify.conventions.words import Cue, has_cue
from verify.syntax.lexicon import bold
from verify.syntax.tree import Number, Symbol
from verify.syntax.trees import is_written_above
from verify.syntax.vocabulary import Pattern, built_in_function


class _Life:
    """One variable, from its declaration until another takes its name."""

    def __init__(self, declaration: Declaration, first: Mention) -> None:
        self.declaration, self.first = declaration, first
        self.space = first.space  # with all that was said of it
        self.said: list[tuple[Mention, Scope]] = []


class Scopes:
    """With `infer` off, a later section may also declare what an earlier one uses."""

    def __init__(
        self, outline: Outline, pattern: Callable[[Symbol, Space], Pattern], infer: bool
    ) -> None:
        self._outline, self._pattern, self._infer = outline, pattern, infer
        self._lives: dict[str, list[_Life]] = defaultdict(list)
        self._unread: list[Fact] = []

    def facts(self, mentions: Sequence[Mention]) -> list[Fact]:
        general = list(self._outline.general_cases)
        for mention in mentions:
            while general and general[0] <= mention.at:
                self._end_suppositions(general.pop(0))
            if mention.symbol:
                self._add(mention, mention.symbol)
            else:
                self._add_loose(mention)
        for at in general:
            self._end_suppositions(at)
        found = list(self._unread)
        for life in (life for lives in self._lives.values() for life in lives):
            found.append(life.declaration)
            found += [
                Property(
                    span=m.span,
                    origin=m.origin,
                    scope=scope,
                    of=life.declaration,
                    space=m.space,
                    denied=m.denied,
                )
                for m, scope in life.said
            ]
        return found

    def _add(self, mention: Mention, symbol: Symbol) -> None:
        is_new = mention.in_comment or mention.clause.looks_ahead
        if mention.space.is_function and built_in_function(symbol) and not is_new:
            return  # "the function \Gamma" is the one that everyone knows
        old = self._current(symbol, mention)
        if mention.tied_to:
            scope = Scope(range(mention.clause.start, self._outline.end(mention.at)))
            self._unread.append(
                UnreadCondition(
                    span=mention.span,
                    origin=mention.origin,
                    scope=scope,
                    bearing=Bearing.NAMES,
                    subject=symbol.name,
                    names=mention.tied_to | {symbol.name},
                )
            )
        if old and not self._is_another(mention, symbol, old):
            at_once = mention.clause.sentence is old.first.clause.sentence
            if at_once or not self._has_been_used(old, mention):
                left = old.declaration.open & _left_open(mention)
                old.declaration = replace(old.declaration, open=left)
            self._narrow(old, mention, self._scope(mention, old, is_first=False))
            return
        life = self._open(mention, symbol, old)
        self._narrow(
            life, mention, self._scope(mention, life, is_first=True, replaces=old is not None)
        )

    def _current(self, symbol: Symbol, mention: Mention) -> _Life | None:
        """The variable that the symbol is, or is an entry of."""
        names = [bold(symbol.name), symbol.name] if symbol.indices else [symbol.name]
        pattern = self._pattern(symbol, mention.space)
        lives = [
            life for name in dict.fromkeys(names) for life in self._lives[name] if _is_alive(life)
        ]
        for life in reversed(lives):
            if _role(life.declaration) == (symbol.name, pattern, is_written_above(symbol)):
                return life
        if mention.space.shape is not None or any(map(is_counter, symbol.find(Symbol))):
            return None
        for life in reversed(lives):
            given, rank = life.declaration.takes(symbol), life.space.rank
            if given is None or any(isinstance(index, Number) for index in given):
                continue
            left = len(life.declaration.slots) + (rank or 0) - len(given)
            fits = rank is None or (left >= 0 and mention.space.rank in (None, left))
            if fits and (len(given) <= len(life.declaration.slots) or None in pattern):
                return life
        return None

    def _is_another(self, mention: Mention, symbol: Symbol, old: _Life) -> bool:
        """Whether the mention starts a new variable, and does more than describe the old one."""
        new, known, clause = mention.space, old.space, mention.clause
        if clause.sentence is old.first.clause.sentence and clause.sentence and new.shape is None:
            return False
        if len(symbol.indices) != len(old.declaration.pattern):
            return False
        if new.shape is not None and known.shape is not None:
            differs = (new.shape, new.values, new.is_function) != (
                known.shape,
                known.values,
                known.is_function,
            )
            if differs or mention.in_comment:
                return True
        introduces = clause.looks_ahead and not clause.denied
        if new.is_function != known.is_function and introduces and new.is_function:
            return True
        turned = Trait.ROW in new.traits - known.traits and known.rank == 1
        if turned and self._has_been_used(old, mention):
            return True
        if new.rank is not None and known.rank not in (None, new.rank):
            named = bool(new.traits & {Trait.SCALAR, Trait.VECTOR}) or new.rank == 2
            stated = new.shape is not None or _has_noun(mention)
            return named and (introduces or stated or self._is_later(mention, old))
        has_kind = new.shape is not None or _has_noun(mention)
        if not has_kind or clause.says(Cue.BESIDES) or clause.denied:
            return False
        if clause.stance is Stance.INTRODUCED and not clause.trailing:
            return True
        return self._is_later(mention, old) and (
            new.shape is not None
            or clause.says(Cue.ONWARD)
            or (introduces and mention.free and not new.is_narrow)
        )

    def _is_later(self, mention: Mention, old: _Life) -> bool:
        return self._outline.section(mention.at) > self._outline.section(old.first.at)

    def _open(self, mention: Mention, symbol: Symbol, old: _Life | None) -> _Life:
        space, clause = mention.space.kind, mention.clause
        start = clause.start
        if (
            old
            and space.shape is None
            and space.rank == old.space.rank
            and not self._is_later(mention, old)
        ):
            space = replace(space, shape=old.space.shape)
        pattern = self._pattern(symbol, mention.space)
        declaration = Declaration(
            span=mention.span,
            origin=mention.origin,
            scope=Scope(range(start, END)),
            symbol=symbol,
            pattern=pattern,
            space=space,
            open=_left_open(mention),
            renews=clause.looks_ahead and mention.free and not clause.says(Cue.BESIDES),
            afresh=clause.says(Cue.AFRESH) or Trait.GENERAL in space.traits,
        )
        rivals = [
            life for life in self._lives[symbol.name] if life.declaration.stem == declaration.stem
        ]
        if not any(_role(life.declaration) == _role(declaration) for life in rivals):
            declaration = replace(
                declaration, scope=Scope(range(self._supplied_from(mention), END))
            )
        life = _Life(declaration, mention)
        life.space = mention.space.narrowed(space)
        for rival in filter(_is_alive, rivals):
            same = _role(rival.declaration) == _role(declaration)
            namesake = rival.space.shape == space.shape and bool(space.shape)
            if same or (
                declaration.renews
                and space.rank is not None
                and self._is_later(mention, rival)
                and not namesake
            ):
                sure = rival.declaration.scope.sure
                rival.declaration = replace(
                    rival.declaration, scope=Scope(range(sure.start, start))
                )
        if old and space.rank == old.space.rank and not self._is_fresh(mention, old):
            # The author may only have repeated the shape.
            lingers = Scope(NOWHERE, range(start, self._outline.end(mention.at)))
            life.said += [
                (m, lingers) for m, scope in old.said if start - 1 in scope.sure and not m.denied
            ]
        self._lives[symbol.name].append(life)
        return life

    def _is_fresh(self, mention: Mention, old: _Life) -> bool:
        """Whether the words plainly drop what was said of the name before."""
        clause = mention.clause
        plainly = clause.says(Cue.AFRESH, Cue.IN_GENERAL) or has_cue(clause.before[-4:], Cue.EVERY)
        general = Trait.GENERAL in mention.space.traits or bool(mention.denied)
        later = self._is_later(mention, old) and clause.looks_ahead
        return plainly or general or later or mention.in_comment

    def _supplied_from(self, mention: Mention) -> int:
        """A first declaration may supply a meaning to earlier formulas, but never narrow one."""
        clause = mention.clause
        if mention.in_comment or self._outline.is_notation(mention.at):
            return 0
        if self._infer and clause.says(Cue.ONWARD) and not clause.trailing:
            return clause.start
        narrows = mention.space.is_narrow or (
            mention.space.values is not None and not mention.space.is_index
        )
        if (
            narrows
            and clause.looks_ahead
            and (self._infer or clause.stance is not Stance.INTRODUCED)
        ):
            return clause.start
        return self._outline.start(mention.at) if self._infer else 0

    def _scope(
        self, mention: Mention, life: _Life, is_first: bool, replaces: bool = False
    ) -> Scope:
        clause, outline = mention.clause, self._outline
        start = life.declaration.scope.sure.start if is_first else clause.start
        section = range(clause.start, outline.end(mention.at))
        lifts = bool(mention.denied) or Trait.GENERAL in mention.space.traits
        if clause.stance is Stance.CONDITIONAL or (
            clause.stance is Stance.RANGING and not is_first and not lifts
        ):
            return Scope(range(clause.start, clause.end), NOWHERE if lifts else section)
        if not is_first and clause.stance is Stance.CONCLUDED and not lifts:
            local = has_cue(clause.lead, Cue.HERE)  # "so here" opens a special case
            return Scope(section) if local else Scope(NOWHERE, section)
        if not is_first and clause.stance is Stance.MENTIONED and _was_denied(mention, life):
            return Scope(NOWHERE)
        if (
            replaces
            and clause.stance is Stance.SUPPOSED
            and not lifts
            and not clause.says(Cue.LASTING)
        ):
            until = outline.supposed_until(mention.at)
            return Scope(
                range(start, until), NOWHERE if clause.says(Cue.AFRESH) else range(until, END)
            )
        if is_first or lifts or clause.says(Cue.LASTING) or not clause.looks_ahead:
            return Scope(range(start, END))
        if clause.sentence is life.first.clause.sentence or not self._has_been_used(life, mention):
            return Scope(range(start, END))
        return Scope(range(start, outline.supposed_until(mention.at)))

    def _has_been_used(self, life: _Life, mention: Mention) -> bool:
        """Until a display comes, a supposition is still part of the declaration."""
        if mention.clause.says(Cue.AFRESH) or self._is_later(mention, life):
            return True
        return self._outline.has_display(life.first.at, mention.at)

    def _narrow(self, life: _Life, mention: Mention, scope: Scope) -> None:
        clause = mention.clause
        if mention.space.is_narrow and clause.looks_ahead and not clause.says(Cue.BESIDES):
            life.said = [
                (earlier, _after_new_case(earlier.clause, old, clause))
                for earlier, old in life.said
            ]
        life.space = life.space.narrowed(
            replace(mention.space, shape=None) if life.space.shape is not None else mention.space
        )
        if mention.space != Space() or mention.denied:
            life.said.append((mention, scope))

    def _end_suppositions(self, at: int) -> None:
        for life in (life for lives in self._lives.values() for life in lives):
            for i, (mention, scope) in enumerate(life.said):
                supposed = mention.clause.is_hypothesis or scope.sure.stop != END
                if (
                    supposed
                    and mention.at < at
                    and not mention.denied
                    and not mention.clause.says(Cue.LASTING)
                ):
                    first = mention is life.first
                    if not first or mention.clause.stance is not Stance.RANGING:
                        life.said[i] = (
                            mention,
                            _ended(scope, at, lingers=first and not mention.space.traits - KINDS),
                        )

    def _lift(self, denial: Mention) -> None:
        """It is denied of the names that its sentence mentions, or failing those of all."""
        clause = denial.clause
        alive = (life for lives in self._lives.values() for life in lives if _is_alive(life))
        having = [life for life in alive if life.space.traits & denial.denied]
        named = [
            life
            for life in having
            if any(m.clause.sentence is clause.sentence for m, _ in life.said)
        ]
        conditional = clause.stance is Stance.CONDITIONAL and not clause.says(Cue.LIFTING)
        sure = range(clause.start, clause.end if conditional else END)
        if clause.says(Cue.LIFTING, Cue.SUPPOSING, Cue.CONDITIONAL, Cue.AFRESH):
            for life in named or having:
                life.said.append((denial, Scope(sure)))

    def _add_loose(self, mention: Mention) -> None:
        """ "Without symmetry" is said of every name. Any other loose trait may be said of any."""
        clause, limits = mention.clause, mention.space.limits
        near = clause.before[-4:]
        if not limits.traits - {Trait.UNKNOWN} and not mention.denied:
            return
        if mention.denied or has_cue(near, Cue.LIFTING, Cue.DENYING):
            self._lift(replace(mention, space=Space(), denied=mention.denied or limits.traits))
        else:
            lasting = clause.says(Cue.LASTING) or has_cue(near, Cue.EVERY)
            end = END if lasting else self._outline.supposed_until(mention.at)
            self._unread.append(
                UnreadCondition(
                    span=mention.span,
                    origin=mention.origin,
                    scope=Scope(range(clause.start, end)),
                    bearing=Bearing.TRAITS,
                    space=limits,
                )
            )


def _after_new_case(earlier: Clause, scope: Scope, new: Clause) -> Scope:
    """The scope of what was said earlier, once each case has ended the one before it."""
    afresh, instead = new.says(Cue.AFRESH), new.says(Cue.INSTEAD)
    conditional = new.stance is Stance.CONDITIONAL
    if (earlier.sentence is new.sentence and earlier.start == new.start) or not (
        afresh or conditional
    ):
        return scope
    was_a_case = earlier.stance is Stance.CONDITIONAL and scope.sure.stop <= new.start
    if instead or (scope.sure.stop != END and (afresh or was_a_case)):
        return _ended(scope, new.start, lingers=not (conditional or instead))
    return scope


def _ended(scope: Scope, at: int, lingers: bool) -> Scope:
    sure = range(scope.sure.start, min(scope.sure.stop, at))
    if lingers:
        return Scope(sure, range(at, max(scope.sure.stop, scope.possible.stop)))
    return Scope(sure, range(scope.possible.start, min(scope.possible.stop, at)))


def _is_alive(life: _Life) -> bool:
    return life.declaration.scope.sure.stop == END


def _role(declaration: Declaration) -> tuple[str, Pattern, bool]:
    return declaration.name, declaration.pattern, declaration.is_written_above


def _has_noun(mention: Mention) -> bool:
    """ "A symmetric matrix" has one, though "symmetric" alone implies as much."""
    is_kind = mention.free and mention.space.rank is not None
    return is_kind and mention.clause.says(Cue.KIND)


def _was_denied(mention: Mention, life: _Life) -> bool:
    """Of a name that was called arbitrary, "since it is symmetric" is a slip, and no fact."""
    in_force = [m for m, scope in life.said if mention.at in scope.sure]
    return mention.space.is_narrow and any(
        m.denied & mention.space.traits
        or (
            Trait.GENERAL in m.space.traits
            and not m.space.is_narrow
            and m.clause.sentence is not mention.clause.sentence
        )
        for m in in_force[-1:]
    )


def _left_open(mention: Mention) -> Open:
    space, found = mention.space, Open.NOTHING
    stated = (
        space.rank is not None
        or space.is_function
        or Trait.REAL in space.traits
        or Trait.GENERAL in space.traits
    )
    conditional = mention.clause.stance is Stance.CONDITIONAL
    if not stated and (not space.is_narrow or conditional):
        found |= Open.DOMAIN
    if not mention.free:
        found |= Open.VALUE
    return found
