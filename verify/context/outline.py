"""The sections of a note, which bound how far a fact reaches."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from verify.context.facts import END
from verify.context.proofs import Proofs, environments, only_answers
from verify.context.sentences import INLINE, Sentence
from verify.conventions.words import Cue, cue_at, has_cue
from verify.source.passages import Document, Heading

_LOWEST = 7  # the level of a part such as "**Example 2.**"
_OPENING = 6  # words of a sentence
_SET_OFF = re.compile(r"(?:\*\*|__|\\textbf\{|\\textit\{|\\emph\{|[*_])[ (\d.)]*$")


class Outline:
    def __init__(self, document: Document, sentences: Sequence[Sentence]) -> None:
        self._headings = [Heading(0, 0, 0), *_beginnings(document, sentences)]
        self._starts = [heading.start for heading in self._headings]
        self._displays = [p.start for p in document.passages if p.kind == "display"]
        self.general_cases = [s.start for s in sentences if _turns_to_the_general_case(s)]
        self.proofs = Proofs(document, sentences)
        self._on_matrices = {
            self.section(s.start) for s in sentences if has_cue(s.texts, Cue.MATRICES)
        }
        self._notation = {
            self.section(s.start)
            for s in sentences
            if s.is_heading and has_cue(s.texts, Cue.NOTATION)
        }

    def section(self, at: int) -> int:
        """Its number. A heading starts one, whatever its level."""
        return max(bisect_right(self._starts, at) - 1, 0)

    def start(self, at: int) -> int:
        return self._starts[self.section(at)]

    def end(self, at: int) -> int:
        later = self.section(at) + 1
        return self._starts[later] if later < len(self._starts) else END

    def supposed_until(self, at: int) -> int:
        """The next heading, or a turn to the general case.

        What precedes all of a section's displays covers its subsections too.
        """
        end, number = self.end(at), self.section(at)
        if not self.has_display(self.start(at), end):
            level = self._headings[number].level
            end = next((h.start for h in self._headings[number + 1 :] if h.level <= level), END)
        return min(end, self.next_general_case(at))

    def next_general_case(self, at: int) -> int:
        return next((start for start in self.general_cases if start > at), END)

    def theorem_proved_at(self, at: int) -> range:
        """What the last proof to have begun sets out to show."""
        begun = bisect_right(self.proofs.starts, at)
        proof = self.proofs.starts[begun - 1] if begun else 0
        return range(self.start(proof - 1), proof)

    def has_display(self, start: int, end: int) -> bool:
        return bisect_right(self._displays, end) > bisect_right(self._displays, start)

    def speaks_of_matrices(self, at: int) -> bool:
        return self.section(at) in self._on_matrices

    def is_notation(self, at: int) -> bool:
        return self.section(at) in self._notation


def _beginnings(document: Document, sentences: Sequence[Sentence]) -> list[Heading]:
    """All headings but those that answer the one before. A second solution is of another task."""
    titles = [sentence for sentence in sentences if sentence.is_heading]

    def answers(heading: Heading) -> bool:
        first, last = (
            bisect_left(titles, at, key=lambda title: title.start)
            for at in (heading.start, heading.end)
        )
        return first < last and all(map(only_answers, titles[first:last]))

    found = sorted([*document.headings, *_parts(document, sentences)], key=lambda h: h.start)
    pairs = pairwise([Heading(0, 0, 0), *found])
    return [heading for before, heading in pairs if answers(before) or not answers(heading)]


def _parts(document: Document, sentences: Sequence[Sentence]) -> list[Heading]:
    """Theorems, examples and their like, where the author sets them off."""
    text = document.source.text
    starts = environments(text, Cue.PART)
    starts += [
        sentence.start
        for sentence in sentences
        if sentence.opens_paragraph
        and not sentence.is_heading
        and cue_at(sentence.texts, 0, Cue.PART)
        and _SET_OFF.search(text, max(sentence.start - 16, 0), sentence.start)
    ]
    return [Heading(start, start, _LOWEST) for start in starts]


def _turns_to_the_general_case(sentence: Sentence) -> bool:
    words = sentence.texts
    opening = range(len(words) if sentence.is_heading else min(len(words), _OPENING))
    if any(cue_at(words, at, Cue.IN_GENERAL) for at in opening):
        return True
    names_nothing = INLINE not in words and not has_cue(words, Cue.BESIDES)
    lifts = has_cue(words, Cue.LIFTING) and has_cue(words, Cue.SUPPOSING)
    return names_nothing and lifts and not has_cue(words, Cue.ASIDE)
