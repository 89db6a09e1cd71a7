"""A wedge or a vee joins two relations. Between values it is a minimum, a maximum or a product."""

from __future__ import annotations

from collections.abc import Sequence

from verify.syntax.lexicon import RELATIONS, SYNONYMS
from verify.syntax.tokens import Token, split

_WEDGES = (r"\wedge", r"\vee", r"\land", r"\lor")


def wedges_between_values(tokens: Sequence[Token]) -> tuple[str, ...]:
    """The commands that must not be read as words, since that would cut a side short."""
    if not any(token.text in _WEDGES for token in tokens):
        return ()
    parts = split(tokens, *_WEDGES)
    related = [any(SYNONYMS.get(t.text, t.text) in RELATIONS for t in part) for part in parts]
    return _WEDGES if any(related) and not all(related) else ()
