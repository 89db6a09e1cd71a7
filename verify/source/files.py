"""The text of a note, gathered from its files or cells, and the place of each offset in it."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from verify.source.formats import SIDECAR

MOST_CHARACTERS = 2**20  # of text in a note, with all that it includes
MOST_BYTES = 2**26  # of a file, since a notebook also holds pictures
MOST_INCLUDES = 200

Syntax = Literal["markdown", "tex", "declarations"]

_INPUT = re.compile(r"(?<!\\)%.*|\\(?:input|include)\b\s*(?:\{([^{}\n]*)\}|([\w./-]+))")


@dataclass(frozen=True)
class Place:
    path: str
    line: int
    column: int = 1
    cell: int | None = None  # of a notebook, counting all cells from 1

    def __str__(self) -> str:
        return f"{self.path}:{f'cell {self.cell}:' if self.cell else ''}{self.line}"


class UnreadableFile(Exception):
    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.message, self.place = message, place


@dataclass(frozen=True)
class Segment:
    start: int
    end: int
    syntax: Syntax
    place: Place  # of its first character


@dataclass
class Source:
    path: str
    text: str = ""
    segments: list[Segment] = field(default_factory=list)
    problems: list[tuple[Place, str]] = field(default_factory=list)  # files that were not included
    files: list[Path] = field(default_factory=list)  # every file that was read
    missing: list[Path] = field(default_factory=list)  # those that would be read if they existed

    def add(self, text: str, syntax: Syntax, place: Place) -> None:
        if len(self.text) + len(text) > MOST_CHARACTERS:
            message = f"the note is past the limit of {MOST_CHARACTERS:,} characters. Split it"
            raise UnreadableFile(message, place)
        self.segments.append(Segment(len(self.text), len(self.text) + len(text), syntax, place))
        self.text += text + "\n"

    def segment(self, offset: int) -> Segment:
        return self.segments[bisect_right(self.segments, offset, key=lambda s: s.start) - 1]

    def place(self, offset: int) -> Place:
        segment = self.segment(offset)
        line = segment.place.line + self.text.count("\n", segment.start, offset)
        column = offset - self.line_span(offset)[0] + 1
        return Place(segment.place.path, line, column, segment.place.cell)

    def line_span(self, offset: int) -> tuple[int, int]:
        end = self.text.find("\n", offset)
        return self.text.rfind("\n", 0, offset) + 1, len(self.text) if end < 0 else end


def load(name: str) -> Source:
    path, source = Path(name), Source(name)
    text = _read(
        source, path, MOST_BYTES if path.suffix.lower() == ".ipynb" else 4 * MOST_CHARACTERS
    )
    beside = path.with_name(path.name + SIDECAR)
    if beside.is_file():
        source.add(_read(source, beside, MOST_CHARACTERS), "declarations", Place(str(beside), 1))
    else:
        source.missing.append(beside)
    if path.suffix.lower() == ".ipynb":
        _add_cells(source, text)
    elif path.suffix.lower() == ".tex":
        _add_tex(source, text, name, (path.resolve(),))
    else:
        source.add(text, "markdown", Place(name, 1))
    return source


def _read(source: Source, path: Path, most: int) -> str:
    try:
        if path.stat().st_size > most:
            raise UnreadableFile(
                f"the file is past the limit of {most:,} bytes", Place(str(path), 1)
            )
        if not path.is_file():
            raise UnreadableFile("this is not an ordinary file", Place(str(path), 1))
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UnreadableFile(
            f"cannot open the file: {error.strerror}", Place(str(path), 1)
        ) from None
    except UnicodeDecodeError as error:
        place = Place(str(path), error.object.count(b"\n", 0, error.start) + 1)
        raise UnreadableFile("the file is not UTF-8. Save it in that encoding", place) from None
    if "\0" in text:
        place = Place(str(path), text.count("\n", 0, text.index("\0")) + 1)
        raise UnreadableFile("this is a NUL character, so the file is not UTF-8 text", place)
    source.files.append(path)
    return text


def _add_cells(source: Source, text: str) -> None:
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except json.JSONDecodeError as error:
        place = Place(source.path, error.lineno, error.colno)
        raise UnreadableFile(f"the notebook is not JSON: {error.msg}", place) from None
    except (KeyError, TypeError, RecursionError):
        message = "this is not a Jupyter notebook of format 4, with a list of cells"
        raise UnreadableFile(message, Place(source.path, 1)) from None
    for number, (kind, content) in enumerate(cells, 1):
        if kind not in ("markdown", "code", "raw"):
            message = f"the type of this cell, {kind!r:.30}, is not markdown, code or raw"
            raise UnreadableFile(message, Place(source.path, 1, cell=number))
        if kind == "markdown":
            content = content.replace("\r\n", "\n").encode(errors="replace").decode()
            source.add(content, "markdown", Place(source.path, 1, cell=number))


def _add_tex(source: Source, text: str, name: str, within: tuple[Path, ...]) -> None:
    start, folder = 0, within[0].parent
    for found in _INPUT.finditer(text):
        if found[0].startswith("%"):
            continue
        source.add(text[start : found.start()], "tex", Place(name, text.count("\n", 0, start) + 1))
        start, wanted = found.end(), (found[1] or found[2] or "").strip()
        wanted += "" if Path(wanted).suffix in (".tex", ".sty") else ".tex"
        place, target = Place(name, text.count("\n", 0, start) + 1), (folder / wanted).resolve()
        if not target.is_relative_to(folder):
            source.problems.append(
                (place, f"{wanted} lies outside the document's folder, and was not read")
            )
        elif target in within or len(source.files) > MOST_INCLUDES:
            source.problems.append(
                (place, f"{wanted} includes itself, or more than {MOST_INCLUDES} files")
            )
        else:
            shown = Path(source.path).parent / wanted
            try:
                content = _read(source, shown, 4 * MOST_CHARACTERS)
            except UnreadableFile as error:
                source.problems.append((place, f"{wanted}: {error.message}"))
                source.missing.append(shown)
            else:
                _add_tex(source, content, str(shown), (*within, target))
    source.add(text[start:], "tex", Place(name, text.count("\n", 0, start) + 1))
