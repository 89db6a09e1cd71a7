"""The cells of a Jupyter notebook that show prose."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from verify.source.spans import Syntax

_MAGIC = re.compile(r"\s*%%(latex|markdown|html)\b.*")
_RAW: dict[str, Syntax] = {
    "text/latex": "tex",
    "text/markdown": "markdown",
    "text/html": "html",
    "text/restructuredtext": "rst",
    "text/x-rst": "rst",
}


class NotANotebook(Exception):
    def __init__(self, message: str, line: int = 1, cell: int | None = None) -> None:
        super().__init__(message)
        self.line, self.cell = line, cell


def prose_cells(text: str) -> Iterator[tuple[int, Syntax, str]]:
    """The number, syntax and text of each."""
    try:
        cells = [
            (cell["cell_type"], "".join(cell["source"]), _format(cell), _displayed(cell))
            for cell in _cells(text)
        ]
    except json.JSONDecodeError as error:
        raise NotANotebook(f"the notebook is not JSON: {error.msg}", error.lineno) from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise NotANotebook("this is not a Jupyter notebook, with a list of cells") from None
    for number, (kind, content, raw_format, displayed) in enumerate(cells, 1):
        if kind not in ("markdown", "code", "raw"):
            message = f"the type of this cell, {kind!r:.30}, is not markdown, code or raw"
            raise NotANotebook(message, cell=number)
        content = re.sub(r"\r\n?", "\n", content).encode(errors="replace").decode()
        if kind == "markdown":
            yield number, "markdown", content
        elif kind == "raw" and raw_format in _RAW:
            yield number, _RAW[raw_format], content
        elif kind == "code" and (magic := _MAGIC.match(content)):
            rest = "\n" * magic[0].count("\n") + content[magic.end() :]
            yield number, "markdown" if magic[1] == "markdown" else "html", rest
        elif displayed:
            yield number, "html", displayed.encode(errors="replace").decode()


def _cells(text: str) -> Any:
    notebook = json.loads(text)
    if "worksheets" not in notebook:
        return notebook["cells"]
    # nbformat is slow to import, and only the old formats need it.
    from nbformat import ValidationError, convert, reader

    try:
        with warnings.catch_warnings(action="ignore"):
            return convert(reader.reads(text), 4)["cells"]
    except ValidationError as error:
        raise ValueError from error


def _displayed(cell: Any) -> str:
    """What the author showed with IPython's Math, Latex or Markdown, and no computed result."""
    found = (output.get("data", {}) for output in cell.get("outputs", ()))
    written = [
        data for data in found if "IPython.core.display" in "".join(data.get("text/plain", ""))
    ]
    return "\n\n".join("".join(d.get("text/latex") or d.get("text/markdown", "")) for d in written)


def _format(cell: Any) -> str:
    metadata = cell.get("metadata") or {}
    return str(metadata.get("raw_mimetype") or metadata.get("format"))
