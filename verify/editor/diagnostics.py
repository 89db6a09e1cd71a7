"""The marks that an editor shows in a note."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from lsprotocol.types import Diagnostic, DiagnosticSeverity, Position, Range

from verify.editor.buffers import Buffer, Change
from verify.output import compiler
from verify.output.streams import printable
from verify.policy.results import LinkResult
from verify.source.files import Place

_TOKEN = re.compile(r"\\[A-Za-z]+|:=|.?")


def diagnostics(buffer: Buffer) -> Iterator[Diagnostic]:
    result = buffer.result()
    for link in result.claims:
        if link.fails:
            yield _mark(buffer, link.place, DiagnosticSeverity.Error, "refuted", _why(link))
        elif link.report.verdict == "inconclusive" and not link.wrong:
            yield _mark(buffer, link.place, DiagnosticSeverity.Warning, "inconclusive", _why(link))
    for remark in result.unread:
        yield _mark(buffer, remark.place, DiagnosticSeverity.Warning, "unread", remark.message)
    for remark in result.warnings:
        yield _mark(buffer, remark.place, DiagnosticSeverity.Hint, "warning", remark.message)


def carried(earlier: Sequence[Diagnostic], change: Change) -> Iterator[Diagnostic]:
    """Verdicts on lines that were not edited, to show until their links are checked again."""
    for mark in earlier:
        line = change.moved(mark.range.start.line)
        if line is not None and mark.code in ("refuted", "inconclusive"):
            ends = (Position(line, end.character) for end in (mark.range.start, mark.range.end))
            yield Diagnostic(Range(*ends), mark.message, mark.severity, mark.code, source="verify")


def _why(link: LinkResult) -> str:
    report = link.report
    said = [report.diagnosis.message if report.diagnosis else "", report.reason]
    said += [f"Repair: {' '.join(link.repair.latex.split())}"] if link.repair else []
    return ". ".join(part.rstrip(".") for part in (compiler.headline(link), *said) if part)


def _mark(
    buffer: Buffer, place: Place, severity: DiagnosticSeverity, code: str, message: str
) -> Diagnostic:
    if not buffer.owns(place):  # in a file that the note includes
        place, message = Place(buffer.opened.path, 1), f"{place}: {message}"
    start = buffer.position(place)
    token = _TOKEN.match(buffer.lines[start.line], place.column - 1)
    end = buffer.position(Place(place.path, place.line, token.end() + 1 if token else 1))
    return Diagnostic(Range(start, end), printable(message), severity, code, source="verify")
