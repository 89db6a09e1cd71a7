"""Words that bring up a formula or a symbol, and do not say that it is so.

Nothing of the kind may be imposed: a wrong link would then hold.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from verify.context.sentences import DISPLAY, INLINE
from verify.conventions.words import Cue, cue_at, cue_before, has_cue

_OR = ("or", "nor", "或")
_STOPS = (",", ";", ":", ")", "then", DISPLAY)


def is_excepted(words: Sequence[str], position: int) -> bool:
    """As in "unless $x = 0$", "away from $x = 1$" and "if $x > 0$ is false"."""
    if words[position] == DISPLAY:  # it is the claim itself
        return False
    is_said = cue_before(words, position, Cue.EXCEPTING) or cue_at(words, position + 1, Cue.FAILING)
    return bool(is_said) or "unless" in _phrase_before(words, position)


def is_one_of_several(words: Sequence[str], cue: int, position: int) -> bool:
    """Of the hypothesis that starts at a cue, as in "if $a = 0$ or $b = 0$, then"."""
    pairs = list(pairwise([*words[cue:], "."]))
    ends = (
        at
        for at, (word, later) in enumerate(pairs)
        if word in ("then", ";", ":", DISPLAY) or (word == "," and later not in (INLINE, *_OR))
    )
    hypothesis = pairs[: next(ends, len(pairs))]
    has_cases = any(word in _OR and later == INLINE for word, later in hypothesis)
    has_cases |= any(pair in hypothesis for pair in (("for", "both"), ("well", "as")))
    return has_cases and position - cue < len(hypothesis)


def is_left_open(words: Sequence[str], position: int) -> bool:
    """It is asked about, is only sometimes so, or is one of two of which either may be so."""
    if words[position] == DISPLAY:
        return False
    pairs = (words[max(at, 0) : at + 3] for at in (position - 2, position))
    is_one_of_two = any(list(pair) == [INLINE, word, INLINE] for pair in pairs for word in _OR)
    is_asked = has_cue(_phrase_before(words, position), Cue.ASKING)
    is_asked |= position == 1 and words[0] == "is"
    return is_one_of_two or is_asked or bool(cue_before(words, position, Cue.SOMETIMES))


def _phrase_before(words: Sequence[str], position: int) -> Sequence[str]:
    start = max((at + 1 for at in range(position) if words[at] in _STOPS), default=0)
    return words[start:position]
