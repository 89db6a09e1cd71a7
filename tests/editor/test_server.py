import asyncio

from lsprotocol import types

from tests.editor.client import editing
from tests.notes import note

SLIP = "Let $x > 0$ and $f(x) = x^3$.\n\n$$\nf'(x) = 2x^2\n$$\n\n$$2y = y + y$$\n"
ERROR, WARNING = types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning


def span(line, start, end):
    return types.Range(types.Position(line, start), types.Position(line, end))


def test_an_unsaved_slip_is_marked_explained_and_mended(tmp_path):
    async def write():
        (tmp_path / "note.md").write_text("$$1 + 1 = 2$$")
        async with editing(tmp_path / "note.md") as editor:
            (mark,) = await editor.checked(SLIP)
            assert (mark.severity, mark.range) == (ERROR, span(3, 6, 7))
            shown = (await editor.hover(3, 9)).contents.value
            for part in ("right is read as 2 x^{2}", "x is above 0", "f(x) := x^{3}", "left  = 3"):
                assert part in shown
            assert await editor.hover(1, 0) is None

            fixes, guessed = await editor.fixes(mark.range), await editor.fixes(span(6, 5, 5))
            texts = [editor.fixed(f) for f in (fixes["Repair"], fixes["Skip"], guessed["Declare"])]
            assert "3x^2" in texts[0].replace(" ", "")
            assert not await editor.checked(texts[0])
            (unused,) = await editor.checked(texts[1])
            assert unused.severity == types.DiagnosticSeverity.Hint
            await editor.checked(texts[2])
            assert await editor.fixes(span(7, 5, 5)) == {}

            # Columns count UTF-16 units, and a line may end as on Windows.
            (mark,) = await editor.checked("Let $x > 0$.\r\n\r\n😀 $$x + x = 3x$$\r\n")
            assert mark.range == span(2, 11, 12)
            (mark,) = await editor.checked("$$x = \\frac{1}{2$$\n")
            assert (mark.severity, mark.code) == (WARNING, "unread")

            editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document))
            await editor.until(lambda: not editor.published[-1].diagnostics)

    asyncio.run(write())


def test_the_edited_link_is_checked_first_and_stale_work_is_dropped(tmp_path):
    def text(last):
        return note("x > 0", *(f"x + {n} x = {n + 2} x" for n in range(1, 5)), last)

    async def write():
        async with editing(tmp_path / "note.md") as editor:
            editor.type(text("x x = x^2"))
            await editor.until(lambda: editor.published)
            marks = await editor.checked(text("x x = x^3"))
            assert [mark.range.start.line for mark in marks] == [1, 2, 3, 4, 5]
            first = next(p.diagnostics for p in editor.published if p.diagnostics)
            assert [mark.range.start.line for mark in first] == [5]
            assert not any("version 1:" in message for message in editor.finished)

            seen = len(editor.published)
            await editor.checked("# Title\n" + editor.text)
            assert all(len(p.diagnostics) == 5 for p in editor.published[seen:])  # no flicker

    asyncio.run(write())
