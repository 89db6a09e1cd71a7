"""Where a proof starts, and how far it may use what its theorem supposes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import dropwhile

from verify.context.sentences import Sentence
from verify.conventions.words import Cue, cue_at, has_cue
from verify.source.passages import Document

_ENVIRONMENT = re.compile(r"\\begin\{([A-Za-z]+)\*?\}")
_CLOSING = re.compile(r"\\end\{proof\}|\\(qed|(black)?square|Box)\b|[∎□■]|\bQ\.?E\.?D\b|证毕")
_IDLE = ("of", "the", "this", "to", "sketch", "idea", ".", ":")
_TURNS = (Cue.CONDITIONAL, Cue.IN_GENERAL, Cue.CONVERSE, Cue.DENYING, Cue.LIFTING)


def environments(text: str, cue: Cue) -> list[int]:
    """Where each TeX environment begins whose name is such a cue."""
    return [m.start() for m in _ENVIRONMENT.finditer(text) if cue_at([m[1].lower()], 0, cue)]


def only_answers(heading: Sentence) -> bool:
    """Whether it is "Proof", "Solution" or "Proof of the lemma", and names no other subject."""
    words = _after_its_number(heading)
    rest = (word for word in words[1:] if word not in _IDLE)
    is_general = all(cue_at([word], 0, Cue.PART) for word in rest)
    return is_general and has_cue(words[:1], Cue.PROOF, Cue.ANSWER)


def _after_its_number(sentence: Sentence) -> list[str]:
    return list(dropwhile(lambda word: sentence.is_heading and not word.isalpha(), sentence.texts))


class Proofs:
    def __init__(self, document: Document, sentences: Sequence[Sentence]) -> None:
        self._text, self._sentences = document.source.text, sentences
        said = (s.start for s in sentences if cue_at(_after_its_number(s), 0, Cue.PROOF))
        self.starts = sorted([*environments(self._text, Cue.PROOF), *said])

    def end_of_hypothesis(self, number: int, position: int, section: range) -> int | None:
        """For this word of this sentence, if it is in the "if" of a theorem that is proved next.

        With a second "if" or a converse, it is unclear which part of the proof has it.
        """
        theorem = self._sentences[number]
        if "then" in theorem.texts[:position] or "then" not in theorem.texts[position:]:
            return None
        later = self._sentences[number + 1 :]
        if not (later and any(theorem.end <= at <= later[0].start for at in self.starts)):
            return None
        stated = [w for s in self._sentences[: number + 1] if s.start in section for w in s.texts]
        conditions = sum(bool(cue_at(stated, at, Cue.CONDITIONAL)) for at in range(len(stated)))
        if conditions != 1 or has_cue(stated, Cue.CONVERSE):
            return None
        closing = _CLOSING.search(self._text, theorem.end, min(section.stop, len(self._text)))
        end = closing.end() if closing else section.stop
        for sentence in later:
            if sentence.start >= end or has_cue(sentence.texts, *_TURNS):
                return min(sentence.start, end)
            if cue_at(sentence.texts, 0, Cue.AFRESH):
                return sentence.start
        return end
