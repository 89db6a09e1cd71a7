"""The files that a note asks for, and where they may be."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from verify.source import markdown, rst
from verify.source.formats import SUFFIXES
from verify.source.spans import Span, Syntax

PACKAGE_SUFFIXES = (".sty", ".cls", ".def", ".cfg", ".clo", ".ldf", ".fd")

# Files that come with TeX, or that a run of it writes.
_DISTRIBUTED = re.compile(
    r"(?:glyphtounicode[\w-]*|xy(?:pic|all)?|epsf|psfig|amssym|amstex|pdfcolor|supp-pdf|miniltx"
    r"|(?:pre|post)?pictex|eplain|tikz|pgf\w*|pstricks|pst-\w+|colordvi|ifpdf|insbox|binhex|random"
    r"|[\w.]+\.code|[\w-]+-(?:abbrev|logos)|texnames|mathchars|cyracc)(?:\.tex)?"
    r"|.*\.(?:sty|cls|def|cfg|clo|ldf|fd|dfu|bbl|aux|toc|ind|gls)"
)
_IN_MARKDOWN = re.compile(
    r"^[ \t]*(?:\{\{< *include +(?P<quarto>[^\s>]+) *>\}\}"
    r"|\{%-? *include(?:_relative|-markdown) +(?P<jekyll>[^\s%]+) *-?%\}"
    r"|-+8<-+ +(?P<snippet>\S+)"
    r"|(?P<fence>```+|:::+)(?:\{include\} +(?P<myst>\S+)"
    r"|\{r[^\n}]{0,200}?\bchild *= *(?P<knitr>[^\s,}]+)[^\n}]{0,200}\})"
    r" *\n(?:[ \t]*:\w.*\n){0,20}[ \t]*(?P=fence))[ \t]*$",
    re.MULTILINE,
)
_IN_RST = re.compile(r"^[ \t]*\.\. include:: +(?P<rst>[^\s<]\S*)(?P<options>(?:\n +:\w.*)*)", re.M)
_NAMES = ("quarto", "jekyll", "snippet", "myst", "knitr", "rst")


@dataclass(frozen=True)
class Include:
    span: Span
    name: str
    folder: str = ""  # where the files that it includes are sought first
    is_optional: bool = False
    is_in_preamble: bool = False


def tex_names(name: str) -> list[str]:
    """The files that TeX would try for a name, in order."""
    if name.endswith((".tex", *PACKAGE_SUFFIXES)):
        return [name]
    return [f"{name}.tex", name] if PurePath(name).suffix else [f"{name}.tex"]


def is_distributed(name: str) -> bool:
    return bool(_DISTRIBUTED.fullmatch(name))


def includes_in(text: str, syntax: Syntax) -> Iterator[Include]:
    """Those of Markdown or reStructuredText. Code that only shows an include is passed over."""
    matches = list((_IN_RST if syntax == "rst" else _IN_MARKDOWN).finditer(text))
    if not matches:
        return
    blocks = (rst if syntax == "rst" else markdown).layout(text, 0, len(text)).blocks
    for found in matches:
        parts = found.groupdict()
        name = next(parts[key] for key in _NAMES if parts.get(key)).strip("\"'")
        last = bisect_right(blocks, found.start() - 1, key=lambda block: block.start) - 1
        is_code = last >= 0 and found.start() < blocks[last].end
        is_code = is_code or bool(re.search(":(?:literal|code):", found[0]))
        if not is_code and name.lower().endswith((*SUFFIXES, ".txt", ".inc")):
            yield Include(found.span(), name)
