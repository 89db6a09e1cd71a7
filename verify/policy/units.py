"""Units that scale a number, so that 0.02 and 20 may be the same quantity."""

from __future__ import annotations

import re

from verify.policy.note import Note, PlacedLink
from verify.syntax.tree import Node, Number, Symbol

_GAP = r"(?:[\s$~{&]|\\[ ,;:]|\\(?:text|mathrm|rm|space)\b)"
_PREFIXED = r"(?:[kKMGTcmnµμ]|\\mu ?)(?:[mgsVAWJNFHLlMBb]|Hz|Pa|eV|iB?|mol)"
_WORDS = (
    r"min(?:ute)?s?|h(?:ou)?rs?|days|years|[mb]illion|thousand|per ?cent|degrees|dB|万|亿"
    r"|(?:kilo|mega|giga|tera|centi|milli|micro|nano)[a-z]+"
)
_AFTER = re.compile(rf"{_GAP}+((?:{_PREFIXED}|{_WORDS})\b|(?<=\$)%)")
_IN_LETTERS = re.compile(rf"[\d}}]{_GAP}*({_PREFIXED})\Z")


def scaled_unit(note: Note, placed: PlacedLink) -> str | None:
    """After a result, or in bare letters that were read as factors, as in 20 mM = 0.02 M."""
    text, end = note.source.text, placed.written[1].end
    if not placed.link.inputs and (found := _AFTER.match(text, end, end + 40)):
        return found[1]
    if not all(map(_is_a_quantity, placed.written)):
        return None
    units = (_IN_LETTERS.search(text, side.start, side.end) for side in placed.written)
    return next((unit[1] for unit in units if unit), None)


def _is_a_quantity(side: Node) -> bool:
    """All its letters come after all its numbers."""
    last = max((number.end for number in side.find(Number)), default=side.end)
    return all(symbol.start >= last for symbol in side.find(Symbol))
