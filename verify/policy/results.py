"""What checking a note found. Plain data, which can pass between processes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Literal

from verify.report import Report
from verify.report_data import Counterexample
from verify.source.files import Place, Source

NoteVerdict = Literal["holds", "refuted", "inconclusive", "unreadable"]
Span = tuple[int, int]

BLANK = "..."  # in a line that would mend a note, what only its author can fill in


@dataclass(frozen=True)
class Remark:
    place: Place
    message: str
    at: int | None = None  # the offset in the note's text
    mend: str = ""  # a line that the note lacks

    def to_dict(self, path: str) -> dict[str, Any]:
        return _located(self.place, path) | {"column": self.place.column, "message": self.message}


class Fit(Enum):
    """How seldom a kind of edit mends, by chance, a link that was only misread."""

    SHARP = auto()  # a sign, an inverse, a logarithm, a sine for a cosine, two laws exchanged
    FINE = auto()  # a subscript, a limit or a power, in which two examples may differ too
    CLOSE = auto()  # a number, a factor of 2, a transpose, a part too many
    LOOSE = auto()  # it brings in a formula, or a factor that is no number


@dataclass(frozen=True)
class Repair:
    span: Span  # of the side that it replaces
    latex: str
    kind: str = "other"  # of the mistake that it mends
    hides_a_name: bool = False  # it drops a variable, or spreads an index that one side had
    fit: Fit = Fit.CLOSE


@dataclass(frozen=True)
class LinkResult:
    place: Place  # of its =
    at: int
    report: Report
    spans: tuple[Span, Span] | None = None  # None for the claim that a `wrong` display is wrong
    readings: tuple[str, str] = ("", "")
    wrong: bool = False  # marked as a deliberate mistake
    assuming: tuple[str, ...] = ()  # inferred declarations
    whole: Counterexample | None = None  # over every value of the free indices
    axes: tuple[tuple[str, int], ...] = ()  # the name and first value of each of those
    repair: Repair | None = None

    def with_warning(self, warning: str) -> LinkResult:
        warnings = list(filter(None, [warning, *self.report.warnings]))
        return replace(self, report=replace(self.report, warnings=warnings))

    @property
    def fails(self) -> bool:
        return self.report.verdict == "refuted" and not self.wrong

    def to_dict(self, path: str) -> dict[str, Any]:
        own = {"column": self.place.column, "wrong": self.wrong, "assuming": list(self.assuming)}
        return _located(self.place, path) | own | self.report.to_dict()


@dataclass
class NoteResult:
    path: str
    source: Source | None = None
    claims: list[LinkResult] = field(default_factory=list)
    definitions: list[Remark] = field(default_factory=list)
    facts: list[Remark] = field(default_factory=list)
    assumptions: list[Remark] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    unread: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    unread_links: dict[int, Remark] = field(default_factory=dict)  # why, by the offset of each =
    declarations: str | None = None  # a comment that declares what the note does not

    @property
    def verdict(self) -> NoteVerdict:
        if any(link.fails for link in self.claims):
            return "refuted"
        if self.unread:
            return "unreadable"
        undecided = any(
            link.report.verdict == "inconclusive" and not link.wrong for link in self.claims
        )
        return "inconclusive" if undecided or not self.claims else "holds"

    @property
    def place(self) -> Place | None:
        places = [link.place for link in self.claims if link.fails] + [r.place for r in self.unread]
        return next(iter(places), None)

    def to_dict(self) -> dict[str, Any]:
        place = self.place
        lists = ("claims", "definitions", "facts", "assumptions", "skipped", "unread", "warnings")
        return {
            "path": self.path,
            "verdict": self.verdict,
            **(_located(place, self.path) if place else {"line": None}),
            **{name: [item.to_dict(self.path) for item in getattr(self, name)] for name in lists},
            "declarations": self.declarations,
        }


def _located(place: Place, path: str) -> dict[str, Any]:
    """`cell` and `file` appear only for a notebook, and for a file that the note includes."""
    where = {"cell": place.cell, "file": place.path if place.path != path else None}
    return {"line": place.line} | {key: value for key, value in where.items() if value}


def undecided(report: Report, reason: str) -> Report:
    """In place of a refutation, of which nothing is then shown."""
    return replace(
        report, verdict="inconclusive", reason=reason, counterexample=None, diagnosis=None
    )
