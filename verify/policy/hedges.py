"""Doubts about a link that its own note does not put forward as exact, or as true."""

from __future__ import annotations

import re
from collections.abc import Iterator

from verify.context.clauses import Stance
from verify.context.parsed import Parsed
from verify.context.sentences import INLINE
from verify.conventions.words import Cue, has_cue, plain_words
from verify.policy.account import cited
from verify.policy.alternative import Alternative
from verify.policy.note import Note, PlacedLink
from verify.policy.reasons import leading_words
from verify.policy.structures import other_arithmetic
from verify.policy.versions import is_another_version
from verify.syntax.tree import Add, Call, Node, Over
from verify.syntax.trees import is_constant
from verify.terms.links import Link
from verify.worlds.limits import asymptotics_of

_LENGTH_OF_A_QUIZ = 1000  # characters from its question to its last choice
_QUIZ = re.compile(
    r"\b(which (one )?of (the following|these)|(circle|select|mark|choose|tick) (all|each|every))\b"
    r"|下列.{0,20}(正确|成立)",
    re.I,
)
_LENGTH_OF_A_TASK = 4000  # each of whose items may be followed by its answer
_TASK = re.compile(
    r"\b(disprove|true (or|/) false|true/false|(decide|determine|check|state|say) (whether|if)"
    r"|counter-?examples?)\b|判断",
    re.I,
)
_ITEM = re.compile(r"\s*(\\item(\[.*\])?|[-*+]|\(?\w{1,3}[.)])[\s*]*")
_DENIAL = re.compile(r"[\W_]*((answer|solution|ans)[\W_]*)?(false|no|not true)[*_}]*[.,:!]", re.I)
_LENGTH_OF_A_REMARK = 60
_ABSURD = re.compile(
    r"contradict|impossible|absurd|\b(is (false|not (true|an?|on|in)\b)|fails\b|cannot|no solution)"
    r"|矛盾|不可能",
    re.I,
)
_BESIDE = 200  # characters
_GROWTH = re.compile(r"big[- ](oh?|theta)\b|order of growth|\\Theta\s*\(", re.I)
_UNTICKED = re.compile(r"\s*[-*+] \[ \]")
_QUOTED = re.compile(r'""|“”')
_CROSS = re.compile("[❌✗✘]")


def hedged(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    parsed, maths = placed.parsed, note.reading.contents.document.maths
    line = maths[maths.rfind("\n", 0, placed.at) + 1 :].partition("\n")[0]
    words = [*parsed.clause.sentence, *plain_words(line if r"\text" in line else "")]
    # A textbook warns of mistakes. A short note is written to have them checked.
    if note.is_hard_to_follow and (
        has_cue([*words, *_words_that_lead_to(note, placed)], Cue.DISOWNING)
        or _is_disowned(note, placed)
    ):
        yield Alternative(
            "the sides differ, but the words around it may say so too. If they do, put "
            "<!-- verify: wrong --> above it."
        )
    if note.source.text.startswith(("?", "？"), parsed.entry.passage.outer[1]):
        yield Alternative("the sides differ, but its sentence only asks if they are equal.")
    if not placed.link.inputs and _is_called_absurd(note, placed):
        yield Alternative("the sides differ, but the words after it may say so too.")
    if not placed.link.inputs and (kind := other_arithmetic(note.source, placed.at)):
        yield Alternative(f'the sides differ, but "{kind}" may mean another arithmetic.')
    is_cut_short = has_cue(words, Cue.EXPANDING) and not _goes_on(placed.link)
    if is_cut_short or has_cue(words, Cue.NEGLECTING):
        advice = "the sides differ, but its words may leave a part out."
        advice += "" if placed.link.is_approximate else r" Write \approx."
        yield Alternative(advice, is_remote=True)
    if _may_give_an_order(note, placed):
        yield Alternative(r"the sides differ, but this may give only an order. Write \Theta(...).")
    is_a_case = _restates_in_a_case(placed)
    if is_a_case or has_cue(words, Cue.NARROWING):
        advice = "the sides differ, but its words may claim it for some cases only. Name those."
        yield Alternative(advice, is_remote=not is_a_case)
    if is_another_version(note, placed):
        yield Alternative('the sides differ, but this may be another version. If so, say "let".')
    start = note.reading.context.outline.start(placed.at)
    for other in note.reading.statements:
        if start <= other.start < parsed.start and _is_put_in(other, *placed.written):
            words_of_it = cited(other.entry.span, note.source)
            yield Alternative(f"the sides differ, but this may use {words_of_it}.")


def _words_that_lead_to(note: Note, placed: PlacedLink) -> list[str]:
    """A display with no sentence of its own belongs to the one before it."""
    if any(word.isalpha() for word in placed.parsed.clause.before):
        return []
    before = note.reading.contents.document.prose[slice(*leading_words(note, placed))]
    return plain_words(before.rstrip(". \n").rpartition(". ")[2])


def _is_disowned(note: Note, placed: PlacedLink) -> bool:
    """It is quoted or struck out, is one choice in a quiz, or is put up to be judged."""
    text, (start, end) = note.source.text, placed.parsed.entry.passage.outer
    before, after = text[text.rfind("\n", 0, start) + 1 : start], text[end:].partition("\n")[0]
    is_struck = before.count("~~") % 2 == 1 and "~~" in after
    section = note.reading.context.outline.start(placed.at)
    asked, set_at = (max(section, start - n) for n in (_LENGTH_OF_A_QUIZ, _LENGTH_OF_A_TASK))
    is_a_choice = _UNTICKED.match(before) or _QUIZ.search(text, asked, start)
    is_an_item = _ITEM.fullmatch(before) and _TASK.search(text, set_at, start)
    is_judged = len(placed.parsed.signs) == 1 and (is_an_item or _DENIAL.match(text, end))
    is_quoted = _QUOTED.fullmatch(before[-1:] + after[:1])
    return bool(
        is_quoted or is_struck or is_a_choice or is_judged or _CROSS.search(before[-4:] + after[:4])
    )


def _is_called_absurd(note: Note, placed: PlacedLink) -> bool:
    """The last link of a proof by contradiction is meant to be false."""
    passage, prose = placed.parsed.entry.passage, note.reading.contents.document.prose
    is_last = not any(
        passage.covers(s.start) for s in note.reading.statements if s.start > placed.at
    )
    end = passage.outer[1]
    is_said = _ABSURD.search(prose[end : end + _LENGTH_OF_A_REMARK].lstrip().partition("\n")[0])
    return is_last and placed.position == len(placed.parsed.signs) - 1 and bool(is_said)


def _may_give_an_order(note: Note, placed: PlacedLink) -> bool:
    """A sum comes to one term, beside words for orders of growth."""
    left, right = placed.written
    is_said = _GROWTH.search(note.source.text, max(placed.at - _BESIDE, 0), placed.at + _BESIDE)
    is_simpler = any(left.find(Add)) and not any(right.find(Add)) and not is_constant(right)
    return bool(is_said) and is_simpler and not asymptotics_of(placed.link)


def _restates_in_a_case(placed: PlacedLink) -> bool:
    """A second formula for a name, under a supposition that is all in words."""
    parsed, lead = placed.parsed, placed.parsed.clause.lead
    is_in_words = parsed.clause.stance in (Stance.SUPPOSED, Stance.CONDITIONAL)
    is_in_words &= INLINE not in lead and not has_cue(lead, Cue.REWRITING, Cue.CHOOSING)
    return is_in_words and parsed.head is not None and not placed.position


def _goes_on(link: Link) -> bool:
    """With a remainder, or as a series."""
    return bool(asymptotics_of(link)) or any(any(side.find(Over)) for side in link.nodes)


def _is_put_in(approximation: Parsed, left: Node, right: Node) -> bool:
    """Whether what it approximates is gone from the link's right side."""
    if approximation.signs[0] != r"\approx":
        return False
    exact = approximation.sides[0]
    # f'(x_0) may be meant for f'(1).
    sought = exact.function if isinstance(exact, Call) else exact
    return sought in left.walk() and sought not in right.walk()
