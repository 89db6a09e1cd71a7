"""Why a relation in a note is no claim."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from verify.syntax.lexicon import COMPARISONS, CONGRUENT


class Skip(Enum):
    MARKED = "marked `skip`"
    CONDITION = "a condition"
    SUPPOSED = "a fact about a law"
    CONSTRAINT = "a constraint"
    IMPLICATION = "an implication"
    INEQUALITY = "an inequality"
    APPROXIMATION = "an approximation"
    CONGRUENCE = "a congruence"
    PROPORTION = "a proportionality"
    UP_TO_A_CONSTANT = "an equality up to a constant"
    UPDATE = "an update"
    RECURRENCE = "a recurrence, or an update"
    SET = "a set"
    ENTRIES = "a name for the entries"
    OPERATION = "the definition of an operation"
    REPEATED = "a definition, repeated"
    NO_RELATION = "a display with no `=` in it"
    TO_SOLVE = "an equation to solve"
    REMARK = "a remark, or a label"
    NO_CLAIM = "a relation that makes no claim"
    INDENTED = "indented so far that Markdown shows it as code"
    NO_DECLARATION = "no declaration"
    UNUSED = "a definition that no claim uses"


@dataclass(frozen=True)
class Skipped:
    at: int
    reason: Skip
    detail: str = ""

    @property
    def message(self) -> str:
        return f"{self.reason.value}: {self.detail}" if self.detail else self.reason.value


NO_EQUALITY = {r"\approx": Skip.APPROXIMATION, r"\propto": Skip.PROPORTION}
NO_EQUALITY |= {CONGRUENT: Skip.CONGRUENCE, r"\ll": Skip.APPROXIMATION}
NO_EQUALITY |= dict.fromkeys((*COMPARISONS, r"\succ", r"\succeq"), Skip.INEQUALITY)
