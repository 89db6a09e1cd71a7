"""Check one note, from its path to its result."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from verify.documents.entries import Marker, contents_of
from verify.documents.inference.proposal import propose
from verify.documents.note import Note, PlacedLink
from verify.documents.options import Options
from verify.documents.reading import Reading
from verify.documents.repair import with_repair
from verify.documents.results import LinkResult, NoteResult, Remark
from verify.documents.source import Place, Source, UnreadableFile, load
from verify.documents.verdicts import check_link
from verify.engine.instance import Sides
from verify.notation.problems import TooLong
from verify.report import Report


def read_note(path: str, options: Options) -> Note:
    source = load(path)
    reading = _read(source)
    inferred = propose(reading) if options.infer else None
    if inferred:
        source = load(path, "\n".join(inferred.values()))
        reading = _read(source)
    return Note(source, reading, options.lines, inferred)


def _read(source: Source) -> Reading:
    try:
        return Reading(contents_of(source))
    except TooLong as error:
        raise UnreadableFile(str(error), source.place(error.at)) from None


def missing_declarations(note: Note) -> str | None:
    """One comment, ready to paste, for all the symbols that the note does not declare."""
    lines = note.inferred
    if lines is None and note.lacks_declarations:
        lines = propose(note.reading)
    if lines and note.source.path.lower().endswith(".tex"):
        return "\n".join(f"% verify: {line}" for line in lines.values())
    return "\n".join(["<!-- verify", *lines.values(), "-->"]) if lines else None


def check_note(
    path: str, options: Options, progress: Callable[[int, int], None] | None = None
) -> NoteResult:
    """`progress` is told how many links are done, and how many there are."""
    try:
        note = read_note(path, options)
        result, sides = note.account(), Sides()
        result.declarations = missing_declarations(note)
    except UnreadableFile as error:
        return NoteResult(path, unread=[Remark(error.place, error.message)])
    except Exception as error:
        return NoteResult(path, unread=[Remark(Place(path, 1), _our_fault(error))])
    for done, placed in enumerate(note.links):
        if progress:
            progress(done, len(note.links))
        result.claims.append(check(note, placed, options, sides))
    for marker in wrong_markers(note):
        own = [
            found
            for placed, found in zip(note.links, result.claims, strict=False)
            if placed.wrong is marker
        ]
        result.claims += unmet(note, marker, own, options)
    result.claims.sort(key=lambda link: link.at)
    return result


def check(note: Note, placed: PlacedLink, options: Options, sides: Sides) -> LinkResult:
    claim = placed.link.claim(options.seed)
    try:
        found = check_link(note, placed, options.seed, sides)
    except Exception as error:
        report = Report("inconclusive", claim.statement, seed=claim.seed, reason=_our_fault(error))
        return LinkResult(note.source.place(placed.at), placed.at, report, wrong=bool(placed.wrong))
    sides.keep_only(claim.claimed)
    return with_repair(note, placed, found) if found.fails else found


def _our_fault(error: Exception) -> str:
    """It must not cost the verdicts on the other links and notes."""
    return f"verify itself failed here, which says nothing of the note: {error!r}"


def wrong_markers(note: Note) -> list[Marker]:
    return [
        m for m in note.reading.markers if m.kind == "wrong" and m.span and note.covers(m.span[0])
    ]


def unmet(
    note: Note, marker: Marker, links: Sequence[LinkResult], options: Options
) -> list[LinkResult]:
    """`wrong` claims that some link of its display is false. This is the result if none is."""
    assert marker.span
    verdicts = {link.report.verdict for link in links}
    if "refuted" in verdicts or any(
        marker.span[0] <= at <= marker.span[1] for at in note.unread_links
    ):
        return []
    at, statement = links[0].at if links else marker.span[0], "this display is marked `wrong`"
    if verdicts == {"holds"}:
        report = Report("refuted", f"{statement}, but every link of it holds", seed=options.seed)
    else:
        reason = "no link of it was refuted" if links else "it holds no claim"
        report = Report("inconclusive", statement, seed=options.seed, reason=reason)
    return [LinkResult(note.source.place(at), at, report)]
