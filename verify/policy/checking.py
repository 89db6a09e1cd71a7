"""Check one note, from its path to its result."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from verify.context.entries import Mark, Marker
from verify.context.reading import read
from verify.engine.instance import Sides
from verify.policy.account import account
from verify.policy.mismatches import refutation
from verify.policy.note import Note, PlacedLink, UnreadLink
from verify.policy.options import Options
from verify.policy.parts import in_general
from verify.policy.repair import with_repair
from verify.policy.results import LinkResult, NoteResult, Remark
from verify.policy.verdicts import check_link
from verify.problems import TooLong, Unreadable, contained, our_fault
from verify.report import Report
from verify.source.books import root_of
from verify.source.files import Place, UnreadableFile, load
from verify.source.passages import find_passages


def read_note(path: str, options: Options, text: str | None = None) -> Note:
    source = load(path, root_of(path), text)
    try:
        return Note(read(find_passages(source), options.infer), options)
    except TooLong as error:
        raise UnreadableFile(str(error), source.place(error.at)) from None


def open_note(
    path: str, options: Options, text: str | None = None
) -> tuple[Note | None, NoteResult]:
    """The note, if it can be opened, and its result so far: all but the verdicts."""
    try:
        note = read_note(path, options, text)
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
    note, result = open_note(path, options)
    if note is None:
        return result
    found = dict[int, LinkResult]()
    every: list[PlacedLink | UnreadLink] = [*note.links, *note.unread]
    for done, (link, checked) in enumerate(verdicts(note, every)):
        if progress:
            progress(done + 1, len(every))
        found |= {link.at: checked} if checked else {}
    return completed(note, result, found)


def verdicts(
    note: Note, links: Iterable[PlacedLink | UnreadLink]
) -> Iterator[tuple[PlacedLink | UnreadLink, LinkResult | None]]:
    """One by one. A link that could not be read has a result only if it holds in general."""
    sides, broken = Sides(), {link.at for link in note.broken}
    for link in links:
        found = check(note, link, sides) if isinstance(link, PlacedLink) else None
        undecided = not found or found.report.verdict == "inconclusive"
        if undecided and link.at not in broken:
            position = link.link.position if isinstance(link, PlacedLink) else link.position
            with contained(link.at, []):
                found = in_general(note, link.parsed, link.statement, position) or found
        yield link, found


def completed(note: Note, result: NoteResult, found: Mapping[int, LinkResult]) -> NoteResult:
    """The result with these verdicts in it, by the offsets of their links."""
    claims = [*result.claims, *found.values()]
    for marker in wrong_markers(note):
        own = [found[p.at] for p in note.links if p.wrong is marker and p.at in found]
        claims += unmet(note, marker, own)
    mended = {note.source.line_span(link.problem.at) for link in note.unread if link.at in found}
    left = [link.problem for link in note.unread if link.at not in found]
    left += [p for p in note.problems if all(p is not link.problem for link in note.unread)]
    mended -= {note.source.line_span(problem.at) for problem in left}
    return replace(
        result,
        claims=sorted(claims, key=lambda link: link.at),
        unread=[
            r for r in result.unread if r.at is None or note.source.line_span(r.at) not in mended
        ],
        unread_links=[at for at in result.unread_links if at not in found],
    )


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
    if "refuted" in verdicts or any(link.at in marker.covers for link in note.unread):
        return []
    at, statement = links[0].at if links else marker.covers.start, "this display is marked `wrong`"
    if verdicts == {"holds"}:
        report = Report("refuted", f"{statement}, but every link of it holds", seed=seed)
    else:
        reason = "no link of it was refuted" if links else "it holds no claim"
        report = Report("inconclusive", statement, seed=seed, reason=reason)
    return [LinkResult(note.source.place(at), at, report)]
