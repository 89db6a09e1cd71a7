"""One run of `verify check`: find the notes, check them in order, and print what was found."""

from __future__ import annotations

import json
import multiprocessing
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from verify.output import compiler, github
from verify.output.page_file import require_replaceable, write_page
from verify.policy.options import Options
from verify.policy.results import NoteResult, Remark
from verify.report_data import FORMAT
from verify.source.files import Place
from verify.source.formats import SIDECAR, SUFFIXES

Advance = Callable[[float], None]


def check_paths(given: Namespace) -> int:
    return _present(given, notes_under(given.paths), given.jobs or _cores())


def watch(given: Namespace) -> int:
    from watchfiles import watch as changes

    folders = {path if path.is_dir() else path.parent for path in map(Path, given.paths)}
    watched = [folder.resolve() for folder in folders if folder.is_dir()]
    if not watched:
        return check_paths(given)
    last: dict[str, NoteResult] = {}
    # The first, empty change comes once the watch has begun, so that no save can be missed.
    for changed in changes(*watched, yield_on_timeout=True, rust_timeout=200, recursive=True):
        saved = {Path(name.removesuffix(SIDECAR)).resolve() for _, name in changed}
        names = notes_under(given.paths) if saved or not last else []
        stale = [name for name in names if name not in last or saved & _files(name, last[name])]
        if stale:
            last = {name: last[name] for name in names if name in last}
            _present(given, stale, 1, last)
            print("Watching for changes. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
    return 0


def _files(name: str, result: NoteResult) -> set[Path]:
    return {
        path.resolve() for path in (Path(name), *(result.source.files if result.source else ()))
    }


def notes_under(paths: Sequence[str]) -> list[str]:
    found: list[str] = []
    for name in paths:
        inside = []
        for folder, folders, files in os.walk(name):
            folders[:] = sorted(f for f in folders if f[0] != "." and f != "node_modules")
            inside += [str(Path(folder, f)) for f in sorted(files) if f.lower().endswith(SUFFIXES)]
        found += inside or [name]
    return list(dict.fromkeys(found))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _present(
    given: Namespace, names: list[str], jobs: int, kept: dict[str, NoteResult] | None = None
) -> int:
    console, kept = Console(soft_wrap=True, highlight=False), {} if kept is None else kept
    options, results = Options(given.seed, given.infer, given.lines), []
    with Progress(
        console=console,
        transient=True,
        disable=not (console.is_terminal and given.format == "text"),
    ) as bar:
        task = bar.add_task("Checking", total=len(names))
        for result in _results(names, options, jobs, lambda done: bar.update(task, completed=done)):
            results.append(result)
            kept[result.path] = result
            if given.format == "text":
                for line in compiler.note(result, given.verbose):
                    console.print(line)
            elif given.format == "github":
                print(*github.commands(result), sep="\n", end="", flush=True)
    if given.format == "json":
        print(
            json.dumps({"format": FORMAT, "notes": [r.to_dict() for r in results]}, allow_nan=False)
        )
    else:
        console.print(compiler.summary(results))
    verdicts = {result.verdict for result in results}
    if given.html and not _write_page(given.html, list(kept.values())):
        verdicts.add("unreadable")
    return 1 if "refuted" in verdicts else 0 if verdicts == {"holds"} else 2


def _write_page(name: str, results: Sequence[NoteResult]) -> bool:
    from verify.output.page import page

    return _on_page_file(name, lambda path: write_page(path, page(results)))


def page_is_safe(given: Namespace) -> bool:
    """Asked before any work, since `--html *.md` takes the first note for the page."""
    return not given.html or _on_page_file(given.html, require_replaceable)


def _on_page_file(name: str, action: Callable[[Path], None]) -> bool:
    try:
        action(Path(name))
    except OSError as error:
        print(f"{name}: cannot write the page: {error.strerror}", file=sys.stderr)
        return False
    return True


def _results(
    names: list[str], options: Options, jobs: int, advance: Advance
) -> Iterator[NoteResult]:
    if min(jobs, len(names)) == 1:
        for i, name in enumerate(names):
            yield _check(name, options, lambda done, links, i=i: advance(i + done / links))
        return
    # A forked process would inherit JAX's threads, and hang.
    pool = ProcessPoolExecutor(min(jobs, len(names)), multiprocessing.get_context("spawn"))
    try:
        for i, result in enumerate(pool.map(partial(_check, options=options), names), 1):
            advance(i)
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def _check(name: str, options: Options, progress: Callable[..., None] | None = None) -> NoteResult:
    if Path(name).is_dir():
        message = f"this folder holds no note ({', '.join(SUFFIXES)})"
        return NoteResult(name, unread=[Remark(Place(name, 1), message)])
    from verify.policy.checking import check_note

    return check_note(name, options, progress)
