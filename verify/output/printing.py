"""Print the results of a run in the chosen format, each as early as that format allows."""

from __future__ import annotations

import errno
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress
from rich.text import Text

from verify.output import compiler, github
from verify.output.streams import encodable, say, writing
from verify.output.workers import Advance
from verify.policy.results import NoteResult
from verify.report_data import FORMAT


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # Rich would exit with 1, which means refuted.
        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))


class Printer:
    def __init__(self, form: str, verbose: bool) -> None:
        self._form, self._verbose = form, verbose
        self._console = _Console(soft_wrap=True, highlight=False)

    @contextmanager
    def progress(self, notes: int) -> Iterator[Advance]:
        if not (self._console.is_terminal and self._form == "text"):
            yield lambda done: None
            return
        with Progress(console=self._console, transient=True) as bar:
            task = bar.add_task("Checking", total=notes)
            yield lambda done: bar.update(task, completed=done)

    def note(self, result: NoteResult) -> None:
        if self._form == "text":
            self._print(compiler.note(result, self._verbose))
        elif self._form == "github":
            for command in github.refutations(result):
                say(command)

    def finish(self, results: Sequence[NoteResult]) -> None:
        if self._form == "json":
            notes = [result.to_dict() for result in results]
            say(json.dumps({"format": FORMAT, "notes": notes}, allow_nan=False))
            return
        if self._form == "github":
            # GitHub shows the first ten of a kind, so these wait for every note's refutations.
            for result in results:
                for command in github.remarks(result):
                    say(command)
        self._print([compiler.summary(results)])

    def _print(self, lines: Iterable[Text]) -> None:
        for line in lines:
            with writing():
                self._console.print(_encodable(line))


def _encodable(line: Text) -> Text:
    if encodable(line.plain, sys.stdout) == line.plain:
        return line
    pieces = line.divide(sorted({at for span in line.spans for at in (span.start, span.end)}))
    return Text(style=line.style).join(
        Text(encodable(piece.plain, sys.stdout), piece.spans[-1].style if piece.spans else "")
        for piece in pieces
    )
