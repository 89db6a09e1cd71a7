"""Write to standard output and error, whatever the text, the encoding or the state of the disk."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

# Controls, line separators, overrides of direction, and the bytes of a name that is not UTF-8.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class OutputFailed(Exception):
    """Standard output took no more."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(f"cannot write the output: {cause.strerror or cause}")
        self.closed = isinstance(cause, BrokenPipeError)


def printable(text: str) -> str:
    """One line that cannot drive a terminal: each control character is written as its escape."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def encodable(text: str, stream: TextIO | None) -> str:
    """The text, with escapes for the characters that the stream's encoding lacks."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


@contextmanager
def writing() -> Iterator[None]:
    """Tell an error in writing to standard output from any other `OSError`."""
    try:
        yield
    except OSError as error:
        _discard(sys.stdout)
        raise OutputFailed(error) from None


def say(line: str, end: str = "\n") -> None:
    with writing():
        print(encodable(line, sys.stdout), end=end, flush=True)


def complain(line: str) -> None:
    if sys.stderr is None:
        return
    try:
        print(encodable(printable(line), sys.stderr), file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Python would flush the stream again as it exits, fail, and change the exit code."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
