"""The limits on memory and work, which are applied to shapes before any array is made."""

from __future__ import annotations

from dataclasses import dataclass

from verify.claim import Claim
from verify.engine.remedies import Obstacle, remedy
from verify.errors import InvalidClaim
from verify.evaluate.program import Program
from verify.render.values import describe_sizes
from verify.report_data import is_named
from verify.shapes import Sizes

MOST_ENTRIES = 2**22  # in one array: 32 MiB of float64, of which judging holds a dozen
MOST_GIVEN_ENTRIES = 2**25  # in one array, at the user's own point, which cannot be made smaller
_ARRAYS_A_RUN = 8  # one run may hold as much as this many arrays at the limit
MOST_WORK = 1e6  # for drawing one point, or for one run of a side, at any of the sizes
MOST_USUAL_WORK = 8e4  # for one point at the smallest sizes, since a claim needs thirty
LARGE_ENTRIES = 2000  # in the inputs and the result, past which a search is kept short
LARGE_WORK = 2e4  # for one point, likewise


@dataclass(frozen=True)
class Limits:
    """Each method raises InvalidClaim, with the cause and what to try."""

    claim: Claim
    sizes: Sizes

    @property
    def _most_entries(self) -> int:
        return MOST_GIVEN_ENTRIES if self.claim.around_examples else MOST_ENTRIES

    def require_room(self, what: str, entries: int) -> None:
        if entries > self._most_entries:
            limit = f"the memory limit of {self._most_entries:,} for one array"
            self._refuse(f"{what} would have {entries:,} entries", limit)

    def require_room_in_all(self, what: str, entries: int, arrays: int) -> None:
        if entries > arrays * self._most_entries and not self.claim.around_examples:
            limit = f"the memory limit of {arrays * self._most_entries:,}"
            self._refuse(f"{what} would have {entries:,} entries in all", limit)

    def require_time(self, what: str, work: float, most: float = MOST_WORK) -> None:
        if work > most and not self.claim.around_examples:
            self._refuse(f"{what} would take {work / most:,.1f} times the work allowed")

    def require_runnable(self, name: str, program: Program) -> None:
        if program.total_entries > MOST_ENTRIES:  # less can break no limit
            self.require_room(f"An array inside {name}", program.largest)
            self.require_room_in_all(f"The arrays inside {name}", program.held, _ARRAYS_A_RUN)
            self.require_time(f"Evaluating {name}", program.array_work)

    def _refuse(self, finding: str, limit: str = "") -> None:
        at = f" at {describe_sizes(self.sizes)}" if self.sizes else ""
        past = f", past {limit}" if limit else ""
        if self.claim.on_paper:  # there it follows "it cannot be evaluated:"
            finding = finding[0].lower() + finding[1:]
        advice = remedy(Obstacle.TOO_LARGE, self.claim)
        if not self.claim.on_paper and all(
            self.sizes[n] == 1 for n in filter(is_named, self.sizes)
        ):
            advice = "Use smaller arrays: mistakes show in small ones."  # no size can be lowered
        raise InvalidClaim(f"{finding}{at}{past}. {advice}")
