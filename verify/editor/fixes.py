"""Quick fixes: a repair, a missing declaration, and a skip."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol import types

from verify.editor.buffers import Buffer
from verify.policy.results import BLANK
from verify.source.formats import comment

_MARGIN = re.compile(r"[ \t>]*")


def fixes(buffer: Buffer, asked: types.Range) -> Iterator[types.CodeAction]:
    if not buffer.note:
        return
    result, path, lines = buffer.result(), buffer.opened.path, _lines(asked)
    here = {link.at for link in buffer.links_in(asked)}
    links = [
        link
        for link in result.claims
        if buffer.owns(link.place) and (link.at in here or link.place.line - 1 in lines)
    ]
    unread = [r for r in result.unread if buffer.owns(r.place) and r.place.line - 1 in lines]
    for link in links:
        if link.repair and link.fails:
            edit = types.TextEdit(buffer.range(*link.repair.span), link.repair.latex)
            yield _fix(buffer, f"Repair: {' '.join(link.repair.latex.split())}", edit, True)
    declarations = {r.mend: r.at for r in unread if r.mend and BLANK not in r.mend}
    declarations |= {comment(path, link.assuming): link.at for link in links if link.assuming}
    for declaration, at in declarations.items():
        if edit_above := _above(buffer, at, declaration):
            yield _fix(buffer, f"Declare: {' '.join(declaration.split())}", edit_above)
    open_ = [link.at for link in links if link.report.verdict != "holds" and not link.wrong]
    for at in [*open_, *(remark.at for remark in unread)][:1]:
        if edit_above := _above(buffer, at, comment(path, ["skip"])):
            yield _fix(buffer, "Skip this formula", edit_above)


def _lines(asked: types.Range) -> range:
    return range(asked.start.line, asked.end.line + 1)


def _above(buffer: Buffer, at: int | None, lines: str) -> types.TextEdit | None:
    """An edit that puts lines above the formula at an offset, and in line with it."""
    assert buffer.note
    passages = buffer.note.reading.contents.document.passages
    around = next((p for p in passages if at is not None and p.outer[0] <= at < p.outer[1]), None)
    if not around or around.kind not in ("display", "inline"):
        return None
    line = buffer.note.source.place(around.outer[0]).line - 1
    margin, start = _MARGIN.findall(buffer.lines[line])[0], types.Position(line, 0)
    # In reStructuredText, a comment runs on until a blank line.
    gap = "\n" * lines.startswith("..")
    text = "".join(f"{margin}{own}\n" for own in lines.split("\n")) + gap
    return types.TextEdit(types.Range(start, start), text)


def _fix(
    buffer: Buffer, title: str, edit: types.TextEdit, preferred: bool = False
) -> types.CodeAction:
    return types.CodeAction(
        title,
        types.CodeActionKind.QuickFix,
        is_preferred=preferred,
        edit=types.WorkspaceEdit({buffer.uri: [edit]}),
    )
