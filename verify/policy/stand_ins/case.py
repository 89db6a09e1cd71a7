"""What is checked in place of a link."""

from __future__ import annotations

from dataclasses import dataclass

from verify.context.meanings import Meanings
from verify.policy.customs import Customary

WEIGHT = r"\chi"  # of a term, in place of its being there or not


@dataclass(frozen=True)
class StandIn:
    custom: Customary
    meanings: Meanings
    legend: str  # for a counterexample, which has names that the note lacks
