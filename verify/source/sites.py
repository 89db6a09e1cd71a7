"""The macros that a site's configuration gives to every page, as TeX would define them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

_CONFIGURATIONS = ("_config.yml", "myst.yml")
_TEMPLATES = ("_includes", "_layouts")
_MOST_LEVELS = 5  # of folders above a page
_KEYS = ("macros", "math")
_TABLE = re.compile(r"""\b[mM]acros["']?\s*:\s*\{""")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_PAIR = re.compile(
    rf"""\s*["']?\\*(?P<name>[A-Za-z]+)["']?\s*:\s*\[?\s*(?P<body>{_STRING})[\s,\d]*\]?[\s,]*"""
)
_COMMAND = re.compile(r"\\(?:(?:re)?newcommand|def|DeclareMathOperator)\b.*")


def site_files(folder: Path) -> list[Path]:
    """Those of the nearest folder at or above a page's that holds a site's configuration."""
    start = Path(os.path.abspath(folder))
    for above in [start, *start.parents][:_MOST_LEVELS]:
        if found := [above / name for name in _CONFIGURATIONS if os.path.isfile(above / name)]:
            return found + [
                path for name in _TEMPLATES for path in sorted(above.glob(f"{name}/*.html"))
            ]
        if os.path.exists(above / ".git"):
            break
    return []


def macros_in(path: Path, text: str) -> str:
    if path.suffix == ".html":
        lines = [*_COMMAND.findall(text), *(_defined(*pair) for pair in _in_script(text))]
    else:
        try:
            lines = [_defined(*pair) for pair in _in_settings(yaml.load(text, yaml.BaseLoader))]
        except (yaml.YAMLError, RecursionError):
            return ""  # the site's own build will say so
    return "\n".join(lines)


def _defined(name: str, body: str) -> str:
    parameters = "".join(
        f"#{k}" for k in range(1, 1 + max(map(int, re.findall(r"#(\d)", body)), default=0))
    )
    name = name.lstrip("\\")
    # A body with no command, such as "arg\,max", is typeset as letters and means an operator.
    is_operator = re.sub(r"\\[,;! ]|\s", "", body) == name
    return "" if is_operator else rf"\def\{name}{parameters}{{{body}}}"


def _in_settings(settings: object) -> Iterator[tuple[str, str]]:
    waiting, seen = [(settings, False)], set[int]()
    while waiting:
        table, holds_macros = waiting.pop()
        if not isinstance(table, dict) or id(table) in seen:
            continue
        seen.add(id(table))
        for key, value in table.items():
            body = value.get("macro") if isinstance(value, dict) else value
            body = body[0] if isinstance(body, list) and body else body
            if holds_macros and isinstance(body, str):
                yield key, body
            waiting.append((value, str(key).lower() in _KEYS))


def _in_script(text: str) -> Iterator[tuple[str, str]]:
    for table in _TABLE.finditer(text):
        at = table.end()
        while pair := _PAIR.match(text, at):
            at = pair.end()
            yield pair["name"], pair["body"][1:-1].replace("\\\\", "\\")
