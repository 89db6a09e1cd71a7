"""Which notes a run of pytest checks: those that `verify_notes` matches, and those named."""

from __future__ import annotations

import glob
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from verify.output.selection import Catalogue, is_note, may_hold_claims


@dataclass(frozen=True)
class Plan:
    notes: set[Path]
    passed_over: set[Path]  # fragments, and matches with no mathematics
    unreached: list[Path]  # notes that lie under none of pytest's arguments
    idle_globs: list[str]


def plan(config: pytest.Config) -> Plan:
    here = config.invocation_params.dir
    arguments = [Path(os.path.abspath(here / a.partition("::")[0])) for a in config.args]
    named = [path for path in arguments if is_note(path.name) and path.is_file()]
    matches = {g: _matches(config, g, arguments) for g in config.getini("verify_notes")}
    # `testpaths` says where the tests are, and must not hide the notes.
    everywhere = config.args_source is pytest.Config.ArgsSource.TESTPATHS or (
        config.args_source is pytest.Config.ArgsSource.INVOCATION_DIR and here == config.rootpath
    )
    matched = [
        path
        for paths in matches.values()
        for path in paths
        if everywhere or _under(path, arguments)
    ]
    # A named file with no mathematics may be meant for some other plugin.
    wanted = [*matched, *(path for path in named if may_hold_claims(str(path)))]
    notes = [Path(n) for n in Catalogue().through_notes(map(str, wanted)) if may_hold_claims(n)]
    return Plan(
        set(notes),
        set(wanted) - set(notes),
        [path for path in notes if not _under(path, arguments)],
        [pattern for pattern, paths in matches.items() if not paths],
    )


def _matches(config: pytest.Config, pattern: str, arguments: list[Path]) -> list[Path]:
    root = config.rootpath
    names = sorted(glob.glob(pattern, root_dir=root, recursive=True))
    paths = [Path(os.path.abspath(root / name)) for name in names if is_note(name)]
    return [p for p in paths if not p.is_dir() and not _ignored(config, p, [root, *arguments])]


def _ignored(config: pytest.Config, path: Path, starts: list[Path]) -> bool:
    """Whether pytest would pass it by: `--ignore`, `norecursedirs`, a virtual environment."""
    for step in (path, *path.parents):
        if any(start.is_relative_to(step) for start in starts):
            return False
        if config.hook.pytest_ignore_collect(collection_path=step, config=config):
            return True
    return False


def _under(path: Path, folders: list[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
