"""Check one note, from its path to its result."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from verify.context.entries import Mark, Marker
from verify.context.reading import read
from verify.policy.account import account
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.options import Options
from verify.policy.results import LinkResult, NoteResult, Remark
from verify.problems import TooLong, our_fault
from verify.report import Report
from verify.source.books import root_of
from verify.source.files import Place, UnreadableFile, load
from verify.source.passages import find_passages
from verify.syntax.tree import Unparsed

Judge = Callable[[Note, Sequence[AnyLink]], Iterable[LinkResult | None]]  # in any order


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
        return note, account(note)
    except UnreadableFile as error:
        return None, NoteResult(path, unread=[Remark(error.place, error.message)])
    except Exception as error:
        return None, NoteResult(path, unread=[Remark(Place(path, 1), our_fault(error))])


def check_note(
    path: str,
    options: Options,
    progress: Callable[[int, int], None] | None = None,
    judge: Judge | None = None,
) -> NoteResult:
    """`progress` is told how many links are done, and how many there are."""
    note, result = open_note(path, options)
    if note is None:
        return result
    found, links = dict[int, LinkResult](), worth_checking(note)
    for done, checked in enumerate((judge or verdicts)(note, links), 1):
        if progress:
            progress(done, len(links))
        found |= {checked.at: checked} if checked else {}
    return completed(note, result, found)


def worth_checking(note: Note) -> list[AnyLink]:
    """All but the links with a side of which nothing could be parsed."""
    return [
        link
        for link in note.every_link
        if isinstance(link, PlacedLink) or not any(isinstance(s, Unparsed) for s in link.written)
    ]


def verdicts(note: Note, links: Sequence[AnyLink]) -> Iterator[LinkResult | None]:
    """One for each link, as it is asked for. None if the link stays unread."""
    if links:
        yield from map(checker_of(note), links)


def checker_of(note: Note) -> Callable[[AnyLink], LinkResult | None]:
    """It keeps the traces and the excerpts of one link for the next."""
    from verify.policy.checker import Checker  # an error in reading need not wait for JAX

    return Checker(note).result


def completed(note: Note, result: NoteResult, found: Mapping[int, LinkResult]) -> NoteResult:
    """The result with these verdicts in it, by the offsets of their links."""
    claims = [*result.claims, *found.values()]
    for marker in wrong_markers(note):
        own = [found[p.at] for p in note.links if p.wrong is marker and p.at in found]
        claims += unmet(note, marker, own)
    mended = {note.source.line_span(link.problem.at) for link in note.unread if link.at in found}
    left = [link.problem for link in note.unread if link.at not in found]
    left += [p for p in note.problems if all(p is not link.problem for link in note.unread)]
    # The refutation of a side whose shapes do not fit also answers for the link after it.
    misfits = {link.problem.at for link in note.unread if link.broken and link.at in found}
    left = [problem for problem in left if problem.at not in misfits]
    mended -= {note.source.line_span(problem.at) for problem in left}
    return replace(
        result,
        claims=sorted(claims, key=lambda link: link.at),
        unread=[
            r for r in result.unread if r.at is None or note.source.line_span(r.at) not in mended
        ],
        unread_links={at: r for at, r in result.unread_links.items() if at not in found},
    )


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
