"""Links that hold up to a constant, or a constant factor: which they are, and in what variable."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from verify.context.overloads import parameter_name
from verify.context.parsed import Parsed
from verify.context.sentences import INLINE, Sentence
from verify.context.worded import names_at
from verify.conventions.words import Cue, cue_before, is_cue
from verify.source.passages import Passage
from verify.syntax.lexicon import word_of
from verify.syntax.tokens import Token
from verify.syntax.tree import Add, Apply, Call, Negate, Node, Symbol
from verify.syntax.trees import name_of, random_arguments


def with_constants(
    statements: Sequence[Parsed],
    sentences: Sequence[Sentence],
    formulas: Mapping[Passage, Sequence[Token]],
) -> list[Parsed]:
    starts = [sentence.start for sentence in sentences]

    def read(statement: Parsed) -> Parsed:
        sides = tuple(map(_without_constant, statement.sides))
        equal = [i for i, sign in enumerate(statement.signs) if sign == "="]
        loose = {i for i in equal if sides[i : i + 2] != statement.sides[i : i + 2]}
        loose |= set(equal) if statement.clause.says(Cue.LOOSELY) else set()
        if not loose and r"\propto" not in statement.signs:
            return statement
        sentence = sentences[max(bisect_right(starts, statement.start) - 1, 0)]
        varied = _named_in(sentence, formulas) or _arguments_of(sides[0])
        return replace(statement, sides=sides, loose=frozenset(loose), varied=tuple(varied))

    return list(map(read, statements))


def _without_constant(side: Node) -> Node:
    if not isinstance(side, Add):
        return side
    kept = [term for term in side.terms if not _is_the_word(term)]
    if len(kept) in (0, len(side.terms)):
        return side
    return kept[0] if len(kept) == 1 else replace(side, terms=tuple(kept))


def _is_the_word(term: Node) -> bool:
    term = term.operand if isinstance(term, Negate) else term
    return is_cue(word_of(name_of(term)), Cue.CONSTANT)


def _named_in(sentence: Sentence, formulas: Mapping[Passage, Sequence[Token]]) -> list[Symbol]:
    texts = sentence.texts
    for at in (at for at in range(len(texts)) if cue_before(texts, at, Cue.VARYING)):
        listed = takewhile(lambda text: text in (INLINE, ",", "and", "or"), texts[at:])
        places = range(at, at + len(list(listed)))
        if names := [name for place in places for name in names_at(sentence, place, formulas)]:
            return names
    return []


def _arguments_of(side: Node) -> list[Symbol]:
    """Of the function or the density on the left."""
    while isinstance(side, Negate) or (isinstance(side, Apply) and side.function == "log"):
        side = side.children[0]
    arguments = random_arguments(side) if isinstance(side, Call) else ()
    return [name for argument in arguments if (name := parameter_name(argument))]
