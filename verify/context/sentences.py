"""The prose of a note as sentences, in which each formula is one word."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from verify.conventions.words import words_in
from verify.source.passages import Document, Passage

INLINE, DISPLAY = "$", "$$"

# A list item or a row of a table goes on with the sentence that leads to it.
_ITEM = re.compile(r"(?m)^[ \t>]*(?:[-*+]|\d{1,2}[.)]|\|)(?=\s)|\\item\b")
_CELL = re.compile(r"[|—]| -{1,3} | – ")
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_FULL_STOP = re.compile(
    r"(?<!\\right)(?<!\.)[.。](?:\s|\}|\\\\|\\[,;!]|\\(?:end|label|tag)\*?\{[^{}]*\}|\\no\w+|\\qed\w*)*$"
)
_MOST_WORDS = 400  # in a sentence


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    passage: Passage | None = None
    capital: bool = False


@dataclass(frozen=True, eq=False)
class Sentence:
    words: tuple[Word, ...]
    opens_paragraph: bool = False
    is_heading: bool = False

    @cached_property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end

    def position(self, at: int) -> int:
        """Of the word at an offset."""
        return max(bisect_right(self.words, at, key=lambda word: word.start) - 1, 0)


def sentences_of(document: Document) -> list[Sentence]:
    text, found = document.source.text, list[Sentence]()
    edges = sorted(at for heading in document.headings for at in (heading.start, heading.end))
    words, opens, last = list[Word](), True, None
    for word in _words(document):
        gap = _BLANK_LINE.search(text, last.end, word.start) if last else None
        part = bisect_right(edges, word.start)
        crosses = last is not None and part != bisect_right(edges, last.start)
        if (
            last
            and words
            and (crosses or len(words) > _MOST_WORDS or _ends(document, last, word, bool(gap)))
        ):
            found.append(Sentence(tuple(words), opens, bisect_right(edges, last.start) % 2 == 1))
            words, opens = [], crosses or bool(gap and last.text != DISPLAY)
        if words or word.text not in ".;:)":
            words.append(word)
        last = word
    if last and words:
        found.append(Sentence(tuple(words), opens, bisect_right(edges, last.start) % 2 == 1))
    return found


def _ends(document: Document, last: Word, word: Word, paragraph: bool) -> bool:
    """Whether a sentence ends between two words. After a display, authors leave the stop out."""
    if last.passage and _FULL_STOP.search(
        document.maths, max(last.passage.start, last.passage.end - 200), last.passage.end
    ):
        return True
    return last.text == "." or (word.capital and (paragraph or last.text == DISPLAY))


def _words(document: Document) -> list[Word]:
    formulas = [
        Word(DISPLAY if passage.kind == "display" else INLINE, *passage.outer, passage)
        for passage in document.passages
        if passage.kind in ("display", "inline")
    ]
    return sorted([*formulas, *_prose(document)], key=lambda word: word.start)


def _prose(document: Document) -> Iterator[Word]:
    prose, text = document.prose, document.source.text
    # Blanked formulas look like indentation, so items are sought in the text itself.
    items = [m for m in _ITEM.finditer(text) if prose[m.end() - 1] != " "]
    marks = {at for match in items for at in range(*match.span())}
    yield from (Word(";", match.end() - 1, match.end()) for match in items)
    yield from (
        Word(":", *m.span())
        for m in _CELL.finditer(prose)
        if m.end() - 2 not in marks and m.start() not in marks
    )
    for word, start, end in words_in(prose):
        if start not in marks:
            yield Word(word, start, end, capital=prose[start].isupper())
