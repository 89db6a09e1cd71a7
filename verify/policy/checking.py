"""Check one note, from its path to its result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from verify.context.entries import Mark, Marker
from verify.context.reading import read
from verify.engine.instance import Sides
from verify.policy.account import account
from verify.policy.mismatches import refutation
from verify.policy.note import Note, PlacedLink
from verify.policy.options import Options
from verify.policy.repair import with_repair
from verify.policy.results import LinkResult, NoteResult, Remark
from verify.policy.verdicts import check_link
from verify.problems import TooLong, Unreadable, contained, our_fault
from verify.report import Report
from verify.source.files import Place, UnreadableFile, load
from verify.source.passages import find_passages


def read_note(path: str, options: Options) -> Note:
    source = load(path)
    try:
        return Note(read(find_passages(source), options.infer), options)
    except TooLong as error:
        raise UnreadableFile(str(error), source.place(error.at)) from None


def open_note(path: str, options: Options) -> tuple[Note | None, NoteResult]:
    """The note, if it can be opened, and its result so far: all but the verdicts."""
    try:
        note = read_note(path, options)
        return note, _with_mismatches(note, account(note))
    except UnreadableFile as error:
        return None, NoteResult(path, unread=[Remark(error.place, error.message)])
    except Exception as error:
        return None, NoteResult(path, unread=[Remark(Place(path, 1), our_fault(error))])


def _with_mismatches(note: Note, result: NoteResult) -> NoteResult:
    """A refutation takes the place of the spot that could not be read."""
    for broken in note.broken:
        with contained(broken.at, list[Unreadable]()):  # it then stays unread
            if found := refutation(note, broken):
                result.claims.append(found)
                result.unread = [r for r in result.unread if r.at != broken.problem.at]
                result.unread_links = [at for at in result.unread_links if at != broken.at]
    return result


def check_note(
    path: str, options: Options, progress: Callable[[int, int], None] | None = None
) -> NoteResult:
    """`progress` is told how many links are done, and how many there are."""
    (note, result), sides = open_note(path, options), Sides()
    if note is None:
        return result
    checked = []
    for done, placed in enumerate(note.links):
        if progress:
            progress(done, len(note.links))
        checked.append(check(note, placed, sides))
    result.claims += checked
    for marker in wrong_markers(note):
        pairs = zip(note.links, checked, strict=True)
        result.claims += unmet(
            note, marker, [found for placed, found in pairs if placed.wrong is marker]
        )
    result.claims.sort(key=lambda link: link.at)
    return result


def check(note: Note, placed: PlacedLink, sides: Sides) -> LinkResult:
    """An error of ours makes this one link inconclusive, and costs no other."""
    try:
        found = check_link(note, placed, sides)
    except Exception as error:
        report = Report(
            "inconclusive", placed.link.statement, seed=note.options.seed, reason=our_fault(error)
        )
        return LinkResult(note.source.place(placed.at), placed.at, report, wrong=bool(placed.wrong))
    try:
        mendable = found.fails and placed.link.sign == "=" and found.report.method != "solving"
        return with_repair(note, placed, found) if mendable else found
    except Exception as error:
        warnings = [*found.report.warnings, f"no repair was sought: {our_fault(error)}"]
        return replace(found, report=replace(found.report, warnings=warnings))


def wrong_markers(note: Note) -> list[Marker]:
    return [
        m
        for m in note.reading.contents.markers
        if m.kind is Mark.WRONG and note.covers(m.covers.start)
    ]


def unmet(note: Note, marker: Marker, links: Sequence[LinkResult]) -> list[LinkResult]:
    """`wrong` claims that some link of its display is false. This is the result if none is."""
    verdicts, seed = {link.report.verdict for link in links}, note.options.seed
    if "refuted" in verdicts or any(at in marker.covers for at in note.unread_links):
        return []
    at, statement = links[0].at if links else marker.covers.start, "this display is marked `wrong`"
    if verdicts == {"holds"}:
        report = Report("refuted", f"{statement}, but every link of it holds", seed=seed)
    else:
        reason = "no link of it was refuted" if links else "it holds no claim"
        report = Report("inconclusive", statement, seed=seed, reason=reason)
    return [LinkResult(note.source.place(at), at, report)]
