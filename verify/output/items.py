"""A note as pytest items: one for each link, and one for each spot that cannot be read."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from rich.text import Text

from verify.context.entries import Marker
from verify.output import compiler
from verify.output.streams import printable
from verify.policy import checking
from verify.policy.checker import Checker
from verify.policy.note import AnyLink
from verify.policy.options import Options
from verify.policy.results import LinkResult, Remark
from verify.source.files import Place

Failure = Callable[[], Iterable[Text]]  # the lines of the message, or none if the test passes


class NoteFile(pytest.File):
    @classmethod
    def at(cls, path: Path, parent: pytest.Collector) -> NoteFile:
        relative = Path(os.path.relpath(path, parent.config.rootpath)).as_posix()
        if printable(relative) == relative:
            return cls.from_parent(parent, path=path)
        # Pytest prints a node's name and id as they are.
        return cls.from_parent(
            parent, path=path, name=printable(path.name), nodeid=printable(relative)
        )

    def collect(self) -> Iterator[pytest.Item]:
        seen: Counter[str] = Counter()
        for place, suffix, failure in self._tests():
            name = f"{f'cell-{place.cell}-' if place.cell else ''}line-{place.line}{suffix}"
            seen[name] += 1
            if seen[name] > 1:
                name += f"-{seen[name]}"
            yield LinkItem.from_parent(self, name=name, place=place, failure=failure)

    def _tests(self) -> Iterator[tuple[Place, str, Failure]]:
        name = os.path.relpath(self.path, self.config.invocation_params.dir)
        note, self._result = checking.open_note(
            name, Options(infer=self.config.getini("verify_infer"))
        )
        reasons = set()
        if note:
            self._note, self._checker = note, Checker(note)
            self._checked = dict[AnyLink, LinkResult | None]()
            for link in checking.worth_checking(note):
                if reason := self._result.unread_links.get(link.at):
                    reasons.add(reason)
                suffix = "-unread" if reason else ""
                yield note.source.place(link.at), suffix, partial(self._link, link)
            for marker in checking.wrong_markers(note):
                yield note.source.place(marker.at), "-wrong", partial(self._marked, marker)
            if not (note.links or self._result.unread):
                yield Place(name, 1), "-empty", partial(compiler.note, self._result)
        for remark in self._result.unread:
            if remark not in reasons:
                yield remark.place, "-unread", partial(self._unread, remark)

    def _check(self, link: AnyLink) -> LinkResult | None:
        if link not in self._checked:
            self._checked[link] = self._checker.result(link)
        return self._checked[link]

    def _link(self, link: AnyLink) -> Iterable[Text]:
        if not (found := self._check(link)):
            return self._unread(self._result.unread_links[link.at])
        passes = found.wrong or found.report.verdict == "holds"
        return () if passes else compiler.link_lines(self._result, found)

    def _marked(self, marker: Marker) -> Iterator[Text]:
        links = [self._check(placed) for placed in self._note.links if placed.wrong is marker]
        for found in checking.unmet(self._note, marker, list(filter(None, links))):
            yield from compiler.link_lines(self._result, found)

    def _unread(self, remark: Remark) -> Iterator[Text]:
        yield from compiler.unread_lines(self._result, remark)
        if self._result.declarations and not compiler.was_guessed(self._result):
            yield from (Text(printable(line)) for line in compiler.declaration_lines(self._result))


class LinkItem(pytest.Item):
    def __init__(self, *, place: Place, failure: Failure, **options: Any) -> None:
        super().__init__(**options)
        self._place, self._failure = place, failure

    def runtest(self) -> None:
        if lines := [line.plain for line in self._failure()]:
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(printable(str(self.path))), self._place.line - 1, printable(str(self._place))
