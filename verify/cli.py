"""The `verify` command. What it imports at the top must stay light, for the sake of `--help`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from verify.output.streams import OutputFailed, complain, printable, say
from verify.policy.options import Options
from verify.problems import our_fault

# What a shell reports for SIGINT and for SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit code. Python gives 1 for an uncaught error, and here that must mean refuted."""
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OutputFailed as failure:
        complain(f"verify: {failure}")
        return _PIPE_CLOSED if failure.closed else 2
    except OSError as error:
        complain(f"verify: {error}")
    except Exception as error:
        complain(our_fault(error))
    return 2


def _run(arguments: Sequence[str] | None) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    if given.command == "server":
        from verify.editor.server import serve

        return serve(Options(given.seed, given.infer))
    if given.watch and "-" in given.paths:
        parser.error("--watch needs files, since standard input can be read only once")
    from verify.output.session import check_paths, page_is_safe
    from verify.output.watch import watch

    if not page_is_safe(given):
        return 2
    return watch(given) if given.watch else check_paths(given)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # it may quote a file's name

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        say("", end="")  # flush --help while a full disk can still be reported
        super().exit(status, message)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="verify", description="Find the wrong line of a derivation, on the smallest example."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    check = commands.add_parser(
        "check",
        help="check the LaTeX in notes",
        description="Check each = in Markdown, TeX, Jupyter, reStructuredText and docstrings.",
        epilog="Exits 0 if every note holds, 1 if any is refuted, and 2 otherwise.",
    )
    server = commands.add_parser(
        "server",
        help="give verdicts to an editor",
        description="A language server, over standard input and output.",
    )
    # Some editors add this to the command.
    server.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    for command in (check, server):
        command.add_argument(
            "--infer",
            action=argparse.BooleanOptionalAction,
            default=True,
            help="guess what a note does not declare (default: on)",
        )
        command.add_argument("--seed", type=int, default=0, help="of the search (default: 0)")
    for command in (parser, check):
        command.add_argument(
            "--version", action="version", version=f"verify {version('verify-derivations')}"
        )
    add = check.add_argument
    add(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a note, a folder of notes, or - for standard input",
    )
    add(
        "--changed",
        action="store_true",
        help="the paths are changed files: check the notes that read them, if there are any",
    )
    add("-v", "--verbose", action="store_true", help="show every link, and how it was read")
    add("--lines", type=_lines, metavar="A-B", help="check only these lines, or a notebook's cells")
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
        help="processes to check in (default: one a core)",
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
