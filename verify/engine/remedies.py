"""What to try when a search is held up, in the words of a Python check or of a note."""

from __future__ import annotations

from enum import Enum

from verify.claim import Claim


class Obstacle(Enum):
    """Each value is the advice for code, and that for a note."""

    UNDEFINED = (
        "Declare domains and sizes on which it is defined, such as Positive or PositiveDefinite.",
        'Say where it is defined, as in x > 0 or "X has full column rank".',
    )
    KINK = (
        "Choose domains that avoid it.",
        "State a condition that avoids it, such as x > 0.",
    )
    EXCLUDED = (
        "The condition `where` rejects too much. Narrow the domains instead, or build the "
        "constrained value from free inputs.",
        "Few points meet the conditions on this link. Define one symbol from the others instead.",
    )
    UNCONVERGED = (
        "Narrow the domains to where it has an answer.",
        "Say for which values it exists, as in a > 0.",
    )
    ROUNDING = (
        "Narrow the domains, or lower `sizes`.",
        "Bound the symbols, as in x \\in (-2, 2).",
    )
    TOO_LARGE = (
        "Lower `sizes`: mistakes show at small ones.",
        "Write a letter for that size, as in \\mathbb{R}^n: mistakes show at small ones.",
    )


def remedy(obstacle: Obstacle, claim: Claim) -> str:
    return obstacle.value[claim.on_paper]
