"""The macros that a site's configuration gives to every page, as TeX would define them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

# Each file that marks the root of a site, with the others beside it that may hold macros.
_ROOTS = {
    "_config.yml": ("_includes/*", "_layouts/*"),  # Jekyll and Jupyter Book
    "myst.yml": (),
    "mkdocs.yml": ("overrides/*.html",),
    "_quarto.yml": (),
    "_bookdown.yml": ("index.Rmd", "preamble.tex"),
    "conf.py": (),  # Sphinx
    "hugo.toml": ("layouts/partials/*.html", "layouts/_partials/*.html"),
    "preamble.sty": (),  # Obsidian
}
_MOST_LEVELS = 6  # of folders above a page
_MOST_FILES = 100
_KEYS = ("macros", "math")
_NAMING = re.compile(r"extra_javascript|include-(in-header|before-body)")  # keys that name files
_TABLE = re.compile(r"""\b[mM]acros["']?\s*:\s*\{""")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_PAIR = re.compile(
    r"(?:\s|(?://|#).*\n)*+"
    rf"""["']?\\*(?P<name>[A-Za-z]+)["']?\s*:\s*\[?\s*r?(?P<body>{_STRING})[\s,\d]*\]?[\s,]*"""
)
_COMMAND = re.compile(r"(?<!\\)\\(?:(?:re)?newcommand|g?def|DeclareMathOperator)\b[^$\n]*")


def site_files(folder: Path) -> list[Path]:
    """Those of the nearest folder at or above a page's that holds a site's configuration."""
    start = Path(os.path.abspath(folder))
    for above in [start, *start.parents][:_MOST_LEVELS]:
        if roots := [name for name in _ROOTS if os.path.isfile(above / name)]:
            beside = (path for name in roots for own in _ROOTS[name] for path in above.glob(own))
            return [above / name for name in roots] + sorted(beside)[:_MOST_FILES]
        if os.path.exists(above / ".git"):
            break
    return []


def named_by(path: Path, text: str) -> list[Path]:
    """The scripts and headers within its site that a configuration puts into every page."""
    folders = [path.parent / "docs", path.parent] if path.suffix == ".yml" else []
    pairs = _in_settings(text, _NAMING.fullmatch) if folders else ()
    found = (folder / name for _, names in pairs for name in names for folder in folders)
    found = (path for path in found if os.path.isfile(path))
    root = os.path.realpath(path.parent)
    return [p for p in found if Path(os.path.realpath(p)).is_relative_to(root)][:_MOST_FILES]


def macros_in(path: Path, text: str) -> str:
    if path.suffix in (".sty", ".tex"):
        return text
    if path.suffix == ".yml":
        pairs = _in_settings(text, _KEYS.__contains__)
        return "\n".join(_defined(name, bodies[0]) for name, bodies in pairs if name and bodies)
    return "\n".join([*_COMMAND.findall(text), *(_defined(*pair) for pair in _in_script(text))])


def _defined(name: str, body: str) -> str:
    parameters = "".join(
        f"#{k}" for k in range(1, 1 + max(map(int, re.findall(r"#(\d)", body)), default=0))
    )
    name = name.lstrip("\\")
    # A body with no command, such as "arg\,max", is typeset as letters and means an operator.
    is_operator = re.sub(r"\\[,;! ]|\s", "", body) == name
    return "" if is_operator or _COMMAND.search(body) else rf"\def\{name}{parameters}{{{body}}}"


def _in_settings(text: str, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, list[str]]]:
    """The entries under such keys, each with its strings. A list under one has no name."""
    try:
        waiting, seen = [yaml.load(text, yaml.BaseLoader)], set[int]()
    except (yaml.YAMLError, RecursionError):
        return  # the site's own build will say so
    while waiting:
        table = waiting.pop()
        if not isinstance(table, dict) or id(table) in seen:
            continue
        seen.add(id(table))
        for key, value in table.items():
            if is_wanted(str(key).lower()):
                entries = value if isinstance(value, dict) else {"": value}
                yield from ((name, _strings(entry)) for name, entry in entries.items())
            waiting.append(value)


def _strings(entry: object) -> list[str]:
    parts = entry if isinstance(entry, list) else [entry]
    values = (p.get("macro", p.get("file")) if isinstance(p, dict) else p for p in parts)
    return [value for value in values if isinstance(value, str)]


def _in_script(text: str) -> Iterator[tuple[str, str]]:
    for table in _TABLE.finditer(text):
        at = table.end()
        while pair := _PAIR.match(text, at):
            at = pair.end()
            yield pair["name"], pair["body"][1:-1].replace("\\\\", "\\")
