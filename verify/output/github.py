"""A checked note as workflow commands, which GitHub shows on the lines of a pull request."""

from __future__ import annotations

from collections.abc import Iterator

from verify.output import compiler
from verify.policy.results import NoteResult
from verify.source.files import Place

_IN_MESSAGES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTIES = _IN_MESSAGES | {":": "%3A", ",": "%2C"}


def commands(result: NoteResult) -> Iterator[str]:
    for link in result.claims:
        if link.report.verdict != "holds" and not link.wrong:
            lines = [compiler.headline(link), *compiler.findings(link)]
            lines += [f"Repair: {link.repair.latex}"] if link.repair else []
            yield _command(
                "error" if link.fails else "warning",
                link.place,
                link.report.verdict,
                "\n".join(lines),
            )
    yield from (_command("error", r.place, "unread", r.message) for r in result.unread)
    yield from (_command("notice", r.place, "warning", r.message) for r in result.warnings)
    if not result.claims and not result.unread:
        yield _command(
            "warning", Place(result.path, 1), "inconclusive", "it holds no claim to check"
        )
    yield ""


def _command(level: str, place: Place, title: str, message: str) -> str:
    # A notebook's lines count within a cell, which GitHub knows nothing of.
    where = {} if place.cell else {"line": place.line, "col": place.column}
    message = f"{place}: {message}" if place.cell else message
    properties = {"file": place.path, **where, "title": f"verify: {title}"}
    listed = ",".join(
        f"{k}={str(v).translate(str.maketrans(_IN_PROPERTIES))}" for k, v in properties.items()
    )
    return f"::{level} {listed}::{message.translate(str.maketrans(_IN_MESSAGES))}"
