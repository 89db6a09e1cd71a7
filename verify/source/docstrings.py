"""The docstrings of a Python file, which is parsed and never run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_QUOTES = re.compile(r"(?P<prefix>[A-Za-z]{0,2})(?P<quotes>\"\"\"|'''|\"|')")


class Docstring(NamedTuple):
    line: int
    text: str  # as it is written, with blanks for its quotes and for any code before it
    shown: str  # the same, with one backslash for each that is escaped


def docstrings(code: str) -> Iterator[Docstring]:
    """Those of attributes too. A string after a function is rather code that was set aside."""
    with warnings.catch_warnings(action="ignore"):  # of escapes such as \sum
        tree = ast.parse(code)
    lines = [line.encode() for line in code.split("\n")]
    blocks = (body for node in ast.walk(tree) if isinstance(body := getattr(node, "body", 0), list))
    set_aside = {
        after
        for block in blocks
        for before, after in pairwise(block)
        if isinstance(before, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    }
    strings = [
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr)
        and node not in set_aside
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    ]
    for node in sorted(strings, key=lambda node: (node.lineno, node.col_offset)):
        own = lines[node.lineno - 1 : node.end_lineno]
        own[-1] = own[-1][: node.end_col_offset]
        column = len(own[0][: node.col_offset].decode())
        literal = b"\n".join(own).decode()[column:]
        if opening := _QUOTES.match(literal):
            text = " " * (column + opening.end()) + literal[opening.end() : -len(opening["quotes"])]
            is_raw = "r" in opening["prefix"].lower()
            yield Docstring(node.lineno, text, text if is_raw else _unescaped(text))


def _unescaped(text: str) -> str:
    """Blanks take the place of what is dropped, so that offsets stay."""

    def halved(found: re.Match[str]) -> str:
        return ("\\" * ((len(found[0]) + 1) // 2)).rjust(len(found[0]))

    return re.sub(r"\\{2,}", halved, text)
