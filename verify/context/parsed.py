"""The statements of a note, with their sides as trees."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from verify.context.clauses import Clause, Clauses, Stance
from verify.context.entries import Entry
from verify.context.functions import called_as_a_rule
from verify.context.mentions import Mention
from verify.context.names import defines, head_of, stands_bare, word_on_the_left
from verify.context.outline import Outline
from verify.context.vocabularies import Use, Vocabularies
from verify.conventions.words import Cue
from verify.problems import Unreadable, contained
from verify.syntax.lexicon import BIG_OPERATORS, JOINTS, UP_TO_A_CONSTANT, word_of
from verify.syntax.parser import parse
from verify.syntax.tokens import Token, outside_brackets, spaced
from verify.syntax.tree import Add, Call, Node, Symbol, Unparsed
from verify.syntax.trees import is_plain
from verify.syntax.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Parsed:
    entry: Entry
    clause: Clause
    head: Symbol | Call | None  # its left side, if that could be defined
    vocabulary: Vocabulary
    sides: tuple[Node, ...]
    loose: frozenset[int] = frozenset()  # the positions of the links that drop a constant
    varied: tuple[Symbol, ...] = ()  # what a constant or a proportion does not depend on
    has_own_signs: bool = False  # such as a * that the note defines, which no excerpt may forget
    rereadings: tuple[Callable[[Node], Node], ...] = ()  # which an edit of it must go through too

    def reread(self, change: Callable[[Node], Node]) -> Parsed:
        """Itself, if no side changes."""
        sides = tuple(map(change, self.sides))
        if sides == self.sides:
            return self
        return replace(self, sides=sides, rereadings=(*self.rereadings, change))

    @property
    def signs(self) -> tuple[str, ...]:
        texts = (relation.text.replace(":=", "=") for relation in self.relations)
        return tuple(UP_TO_A_CONSTANT if i in self.loose else t for i, t in enumerate(texts))

    @property
    def relations(self) -> list[Token]:
        return self.entry.statement.relations

    @property
    def start(self) -> int:
        return self.entry.start

    @property
    def is_inline(self) -> bool:
        return self.entry.passage.kind == "inline" or self.entry.statement.is_aside

    @property
    def defined(self) -> Symbol | None:
        return self.head.function if isinstance(self.head, Call) else self.head


class Parsing:
    """Left sides come first, since what they name decides how the other sides are read."""

    def __init__(
        self,
        outline: Outline,
        clauses: Clauses,
        mentions: Sequence[Mention],
        laws: Mapping[int, frozenset[str]],
        infer: bool,
    ) -> None:
        self._outline, self._clauses, self._infer = outline, clauses, infer
        self._letters: set[str] = set()  # that stand alone on a left side
        self.guessed_functions: list[tuple[int, Symbol]] = []  # from the start of a section
        self._declared = [
            Use(
                mention.clause.start,
                mention.symbol,
                mention.space.is_function,
                declared=mention.space.is_function
                or mention.space.rank is not None
                or mention.space.is_narrow,
                everywhere=mention.in_comment or not infer or outline.is_notation(mention.at),
            )
            for mention in mentions
            if mention.symbol and not mention.space.is_index
        ]
        self._laws = laws
        self._indices = [Use(m.at, m.symbol) for m in mentions if m.symbol and m.space.is_index]
        self._sizes = {
            (0 if mention.in_comment else mention.at, name)
            for mention in mentions
            for size in (
                *(mention.space.shape or ()),
                *([mention.space.values.last] if mention.space.values else []),
            )
            for name in size.names
        }
        self.vocabularies = self._vocabularies([])

    def statements(self, entries: Sequence[Entry], unheaded: Sequence[Entry]) -> list[Parsed]:
        """`unheaded` are those of the entries that can define nothing."""
        skipped, declared = set(unheaded), self.vocabularies
        self._letters = {e.statement.tokens[0].text for e in entries if _defines_a_letter(e)}
        heads = {
            entry: None if entry in skipped else self._head(entry, declared) for entry in entries
        }
        uses = self._uses(heads)
        self.vocabularies = self._vocabularies(uses)
        found = [self._parsed(entry, head) for entry, head in heads.items()]
        if not self._infer or not (guessed := self._guess_functions(found)):
            return found
        self.guessed_functions = guessed
        self._declared += [
            Use(at, symbol, is_function=True, declared=True) for at, symbol in guessed
        ]
        self.vocabularies = self._vocabularies(uses)
        return [self._parsed(entry, head) for entry, head in heads.items()]

    def _vocabularies(self, uses: Sequence[Use]) -> Vocabularies:
        every = [*self._declared, *self._indices, *uses]
        return Vocabularies(self._outline, every, self._sizes, self._laws)

    def _head(self, entry: Entry, declared: Vocabularies) -> Symbol | Call | None:
        vocabulary = declared.at(entry.span[1])
        values = {name for name in vocabulary.letters if name not in vocabulary.functions}
        with contained(entry.start, []):  # its sides will report the same fault
            word = word_on_the_left(entry.statement, {*vocabulary.letters, *self._letters})
            return head_of(entry.statement, values, [*vocabulary.words, *([word] if word else [])])
        return None

    def _uses(self, heads: dict[Entry, Symbol | Call | None]) -> list[Use]:
        uses = []
        for entry, head in heads.items():
            clause = self._clauses.at(entry.passage.outer[0])
            everywhere = entry.passage.kind == "comment" or not self._infer
            if isinstance(head, Call):
                uses.append(
                    Use(entry.start, head.function, is_function=True, everywhere=everywhere)
                )
            elif head:
                anew = clause.stance is Stance.INTRODUCED and clause.follows(Cue.INTRODUCING)
                uses.append(Use(entry.start, head, ends_function=anew, everywhere=everywhere))
        return uses

    def _guess_functions(self, statements: Sequence[Parsed]) -> list[tuple[int, Symbol]]:
        sections: dict[int, list[Parsed]] = defaultdict(list)
        for statement in statements:
            sections[self._outline.start(statement.start)].append(statement)
        found: list[tuple[int, Symbol]] = []
        for start, own in sections.items():
            trees = [side for statement in own for side in statement.sides]
            vocabulary = own[-1].vocabulary
            # f'(x) = ... defines nothing, if f itself is called.
            primed = {name for name in vocabulary.functions if name.endswith("'")}
            known = {symbol.name for _, symbol in found}
            names = called_as_a_rule(trees, vocabulary.without_functions(primed))
            found += [(start, s) for s in names if s.name not in known]
        return found

    def _parsed(self, entry: Entry, head: Symbol | Call | None) -> Parsed:
        statement = entry.statement
        vocabulary = self.vocabularies.at(statement.tokens[-1].start)
        if isinstance(head, Call):
            own = {p.name for p in head.arguments if is_plain(p) and not word_of(p.name)}
            rest = [token for side in statement.sides[1:] for token in side]
            vocabulary = vocabulary.without_functions({n for n in own if stands_bare(n, rest)})
        starts = [statement.relations[0].start, *(token.start for token in statement.relations)]
        sides = (
            _side(entry, tokens, vocabulary, at)
            for tokens, at in zip(statement.sides, starts, strict=True)
        )
        clause = self._clauses.at(entry.passage.outer[0])
        return Parsed(entry, clause, head, vocabulary, tuple(sides))


def _defines_a_letter(entry: Entry) -> bool:
    return defines(entry.statement) and len(entry.statement.sides[0]) == 1


def _side(entry: Entry, tokens: list[Token], vocabulary: Vocabulary, at: int) -> Node:
    problem, last = entry.statement.problem, entry.statement.tokens[-1]
    if (
        problem
        and tokens
        and (tokens[-1] is last or tokens[0].start <= problem.at <= tokens[-1].start)
    ):
        return Unparsed(problem, f"at {at}", start=at, end=at)
    problems: list[Unreadable] = []
    with contained(at, problems):
        return parse(tokens, vocabulary, at)
    return _in_summands(tokens, vocabulary) or Unparsed(
        problems[0], spaced(tokens) or f"at {at}", start=at, end=at
    )


def _in_summands(tokens: list[Token], vocabulary: Vocabulary) -> Node | None:
    """A side as a sum, with those summands that can be parsed alone."""
    texts = {token.text for token in tokens}
    if texts & {"|", r"\|", r"\dots", r"\lvert", r"\lVert", r"\int", *BIG_OPERATORS}:
        return None  # a sign may then stand inside something
    terms: list[Node] = []
    with suppress(Unreadable):
        cuts = [
            i
            for i, token in outside_brackets(tokens)
            if i
            and token.text in ("+", "-")
            and tokens[i - 1].text not in (*JOINTS, "^", "_", "/", "+", "-")
        ]
        for first, last in pairwise([0, *cuts, len(tokens)]) if cuts else ():
            part, problems = tokens[first + (tokens[first].text == "+") : last], list[Unreadable]()
            with contained(tokens[first].start, problems):
                terms.append(parse(part, vocabulary, tokens[first].start))
            if problems:
                terms.append(
                    Unparsed(
                        problems[0],
                        spaced(part),
                        start=tokens[first].start,
                        end=tokens[last - 1].end,
                    )
                )
    unparsed = any(isinstance(term, Unparsed) for term in terms)
    return Add(tuple(terms), start=tokens[0].start, end=tokens[-1].end) if unparsed else None
