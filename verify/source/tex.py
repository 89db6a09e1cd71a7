"""One TeX file as TeX goes through it: what it never shows, and which files it asks for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from verify.source.groups import URL, VERB, Groups
from verify.source.includes import Include
from verify.source.spans import DIRECTIVE, Lookahead, Span
from verify.source.tex_conditionals import Conditionals, Switches
from verify.syntax.macro_definitions import DEFINERS

_MARK = re.compile(
    rf"(?P<comment>%.*)|(?P<literal>{URL}|{VERB}"
    r"|\\(?:lstinline|mintinline\{\w+\})\{[^{}\n]*\}|\\string\\?.)"
    r"|\\(?P<edge>begin|end)\s*\{(?P<name>[^{}\n]*)\}|(?P<command>\\[A-Za-z@]+)|\\."
)
_VERBATIM = (
    "verbatim Verbatim BVerbatim LVerbatim lstlisting minted comment filecontents spverbatim "
    "tcblisting pycode sagesilent sageblock luacode CCSXML Sinput Soutput"
)
_NEW_VERBATIM = re.compile(
    r"\\(?:exclude(?:comment|version)|lstnewenvironment|DefineVerbatimEnvironment|newtcblisting)"
)
_INPUTS = (r"\input", r"\include", r"\subfile", r"\subfileinclude", r"\includestandalone")
_IMPORT = re.compile(r"\\(?:sub)?(?:import|inputfrom|includefrom)")
_PACKAGES = {r"\usepackage": ".sty", r"\RequirePackage": ".sty"}
_PACKAGES |= {r"\documentclass": ".cls", r"\LoadClass": ".cls"}
_BARE_NAME = re.compile(r"[ \t]*([\w./-]+)")
_INPUT_IN_A_MACRO = re.compile(r"\\(?:input|include|subfile)\s*\{([^{}]*)\}")
_SETS_A_TOGGLE = re.compile(
    r"\\(?:(?:new|set)(?:toggle|bool(?:ean)?)|(?:toggle|bool)(?P<suffix>true|false))"
    r"\{(?P<name>[\w-]+)\}(?:\{(?P<value>true|false)\})?"
)
_ASKS_A_TOGGLE = re.compile(
    r"\\(?:if|(?P<negated>not))(?:toggle|bool)\{(?P<name>[\w-]+)\}"
    r"|\\ifthenelse\{\\boolean\{(?P<boolean>[\w-]+)\}\}"
)
_STRUCK_OUT = (r"\deleted", r"\sout", r"\DIFdel")
_LONGEST_NAME = 300  # of a file


@dataclass
class Settings:
    """What the files read so far have set up."""

    switches: Switches = field(default_factory=Switches)
    verbatim: set[str] = field(default_factory=lambda: set(_VERBATIM.split()))
    # Macros that show nothing, with the number of their arguments.
    discarding: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_STRUCK_OUT, 1))
    toggles: dict[str, bool | None] = field(default_factory=dict)  # of etoolbox and ifthen
    only: list[str] | None = None  # the files that \includeonly names
    words: dict[str, str] = field(default_factory=dict)  # macros that may be part of a path
    inputs: dict[str, list[str]] = field(default_factory=dict)  # macros that input files


class TexFile:
    def __init__(self, text: str, settings: Settings, is_included: bool) -> None:
        self._text, self._settings, self._is_included = text, settings, is_included
        self._groups = Groups(text, 0, len(text), has_comments=True)
        self._ahead = Lookahead(text, len(text))
        self._conditionals = Conditionals(text, settings.switches)
        self._hidden = self._conditionals.hidden
        self._end = len(text)
        self._inert = 0  # up to this offset, commands are only quoted or stored

    def includes(self) -> Iterator[Include]:
        """Read each before asking for the next, since it may change the settings."""
        at = 0
        while found := _MARK.search(self._text, at, self._end):
            at = found.end()
            if found["comment"] and DIRECTIVE.match(found[0]):
                continue
            if found["comment"] or (found["literal"] and found.start() >= self._inert):
                self._hidden.append(found.span())
            elif found.start() < self._inert:
                continue
            elif found["edge"] and not self._conditionals.is_skipping:
                at = self._environment(found)
            elif found["command"]:
                yield from self._command(found[0], found.span())

    def hidden(self) -> list[Span]:
        return [*self._hidden, (self._end, len(self._text))]

    def never_closed(self) -> int | None:
        return self._conditionals.never_closed()

    def _environment(self, found: re.Match[str]) -> int:
        name = found["name"]
        if name == "document" and found["edge"] == "end" and self._conditionals.is_certain:
            self._end = found.start() if self._is_included else found.end()
        elif name == "document" and found["edge"] == "begin" and self._is_included:
            self._hidden.append(found.span())
        elif found["edge"] == "begin" and name.rstrip("*") in self._settings.verbatim:
            closer = self._ahead.search(rf"\\end\s*\{{{re.escape(name)}\}}", found.end())
            if closer:
                self._hidden.append((found.start(), closer.end()))
                return closer.end()
        return found.end()

    def _command(self, command: str, span: Span) -> Iterator[Include]:
        settings, groups = self._settings, self._groups
        if command == r"\newif" and (name := groups.argument(span[1])):
            settings.switches.values[groups.content(name)] = False
            self._inert = name[1]
            return
        self._conditionals.meet(command, span)
        if self._conditionals.is_skipping:
            return
        if command in DEFINERS:
            self._define(command, span[1])
        elif command == r"\endinput" and self._conditionals.is_certain:
            line_end = self._ahead.search("\n", span[1])
            self._end = min(self._end, line_end.start()) if line_end else self._end
        elif command == r"\includeonly" and self._conditionals.is_certain:
            settings.only = [name.strip() for name in self._arguments(span[1], 1)[0][0].split(",")]
        elif found := _SETS_A_TOGGLE.match(self._text, span[0]):
            value = (found["suffix"] or found["value"]) == "true"
            settings.toggles[found["name"]] = value if self._conditionals.is_certain else None
        elif found := _ASKS_A_TOGGLE.match(self._text, span[0]):
            self._choose(found)
        elif command == r"\replaced" and (new := groups.argument(groups.past_options(span[1]))):
            self._hidden.append(groups.argument(new[1]) or span)
        elif command in settings.discarding:
            self._discard(span, settings.discarding[command])
        elif _NEW_VERBATIM.fullmatch(command) and self._conditionals.is_certain:
            settings.verbatim.add(self._arguments(span[1], 1)[0][0])
        elif command in (r"\includecomment", r"\includeversion", r"\specialcomment"):
            settings.verbatim.discard(self._arguments(span[1], 1)[0][0])
        else:
            yield from self._wanted(command, span)

    def _choose(self, test: re.Match[str]) -> None:
        value = self._settings.toggles.get(test["name"] or test["boolean"])
        first = self._groups.argument(test.end())
        second = first and self._groups.argument(first[1])
        if first and second and value is not None:
            self._hidden += [test.span(), second if value != bool(test["negated"]) else first]

    def _discard(self, span: Span, count: int) -> None:
        end = span[1]
        for _ in range(count):
            end = (self._groups.argument(end) or (end, end))[1]
        self._hidden.append((span[0], end))
        self._inert = end

    def _define(self, definer: str, at: int) -> None:
        settings, parts = self._settings, self._groups.definition(definer, at)
        if not parts:
            return
        name, body = self._groups.content(parts[0]), self._groups.content(parts[-1])
        head, self._inert = self._text[parts[0][1] : parts[-1][0]].strip(), parts[-1][1]
        # A definition that may lapse, or may never be made, must hide nothing.
        lasts = self._groups.scope_end(at - len(definer)) > len(self._text)
        is_sure = lasts and self._conditionals.is_certain and "rovide" not in definer
        settings.switches.distrust(body)
        settings.toggles |= {found["name"]: None for found in _SETS_A_TOGGLE.finditer(body)}
        if is_sure and definer != r"\let":
            settings.switches.defined.add(name)
        elif definer == r"\let":
            settings.switches.defined.discard(name)
        settings.switches.numbers[name] = body if is_sure and len(body) < 10 else ""
        settings.discarding.pop(name, None)
        settings.verbatim.discard(name)
        settings.inputs[name] = _INPUT_IN_A_MACRO.findall(body)
        if definer == r"\let" and name.startswith(r"\if"):
            settings.switches.values[name] = settings.switches.values.get(body) if is_sure else None
        elif "nviron" in definer:
            is_comment = re.search(r"\\(?:end)?(?:comment|verbatim)\b", body)
            if is_sure and (is_comment or (definer.endswith("Environ") and not body)):
                settings.verbatim.add(name)
        elif is_sure and not body and (count := re.fullmatch(r"\[(\d)\]|(?:#(\d))+", head)):
            settings.discarding[name] = int(count[1] or count[2])
        elif not head:
            settings.words[name] = body[:_LONGEST_NAME]

    def _arguments(self, at: int, count: int) -> tuple[list[str], int]:
        """The text of some arguments, with plain macros written out, and the offset after them."""
        found, at = [], self._groups.past_options(at)
        for _ in range(count):
            start, at = self._groups.argument(at) or (at, at)
            found.append(self._written_out(self._groups.content((start, min(at, start + 2000)))))
        return found, at

    def _written_out(self, text: str) -> str:
        text = re.sub(r"%.*\s*", "", text)
        return re.sub(r"(\\[A-Za-z]+) ?", lambda m: self._settings.words.get(m[1], m[0]), text)

    def _wanted(self, command: str, span: Span) -> Iterator[Include]:
        start, after = span
        if command in _PACKAGES:
            (names,), end = self._arguments(after, 1)
            for name in names.split(","):
                yield Include((start, end), name.strip() + _PACKAGES[command], is_optional=True)
        elif command == r"\input" and (bare := _BARE_NAME.match(self._text, after)):
            yield Include((start, bare.end()), bare[1])
        elif command in _INPUTS or command == r"\InputIfFileExists":
            (name,), end = self._arguments(after, 1)
            only = self._settings.only
            if command == r"\include" and only is not None and name not in only:
                return
            folder = name.rpartition("/")[0] if command.startswith(r"\subfile") else ""
            is_early = bool(self._ahead.search(r"\\begin\{document\}", end))
            yield Include((start, end), name.strip('"'), folder, command not in _INPUTS, is_early)
        elif _IMPORT.fullmatch(command):
            (folder, name), end = self._arguments(after, 2)
            yield Include((start, end), f"{folder.rstrip('/') or '.'}/{name}", folder)
        else:
            for name in self._settings.inputs.get(command, ()):
                given, end = self._arguments(
                    after, max(map(int, re.findall(r"#(\d)", name + "#0")))
                )
                for number, value in enumerate(given, 1):
                    name = name.replace(f"#{number}", value)
                yield Include((start, end), self._written_out(name))
