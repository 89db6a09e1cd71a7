"""Each place where a note says something of a name, in a formula or in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from verify.context.clauses import Clause, Clauses, Stance
from verify.context.declarations import Declared, constraint_in, declared_by, is_counter, named
from verify.context.entries import Contents, Entry
from verify.context.facts import Origin, Span
from verify.context.items import items_of
from verify.context.names import defines
from verify.context.outline import Outline
from verify.context.prose import Antecedents, Said, said_in
from verify.context.sentences import Sentence
from verify.context.spaces import Space
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.conventions.words import Cue
from verify.problems import Unreadable, contained
from verify.source.passages import Passage
from verify.syntax.lexicon import BOUNDS, ONES, RELATIONS, bold, is_name
from verify.syntax.reasons import Skip, Skipped
from verify.syntax.rows import relations_in
from verify.syntax.tokens import Token, closing, split, text_at
from verify.syntax.tree import Symbol


@dataclass(frozen=True)
class Mention:
    symbol: Symbol | None  # None for a trait that is named with no symbol
    space: Space
    span: Span
    origin: Origin
    clause: Clause
    denied: frozenset[Trait] = frozenset()
    free: bool = True  # the words leave no room for a definition elsewhere
    in_comment: bool = False
    formula: str = ""
    argument: tuple[Token, ...] = ()
    tied_to: frozenset[str] = frozenset()

    @property
    def at(self) -> int:
        return self.span[0]


class Mentions:
    """`declaring` are the statements that do nothing but declare."""

    def __init__(
        self, contents: Contents, sentences: Sequence[Sentence], outline: Outline, clauses: Clauses
    ) -> None:
        self.found: list[Mention] = []
        self.declaring: set[Entry] = set()
        self.conditions: list[tuple[Entry, list[Token]]] = []  # beside statements, and no mentions
        self.skipped: list[Skipped] = []
        self.problems: list[Unreadable] = []
        self._contents, self._outline, self._clauses = contents, outline, clauses
        self._heads = [e for e in contents.entries if defines(e.statement) and _has_one_name(e)]
        self._letters = {e.statement.tokens[0].text for e in self._heads}
        self._subjects: dict[Passage, list[Declared]] = {}
        for entry in contents.entries:
            with contained(entry.start, self.problems):
                self._read_formula(entry)
        antecedents = Antecedents()
        for sentence in sentences:
            with contained(sentence.start, self.problems):
                items = items_of(sentence, contents.formulas, self._subjects)
                for said in said_in(items, antecedents):
                    self.found += self._from_prose(said)
        self.found.sort(key=lambda mention: mention.at)

    def _read_formula(self, entry: Entry) -> None:
        statement, passage = entry.statement, entry.passage
        clause = self._clauses.at(passage.outer[0])
        if passage.kind != "inline":
            clause = replace(clause, start=min(clause.start, passage.start))
        for condition in statement.conditions:
            declared = self._declared_by(condition, entry) or []
            if declared and all(
                d.space.shape is not None or d.symbol.name not in self._letters for d in declared
            ):
                self._add(
                    declared,
                    (condition[0].start, condition[-1].end),
                    Clause(passage.start, passage.end),
                    entry,
                )
            else:
                self.conditions.append((entry, condition))
        is_step = statement.no_claim or statement.implies or statement.is_implied
        declared_here = None if is_step else self._declared_by(statement.tokens, entry)
        if declared_here is None and not is_step:
            declared_here = self._constraint(entry, clause)
        if declared_here and self._is_a_bound_to_check(entry, declared_here):
            declared_here = None
        if declared_here is not None:
            self.declaring.add(entry)
        if passage.kind != "inline":
            self._add(declared_here or [], entry.span, clause, entry)
        elif found := declared_here or self._names(statement.tokens):
            self._subjects.setdefault(passage, []).extend(found)
            self._letters |= {d.symbol.name for d in found if declared_here}

    def _is_a_bound_to_check(self, entry: Entry, declared: Sequence[Declared]) -> bool:
        """A display such as `L \\ge 0`, of a name that has a formula."""
        defined = {e.statement.tokens[0].text for e in self._heads if e.start < entry.start}
        bounds = {token.text for token in entry.statement.relations} <= BOUNDS
        return bounds and entry.passage.kind == "display" and declared[0].symbol.name in defined

    def _add(self, declared: Sequence[Declared], span: Span, clause: Clause, entry: Entry) -> None:
        in_comment = entry.passage.kind == "comment"
        clause = Clause(span[0], span[1]) if in_comment else clause
        self._letters |= {d.symbol.name for d in declared}
        self.found += [
            Mention(
                d.symbol, d.space, span, Origin.WRITTEN, clause, d.denied, in_comment=in_comment
            )
            for d in declared
        ]

    def _declared_by(self, tokens: list[Token], entry: Entry) -> list[Declared] | None:
        try:
            return declared_by(tokens, self._letters)
        except Unreadable as problem:
            if entry.passage.kind == "comment":
                self.problems.append(problem)
            else:
                signs = [token.start for token in relations_in(tokens)] or [problem.at]
                self.skipped += [Skipped(at, Skip.NO_DECLARATION, problem.message) for at in signs]
                names, *sets = split(tokens, *RELATIONS)
                # A set that is spelled out may be what a link rests on.
                spelled_out = sets and sets[0] and not is_name(sets[0][0].text)
                if spelled_out and not is_a(tokens[0].text, Custom.INDEX):
                    return self._names_in_an_unknown_set(names)
            return []

    def _names_in_an_unknown_set(self, tokens: list[Token]) -> list[Declared]:
        unknown = Space.of(Trait.UNKNOWN)
        return [replace(declared, space=unknown) for declared in self._names(tokens) or ()]

    def _constraint(self, entry: Entry, clause: Clause) -> list[Declared] | None:
        """Said of a defined name, or drawn as a conclusion, `A = A^T` is a claim."""
        found = constraint_in(entry.statement.tokens)
        if not found:
            return None
        spellings = (found.symbol.name, bold(found.symbol.name))
        end = self._outline.end(entry.start)
        definers = [
            e
            for e in self._heads
            if e is not entry and e.start < end and e.statement.tokens[0].text in spellings
        ]
        elsewhere = all(
            self._outline.section(e.start) < self._outline.section(entry.start) for e in definers
        )
        if definers and not (elsewhere and clause.looks_ahead):
            return None
        if entry.passage.kind == "display" and not entry.statement.is_aside:
            imposed = clause.follows(
                Cue.SUPPOSING, Cue.CONSTRAINING, Cue.CONDITIONAL, Cue.EXPLAINING
            )
            return [found] if imposed or entry.statement.explains else None
        return None if clause.stance is Stance.CONCLUDED else [found]

    def _names(self, tokens: list[Token]) -> list[Declared] | None:
        """A formula that is only `A`, `x, y` or `f(x)`."""
        if len(tokens) > 60 or any(token.text in RELATIONS for token in tokens[:3]):
            return None
        opener = next((i for i, token in enumerate(tokens) if token.text == "("), None)
        try:
            if (
                opener
                and text_at(tokens, opener - 1) not in ("^", "{")
                and closing(tokens, opener) == len(tokens) - 1
            ):
                tokens = tokens[:opener]
            # Only a declaration makes one name of several letters.
            return named(tokens, Space(), [token.text for token in tokens])
        except Unreadable:
            return None

    def _from_prose(self, said: Said) -> Iterator[Mention]:
        words, declared = said.description, said.declared
        clause = self._clauses.at(said.item.start)
        own = declared.space if declared else Space()
        is_family = declared is not None and any(
            is_counter(s) for s in declared.symbol.find(Symbol)
        )
        written = own != Space() or bool(declared and declared.denied)
        if not (written or is_family or words.says_anything or words.free):
            return
        if declared and declared.symbol.name in ONES and not (written or words.formula):
            return  # whatever the words, it is a vector of ones
        items = [said.item, *(words.items if words.says_anything else ())]
        span = min(item.start for item in items), max(item.end for item in items)
        tied = {t.text for item in words.tied_to for t in item.tokens if is_name(t.text)}
        extra = words.space.without([Trait.UNKNOWN, Trait.ORTHOGONAL]) if tied else words.space
        single = any(item.text in ("a", "an") for item in words.items)
        if is_family and single and extra.rank == 1 and not clause.says(Cue.EVERY):
            extra = replace(extra.limits, shape=())  # its members are the entries of one vector
        space, denied = (
            own.narrowed(extra),
            frozenset(words.denied) | (declared.denied if declared else frozenset()),
        )
        called = [token.text for token in said.item.tokens][-1:] == [")"] and own == Space()
        if called and declared and not words.formula and not space.is_function:
            space = replace(space, traits=space.traits | {Trait.FUNCTION})
        if clause.denied:
            space, denied = space.kind, denied | _narrowing_traits(space)
        elif clause.unsure and (space.is_narrow or denied):
            space, denied = space.kind.narrowed(Space.of(Trait.UNKNOWN)), frozenset()
        yield Mention(
            declared.symbol if declared else None,
            space,
            span,
            Origin.WRITTEN if written and not words.says_anything else Origin.PROSE,
            clause,
            denied,
            free=written
            or words.free
            or (clause.looks_ahead and not any(i.text == "the" for i in words.items))
            or bool(space.traits & {Trait.CONSTANT, Trait.GENERAL, Trait.REAL}),
            formula=words.formula,
            argument=words.argument.tokens if words.argument else (),
            tied_to=frozenset(tied),
        )


def _narrowing_traits(space: Space) -> frozenset[Trait]:
    """The strongest traits of a space. To deny that A is definite leaves it symmetric."""
    traits = space.limits.traits
    strongest = {t for t in traits if not any(t in Space.of(o).traits for o in traits - {t})}
    bounded = (
        {Trait.PROBABILITY} if (space.low, space.high) != (Space().low, Space().high) else set()
    )
    return frozenset(strongest | bounded)


def _has_one_name(entry: Entry) -> bool:
    """Whether the left side is a name, perhaps with subscripts, and no formula."""
    left = entry.statement.sides[0]
    return bool(left) and is_name(left[0].text) and text_at(left, 1) in ("", "_", "(")
