"""Which notes some paths stand for: folders are searched, and a fragment gives way to its note."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from verify.policy.results import NoteResult, Remark
from verify.source.books import root_of
from verify.source.files import Place, load
from verify.source.folders import upwards
from verify.source.formats import SIDECAR, STANDARD_INPUT, SUFFIXES
from verify.source.passages import has_mathematics


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    refused: list[NoteResult] = field(default_factory=list)  # folders that are empty or unreadable


def list_files(paths: Sequence[str]) -> Listing:
    """The named files, and those in the named folders that could be notes."""
    listing = Listing()

    def unreadable(error: OSError) -> None:
        listing.refused.append(refusal(error.filename, f"cannot open the folder: {error.strerror}"))

    for name in paths:
        if name == STANDARD_INPUT or not os.path.isdir(name):
            listing.files.append(name)
            continue
        before = len(listing.files) + len(listing.refused)
        for folder, folders, files in os.walk(name, onerror=unreadable):
            folders[:] = sorted(f for f in folders if f[0] != "." and f != "node_modules")
            listing.files += [str(Path(folder, f)) for f in sorted(files) if is_note(f)]
        if len(listing.files) + len(listing.refused) == before:
            message = f"this folder holds no note ({', '.join(SUFFIXES)})"
            listing.refused.append(refusal(name, message))
    return listing


def is_note(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def refusal(name: str, message: str) -> NoteResult:
    return NoteResult(name, unread=[Remark(Place(name, 1), message)])


class Catalogue:
    """What each file reads. It remembers, so make a new one when files may have changed."""

    def __init__(self) -> None:
        self._inputs: dict[str, list[Path]] = {}

    def inputs(self, name: str) -> list[Path]:
        """Every file that this note reads, or would read if it existed."""
        if name not in self._inputs:
            self._inputs[name] = [Path(name), Path(name + SIDECAR)]
            # Standard input can be read only once. The check will report any error.
            if name != STANDARD_INPUT:
                with suppress(Exception):
                    source = load(name)
                    self._inputs[name] += [*source.files, *source.missing]
        return self._inputs[name]

    def through_notes(self, files: Iterable[str]) -> list[str]:
        """The files in order, with each fragment replaced by the notes that include it."""
        names = _distinct(files)
        folders = {Path(name).parent for name in names if name != STANDARD_INPUT}
        # A note includes only what lies under its own folder, so it is beside a fragment or above.
        above = sorted({other for folder in folders for other in upwards(folder)})
        nearby = [name for folder in above for name in _possible_includers(folder)]
        readers: dict[str, list[str]] = {}
        for name in _distinct([*names, *nearby]):
            for part in set(map(os.path.realpath, self.inputs(name))) - {os.path.realpath(name)}:
                readers.setdefault(part, []).append(name)
        found: list[str] = []
        for name in names:
            including = [] if name == STANDARD_INPUT else readers.get(os.path.realpath(name), [])
            # Files that include one another have no outermost one, and are checked as they are.
            found += [n for n in including if os.path.realpath(n) not in readers] or [name]
        return _distinct(found)


def may_hold_claims(name: str) -> bool:
    """False only for a file that was read in full and shows no mathematics."""
    try:
        source = load(name)
        return has_mathematics(source)
    except Exception:
        return True  # so that the check reports the error


def notes_to_check(paths: Sequence[str], files: list[str], catalogue: Catalogue) -> list[str]:
    """A file with no mathematics is left out, unless it was named or there is nothing else."""
    # A chapter that is named, and not its book too, is checked for itself.
    roots = {name: root_of(name) for name in files if name in paths}
    listed = set(map(os.path.realpath, files))
    alone = [name for name, root in roots.items() if root and os.path.realpath(root) not in listed]
    others = catalogue.through_notes(name for name in files if name not in alone)
    notes = _distinct([*others, *alone])
    return [name for name in notes if name in paths or may_hold_claims(name)] or notes


def notes_affected(files: list[str], catalogue: Catalogue) -> list[str]:
    """The notes whose verdict a change to these files can alter."""
    notes = catalogue.through_notes(name.removesuffix(SIDECAR) for name in files)
    return [
        name
        for name in notes
        if name == STANDARD_INPUT
        or (
            (is_note(name) or name.endswith(".py"))
            and (name in files or os.path.lexists(name))  # a .verify file may outlive its note
            and may_hold_claims(name)
        )
    ]


def _possible_includers(folder: Path) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    # Notebooks include nothing, and can be large.
    return [str(folder / n) for n in names if is_note(n) and not n.lower().endswith(".ipynb")]


def _distinct(names: Iterable[str]) -> list[str]:
    """The first spelling of each path."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name if name == STANDARD_INPUT else os.path.abspath(name), name)
    return list(first.values())
