"""TeX's braces and environments, paired in one pass, and the arguments that they make."""

from __future__ import annotations

import re

from verify.source.spans import Span
from verify.syntax.macro_definitions import DEFINERS, PLAIN_DEFINERS
from verify.syntax.macros import FOREVER

URL = r"\\(?:url|href|path|nolinkurl)[ \t]*\{[^{}\n]*\}"
VERB = r"\\(?:verb\*?|lstinline(?:\[[^\]\n]{0,200}\])?)(?P<mark>[^A-Za-z\s{\[]).{0,500}?(?P=mark)"

_MARKS = (
    r"\\(?P<edge>begin|end)(?:\s*\{(?P<name>[^{}\n]*)\}|group\b)|\\(?P<side>[be])group\b"
    r"|(?P<command>\\[A-Za-z]+)|\\.|[{}]"
)
_GAP = re.compile(r"(?:[ \t]|%.*\n|\n(?![ \t]*\n)){0,200}+")
_OPTIONS = re.compile(r"\[(?:[^\[\]{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}+\}){0,400}+\]")
_TOKEN = re.compile(r"\\[A-Za-z@]+|\\.|[^\s{}]")
_PARAMETERS = re.compile(r"(?:\\[^\n]|[^{}\n\\]){0,200}+")
# These run their arguments in place, so that their braces are no group.
_RUNS_ITS_ARGUMENT = re.compile(r"\\(?:@?[iI]f|At[BE]|AddToHook|\w+Option|mode)[A-Za-z@]*\s*\Z")
_BETWEEN_ARGUMENTS = re.compile(r"(?:\s|%.*){0,200}+")


class Groups:
    def __init__(self, text: str, start: int, end: int, has_comments: bool) -> None:
        self._text, self._end = text, end
        self._partners: dict[int, Span] = {}  # the closer of each opener
        self._scopes: dict[int, int] = {}  # the opener of the group around each definition
        marks = rf"{URL}|{VERB}|%.*|{_MARKS}" if has_comments else _MARKS
        opened: list[tuple[str, int, int]] = []  # its name, offset and innermost scope
        braces, arguments, after_argument = 0, set[int](), -1
        for found in re.compile(marks).finditer(text, start, end):
            at, scope = found.start(), opened[-1][2] if opened else -1
            if found[0] == "{":
                is_next = after_argument == at
                if is_argument := is_next or _RUNS_ITS_ARGUMENT.search(text, max(at - 30, 0), at):
                    arguments.add(at)
                opened.append(("{", at, scope if is_argument else at))
                braces += 1
            elif found[0] == "}" and braces:
                while opened[-1][0] != "{":
                    opened.pop()
                opener = opened.pop()[1]
                self._partners[opener] = found.span()
                if opener in arguments:
                    after_argument = self._past(_BETWEEN_ARGUMENTS, found.end()) or -1
                braces -= 1
            elif found["edge"] == "begin" or found["side"] == "b":
                name = found["name"] or ""
                opened.append((name, at, scope if name == "document" else at))
            elif found["edge"] or found["side"]:
                if opened and opened[-1][0] == (found["name"] or ""):
                    self._partners[opened.pop()[1]] = found.span()
            elif found["command"] in DEFINERS:
                self._scopes[at] = scope

    def closer(self, opener: int) -> Span | None:
        return self._partners.get(opener)

    def scope_end(self, definer: int) -> int:
        closer = self.closer(self._scopes.get(definer, -1))
        return closer[0] if closer else FOREVER

    def skip_space(self, at: int) -> int:
        return self._past(_GAP, at) or at

    def argument(self, at: int) -> Span | None:
        """The group or the token that follows an offset, with its braces."""
        at = self.skip_space(at)
        closer = self.closer(at) if self._text.startswith("{", at) else None
        end = closer[1] if closer else self._past(_TOKEN, at)
        return (at, end) if end else None

    def content(self, span: Span) -> str:
        text = self._text[slice(*span)]
        return (text[1:-1] if text.startswith("{") else text).strip()

    def past_options(self, at: int) -> int:
        """The offset after a star and any arguments in square brackets."""
        at += self._text.startswith("*", at)
        while end := self._past(_OPTIONS, self.skip_space(at)):
            at = end
        return at

    def definition(self, definer: str, at: int) -> list[Span] | None:
        """The name and the other arguments of the defining command that ends at an offset."""
        name = self.argument(at + self._text.startswith("*", at))
        if not name:
            return None
        parts, at = [name], name[1]
        if definer in PLAIN_DEFINERS:
            at = self._past(_PARAMETERS, at) or at
        elif definer == r"\let":
            at = self.skip_space(at)
            at += self._text.startswith("=", at)
        else:
            at = self.past_options(at)
        for _ in range(DEFINERS[definer].groups):
            part = self.argument(at)
            if not part:
                return None
            parts.append(part)
            at = part[1]
        return parts

    def _past(self, pattern: re.Pattern[str], at: int) -> int | None:
        found = pattern.match(self._text, at, self._end)
        return found.end() if found else None
