"""The branches of TeX's conditionals that are never set. If a test is unknown, both are."""

from __future__ import annotations

import re
from dataclasses import dataclass

from verify.source.spans import Span

# Packages have tests such as \ifthenelse{..}, which take arguments and no \fi.
_OPENER = re.compile(r"\\if(?!f\b)[A-Za-z@]*+(?!\s*\{)|\\if(?:true|false|x)\b")
_CONSTANT = re.compile(r"\\if ?0(?=\s)|\\ifnum ?(\d{1,9}|\\[A-Za-z]+) ?([=<>]) ?(\d{1,9})\b")
_DEFINED = re.compile(
    r"\\ifdefined\s*(?P<has>\\[A-Za-z]+)"
    r"|\\ifx\s*(?:(?P<left>\\[A-Za-z]+)\s*\\@?undefined\b|\\@?undefined\s*(?P<right>\\[A-Za-z]+))"
)
_SETTING = re.compile(r"\\([A-Za-z@]+)(true|false)")


@dataclass
class _Open:
    holds: bool | None
    test: Span
    otherwise: Span | None = None


class Switches:
    """The value of each \\newif, shared by the files of a document. None is unknown."""

    def __init__(self) -> None:
        self.values: dict[str, bool | None] = {r"\iftrue": True, r"\iffalse": False}
        self.defined: set[str] = set()  # any other macro may come from a package
        self.numbers: dict[str, str] = {}  # macros that surely stand for one
        self._unsteady: set[str] = set()

    def set(self, command: str, is_certain: bool) -> None:
        if (found := _SETTING.fullmatch(command)) and (name := rf"\if{found[1]}") in self.values:
            certain = is_certain and name not in self._unsteady
            self.values[name] = found[2] == "true" if certain else None

    def distrust(self, definition: str) -> None:
        """A macro that sets a switch may do so anywhere."""
        for command in re.findall(r"\\[A-Za-z@]+", definition):
            if found := _SETTING.fullmatch(command):
                self._unsteady.add(rf"\if{found[1]}")
                self.set(command, False)


class Conditionals:
    """Those of one file, in the order in which its commands are met."""

    def __init__(self, text: str, switches: Switches) -> None:
        self._text, self._switches = text, switches
        self._open: list[_Open] = []
        self._false = self._unknown = 0
        self.hidden: list[Span] = []

    @property
    def is_skipping(self) -> bool:
        return self._false > 0

    @property
    def is_certain(self) -> bool:
        return not self._unknown

    def meet(self, command: str, span: Span) -> None:
        if command in self._switches.values or _OPENER.match(self._text, span[0]):
            holds, end = self._test(command, span)
            self._open.append(_Open(holds, (span[0], end)))
            self._count(holds, 1)
        elif command == r"\else" and self._open and not self._open[-1].otherwise:
            last = self._open[-1]
            last.otherwise = span
            if last.holds is not None:
                self._false += 1 if last.holds else -1
        elif command == r"\fi" and self._open:
            self._close(self._open.pop(), span)
        elif not self.is_skipping:
            self._switches.set(command, self.is_certain)

    def _test(self, command: str, span: Span) -> tuple[bool | None, int]:
        found = _CONSTANT.match(self._text, span[0])
        if self._text.endswith(r"\unless", 0, span[0]):
            return None, span[1]
        asked = _DEFINED.match(self._text, span[0])
        if asked and asked[asked.lastgroup or 0] in self._switches.defined:
            return asked.lastgroup == "has", asked.end()
        if not found:
            return self._switches.values.get(command), span[1]
        if not found[2]:
            return False, found.end()
        value = self._switches.numbers.get(found[1], found[1])
        if not value.isdigit():
            return None, span[1]
        left, right = int(value), int(found[3])
        return {"=": left == right, "<": left < right, ">": left > right}[found[2]], found.end()

    def _count(self, holds: bool | None, change: int) -> None:
        self._false += change * (holds is False)
        self._unknown += change * (holds is None)

    def _close(self, last: _Open, fi: Span) -> None:
        """Nothing is hidden before its \\fi, so a test that is never closed hides nothing."""
        if last.holds is None:
            self._count(None, -1)
            return
        self._count(last.holds != bool(last.otherwise), -1)
        middle = last.otherwise or fi
        if last.holds:
            self.hidden += [last.test, (middle[0], fi[1])]
        else:
            self.hidden += [(last.test[0], middle[1]), fi]

    def never_closed(self) -> int | None:
        """The offset of a test that skips the rest of the file."""
        skipping = (o for o in self._open if o.holds is not None and o.holds == bool(o.otherwise))
        return next((o.test[0] for o in skipping), None)
