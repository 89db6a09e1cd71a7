"""The TeX document that a chapter belongs to."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from verify.source.files import UnreadableFile, load
from verify.source.folders import upwards

# The class itself may stand in a header that the document includes.
_CLASS = re.compile(r"^[^%\n]*\\(document(class|style)\b|begin\{document\})", re.MULTILINE)
_SUBFILE = re.compile(r"\\documentclass\b.*\{subfiles\}")
_HEAD = 20_000  # characters, within which a document names its class


def is_chapter(name: str) -> bool:
    return name.lower().endswith(".tex") and os.path.isfile(name) and not _has_a_class(Path(name))


def root_of(name: str) -> str | None:
    """The nearest document that includes a file with no class of its own."""
    if not is_chapter(name):
        return None
    for folder in upwards(Path(name).parent):
        for path in filter(_has_a_class, sorted(folder.glob("*.tex"))):
            with suppress(UnreadableFile):
                if os.path.realpath(name) in map(os.path.realpath, load(name, str(path)).files):
                    return str(path)
    return None


def _has_a_class(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8", errors="replace") as file:
                head = file.read(_HEAD)
                return bool(_CLASS.search(head)) and not _SUBFILE.search(head)
    return False
