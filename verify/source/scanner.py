"""The scan for formulas that all formats share: TeX's delimiters, environments and macros."""

from __future__ import annotations

import re
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace

from verify import problems
from verify.source import dollars
from verify.source.files import Source
from verify.source.groups import Groups
from verify.source.spans import RELATION, WORDS, Kind, Layout, Lookahead, Passage, Span, unread
from verify.syntax.macro_definitions import DEFINERS, Bracketed, Delimited, Flag, Required
from verify.syntax.macro_roles import ENVIRONMENTS, Role
from verify.syntax.macros import Macros
from verify.syntax.tokens import tokenise

SHARED = r"(?P<environment>\\begin\s*\{(?P<name>[^{}\n]*)\})|(?P<dollars>\$\$?)"
COMMAND = r"\\[^A-Za-z]|(?P<command>\\[A-Za-z]+)"

_LONGEST_INLINE = 4_000
_LONGEST_DISPLAY = 100_000
_NEARBY = 300  # characters of the line around a formula that are looked at
# How many arguments only set an environment out, and are no part of its formula.
_LAID_OUT = {"dmath": 0, "empheq": 1, "IEEEeqnarray": 1, "IEEEeqnarraybox": 1, "subeqnarray": 0}
_LAID_OUT |= {"xalignat": 1, "xxalignat": 1, "multlined": 0}
_ONLY_IN_MATHEMATICS = re.compile(r"array|[a-z]?cases|[pbBvV]?matrix|darray|CD")
_NEVER_MATHEMATICS = re.compile(
    r"document|figure|table|tabular\w*|longtable|algorithm\w*|tikz\w*|axis|\w*picture|frame"
    r"|itemize|enumerate|description|minipage|thebibliography|scope|wrapfigure|subfigure"
)
_NEXT_COMMAND = re.compile(r"\\(?:begin|end)\s*\{[^{}\n]*\}|\\[A-Za-z]+|\\.|\$\$?")
_ARGUMENTS = re.compile(r"\\[A-Za-z]+\*?\[[^\[\]]*\]|\\(?:label|\w*set\w*)\{[^{}]*\}")


class Scanner:
    """Reads one run of text from left to right. Each format adds its own openers."""

    openers: re.Pattern[str]
    is_tex = False

    def __init__(self, source: Source, span: Span, macros: Macros) -> None:
        self._text, self._span, self._macros = source.shown, span, macros
        self._ahead, self._written = Lookahead(self._text, span[1]), Lookahead(source.text, span[1])
        self._groups = Groups(self._text, *span, has_comments=self.is_tex)
        self._taken = span[0]  # the end of the last thing that was no prose
        self.passages: list[Passage] = []
        self.hidden: list[Span] = []

    def scan(self, layout: Layout) -> None:
        at, end = self._span
        fences = [block.start for block in layout.blocks if not block.is_indented]
        for block in layout.blocks:
            later = bisect_left(fences, block.start)
            at = self._scan(at, block.start, fences[later] if later < len(fences) else end)
            if at <= block.start:  # else it lies in a display or a comment
                for passage in block.passages:
                    self._add(passage)
                self.hidden.append((block.start, block.end))
                at = self._taken = block.end
        self._scan(at, end, end)

    def _scan(self, at: int, stop: int, limit: int) -> int:
        """Take what opens before `stop` and closes before `limit`."""
        while at < stop and (found := self.openers.search(self._text, at, stop)):
            self._macros.move_to(found.start())
            end = self._take(found, limit)
            if end:
                self.hidden.append((found.start(), end))
                self._taken = end
            at = end or found.end()
        return at

    def _take(self, found: re.Match[str], limit: int) -> int | None:
        """The end of what an opener opens, or None if it is only prose."""
        start, after = found.span()
        name = "".join(found[0].split())
        if found["command"] in DEFINERS:
            return self._definition(found)
        if self._macros.use_of(name).role is not Role.NONE:
            return self._macro(name, start, after, limit)
        if found["environment"]:
            return self._environment(found, limit)
        if name == "$":
            return self._dollar(start, limit)
        if name == "$$":
            return self._delimited(found, r"(?<!\\)\$\$|(?<=\\\\)\$\$", limit, "display")
        if found["bracket"]:
            closer = re.escape(name.translate(str.maketrans("([", ")]")))
            return self._delimited(found, closer, limit, "inline" if "(" in name else "display")
        if name == r"\ensuremath" and (span := self._groups.argument(after)):
            return self._add(Passage("inline", *span, (start, span[1])))
        return None

    def _add(self, passage: Passage) -> int:
        if self.is_tex and passage.kind in ("display", "inline"):
            passage = replace(passage, until=passage.outer[1])  # a formula is a group
        if passage.kind == "macro" or passage.until > passage.outer[1]:
            learn(self._macros, self._text, passage)
        self.passages.append(passage)
        problems.limit("formulas", len(self.passages), passage.start)
        return passage.outer[1]

    def _never_closed(self, start: int, end: int) -> None:
        self._add(unread(start, end, f"this `{self._text[start:end].strip()}` is never closed"))

    def _paragraph_end(self, at: int, limit: int) -> int:
        blank = self._written.search(r"\n[ \t>]*\n", at)
        return min(blank.start() if blank else limit, limit, at + _LONGEST_INLINE)

    def _is_price(self, opener: int, closer: int) -> bool:
        return not self.is_tex and dollars.is_price(self._text, opener, closer)

    def _dollar(self, start: int, limit: int) -> int | None:
        text, limit = self._text, self._paragraph_end(start, limit)
        closer = dollars.next_dollar(text, start + 1, limit)
        if closer is None or self._is_price(start, closer) or self._is_stray(start, closer, limit):
            before = text[max(self._taken, start - _NEARBY) : start].rpartition("\n")[2]
            if dollars.borders_a_claim(before, text[start + 1 : closer or limit]):
                self._never_closed(start, start + 1)
            return None
        quoted = int(closer - start > 2 and text[start + 1] == text[closer - 1] == "`")
        return self._add(
            Passage("inline", start + 1 + quoted, closer - quoted, (start, closer + 1))
        )

    def _is_stray(self, opener: int, closer: int, limit: int) -> bool:
        # A document that TeX accepts pairs its dollars in order.
        count = self._text.count("$", opener, limit) - self._text.count(r"\$", opener, limit)
        may_be = not self.is_tex or count % 2 == 1
        return may_be and dollars.is_stray(self._text, opener, closer, limit)

    def _closer(self, pattern: str, at: int, limit: int) -> Span | None:
        """The closer itself, or a macro of the note that stands for one."""
        limit = min(limit, at + _LONGEST_DISPLAY)
        found = self._ahead.search(pattern, at, limit)
        for command in _NEXT_COMMAND.finditer(self._text, at, found.start() if found else limit):
            role = self._macros.use_of("".join(command[0].split())).role
            if role is Role.CLOSES:
                return command.span()
            # Giving up at the next opener keeps a run of unclosed ones linear.
            opens = role is Role.OPENS or command[0] in (r"\[", r"\(", "$$")
            if opens and (not found or command[0] == self._text[at - 2 : at] == r"\["):
                return None
            if not found and self._text.endswith(command[0], 0, at):
                return None
        return found.span() if found else None

    def _delimited(self, found: re.Match[str], closer: str, limit: int, kind: Kind) -> int | None:
        text, (start, after) = self._text, found.span()
        paragraph_end = self._paragraph_end(after, limit)
        limit = paragraph_end if kind == "inline" else limit
        may_be_text = not self.is_tex and found[0][-1] in "(["  # Markdown escapes brackets so
        if may_be_text:
            match = self._ahead.search(closer, after, limit)
            again = self._ahead.search(rf"(?<!\\){re.escape(found[0])}", after, limit)
            closing = match.span() if match and not (again and again.end() < match.end()) else None
        else:
            closing = self._closer(closer, after, limit)
        if not closing or (found[0] == "$$" and dollars.swallows_prose(text[after : closing[0]])):
            if not may_be_text or self._ahead.search(RELATION.pattern, after, paragraph_end):
                self._never_closed(start, after)
            return None
        # A macro that closes the formula may add to it.
        end = closing[1] if self._macros.get(text[slice(*closing)]) else closing[0]
        if self._is_in_a_sentence(start, closing[1]):
            kind = "inline"
        return self._add(Passage(kind, after, end, (start, closing[1])))

    def _is_in_a_sentence(self, start: int, end: int) -> bool:
        """Jekyll writes inline formulas as displays."""
        if self.is_tex or "\n" in self._text[start:end]:
            return False
        before = self._text[max(start - _NEARBY, 0) : start].rpartition("\n")[2]
        after = self._text[end : end + _NEARBY].partition("\n")[0]
        return all(WORDS.search(part + " ") for part in (before, after))

    def _environment(self, found: re.Match[str], limit: int) -> int | None:
        (start, after), name = found.span(), found["name"].rstrip("*")
        if not re.fullmatch(ENVIRONMENTS, name):
            return self._other_environment(found, limit)
        closing = self._closer(rf"\\end\s*\{{{re.escape(found['name'])}\}}", after, limit)
        if not closing:
            self._never_closed(start, after)
            return None
        content = start, closing[1]
        if name in _LAID_OUT:
            after = self._groups.past_options(after)
            for _ in range(_LAID_OUT[name]):
                after = (self._groups.argument(after) or (after, after))[1]
            content = min(after, closing[0]), closing[0]
        inline = name == "math" or self._is_in_a_sentence(start, closing[1])
        return self._add(Passage("inline" if inline else "display", *content, (start, closing[1])))

    def _other_environment(self, found: re.Match[str], limit: int) -> int | None:
        """One that no file defines is taken for a display if it holds a bare equation."""
        (start, after), name = found.span(), found["name"].rstrip("*")
        closing = self._groups.closer(start)
        if not closing or closing[1] > limit or _NEVER_MATHEMATICS.fullmatch(name):
            return None
        if not self._ahead.search(RELATION.pattern, after, closing[0]):
            return None
        if _ONLY_IN_MATHEMATICS.fullmatch(name):
            return self._add(Passage("display", start, closing[1], (start, closing[1])))
        if self._ahead.search(r"\$|(?<!\\)\\[(\[]|\\begin\b|\\ensuremath", after, closing[0]):
            return None
        content = _ARGUMENTS.sub("", self._text[self._groups.past_options(after) : closing[0]])
        commands = re.findall(r"\\[A-Za-z]+", content)
        if any(self._macros.use_of(command).role is not Role.NONE for command in commands):
            return None
        if not RELATION.search(content) or (
            WORDS.search(content) and not re.search("[&^]", content)
        ):
            return None
        fault = f"`{name}` is no environment that verify knows, and it seems to hold a formula"
        return self._add(replace(unread(start, after, fault), outer=(start, closing[1])))

    def _definition(self, found: re.Match[str]) -> int | None:
        start, after = found.span()
        parts = self._groups.definition(found[0], after)
        if not parts:
            if re.compile(r"\*?\s?\{?\\[A-Za-z]+\}?(?:\[\d\])?\{").match(self._text, after):
                self._never_closed(start, after)
            return None
        name, end = self._groups.content(parts[0]), parts[-1][1]
        if "nviron" not in found[0] and not name.startswith("\\"):
            return None
        if "@" in name or name == r"\csname":
            return end  # no formula can name it
        until = self._groups.scope_end(start)
        if not self.is_tex or self._text.endswith(r"\global", 0, start):
            return self._add(Passage("macro", start, end, (start, end)))
        return self._add(Passage("macro", start, end, (start, end), until))

    def _macro(self, name: str, start: int, after: int, limit: int) -> int | None:
        """A macro of the note, met in prose."""
        use = self._macros.use_of(name)
        kind: Kind = "inline" if use.is_inline else "display"
        if use.role is Role.CLOSES:
            return None
        end = self._arguments_end(name, after, limit)
        if use.role is Role.OPENS and end:
            own = re.escape(name.replace(r"\begin{", r"\end{")) + "(?![A-Za-z])"
            usual = rf"\\end\s*\{{{ENVIRONMENTS}\}}|\\\]|\$\$"
            is_environment = name.startswith(r"\begin{")
            closing = self._closer(own if is_environment else "(?!)", end, limit)
            if not closing and (match := self._ahead.search(f"{usual}|{own}", end, limit)):
                closing = None if match[0] == name and use.mathematics else match.span()
            if closing:
                is_delimiter = self._text[slice(*closing)] in (r"\]", "$$")
                last = closing[0] if is_delimiter else closing[1]
                return self._add(Passage(kind, start, last, (start, closing[1])))
        if use.role is Role.OPENS or not end:
            self._never_closed(start, after)
            return None
        if use.role is Role.FORMULA:
            return self._add(Passage(kind, start, end, (start, end)))
        given = "#" in use.mathematics and self._ahead.search(RELATION.pattern, after, end)
        if given or RELATION.search(" ".join(use.mathematics)):
            fault = f"the macro {name} mixes words with a formula. Write the formula out"
            self._add(unread(start, after, fault))
        return None

    def _arguments_end(self, name: str, at: int, limit: int) -> int | None:
        macro = self._macros.get(name)
        for parameter in macro.parameters if macro else ():
            match parameter:
                case Required():
                    span = self._groups.argument(at)
                case Delimited(delimiter):
                    found = self._ahead.search(r"\s*".join(map(re.escape, delimiter)), at, limit)
                    span = found.span() if found else None
                case Bracketed() | Flag():
                    span = at, self._groups.past_options(at)
            if not span:
                return None
            at = span[1]
        return at


_DEFINER = re.compile("|".join(map(re.escape, DEFINERS)))


def learn(macros: Macros, text: str, passage: Passage) -> None:
    """Take a passage's definitions. Any fault is left for whoever reads the formulas."""
    if passage.kind != "unclosed" and defines(text, passage):
        macros.move_to(passage.outer[0])
        with suppress(problems.Unreadable, RecursionError):
            macros.expand(tokenise(text, passage.start, passage.end), passage.until)


def defines(text: str, passage: Passage) -> bool:
    """Whether a passage may define a macro."""
    return bool(_DEFINER.search(text, passage.start, passage.end))
