"""How a link was read, the facts that it rests on, and what was found."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol import types

from verify.editor.buffers import Buffer
from verify.output import compiler
from verify.output.streams import printable
from verify.policy.account import facts_of
from verify.policy.results import LinkResult
from verify.render import text


def hover(buffer: Buffer, cursor: types.Position) -> types.Hover | None:
    link = next(buffer.links_in(types.Range(cursor, cursor)), None)
    if not link or not link.spans:
        return None
    body = "\n".join(map(printable, _lines(buffer, link)))
    # Longer than any run of backticks in the note's words, so that they stay text.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    content = types.MarkupContent(types.MarkupKind.Markdown, f"{fence}text\n{body}\n{fence}")
    return types.Hover(content, buffer.range(link.spans[0][0], link.spans[1][1]))


def _lines(buffer: Buffer, link: LinkResult) -> Iterator[str]:
    yield compiler.headline(link)
    yield f"left  is read as {link.readings[0]}"
    yield f"right is read as {link.readings[1]}"
    assert buffer.note
    for placed in buffer.note.links:
        if placed.at == link.at:
            yield from facts_of(placed.link, buffer.note.source)
    if link.report.verdict == "holds":
        yield text.evidence(link.report)
    yield from compiler.findings(link)
