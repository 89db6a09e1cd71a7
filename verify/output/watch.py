"""`--watch`: check a note again when any file that it reads has changed.

It polls. Events come from folders, and so miss a link's target and a folder that is yet to be made.
"""

from __future__ import annotations

import os
import time
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from verify.output import selection, session
from verify.output.streams import complain
from verify.policy.results import NoteResult

_PAUSE = 0.03  # seconds between looks, and for which a save must have been still
_MOST_BUSY = 0.1  # the share of a core that looking may take

Stamps = dict[str, tuple[int, ...] | None]  # None for a file that is absent


def watch(given: Namespace) -> int:
    if not any(os.path.isdir(Path(name).parent) for name in given.paths):
        return session.check_paths(given)
    results: dict[str, NoteResult] = {}
    checked: dict[str, Stamps] = {}  # each note's inputs, as they were before its last check
    inputs: set[Path] = set()
    seen: Stamps | None = None
    while True:
        first = seen is None
        listing, seen = _next_change(given.paths, inputs, seen)
        catalogue = selection.Catalogue()
        names = session.select(given, listing.files, catalogue)
        # A file that was passed over may yet gain mathematics through what it includes.
        inputs = {path for name in (*listing.files, *names) for path in catalogue.inputs(name)}
        before, checked = checked, {name: _stamps(catalogue.inputs(name)) for name in names}
        stale = [name for name in names if checked[name] != before.get(name)]
        if stale or first:
            results |= {
                r.path: r for r in session.check_and_print(given, stale, listing.refused, 1)
            }
            results = {name: results[name] for name in names}
            session.save_page(given, list(results.values()))
            complain("Watching for changes. Press Ctrl-C to stop.")


def _next_change(
    paths: list[str], inputs: set[Path], seen: Stamps | None
) -> tuple[selection.Listing, Stamps]:
    """Wait until the files differ from those seen, and two looks in a row agree."""
    last = None
    while True:
        start = time.monotonic()
        listing = selection.list_files(paths)
        now = _stamps([*map(Path, listing.files), *inputs])
        if now != seen and now == last:
            return listing, now
        last = now
        time.sleep(max(_PAUSE, (time.monotonic() - start) / _MOST_BUSY))


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {str(path): _stamp(path) for path in paths}


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
