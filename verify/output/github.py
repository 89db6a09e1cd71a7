"""A checked note as workflow commands, which GitHub shows on the lines of a pull request."""

from __future__ import annotations

from collections.abc import Iterator

from verify.output import compiler
from verify.output.streams import printable
from verify.policy.results import LinkResult, NoteResult
from verify.source.files import Place

_IN_MESSAGES = {"%": "%25", "\n": "%0A"}
_IN_PROPERTIES = _IN_MESSAGES | {":": "%3A", ",": "%2C"}


def refutations(result: NoteResult) -> Iterator[str]:
    return (_link("error", link) for link in result.claims if link.fails)


def remarks(result: NoteResult) -> Iterator[str]:
    """Every annotation but the refutations."""
    for link in result.claims:
        if link.report.verdict == "inconclusive" and not link.wrong:
            yield _link("warning", link)
    yield from (_command("error", r.place, "unread", r.message) for r in result.unread)
    yield from (_command("notice", r.place, "warning", r.message) for r in result.warnings)
    if not result.claims and not result.unread:
        yield _command(
            "warning", Place(result.path, 1), "inconclusive", "it holds no claim to check"
        )


def _link(level: str, link: LinkResult) -> str:
    lines = [compiler.headline(link), *compiler.findings(link)]
    if link.repair:
        lines.append(f"Repair: {link.repair.latex}")
    return _command(level, link.place, link.report.verdict, "\n".join(lines))


def _command(level: str, place: Place, title: str, message: str) -> str:
    # A notebook's lines count within a cell, which GitHub knows nothing of.
    where = {} if place.cell else {"line": place.line, "col": place.column}
    message = f"{printable(str(place))}: {message}" if place.cell else message
    properties = {"file": printable(place.path), **where, "title": f"verify: {title}"}
    listed = ",".join(
        f"{k}={str(v).translate(str.maketrans(_IN_PROPERTIES))}" for k, v in properties.items()
    )
    message = "\n".join(map(printable, message.split("\n")))
    return f"::{level} {listed}::{message.translate(str.maketrans(_IN_MESSAGES))}"
