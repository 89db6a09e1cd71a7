"""Words and signs that stand for an equation: an eigenpair, and two orthogonal vectors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from verify.context.clauses import Clauses
from verify.context.facts import Condition, Origin, Scope
from verify.context.outline import Outline
from verify.context.sentences import INLINE, Sentence
from verify.context.worded import names_at, placed
from verify.source.passages import Passage
from verify.syntax.tokens import Token
from verify.syntax.tree import ZERO, Apply, Node, Symbol
from verify.syntax.trees import equation, product_of

Formulas = Mapping[Passage, Sequence[Token]]
_BETWEEN = {"is", "be", "a", "an", "the", "its", "any", "unit", "nonzero", "corresponding"}


def tying_conditions(
    sentences: Sequence[Sentence], formulas: Formulas, outline: Outline, clauses: Clauses
) -> Iterator[Condition]:
    for sentence in sentences:
        for at, left, right in (*_eigenpairs(sentence, formulas), *_orthogonal(sentence, formulas)):
            word = sentence.words[at]
            clause = clauses.at(word.start)
            if clause.looks_ahead and not (clause.denied or clause.unsure):
                relation = placed(equation(left, right), Symbol("", start=word.start))
                yield Condition(
                    span=(sentence.words[0].start, word.end),
                    origin=Origin.PROSE,
                    scope=Scope(range(clause.start, outline.supposed_until(word.start))),
                    relation=relation,
                )


def _eigenpairs(sentence: Sentence, formulas: Formulas) -> Iterator[tuple[int, Node, Node]]:
    words = sentence.texts
    if not {"eigenvector", "eigenvalue"} <= set(words):
        return
    places = [words.index("eigenvector"), words.index("eigenvalue")]
    owners = [at + 2 for at in places if words[at + 1 : at + 3] == ["of", INLINE]]
    named = [*(_named_by(words, at) for at in places), *owners[:1]]
    found = [names_at(sentence, at, formulas) for at in named]
    if list(map(len, found)) == [1, 1, 1]:
        (vector,), (value,), (matrix,) = found
        yield max(named), product_of([matrix, vector]), product_of([value, vector])


def _named_by(words: Sequence[str], noun: int) -> int:
    """The formula just after a noun, or else its subject."""
    if words[noun + 1 : noun + 2] == [INLINE]:
        return noun + 1
    return max((at for at in range(noun) if words[at] not in _BETWEEN), default=-1)


def _orthogonal(sentence: Sentence, formulas: Formulas) -> Iterator[tuple[int, Node, Node]]:
    """Between other names, the same sign says that they are independent."""
    if any(word.startswith(("independen", "random")) for word in sentence.texts):
        return
    for at, word in enumerate(sentence.words):
        match [token.text for token in formulas.get(word.passage, ())] if word.passage else []:
            case [one, r"\perp", other] if all(_is_a_vector(name) for name in (one, other)):
                yield at, Apply("inner", (Symbol(one), Symbol(other))), ZERO


def _is_a_vector(name: str) -> bool:
    return name.startswith((r"\mathbf{", r"\vec{")) and name.islower()
