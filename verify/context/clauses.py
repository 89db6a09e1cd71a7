"""How the words around a formula or a name put it forward, and how far that reaches."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from verify.context import hedging
from verify.context.outline import Outline
from verify.context.sentences import DISPLAY, INLINE, Sentence
from verify.conventions.words import Cue, cue_at, cue_before, has_cue

_NEAR = 5  # words between a weak cue and what it governs
_BLANK = "just"  # a word that says nothing
_TRANSPARENT = (":", ";", "that", "of", "now", "also", "further", _BLANK)
_BREAKS = (",", ";", ":", "(", "and", "but")


class Stance(Enum):
    MENTIONED = auto()  # "since A is symmetric"
    INTRODUCED = auto()  # "let A be symmetric"
    SUPPOSED = auto()  # "suppose that A is symmetric"
    CONDITIONAL = auto()  # "if A is symmetric"
    RANGING = auto()  # "for symmetric A"
    CONCLUDED = auto()  # "so A is symmetric"


_HYPOTHESES = (Stance.SUPPOSED, Stance.CONDITIONAL, Stance.RANGING)
_STANCES = {
    Cue.SUPPOSING: Stance.SUPPOSED,
    Cue.CONDITIONAL: Stance.CONDITIONAL,
    Cue.INTRODUCING: Stance.INTRODUCED,
    Cue.CHOOSING: Stance.INTRODUCED,
    Cue.RANGING: Stance.RANGING,
    Cue.CONCLUDING: Stance.CONCLUDED,
    Cue.REASONING: Stance.MENTIONED,
}


@dataclass(frozen=True)
class Clause:
    start: int  # from where it bears on formulas
    end: int  # where a condition that it states surely ends
    stance: Stance = Stance.MENTIONED
    sentence: Sequence[str] = ()
    lead: Sequence[str] = ()  # the words from its cue, or from the last display, up to it
    before: Sequence[str] = ()  # the words since the last display
    trailing: bool = False  # it looks back, as "where" does
    denied: bool = False  # "we do not assume that"
    excepted: bool = False  # "unless"
    unsure: bool = False  # it is excepted, is one of several cases, or is only asked about

    @property
    def looks_ahead(self) -> bool:
        return not self.trailing and self.stance not in (Stance.MENTIONED, Stance.CONCLUDED)

    @property
    def is_hypothesis(self) -> bool:
        return self.stance in _HYPOTHESES

    def says(self, *cues: Cue) -> bool:
        return has_cue(self.sentence, *cues)

    def follows(self, *cues: Cue) -> bool:
        """Whether such a cue stands directly before it."""
        end = len(self.before)
        while end and self.before[end - 1] in _TRANSPARENT:
            if cue_before(self.before, end, *cues):
                return True
            end -= 1
        return bool(cue_before(self.before, end, *cues))


class Clauses:
    """`equations` are the offsets at which formulas with an `=` start, and `disjunctions` those
    of inline ones with an "or".
    """

    def __init__(
        self,
        sentences: Sequence[Sentence],
        outline: Outline,
        equations: set[int],
        disjunctions: set[int],
    ) -> None:
        self._sentences, self._outline, self._equations = sentences, outline, equations
        self._disjunctions = disjunctions
        self._starts = [sentence.start for sentence in sentences]

    def at(self, offset: int) -> Clause:
        number = bisect_right(self._starts, offset) - 1
        if number < 0 or offset >= self._sentences[number].end:
            return Clause(offset, offset)
        sentence = self._sentences[number]
        words, position = _without_asides(sentence), sentence.position(offset)
        first = max((i + 1 for i in range(position) if words[i] == DISPLAY), default=0)
        stance, cue = _stance(words, first, position)
        if sentence.is_heading:
            stance = Stance.SUPPOSED
        anchor = self._anchor(number, first, cue, position, stance)
        start = sentence.words[first].start if anchor is None else anchor
        conditions = anchor is not None and stance in (Stance.CONDITIONAL, Stance.RANGING)
        is_excepted = hedging.is_excepted(words, position)
        is_a_case = stance in _HYPOTHESES and hedging.is_one_of_several(words, cue, position)
        is_a_case |= sentence.words[position].start in self._disjunctions
        return Clause(
            start
            if anchor is not None or stance is Stance.MENTIONED
            else sentence.words[cue].start,
            sentence.words[position].start if conditions else self._end(number, position),
            stance,
            sentence.texts,
            words[cue:position],
            words[first:position],
            anchor is not None,
            _is_denied(words, first, cue, position),
            is_excepted,
            is_excepted or is_a_case or hedging.is_left_open(words, position),
        )

    def _anchor(
        self, number: int, first: int, cue: int, position: int, stance: Stance
    ) -> int | None:
        """The start of the formula that the clause looks back to, if it does."""
        sentence = self._sentences[number]
        words = sentence.texts
        formulas = [i for i in range(max(first - 1, 0), position) if self._is_equation(sentence, i)]
        for formula in reversed(formulas):
            after = formula + 1
            while words[after] in (",", "(", ";"):
                after += 1
            explains = cue_at(words, after, Cue.EXPLAINING, Cue.REASONING)
            qualifies = (
                after == cue
                and stance is not Stance.CONCLUDED
                and (
                    cue_at(words, after, Cue.CONDITIONAL, Cue.RANGING, Cue.SUPPOSING)
                    or words[after] == "for"
                )
            )
            qualifies = qualifies and not self._has_its_own_then(sentence, position)
            if (explains and cue <= after + explains) or qualifies:
                return sentence.words[formula].start
        if not first and number and cue_at(words, 0, Cue.EXPLAINING) and words[0] != "with":
            last = self._sentences[number - 1]
            displays = [word.start for word in last.words[-2:] if word.text == DISPLAY]
            if displays and self._outline.section(displays[0]) == self._outline.section(
                sentence.start
            ):
                return displays[0]
        return None

    def _has_its_own_then(self, sentence: Sentence, position: int) -> bool:
        """The second "if" of "if x < 0 then |x| = -x, if x > 0 then |x| = x" looks ahead."""
        words = sentence.texts
        for at in range(position + 1, len(words)):
            if words[at] == "then":
                return words[at - 1] != "and"
            if words[at] == ";" or cue_at(words, at, Cue.CONDITIONAL):
                break
        return False

    def _is_equation(self, sentence: Sentence, position: int) -> bool:
        word = sentence.words[position]
        return word.text == DISPLAY or word.start in self._equations

    def _end(self, number: int, position: int) -> int:
        """A condition covers its sentence, and those after it that draw consequences or prove."""
        sentence = self._sentences[number]
        words, limit = sentence.texts, self._outline.end(sentence.start)
        section = range(self._outline.start(sentence.start), limit)
        if proved := self._outline.proofs.end_of_hypothesis(number, position, section):
            return proved
        later = range(position + 1, len(words))
        used = False
        for i in later:
            turns = cue_at(words, i, Cue.CONDITIONAL, Cue.IN_GENERAL) or cue_at(
                words, i, Cue.CONTRASTING
            )
            is_over = (used and turns) or words[i] in ("else", "otherwise")
            if is_over and words[i - 1] in (*_BREAKS, DISPLAY):
                return sentence.words[i].start
            used |= self._is_equation(sentence, i)
        end = sentence.end
        for following in self._sentences[number + 1 : number + 6]:
            texts = following.texts
            goes_on = texts[0] == DISPLAY or cue_at(texts, 0, Cue.CONTINUING)
            waits = not used and not following.opens_paragraph
            turns = has_cue(texts, Cue.CONDITIONAL, Cue.IN_GENERAL, Cue.AFRESH)
            if following.start >= limit or turns or not (goes_on or waits):
                break
            used |= DISPLAY in texts
            end = following.end
        return end


def _without_asides(sentence: Sentence) -> list[str]:
    """Its words, with those of "suppose, for now, that" blanked up to "suppose that"."""
    words = list(sentence.texts)
    for at in range(1, len(words)):
        start = at - (words[at - 1] in (",", "("))
        if (length := cue_at(words, at, Cue.ASIDE)) and cue_before(words, start, *_STANCES):
            end = at + length + (words[at + length : at + length + 1] in ([","], [")"]))
            words[start:end] = [_BLANK] * (end - start)
    return words


def _stance(words: Sequence[str], first: int, position: int) -> tuple[Stance, int]:
    """That of the nearest cue before a word, and where the cue starts."""
    for end in range(position, first, -1):
        length, cue = max(
            ((cue_before(words, end, cue), cue) for cue in _STANCES), key=lambda p: p[0]
        )
        start, between = end - length, words[end:position]
        if not length or start < first or words[end : end + 1] in (["us"], ["by"], ["the", "log"]):
            continue
        opens = start == first or words[start - 1] in _BREAKS
        if cue is Cue.RANGING and not opens and len([w for w in between if w != INLINE]) > _NEAR:
            continue
        if cue is Cue.REASONING and not opens:
            continue
        if (
            cue is Cue.CONCLUDING
            and (earlier := _stance(words, first, start))[0] is Stance.CONDITIONAL
        ):
            return earlier
        if cue is Cue.INTRODUCING and has_cue(words[first:start], Cue.SUPPOSING):
            return Stance.SUPPOSED, start  # "in the special case, let"
        return _STANCES[cue], start
    if position == 1 and cue_at(words, 0, Cue.GIVEN):
        return Stance.INTRODUCED, 0
    is_a_case = not position and list(words[:2]) == [INLINE, "then"]  # with its "if" left out
    opens = is_a_case or (bool(cue_at(words, first, Cue.MEANWHILE)) and not first)
    return (Stance.CONDITIONAL if opens else Stance.MENTIONED), first


def _is_denied(words: Sequence[str], first: int, cue: int, position: int) -> bool:
    """As in "we do not assume that", "no need for" and "drop the assumption that"."""
    ends = (",", ";", ":", ")", "but", INLINE)  # a "not" in brackets stays in them
    opening = max((i + 1 for i in range(first, cue) if words[i] in ends), default=first)
    start = max(opening, cue - _NEAR)
    lead = words[cue:position]
    if "," in lead or "but" in lead or ";" in lead:
        return False
    if cue > first and cue_at(words, cue, Cue.SUPPOSING, Cue.RANGING):
        generality = "generality" in words[start:cue]
        return not generality and has_cue(words[start:cue], Cue.DENYING, Cue.LIFTING)
    closed = (i + 1 for i in range(first, position) if words[i] == ")")
    near = words[max(first, position - 2 * _NEAR, *closed) : position]
    asks = any(
        word in ("that", "need", "needs", "require", "requires", "make") for word in near[-2:]
    )
    return asks and INLINE not in near and "," not in near and has_cue(near, Cue.DENYING)
