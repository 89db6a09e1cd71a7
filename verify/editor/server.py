"""The protocol, and the order of work: read at once, then check link by link from the edit."""

from __future__ import annotations

import asyncio
import io
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from importlib.metadata import version
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from verify.editor.buffers import Buffer, Change
from verify.editor.diagnostics import carried, diagnostics
from verify.editor.fixes import fixes
from verify.editor.hover import hover
from verify.output import compiler
from verify.policy.checking import open_note, verdicts, worth_checking
from verify.policy.note import AnyLink
from verify.policy.options import Options
from verify.source.formats import SIDECAR

_NOT_TEXT = (".ipynb", SIDECAR)  # their offsets are not those of a note


class _Server(LanguageServer):
    def __init__(self, options: Options) -> None:
        super().__init__("verify", version("verify-derivations"))
        self._options = options
        self._buffers: dict[str, Buffer] = {}
        self._shown: dict[str, list[types.Diagnostic]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        # Apart, so that a slow link never holds up an error in reading.
        self._reader, self._checker = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def current(self, uri: str) -> Buffer | None:
        """None if the text has changed since it was read, since every place would be stale."""
        buffer = self._buffers.get(uri)
        return buffer if buffer and buffer.text == self._text(uri) else None

    def recheck(self, uri: str) -> None:
        if task := self._tasks.pop(uri, None):
            task.cancel()
        if not uri.lower().endswith(_NOT_TEXT):
            self._tasks[uri] = asyncio.create_task(self._check(uri))

    def recheck_readers(self, uri: str) -> None:
        """The other open notes that read this file, or would."""
        saved = os.path.realpath(_path(uri))
        for other, buffer in list(self._buffers.items()):
            source = buffer.opened.source
            inputs = [_path(other) + SIDECAR, *(source.files + source.missing if source else ())]
            if other != uri and saved in map(os.path.realpath, inputs):
                self.recheck(other)

    def close(self, uri: str) -> None:
        if task := self._tasks.pop(uri, None):
            task.cancel()
        self._buffers.pop(uri, None)
        self._publish(uri, None, [])
        del self._shown[uri]

    def _text(self, uri: str) -> str:
        text = self.workspace.get_text_document(uri).source
        return io.StringIO(text, newline=None).read()

    async def _check(self, uri: str) -> None:
        run, text = asyncio.get_running_loop().run_in_executor, self._text(uri)
        number, codec = self.workspace.get_text_document(uri).version, self.workspace.position_codec
        note, opened = await run(self._reader, open_note, _path(uri), self._options, text)
        buffer, last = Buffer(uri, number, text, codec, note, opened), self._buffers.get(uri)
        change = Change.between(last.lines if last else [], buffer.lines)
        links = _nearest_first(buffer, change)
        buffer.waiting = frozenset(link.at for link in links)
        self._buffers[uri], earlier = buffer, list(carried(self._shown.get(uri, []), change))
        self._show(buffer, earlier, always=True)
        if note:
            results = verdicts(note, links)
            for link in links:
                found = await run(self._checker, next, results)
                buffer.found |= {link.at: found} if found else {}
                buffer.waiting -= {link.at}
                self._show(buffer, earlier)
        summary = f"{opened.path}, version {number}: {compiler.summary([buffer.result()]).plain}"
        self.window_log_message(types.LogMessageParams(types.MessageType.Info, summary))

    def _show(
        self, buffer: Buffer, earlier: Sequence[types.Diagnostic], always: bool = False
    ) -> None:
        waiting = [buffer.range(at, at).start for at in buffer.waiting] if earlier else []
        marks = [*diagnostics(buffer), *(mark for mark in earlier if mark.range.start in waiting)]
        marks.sort(key=lambda mark: mark.range.start)
        if always or marks != self._shown.get(buffer.uri):
            self._publish(buffer.uri, buffer.version, marks)

    def _publish(self, uri: str, number: int | None, marks: list[types.Diagnostic]) -> None:
        self._shown[uri] = marks
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, marks, number))


def _path(uri: str) -> str:
    return to_fs_path(uri) or "untitled.md"


def _nearest_first(buffer: Buffer, change: Change) -> list[AnyLink]:
    if not (note := buffer.note):
        return []

    def distance(link: AnyLink) -> tuple[bool, int]:
        place = note.source.place(link.at)
        return not buffer.owns(place), change.distance(place.line - 1)

    return sorted(worth_checking(note), key=distance)


def serve(options: Options) -> int:
    server = _Server(options)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: Any) -> None:
        server.recheck(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.recheck_readers(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.close(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hovered(params: types.HoverParams) -> types.Hover | None:
        buffer = server.current(params.text_document.uri)
        return hover(buffer, params.position) if buffer else None

    quick = types.CodeActionOptions([types.CodeActionKind.QuickFix])

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick)
    def asked_for_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
        buffer = server.current(params.text_document.uri)
        return list(fixes(buffer, params.range)) if buffer else []

    wire = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # anything else that is printed would break the protocol
        server.start_io(sys.stdin.buffer, wire)
    return 0
