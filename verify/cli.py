"""The `verify` command. What it imports at the top must stay light, for the sake of `--help`."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Sequence
from importlib.metadata import version


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    from verify.output.session import check_paths, page_is_safe, watch

    if not page_is_safe(given):
        return 2
    try:
        return watch(given) if given.watch else check_paths(given)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="verify", description="Find the wrong line of a derivation, on the smallest example."
    )
    check = parser.add_subparsers(dest="command", required=True).add_parser(
        "check",
        help="check the LaTeX in notes",
        description="Check each = in Markdown, TeX and Jupyter files.",
        epilog="Exits 0 if every note holds, 1 if any is refuted, and 2 otherwise.",
    )
    for command in (parser, check):
        command.add_argument(
            "--version", action="version", version=f"verify {version('verify-derivations')}"
        )
    add = check.add_argument
    add("paths", nargs="+", metavar="PATH", help="a note, or a folder of notes")
    add("-v", "--verbose", action="store_true", help="show every link, and how it was read")
    add(
        "--infer",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="guess what a note does not declare (default: on)",
    )
    add("--lines", type=_lines, metavar="A-B", help="check only these lines, or a notebook's cells")
    add("--seed", type=int, default=0, help="of the search (default: 0)")
    add("--format", choices=("text", "json", "github"), default="text", help="of what is printed")
    add(
        "--json",
        dest="format",
        action="store_const",
        const="json",
        help="the same as --format json",
    )
    add("--html", metavar="FILE", help="also write the notes, typeset and marked, as one page")
    add(
        "-j",
        "--jobs",
        type=_count,
        metavar="N",
        help="files to check at once (default: one a core)",
    )
    add("--watch", action="store_true", help="stay loaded, and check a note again when it is saved")
    return parser


def _lines(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range of lines, such as 10-40")
    return int(found[1]), int(found[2] or found[1])


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)
