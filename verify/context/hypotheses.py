"""Formulas in a sentence, such as x \\perp y or h \\ll 1, whose meaning is not imposed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from verify.context.clauses import Clauses, Stance
from verify.context.facts import Bearing, Origin, Scope, UnreadCondition
from verify.context.outline import Outline
from verify.context.sentences import Sentence
from verify.context.ties import Formulas
from verify.syntax.lexicon import commands, is_name
from verify.syntax.tokens import Token, outside_brackets, past_indices

_OF_A_SIZE = commands("ll gg lll ggg approx simeq lesssim gtrsim to")
_OF_A_PAIR = commands("perp | mid nmid sim cong asymp") | {"|"}  # \parallel is spelled \|


def unread_hypotheses(
    sentences: Sequence[Sentence], formulas: Formulas, outline: Outline, clauses: Clauses
) -> Iterator[UnreadCondition]:
    """Each bears on its sentence, or lasts as a supposition does."""
    for sentence in sentences:
        for word in sentence.words:
            if not (word.passage and word.passage.kind == "inline"):
                continue
            names, clause = _tied(formulas.get(word.passage, ())), clauses.at(word.start)
            if not names or clause.denied:
                continue
            lasts = clause.stance in (Stance.SUPPOSED, Stance.INTRODUCED)
            end = outline.supposed_until(word.start) if lasts else sentence.end
            yield UnreadCondition(
                span=(word.start, word.end),
                origin=Origin.WRITTEN,
                scope=Scope(range(sentence.start, end)),
                bearing=Bearing.PAIRS if len(names) > 1 else Bearing.SIZE,
                subject=names[0],
                names=frozenset(names),
            )


def _tied(tokens: Sequence[Token]) -> list[str]:
    """The name that it is about, and the one that it ties to it, if that is needed."""
    outer = {token.text: at for at, token in outside_brackets(tokens)}
    sign = next((text for text in outer if text in {*_OF_A_SIZE, *_OF_A_PAIR, r"\in"}), None)
    is_a_map = ":" in outer  # f: X \to Y
    if sign is None or is_a_map or [token.text for token in tokens].count(sign) > 1:
        return []
    left, right = _names(tokens[: outer[sign]]), _names(tokens[outer[sign] + 1 :])
    if len(left) != 1 or sign in _OF_A_SIZE:
        return left if len(left) == 1 else []
    if sign == r"\in":  # a set that is made of another name, as N(A) is
        is_made = len(right) == 2 and tokens[outer[sign] + 1].text == right[0]
        return [*left, right[1]] if is_made and "^" not in outer else []
    return left + right if len(right) == 1 else []


def _names(tokens: Sequence[Token]) -> list[str]:
    """Not those in subscripts."""
    found, at = [], 0
    while at < len(tokens):
        found += [tokens[at].text] if is_name(tokens[at].text) else []
        at = past_indices(tokens, at + 1)
    return found
