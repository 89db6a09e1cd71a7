"""Gather what a note shows and states of chance, section by section."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from verify.context.chance.facts import Drawn, Independent, Stated
from verify.context.chance.notation import as_moment, density_at, named_law, stem_of
from verify.context.chance.usage import ANY_MEMBER, Usage
from verify.context.clauses import Clauses, Stance
from verify.context.counting import Counting
from verify.context.entries import Contents, Entry
from verify.context.facts import END, NOWHERE, Origin, Scope
from verify.context.mentions import Mention
from verify.context.outline import Outline
from verify.context.parsed import Parsed
from verify.context.randomness.variables import families_in, random_symbols
from verify.context.randomness.wording import Wording, listed_in
from verify.context.sentences import Sentence
from verify.context.vocabularies import Vocabularies
from verify.conventions.laws import Support
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.conventions.words import Cue
from verify.problems import contained
from verify.syntax.lexicon import MOMENTS, RELATIONS
from verify.syntax.parser import parse
from verify.syntax.tokens import Token, split
from verify.syntax.tree import ONE, Call, Node, Symbol, Transpose
from verify.syntax.trees import is_plain, is_relation, name_of, subscripts_of
from verify.syntax.vocabulary import Vocabulary

_REMEMBERED = 40  # statements before a section, whose notation it shares


class Chances:
    def __init__(
        self,
        contents: Contents,
        sentences: Sequence[Sentence],
        outline: Outline,
        clauses: Clauses,
        laws: Mapping[int, frozenset[str]],
    ) -> None:
        self._contents, self._sentences = contents, sentences
        self._outline, self._clauses, self._laws = outline, clauses, laws
        self._usages: dict[int, Usage] = {}

    def scope_at(self, at: int) -> Scope:
        """How far something reaches that is said here. The words may look back to a formula."""
        clause, outline = self._clauses.at(at), self._outline
        start, rest = min(clause.start, at), range(min(clause.start, at), outline.end(at))
        if clause.denied:
            return Scope(NOWHERE)
        if clause.unsure:
            return Scope(NOWHERE, rest)
        if clause.stance is Stance.CONDITIONAL and outline.has_display(outline.start(at), start):
            return Scope(range(start, max(clause.end, at + 1)), rest)
        special = clause.stance is Stance.SUPPOSED and outline.has_display(0, start)
        until = outline.supposed_until(at) if special else END
        return Scope(
            range(start, outline.end(at) if clause.stance is Stance.CONDITIONAL else until)
        )

    def read(
        self,
        statements: Sequence[Parsed],
        vocabularies: Vocabularies,
        counting: Counting,
        mentions: Sequence[Mention],
    ) -> list[Stated]:
        """The facts that need no definitions to be told from claims."""
        wording = Wording(self._contents.formulas, vocabularies, self.scope_at)
        facts: list[Stated] = []
        for sentence in self._sentences:
            with contained(sentence.start, []):
                facts += wording.facts(sentence)
        for statement in statements:
            facts += self._drawn(statement)
        loose: list[Node] = []  # formulas with no relation, such as "the prior $p(z)$"
        for passage, tokens in self._contents.formulas.items():
            with contained(passage.start, []):
                facts += self._independent(tokens, vocabularies)
                laws = self._laws.get(self._outline.section(passage.start), ())
                if tokens and (tokens[0].text in laws or tokens[0].text in MOMENTS):
                    own = split(tokens, *RELATIONS)[0]
                    loose.append(parse(own, vocabularies.at(passage.start)))
        for entry in self._contents.entries:  # ", \quad \epsilon \sim N(0, 1)"
            for tokens in entry.statement.conditions:
                with contained(entry.start, []):
                    facts += self._beside(tokens, entry, vocabularies.at(entry.start))
        facts.sort(key=lambda fact: fact.span[0])
        self._statements, self._facts, self._loose = statements, facts, loose
        self._counting, self._mentions = counting, mentions
        return facts

    def usage(self, at: int) -> Usage:
        section = self._outline.section(at)
        if section not in self._usages:
            self._usages[section] = self._usage(self._outline.start(at), self._outline.end(at))
        return self._usages[section]

    def _usage(self, start: int, end: int) -> Usage:
        earlier = [s for s in self._statements if s.start < start][-_REMEMBERED:]
        own = [s for s in self._statements if start <= s.start < end]
        first = earlier[0].start if len(earlier) == _REMEMBERED else 0
        statements, at = [*own, *earlier], own[0].start if own else start
        facts = [f for f in self._facts if f.span[0] < end and f.scope.sure.stop > start]
        trees = [side for statement in statements for side in statement.sides]
        trees += [tree for tree in self._loose if first <= tree.start < end]
        trees += [v for fact in facts if fact.span[1] > first for v in fact.variables]
        words = " ".join(" ".join(s.texts) for s in self._sentences if first <= s.start < end)

        def counts(node: Node) -> bool:
            usual = is_plain(node) and (
                is_a(node.name, Custom.INDEX) or is_a(node.name, Custom.TIME)
            )
            return usual or node == ANY_MEMBER or self._counting.is_index(node, at)

        usage = Usage(
            self._laws.get(self._outline.section(start), frozenset()), trees, words, counts=counts
        )
        constant = (m for m in self._mentions if Trait.CONSTANT in m.space.traits and m.at < end)
        fixed = {m.symbol.name for m in constant if m.symbol} | self._counting.sizes(at)
        stated = [f for f in facts if not isinstance(f, Independent)]
        random, guessed = random_symbols(statements, stated, usage, fixed)
        drawn = [v for fact in stated if isinstance(fact, Drawn) for v in fact.variables]
        listed = {stem_of(v) for fact in facts for v in fact.variables if subscripts_of(v)}
        vectors = {
            stem_of(v): v for v in drawn if stem_of(v) not in listed and self._is_a_vector(v, facts)
        }
        usage = replace(usage, random=random, guessed=guessed, vectors=vectors)
        return replace(usage, families=families_in(usage, self._counting, self._mentions, at))

    def _is_a_vector(self, name: Node, facts: Sequence[Stated]) -> bool:
        laws = (
            named_law(f.law, True)
            for f in facts
            if isinstance(f, Drawn) and f.law and name in f.variables
        )
        of_vectors = any(named and named.law.support is Support.SIMPLEX for named in laws)
        declared = any(m.symbol == name and m.space.rank for m in self._mentions)
        return of_vectors or declared or r"\mathbf" in name_of(name)

    def with_first_copies(self, statement: Parsed) -> Parsed:
        """Beside i.i.d. X_1, ..., X_n, the X of E[X] is any one of them."""
        facts = (f for f in self._facts if isinstance(f, Independent) and f.identical)
        copies = {
            name_of(v)
            for f in facts
            if statement.start in f.scope.sure
            for v in f.variables
            if subscripts_of(v)
        }

        def first(node: Node) -> Node | None:
            return replace(node, indices=(ONE,)) if is_plain(node) and node.name in copies else None

        def in_moments(node: Node) -> Node | None:
            return node.mapped(lambda part: part.rewritten(first)) if as_moment(node) else None

        if not copies or any(n for side in statement.sides for n in side.find(Transpose)):
            return statement
        return replace(
            statement, sides=tuple(side.rewritten(in_moments) for side in statement.sides)
        )

    def _drawn(self, statement: Parsed) -> Iterator[Stated]:
        if statement.signs[0] == r"\sim":
            names = statement.entry.statement.sides[0]
            at = statement.entry.passage.outer[0]
            scope = self.scope_at(at)
            if not statement.is_inline or statement.clause.follows(Cue.EXPLAINING):
                start = min(scope.sure.start, statement.entry.passage.start)
                scope = replace(scope, sure=range(start, scope.sure.stop)) if scope.sure else scope
            yield from self._with_law(names, statement.sides[1], statement.vocabulary, scope)

    def _beside(
        self, tokens: Sequence[Token], entry: Entry, vocabulary: Vocabulary
    ) -> Iterator[Stated]:
        if len(sides := split(tokens, r"\sim")) == 2:
            scope = Scope(range(entry.passage.start, END))
            yield from self._with_law(sides[0], parse(sides[1], vocabulary), vocabulary, scope)

    def _with_law(
        self, tokens: Sequence[Token], law: Node, vocabulary: Vocabulary, scope: Scope
    ) -> Iterator[Stated]:
        names, given = listed_in(tokens, vocabulary)
        is_law = named_law(law, after_sim=True) or isinstance(law, Symbol | Call)
        if names and is_law and all(isinstance(name, Symbol) for name in names):
            common: dict[str, Any] = {
                "span": (tokens[0].start, law.end),
                "origin": Origin.WRITTEN,
                "scope": scope,
                "variables": names,
            }
            yield Drawn(**common, law=law, given=given)
            text = self._contents.document.source.text[tokens[-1].end : law.start]
            if re.search(r"i\W*i\W*d|ind", text):
                yield Independent(**common, given=given, identical="ind" not in text)

    def _independent(self, tokens: Sequence[Token], vocabularies: Vocabularies) -> Iterator[Stated]:
        """X \\perp Y \\mid Z"""
        sides = [side for side in split(tokens, r"\perp") if side]
        if len(sides) == 2:
            vocabulary, at = vocabularies.at(tokens[0].start), tokens[0].start
            (names, _), (others, given) = (listed_in(side, vocabulary) for side in sides)
            if names and others:
                yield Independent(
                    span=(at, tokens[-1].end),
                    origin=Origin.WRITTEN,
                    scope=self.scope_at(at),
                    variables=names,
                    others=others,
                    given=given,
                )


def with_points(statement: Parsed, laws: Collection[str]) -> Parsed:
    """In `p(x) = N(\\mu, \\sigma^2)` the density is taken at x."""
    left = statement.sides[0]
    if not isinstance(left, Call) or left.function.name not in laws or not left.arguments:
        return statement
    point = left.arguments[0]
    point = point.operands[1] if is_relation(point, "=") else point

    def at_the_point(side: Node) -> Node:
        named = named_law(side, after_sim=isinstance(side, Call) and side.function.name == "N")
        return density_at(named, named.point or point, side) if named else side

    return replace(statement, sides=(left, *map(at_the_point, statement.sides[1:])))
