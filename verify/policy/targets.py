"""Where the words around a statement send its variables, as in "as $x \\to \\infty$"."""

from __future__ import annotations

import re
from functools import lru_cache

from verify.context.reading import Reading
from verify.syntax.tree import ZERO, Infinity, Node
from verify.terms.expansions import Targets

_NAME = r"(\\[A-Za-z]+|(?<![A-Za-z\\^_])[A-Za-z])"
_ARROW = re.compile(
    rf"(\\lim\S*?_\{{\s*)?{_NAME}\s*(?:\\(?:to|rightarrow|downarrow|searrow)(?![a-z])|→)\s*"
    r"(?:(\+?\s*(?:\\infty|∞))|(0(?![.\d]\d)))?"
)
_SENTENCE_END = re.compile(r"\.[\s$]|\n\s*\n")
_INLINE = rf"(?:\$|\\\()\s*{_NAME}\s*(?:\$|\\\))"
_PHRASES: dict[str, Node] = {
    rf"\b[Ll]arge\s+(?:values of\s+)?{_INLINE}": Infinity(),
    rf"{_INLINE}\s+(?:is |gets |becomes )?(?:very )?(?:large|grows)\b": Infinity(),
    rf"{_INLINE}\s+(?:tends to|goes to|approaches) infinity": Infinity(),
    rf"{_NAME}\s*\\gg\s*1": Infinity(),
    rf"\b[Ss]mall\s+(?:values of\s+)?{_INLINE}": ZERO,
    rf"{_INLINE}\s+(?:is |gets |becomes )?(?:very )?small\b": ZERO,
    rf"{_INLINE}\s+(?:tends to|goes to|approaches) zero": ZERO,
    rf"{_NAME}\s*\\ll\s*1": ZERO,
}


def targets_at(reading: Reading, at: int) -> Targets:
    """For each name, what the section says of it nearest here. Later sentences come last."""
    outline, text = reading.context.outline, reading.contents.document.source.text
    start = outline.start(at)
    stop = _SENTENCE_END.search(text, at)
    end = stop.start() if stop else len(text)
    said = _said(text[start : outline.end(at)])
    ranked = sorted(said, key=lambda one: (one[0] + start < end, -abs(one[0] + start - at)))
    return {name: target for _, name, target in ranked}


@lru_cache(maxsize=1)
def _said(text: str) -> list[tuple[int, str, Node | None]]:
    said: list[tuple[int, str, Node | None]] = []
    for found in _ARROW.finditer(text):
        if not found[1]:  # a limit binds its variable
            target = Infinity() if found[3] else ZERO if found[4] else None
            said.append((found.start(), found[2], target))
    for phrase, meant in _PHRASES.items():
        said += [(found.start(), found[1], meant) for found in re.finditer(phrase, text)]
    return said
