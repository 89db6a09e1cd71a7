"""One run of `verify check`: select the notes, check them, print the results, and give the code."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from verify.output import selection, workers
from verify.output.page_file import require_replaceable, write_page
from verify.output.printing import Printer
from verify.output.processes import cores, seldom_collecting
from verify.output.streams import complain
from verify.policy.options import Options
from verify.policy.results import NoteResult


def check_paths(given: Namespace) -> int:
    listing = selection.list_files(given.paths)
    names = select(given, listing.files, selection.Catalogue())
    results = check_and_print(given, names, listing.refused, given.jobs or cores())
    written, verdicts = save_page(given, results), {result.verdict for result in results}
    if "refuted" in verdicts:
        return 1
    # Only --changed can select nothing: any other path gives a result, if only a refusal.
    return 0 if written and verdicts <= {"holds"} else 2


def select(given: Namespace, files: list[str], catalogue: selection.Catalogue) -> list[str]:
    if given.changed:
        return selection.notes_affected(files, catalogue)
    if given.lines and files == given.paths:
        # The numbers are those of the named files, and would mean nothing in an including note.
        return list(dict.fromkeys(files))
    return selection.notes_to_check(given.paths, files, catalogue)


def check_and_print(
    given: Namespace, names: Sequence[str], refused: Sequence[NoteResult], jobs: int
) -> list[NoteResult]:
    printer, results = Printer(given.format, given.verbose), []
    options = Options(given.seed, given.infer, given.lines)
    with (
        seldom_collecting(),
        printer.progress(len(names)) as advance,
        closing(workers.results(names, options, jobs, advance)) as checked,
    ):
        for result in chain(checked, refused):
            results.append(result)
            printer.note(result)
    printer.finish(results)
    return results


def save_page(given: Namespace, results: Sequence[NoteResult]) -> bool:
    """Write the page if one was asked for. False if that failed."""
    if not given.html:
        return True
    from verify.output.page import page

    return _on_page_file(given.html, lambda path: write_page(path, page(results)))


def page_is_safe(given: Namespace) -> bool:
    """Asked before any work, since `--html *.md` takes the first note for the page."""
    return not given.html or _on_page_file(given.html, require_replaceable)


def _on_page_file(name: str, action: Callable[[Path], None]) -> bool:
    try:
        action(Path(name))
    except OSError as error:
        complain(f"{name}: cannot write the page: {error.strerror}")
        return False
    return True
