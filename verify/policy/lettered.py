"""A word such as the Nul of Nul(A), typed with no backslash and so read as a product of letters."""

from __future__ import annotations

import re

from verify.policy.note import Note, PlacedLink
from verify.syntax.tree import Symbol

# Four letters in a row, or three before a bracket.
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]([a-z]{3,}|[a-z]{2}(?=\s*(\\left)?\())")
# It has a vowel, or is an abbreviation: mgh is a product, and pdf is none.
_SPOKEN = re.compile("[aeiou]|^([cp][dgm]f|mgf|std|sgn|rms|[df]ft|gcd|lcm|snr|nll|cnt)$", re.I)


def word_read_as_letters(note: Note, placed: PlacedLink) -> str | None:
    """One with a letter that the link has nowhere else. So abc(a + b + c) is a product."""
    maths, (left, right) = note.reading.contents.document.maths, placed.written
    symbols = {s.start: s.name for side in placed.written for s in side.find(Symbol)}
    runs = [
        run
        for run in _WORD.finditer(maths, left.start, right.end)
        if _SPOKEN.search(run[0]) and symbols.get(run.start()) == run[0][0]
    ]
    inside = {at for run in runs for at in range(*run.span())}
    apart = {name for at, name in symbols.items() if at not in inside}
    guessed = {variable.name for variable in placed.link.variables if variable.open}
    return next((run[0] for run in runs if set(run[0]) & guessed - apart), None)


def advice_on(word: str) -> str:
    return rf"{word} is read as a product. If it is one name, write \operatorname{{{word}}}."
