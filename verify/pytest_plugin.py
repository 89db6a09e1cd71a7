"""Collect notes as tests. Pytest loads this in every project, so it imports next to nothing."""

from __future__ import annotations

from pathlib import Path

import pytest

from verify.source.formats import SUFFIXES


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("verify_notes", "globs of notes to check, such as notes/*.md", type="args")
    parser.addini("verify_infer", "guess what a note does not declare", type="bool", default=True)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in SUFFIXES:
        return None
    matched = any(file_path.match(glob) for glob in parent.config.getini("verify_notes"))
    if not matched and not (parent.session.isinitpath(file_path) and _has_mathematics(file_path)):
        return None
    from verify.output.items import NoteFile

    return NoteFile.from_parent(parent, path=file_path)


def _has_mathematics(path: Path) -> bool:
    """A file with no equation was named for the sake of some other plugin."""
    from verify.source.files import UnreadableFile, load
    from verify.source.passages import find_passages

    try:
        source = load(str(path))
    except UnreadableFile:
        return True
    return any(
        p.kind == "unclosed" or "=" in source.text[p.start : p.end]
        for p in find_passages(source).passages
    )
