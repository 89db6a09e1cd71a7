"""Units that scale a number, so that 0.02 and 20 may be the same quantity."""

from __future__ import annotations

import re

import numpy as np

from verify.policy.note import Note, PlacedLink
from verify.policy.probes import Probes
from verify.policy.reasons import is_in_another_language
from verify.syntax.tree import Node, Number, Symbol
from verify.terms.links import Link

_NEARLY = 0.015  # of a power of a thousand, which takes in 1024^4
_GAP = r"(?:[\s$~{&]|\\[ ,;:]|\\(?:text|mathrm|rm|space)\b)"
_PREFIXED = r"(?:[kKMGTcmnµμ]|\\mu ?)(?:[mgsVAWJNFHLlMBb]|Hz|Pa|eV|iB?|mol)"
_WORDS = (
    r"min(?:ute)?s?|h(?:ou)?rs?|days|years|[mb]illion|thousand|per ?cent|degrees|dB|万|亿"
    r"|(?:kilo|mega|giga|tera|centi|milli|micro|nano)[a-z]+"
)
_AFTER = re.compile(rf"{_GAP}+((?:{_PREFIXED}|{_WORDS})\b|(?<=\$)%)")
_WORD_AFTER = re.compile(rf"{_GAP}+([^\W\d]+)")
_SPELLED = re.compile(r"(?:[\s~]|\\[ ,;:])*\\(?:text|mathrm)\s*\{([^{}]{1,12})\}")
_IN_LETTERS = re.compile(rf"[\d}}]{_GAP}*({_PREFIXED})\Z")


def scaled_unit(note: Note, placed: PlacedLink) -> str | None:
    """After a result, or in bare letters that were read as factors, as in 20 mM = 0.02 M."""
    text, end = note.source.text, placed.written[1].end
    if not placed.link.inputs and (found := _AFTER.match(text, end, end + 40)):
        return found[1]
    word = None if placed.link.inputs else _WORD_AFTER.match(text, end, end + 40)
    is_foreign = word and is_in_another_language(note, placed)
    if word and is_foreign and _differs_by_thousands(placed.link, note.options.seed):
        return word[1]
    old, new = (_SPELLED.match(text, side.end, side.end + 40) for side in placed.written)
    if old and new and old[1].strip() != new[1].strip() and not placed.link.inputs:
        return new[1].strip()
    left, right = placed.written
    letters = {symbol.name for symbol in left.find(Symbol)}
    is_converted = _is_a_quantity(left) or letters <= {s.name for s in right.find(Symbol)}
    if not (is_converted and _is_a_quantity(right)):
        return None
    units = (_IN_LETTERS.search(text, side.start, side.end) for side in placed.written)
    return next((unit[1] for unit in units if unit), None)


def _differs_by_thousands(link: Link, seed: int) -> bool:
    """Then the word after it may be that language's "million". 1024 counts as a thousand."""
    if link.sizes or any(side.shape for side in link.compared):
        return False
    with np.errstate(all="ignore"):
        left, right = Probes(link, seed).values()
        thousands = np.log10(left / right) / 3
        return bool(thousands > 0.5 and abs(thousands - np.round(thousands)) < _NEARLY)


def _is_a_quantity(side: Node) -> bool:
    """All its letters come after all its numbers."""
    last = max((number.end for number in side.find(Number)), default=side.end)
    return all(symbol.start >= last for symbol in side.find(Symbol))
