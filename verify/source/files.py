"""The text of a note, gathered from its files or cells, and the place of each offset in it."""

from __future__ import annotations

import io
import os
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TextIO

from verify.source.docstrings import docstrings
from verify.source.folders import upwards
from verify.source.formats import SIDECAR, STANDARD_INPUT
from verify.source.includes import (
    PACKAGE_SUFFIXES,
    Include,
    includes_in,
    is_distributed,
    tex_names,
)
from verify.source.notebooks import NotANotebook, prose_cells
from verify.source.sites import macros_in, named_by, site_files
from verify.source.spans import Syntax, blanked, line_starts
from verify.source.tex import Settings, TexFile

MOST_CHARACTERS = 2**20  # of text in a note, with all that it includes
MOST_BYTES = 2**26  # of a notebook, which also holds pictures
MOST_INCLUDES = 200
MOST_SEGMENTS = 10_000  # cells, docstrings, and the stretches between includes

_MOST_TEXT_BYTES = 4 * MOST_CHARACTERS
_LONG_BOOK = 60_000  # characters
_MOST_CHAPTERS = 8  # a book may be this many times as long as a note, if one chapter is checked
_DEFINES = re.compile(r"\\(?:\w*(?:newcommand|newenvironment|def|let)|Declare|providecommand|New)")
_MOST_REQUESTS = 2_000  # for files, whether they are found or not
_SYNTAX: dict[str, Syntax] = {".tex": "tex", ".ltx": "tex", ".rst": "rst"}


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
    shown: str = ""  # the text, with blanks for what TeX never sets
    segments: list[Segment] = field(default_factory=list)
    problems: list[tuple[Place, str]] = field(default_factory=list)  # files that were not included
    files: list[Path] = field(default_factory=list)  # every file that was read
    missing: list[Path] = field(default_factory=list)  # those that would be read if they existed
    is_chapter: bool = False  # the text around its own is only read, and not checked

    def segment(self, offset: int) -> Segment:
        return self.segments[bisect_right(self.segments, offset, key=lambda s: s.start) - 1]

    def place(self, offset: int) -> Place:
        segment = self.segment(offset)
        first = segment.place
        lines = bisect_right(self._lines, offset) - bisect_right(self._lines, segment.start)
        column = offset - self.line_span(offset)[0] + (1 if lines else first.column)
        return Place(first.path, first.line + lines, column, first.cell)

    def line_span(self, offset: int) -> tuple[int, int]:
        line = min(max(bisect_right(self._lines, offset), 1), len(self._lines) - 1)
        return self._lines[line - 1], self._lines[line] - 1

    @cached_property
    def _lines(self) -> list[int]:
        return line_starts(self.text, 0, len(self.text))


@dataclass(frozen=True)
class _Piece:
    text: str
    shown: str
    syntax: Syntax
    place: Place


def load(name: str, root: str | None = None, text: str | None = None) -> Source:
    """The note in a file, or on standard input if the name is `-`.

    A chapter is read within its `root`. `text` stands in for what the file holds.
    """
    source, at = Source(root or name), 0
    pieces = _Loader(source, name, text).pieces()
    if root:
        source.path, source.is_chapter = name, True
        pieces = _around_chapter(pieces, name)
    for piece in pieces:
        source.segments.append(Segment(at, at + len(piece.text), piece.syntax, piece.place))
        at += len(piece.text) + 1
    source.text = "".join(f"{piece.text}\n" for piece in pieces)
    source.shown = "".join(f"{piece.shown}\n" for piece in pieces)
    return source


def _around_chapter(pieces: list[_Piece], name: str) -> list[_Piece]:
    """In a long book, the rest gives only its macros."""
    own = [_real(Path(piece.place.path)) == _real(Path(name)) for piece in pieces]
    if not any(own):
        return pieces
    first, last = own.index(True), len(own) - own[::-1].index(True)
    pieces = [
        replace(p, place=replace(p.place, path=name)) if is_own else p
        for p, is_own in zip(pieces, own, strict=True)
    ]
    if sum(len(piece.text) for piece in pieces) <= _LONG_BOOK:
        return pieces
    before = [
        piece if piece.syntax == "declarations" else replace(piece, syntax="package")
        for piece in pieces[:first]
        if piece.syntax == "declarations" or _DEFINES.search(piece.shown)
    ]
    return before + pieces[first:last]


class _Loader:
    def __init__(self, source: Source, name: str, text: str | None) -> None:
        self._unsaved = {} if text is None else {_real(Path(name)): text}
        chapters = 1 if name == source.path else _MOST_CHAPTERS
        self._most, self._most_files = MOST_CHARACTERS * chapters, MOST_INCLUDES * chapters
        self._source, self._folder = source, Path(source.path).parent
        self._settings = Settings()
        self._characters = self._requests = self._segments = 0

    def pieces(self) -> list[_Piece]:
        name, path = self._source.path, Path(self._source.path)
        if name == STANDARD_INPUT:
            text = _decoded(_standard_input(sys.stdin), name, _MOST_TEXT_BYTES)
            return self._file(text, name, "markdown", (), ())
        suffix = path.suffix.lower()
        text = self._read(path, MOST_BYTES if suffix == ".ipynb" else _MOST_TEXT_BYTES)
        pieces = self._sidecar(path.with_name(path.name + SIDECAR))
        if suffix not in (".tex", ".py"):
            pieces = [*self._site(), *pieces]
        if suffix == ".ipynb":
            return pieces + self._cells(text)
        if suffix == ".py":
            return pieces + self._docstrings(text)
        return pieces + self._file(text, name, _SYNTAX.get(suffix, "markdown"), (_real(path),), ())

    def _count(self, text: str, place: Place) -> None:
        self._characters += len(text)
        self._segments += 1
        if self._characters > self._most:
            raise _too_long(f"{self._most:,} characters", place)
        if self._segments > MOST_SEGMENTS:
            raise _too_long(f"{MOST_SEGMENTS:,} cells or docstrings", place)

    def _piece(self, text: str, shown: str, syntax: Syntax, place: Place) -> _Piece:
        self._count(text, place)
        return _Piece(text, shown, syntax, place)

    def _read(self, path: Path, most: int) -> str:
        place = Place(str(path), 1)
        if _real(path) in self._unsaved:
            self._source.files.append(path)
            return self._unsaved[_real(path)]
        try:
            path.stat()
            if not path.is_file():
                raise UnreadableFile("this is not an ordinary file", place)
            with path.open("rb") as file:
                text = _decoded(file.read(most + 1), str(path), most)
        except OSError as error:
            raise UnreadableFile(f"cannot open the file: {error.strerror}", place) from None
        self._source.files.append(path)
        return text

    def _sidecar(self, path: Path) -> list[_Piece]:
        if not os.path.isfile(path):
            self._source.missing.append(path)
            return []
        text = self._read(path, MOST_CHARACTERS)
        return [self._piece(text, text, "declarations", Place(str(path), 1))]

    def _site(self) -> Iterator[_Piece]:
        waiting = site_files(self._folder)
        for path in waiting:
            with suppress(UnreadableFile):
                text = self._read(path, MOST_CHARACTERS)
                waiting += [named for named in named_by(path, text) if named not in waiting]
                if macros := macros_in(path, text):
                    yield self._piece(macros, macros, "package", Place(os.path.relpath(path), 1))

    def _cells(self, text: str) -> list[_Piece]:
        name = self._source.path
        try:
            return [
                self._piece(content, content, syntax, Place(name, 1, cell=number))
                for number, syntax, content in prose_cells(text)
            ]
        except NotANotebook as error:
            raise UnreadableFile(str(error), Place(name, error.line, cell=error.cell)) from None

    def _docstrings(self, code: str) -> list[_Piece]:
        name = self._source.path
        if len(code) > MOST_CHARACTERS:
            raise _too_long(f"{MOST_CHARACTERS:,} characters", Place(name, 1))
        try:
            return [
                self._piece(found.text, found.shown, "docstring", Place(name, found.line))
                for found in docstrings(code)
            ]
        except SyntaxError as error:
            message = f"the file is not valid Python: {error.msg}"
            raise UnreadableFile(message, Place(name, error.lineno or 1)) from None
        except (RecursionError, MemoryError):
            raise UnreadableFile("the code nests too deeply to parse", Place(name, 1)) from None

    def _file(
        self,
        text: str,
        name: str,
        syntax: Syntax,
        within: tuple[Path, ...],
        folders: tuple[Path, ...],
    ) -> list[_Piece]:
        """A file's text, cut after each include, with the included text between the cuts."""
        self._count(text, Place(name, 1))
        lines = line_starts(text, 0, len(text))

        def place(at: int) -> Place:
            line = bisect_right(lines, at)
            return Place(name, line, at - lines[line - 1] + 1)

        tex = None
        if syntax in ("tex", "package"):
            tex = TexFile(text, self._settings, is_included=len(within) > 1)
        cuts = [
            (include, self._included(include, place(include.span[0]), syntax, within, folders))
            for include in (tex.includes() if tex else includes_in(text, syntax))
        ]
        if tex and syntax == "tex" and (test := tex.never_closed()) is not None:
            self._source.problems.append((place(test), r"this conditional has no `\fi`"))
        hidden = [*tex.hidden(), *(include.span for include, _ in cuts)] if tex else []
        shown, pieces, at = blanked(text, hidden, keep_lines=True), list[_Piece](), 0
        for include, included in cuts:
            if included:
                end = max(include.span[1], at)
                pieces += [_Piece(text[at:end], shown[at:end], syntax, place(at)), *included]
                at = end
        return [*pieces, _Piece(text[at:], shown[at:], syntax, place(at))]

    def _included(
        self,
        include: Include,
        place: Place,
        syntax: Syntax,
        within: tuple[Path, ...],
        folders: tuple[Path, ...],
    ) -> list[_Piece]:
        source, here = self._source, Path(place.path).parent
        self._requests += 1
        if self._requests > _MOST_REQUESTS:
            raise _too_long(f"{_MOST_REQUESTS:,} includes and packages", place)
        is_tex = syntax in ("tex", "package")
        names = tex_names(include.name) if is_tex else [include.name]
        bases = dict.fromkeys((*folders, self._folder, here) if is_tex else (here, self._folder))
        tried = [(base, base / name) for base in bases for name in names]
        base, path = next((pair for pair in tried if os.path.isfile(pair[1])), tried[0])
        is_package = path.suffix in PACKAGE_SUFFIXES
        if not _real(path).is_relative_to(_real(self._folder)):
            is_near = is_tex and self._may_lend_macros(_real(path))
            if not (is_package or (is_near and include.is_in_preamble)):
                source.problems.append((place, _lies_outside(names[0], is_near)))
            if not is_near:
                return []
            is_package = True
        if not os.path.isfile(path):
            source.missing += [path for _, path in tried]
            if include.is_optional or (is_tex and is_distributed(include.name)):
                return []
        if is_package and path in source.files:
            return []
        if _real(path) in within or len(source.files) > self._most_files:
            fault = f"includes itself, or more than {self._most_files} files"
            source.problems.append((place, f"{names[0]} {fault}"))
            return []
        try:
            text = self._read(path, _MOST_TEXT_BYTES)
        except UnreadableFile as error:
            source.problems.append((place, f"{names[0]}: {error.message}"))
            return []
        if include.folder:
            folders = (base / include.folder, *folders)
        syntax = "package" if is_package else syntax
        return self._file(text, str(path), syntax, (*within, _real(path)), folders)

    def _may_lend_macros(self, path: Path) -> bool:
        root = _real(upwards(self._folder)[-1])
        return path.is_relative_to(root) and path.suffix in (".tex", *PACKAGE_SUFFIXES)


def _lies_outside(name: str, lends_macros: bool) -> str:
    read = "only its macros were read" if lends_macros else "it was not read"
    return f"{name} lies outside the document's folder, so {read}"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it survives a loop of links


def _too_long(limit: str, place: Place) -> UnreadableFile:
    return UnreadableFile(f"the note is past the limit of {limit}. Split it", place)


@lru_cache(maxsize=1)
def _standard_input(stream: TextIO | None) -> bytes:
    """It is kept, since it can be read only once."""
    try:
        return stream.buffer.read(_MOST_TEXT_BYTES + 1) if stream else b""
    except OSError as error:
        raise UnreadableFile(f"cannot read the input: {error}", Place(STANDARD_INPUT, 1)) from None


def _decoded(data: bytes, name: str, most: int) -> str:
    if len(data) > most:
        raise UnreadableFile(f"the file is past the limit of {most:,} bytes", Place(name, 1))
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        place = Place(name, error.object.count(b"\n", 0, error.start) + 1)
        raise UnreadableFile("the file is not UTF-8. Save it in that encoding", place) from None
    if "\0" in text:
        place = Place(name, text.count("\n", 0, text.index("\0")) + 1)
        raise UnreadableFile("this is a NUL character, so the file is not UTF-8 text", place)
    return text
