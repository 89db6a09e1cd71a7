"""Collect notes as tests. Pytest loads this in every project, so it imports next to nothing."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from verify.source.formats import SUFFIXES

if TYPE_CHECKING:
    from verify.output.collection import Plan

_PLAN: pytest.StashKey[Plan] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("verify_notes", "globs from the root, such as notes/**/*.md", type="args")
    parser.addini("verify_infer", "guess what a note does not declare", type="bool", default=True)


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    named = any(a.partition("::")[0].lower().endswith(SUFFIXES) for a in config.args)
    if named or config.getini("verify_notes"):
        from verify.output.collection import plan

        config.stash[_PLAN] = plan(config)
        config.args = [*config.args, *map(str, config.stash[_PLAN].unreached)]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    plan = parent.config.stash.get(_PLAN, None)
    if plan and file_path in plan.notes:
        from verify.output.items import NoteFile

        return NoteFile.at(file_path, parent)
    if plan and file_path in plan.passed_over:
        return _PassedOver.from_parent(parent, path=file_path)
    return None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if plan := terminalreporter.config.stash.get(_PLAN, None):
        for glob in plan.idle_globs:
            terminalreporter.write_line(
                f"verify_notes: {glob!r} matches no note that pytest may collect. Globs start at "
                "the rootdir, and ** stands for any folders.",
                yellow=True,
            )


class _PassedOver(pytest.File):
    """Pytest calls it an error if a named file has no collector."""

    def collect(self) -> list[pytest.Item]:
        return []
