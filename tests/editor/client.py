"""An editor, as far as `verify server` can tell: the client of pygls, over real pipes."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient


class Editor:
    def __init__(self, path):
        self.client, self.uri = LanguageClient("editor", "1"), path.as_uri()
        self.version, self.text, self.published, self.finished = 0, "", [], []
        self._news = asyncio.Event()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published.append(params)
            self._news.set()

        @self.client.feature(types.WINDOW_LOG_MESSAGE)
        def logged(params):
            self.finished.append(params.message)
            self._news.set()

    @property
    def document(self):
        return types.TextDocumentIdentifier(self.uri)

    def type(self, text):
        self.version, self.text = self.version + 1, text
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "markdown", 1, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            return
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def until(self, condition):
        async with asyncio.timeout(300):
            while not condition():
                await self._news.wait()
                self._news.clear()

    async def checked(self, text):
        """The diagnostics of a text, once all its links have been checked."""
        self.type(text)
        await self.until(lambda: any(f"version {self.version}:" in m for m in self.finished))
        return self.published[-1].diagnostics

    async def hover(self, line, character):
        params = types.HoverParams(self.document, types.Position(line, character))
        return await self.client.text_document_hover_async(params)

    async def fixes(self, where):
        params = types.CodeActionParams(self.document, where, types.CodeActionContext([]))
        found = await self.client.text_document_code_action_async(params)
        return {fix.title.split()[0].rstrip(":"): fix for fix in found}

    def fixed(self, fix):
        (edit,) = fix.edit.changes[self.uri]
        lines = self.text.splitlines(keepends=True)
        start, end = (
            len("".join(lines[: at.line])) + at.character
            for at in (edit.range.start, edit.range.end)
        )
        return self.text[:start] + edit.new_text + self.text[end:]


@asynccontextmanager
async def editing(path):
    editor = Editor(path)
    await editor.client.start_io(sys.executable, "-m", "verify", "server")
    await editor.client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    editor.client.initialized(types.InitializedParams())
    try:
        yield editor
    finally:
        await editor.client.shutdown_async(None)
        editor.client.exit(None)
        await editor.client.stop()
