"""A sentence as the items of a small grammar: each phrase that the tables know is one item."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from verify.context.declarations import Declared
from verify.context.sentences import INLINE, Sentence
from verify.context.sets import set_of, shape_in
from verify.context.sizes import Size
from verify.context.spaces import ANYTHING, Space
from verify.conventions import phrases
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Part, Trait
from verify.conventions.words import CUES, Cue, Phrase, cue_at, cue_before, starting
from verify.problems import Unreadable
from verify.source.passages import Passage
from verify.syntax.lexicon import RELATIONS
from verify.syntax.tokens import Token, spelled


class Kind(Enum):
    SUBJECT = auto()  # a formula that names or declares
    MATHS = auto()  # any other formula
    TRAIT = auto()
    ROLE = auto()
    PART = auto()
    FORMULA = auto()  # such as "logistic"
    SET = auto()  # or a shape
    LENGTH = auto()
    ARTICLE = auto()
    COPULA = auto()
    HAVING = auto()
    PREPOSITION = auto()
    JOINING = auto()
    PUNCTUATION = auto()
    DENYING = auto()
    POSSIBLY = auto()
    FILLER = auto()
    HARMLESS = auto()
    CUE = auto()  # opens another clause
    UNKNOWN = auto()


ADJECTIVES = (
    Kind.TRAIT,
    Kind.SET,
    Kind.LENGTH,
    Kind.DENYING,
    Kind.POSSIBLY,
    Kind.FILLER,
    Kind.HARMLESS,
)
IN_A_PHRASE = (*ADJECTIVES, Kind.ROLE, Kind.PART, Kind.FORMULA, Kind.UNKNOWN, Kind.ARTICLE)


@dataclass(frozen=True)
class Item:
    kind: Kind
    words: Phrase
    start: int
    end: int
    capital: bool = False
    declared: tuple[Declared, ...] = ()
    tokens: tuple[Token, ...] = ()
    space: Space = ANYTHING

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def traits(self) -> frozenset[Trait]:
        return phrases.DESCRIPTIONS.get(self.words) or phrases.ROLES.get(self.words, frozenset())

    @property
    def part(self) -> Part | None:
        return phrases.PARTS.get(self.words)


_OPENS_A_CLAUSE = (Cue.INTRODUCING, Cue.SUPPOSING, Cue.CONCLUDING, Cue.REASONING, Cue.CHOOSING)
# Of phrases that are equally long, the first here wins.
_TABLES = {
    Kind.FORMULA: frozenset(phrases.FORMULAS),
    Kind.TRAIT: frozenset(phrases.DESCRIPTIONS),
    Kind.ROLE: frozenset(phrases.ROLES),
    Kind.PART: frozenset(phrases.PARTS),
    Kind.DENYING: CUES[Cue.DENYING],
    Kind.POSSIBLY: CUES[Cue.POSSIBLY],
    Kind.ARTICLE: CUES[Cue.ARTICLE] - {("that",)},
    Kind.COPULA: CUES[Cue.COPULA],
    Kind.HAVING: CUES[Cue.HAVING],
    Kind.PREPOSITION: CUES[Cue.PREPOSITION],
    Kind.JOINING: CUES[Cue.JOINING],
    Kind.FILLER: CUES[Cue.FILLER],
    Kind.HARMLESS: phrases.HARMLESS | phrases.INDEPENDENT | phrases.SIZE_WORDS,
    Kind.CUE: frozenset(p for c in _OPENS_A_CLAUSE for p in CUES[c] if len(p) == 1)
    | CUES[Cue.LASTING]
    | CUES[Cue.AFRESH] - {("new",), ("second",), ("different",), ("next",)},
}
_NUMERALS = {"two": "2", "three": "3", "four": "4"}
_AS_WORDS = {"0": "0", "1": "1", "+1": "1", "-1": "minusone"}
_BY = ("by", "x", "×")


def items_of(
    sentence: Sentence,
    formulas: Mapping[Passage, Sequence[Token]],
    subjects: Mapping[Passage, Sequence[Declared]],
) -> list[Item]:
    return list(_Itemiser(sentence, formulas, subjects).items())


class _Itemiser:
    def __init__(
        self,
        sentence: Sentence,
        formulas: Mapping[Passage, Sequence[Token]],
        subjects: Mapping[Passage, Sequence[Declared]],
    ) -> None:
        self._words, self._subjects = sentence.words, subjects
        self._tokens = [
            tuple(formulas.get(w.passage, ())) if w.passage and w.text == INLINE else ()
            for w in sentence.words
        ]
        # "sums to $1$" is a phrase like any other.
        self._texts = [
            _AS_WORDS.get(spelled(tokens), word.text)
            for word, tokens in zip(sentence.words, self._tokens, strict=True)
        ]

    def items(self) -> Iterator[Item]:
        at = 0
        while at < len(self._words):
            item = self._phrase(at, longer_than=1) or self._measure(at) or self._single(at)
            yield item
            at += len(item.words)

    def _item(self, kind: Kind, at: int, count: int = 1) -> Item:
        first, last = self._words[at], self._words[at + count - 1]
        words = tuple(self._texts[at : at + count])
        return Item(kind, words, first.start, last.end, first.capital, tokens=self._tokens[at])

    def _phrase(self, at: int, longer_than: int = 0) -> Item | None:
        lengths = {kind: starting(self._texts, at, table) for kind, table in _TABLES.items()}
        kind = max(lengths, key=lengths.__getitem__)
        return self._item(kind, at, lengths[kind]) if lengths[kind] > longer_than else None

    def _single(self, at: int) -> Item:
        if passage := self._words[at].passage:
            declared = tuple(self._subjects.get(passage, ()))
            return replace(
                self._item(Kind.SUBJECT if declared else Kind.MATHS, at), declared=declared
            )
        verb = cue_before(self._texts, at - 1, Cue.STANDING_FOR) if at > 1 else 0
        if verb and self._texts[at - 1 : at + 1] == [INLINE, "for"]:
            return self._item(Kind.COPULA, at)
        if self._texts[at] in ",;:.()":
            return self._item(Kind.PUNCTUATION, at)
        opens = cue_at(self._texts, at, Cue.CONSTRAINING)
        return self._phrase(at) or self._item(Kind.CUE if opens else Kind.UNKNOWN, at)

    def _measure(self, at: int) -> Item | None:
        """A set, a shape or a length, with the words that show it to be one."""
        texts, tokens = self._texts, self._tokens[at]
        before = texts[at - 1] if at else ""
        after = texts[at + 1] if at + 1 < len(texts) else ""
        if tokens and before in ("in", "from", "of") and (space := _set(tokens)):
            return replace(self._item(Kind.SET, at), space=space)
        length = starting(texts, at + 1, frozenset(phrases.WITH_A_CONSTANT))
        if len(tokens) == 1 and length and self._words[at + 1].start == self._words[at].end + 1:
            trait = phrases.WITH_A_CONSTANT[tuple(texts[at + 1 : at + 1 + length])]
            space = replace(Space.of(trait), constants=frozenset({(trait, tokens[0].text)}))
            return replace(self._item(Kind.SET, at, 1 + length), space=space)
        if spelled(tokens) == r"\pm1":
            return replace(self._item(Kind.SET, at), space=Space.of(Trait.SPIN))
        shape = self._shape(at)
        if len(shape) > 1:
            return replace(self._item(Kind.SET, at), space=Space(shape))
        if not shape:
            return None
        if after in _BY and at + 2 < len(texts) and len(other := self._shape(at + 2)) == 1:
            return replace(self._item(Kind.SET, at, 3), space=Space(shape + other))
        hyphenated = after == "vector" and self._words[at + 1].start == self._words[at].end + 1
        # A length may be a norm.
        counts = not tokens or is_a(tokens[0].text, Custom.SIZE)
        # "Of size n" gives a length, but "the step size η" names a number.
        measures = at > 1 and cue_at(texts, at - 2, Cue.PREPOSITION, Cue.HAVING, Cue.JOINING)
        sized = (before,) in phrases.SIZE_WORDS and (counts or (measures and before != "length"))
        sized = sized and not cue_at(texts, at + 1, Cue.COPULA) if not measures else sized
        described = tuple(texts[at + 1 : at + 2]) in phrases.DESCRIPTIONS
        entries = described and tuple(texts[at + 2 : at + 3]) in phrases.DIMENSIONAL
        plural = (after,) in phrases.ENTRIES or (described and after.endswith("s"))
        if counts and (entries or (before == "of" and plural)):  # n real entries
            return replace(self._item(Kind.LENGTH, at), space=Space(shape))
        if (after,) in phrases.DIMENSIONAL or sized or (hyphenated and counts):
            count = 1 + ((after,) in phrases.DIMENSIONAL)
            return replace(self._item(Kind.LENGTH, at, count), space=Space(shape))
        return None

    def _shape(self, at: int) -> tuple[Size, ...]:
        text, tokens = _NUMERALS.get(self._texts[at], self._texts[at]), self._tokens[at]
        if text.isdecimal() and len(text) < 5:
            return (Size(int(text)),) if int(text) else ()
        if not tokens or len(tokens) > 16 or any(token.text in RELATIONS for token in tokens):
            return ()
        try:
            return shape_in(tokens[1:-1] if tokens[0].text == "(" else tokens, 0)
        except Unreadable:
            return ()


def _set(tokens: Sequence[Token]) -> Space | None:
    if len(tokens) == 1 and "{" not in tokens[0].text:
        return None  # a letter such as R
    try:
        space = set_of(tokens, 0)
    except Unreadable:
        return None
    return space if space.shape else replace(space, shape=None)
