"""A note's own macros: collect their definitions, and expand their uses as TeX does."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from verify.problems import MOST_NESTING, MOST_TOKENS, Unreadable
from verify.syntax.customary_macros import customary_macros
from verify.syntax.lexicon import GREEK, commands
from verify.syntax.macro_definitions import (
    DEFINERS,
    FALSE,
    NO_VALUE,
    TRUE,
    Bracketed,
    Delimited,
    Flag,
    Macro,
    Parameter,
    Required,
)
from verify.syntax.macro_roles import Use, classify
from verify.syntax.macro_stream import Pending, Stream, texts
from verify.syntax.tokens import Token

FOREVER = sys.maxsize

_MOST_WORK = 5 * MOST_TOKENS  # in one formula
_MOST_WORK_IN_ALL = 100 * MOST_TOKENS
_NO_OUTPUT = commands("relax protect xspace delimsize ignorespaces ignorespacesafterend long")
_LATEX_DEFINES = GREEK | commands("frac sqrt sum prod exp log ln sin cos tan det max min vec hat")
_TEST = re.compile(r"\\If(Boolean|NoValue|Value)(TF|T|F)")


@dataclass(frozen=True)
class _Meaning:
    macro: Macro | None
    use: Use
    until: int  # the offset at which its group ends


class Macros:
    def __init__(self) -> None:
        self._meanings: dict[str, list[_Meaning]] = {}  # the innermost is last
        self._at = self._work = self._work_in_all = 0

    def copy(self) -> Macros:
        other = Macros()
        other._meanings = {name: list(stack) for name, stack in self._meanings.items()}
        return other

    def supply(self, other: Macros) -> None:
        """Take the macros of `other` whose names have no meaning here."""
        self._meanings = other._meanings | self._meanings

    def move_to(self, at: int) -> None:
        """Definitions lapse if their group ends before this offset."""
        self._at = at

    def get(self, name: str) -> Macro | None:
        return self._meaning(name).macro

    def use_of(self, name: str) -> Use:
        return self._meaning(name).use

    def _meaning(self, name: str) -> _Meaning:
        stack = self._meanings.get(name)
        while stack and stack[-1].until <= self._at:
            stack.pop()
        return stack[-1] if stack else _NO_MEANING

    def expand(self, tokens: Sequence[Token], until: int = FOREVER) -> list[Token]:
        """The tokens with each definition taken out and each use written out.

        `until` is the offset at which the group around them ends.
        """
        stream, out, self._work = Stream(tokens), list[Token](), 0
        # For each open brace, the names defined within it. MathJax has no such groups.
        groups: list[list[str]] = []
        is_global = False
        while stream:
            item = stream.take()
            token = item.token
            macro = self.get(token.text) or customary_macros().get(token.text)
            if macro and macro.is_primitive:
                out.append(token.respelled(macro.body[0]))
            elif macro:
                stream.put_back(self._use(macro, item, stream))
            elif token.text in DEFINERS:
                lasts = is_global or token.text in (r"\gdef", r"\xdef") or until == FOREVER
                names = self._define(token, stream, FOREVER if lasts else until)
                if groups and not lasts:
                    groups[-1] += names
                is_global = False
            elif token.text == r"\global":
                is_global = True
            elif token.text == r"\ifmmode" or _TEST.fullmatch(token.text):
                branch = _branch(token.text, stream)
                self._spend(len(branch), token)
                stream.put_back(branch)
            elif token.text not in _NO_OUTPUT:
                out.append(token)
                if token.text == "{":
                    groups.append([])
                elif token.text == "}" and groups:
                    for name in groups.pop():
                        del self._meanings[name][-1:]
            if len(out) > MOST_TOKENS:
                raise _too_long(token)
        return out

    def _spend(self, work: int, token: Token) -> None:
        # Even a macro that expands to nothing costs time.
        self._work += work + 1
        self._work_in_all += work + 1
        if self._work > _MOST_WORK:
            raise _too_long(token)
        if self._work_in_all > _MOST_WORK_IN_ALL:
            limit = f"{_MOST_WORK_IN_ALL:,} tokens in all"
            raise Unreadable(f"the note's macros expand past the limit of {limit}", token.start)

    def _use(self, macro: Macro, item: Pending, stream: Stream) -> list[Pending]:
        name, within = item.token, (*item.within, item.token.text)
        if name.text in item.within or len(within) > MOST_NESTING:
            raise Unreadable(f"the macro {name.text} is recursive", name.start)
        if macro.fault:
            raise Unreadable(f"the macro {name.text} {macro.fault}", name.start)
        if not all(stream.skip(text) for text in macro.prefix):
            raise Unreadable(f"this {name.text} does not match its definition", name.start)
        if macro.parameters and Flag() not in macro.parameters:
            stream.skip("*")
        if macro.is_sized:
            stream.optional()
        given = [_argument(parameter, stream, name, within) for parameter in macro.parameters]
        self._spend(len(macro.body) + sum(map(len, given)), name)
        # What the macro itself contributes is placed at its whole use.
        whole, body = Token("", name.start, max(stream.last.end, name.end)), list[Pending]()
        parts, numbers = iter(macro.body), {str(n): value for n, value in enumerate(given, 1)}
        for part in parts:
            number = next(parts, "") if part == "#" else "#"
            if number == "#":
                body.append(Pending(whole.respelled(part), within))
            elif number in numbers:
                self._spend(len(numbers[number]), name)
                body += numbers[number]
            else:
                raise Unreadable(f"the macro {name.text} has no argument #{number}", name.start)
        return body

    def _define(self, definer: Token, stream: Stream, until: int) -> list[str]:
        defined = []
        for name, macro in DEFINERS[definer.text].read(stream).items():
            exists = self.get(name) is not None
            if definer.text.lower().startswith(r"\provide") and (exists or name in _LATEX_DEFINES):
                continue
            if exists and "".join(macro.body).startswith(r"\@ifstar"):
                continue  # the idiom that swaps a delimiter's two sizes
            if definer.text in (r"\edef", r"\xdef"):
                macro = replace(macro, body=self._frozen(macro, definer))
            self._meanings.setdefault(name, []).append(self._meant(name, macro, until))
            defined.append(name)
        return defined

    def _frozen(self, macro: Macro, definer: Token) -> tuple[str, ...]:
        work = self._work
        body = self.expand([definer.respelled(text) for text in macro.body])
        self._spend(work, definer)
        return tuple(token.text for token in body)

    def _meant(self, name: str, macro: Macro, until: int) -> _Meaning:
        if macro.is_primitive and self.get(macro.body[0]):
            return replace(self._meaning(macro.body[0]), until=until)
        if macro.is_primitive and macro.body[0] in (r"\relax", r"\undefined", r"\@"):
            return replace(_NO_MEANING, until=until)
        use, body = classify(name, macro.body, self.use_of)
        is_primitive = macro.is_primitive and body == macro.body
        return _Meaning(replace(macro, body=body, is_primitive=is_primitive), use, until)


_NO_MEANING = _Meaning(None, Use(), FOREVER)


def _too_long(token: Token) -> Unreadable:
    message = f"the macros here expand past the limit of {MOST_TOKENS:,} tokens"
    return Unreadable(message, token.start)


def _argument(
    parameter: Parameter, stream: Stream, name: Token, within: tuple[str, ...]
) -> list[Pending]:
    def made(*parts: str) -> list[Pending]:
        return [Pending(name.respelled(part), within) for part in parts]

    match parameter:
        case Required():
            return stream.argument()
        case Flag(text):
            return made(TRUE if stream.skip(text) else FALSE)
        case Delimited(delimiter):
            return stream.until(delimiter)
        case Bracketed(default, "{"):
            return stream.argument() if stream.peek() == "{" else made(*default)
        case Bracketed(default, opener, closer):
            given = stream.optional(opener, closer)
            return made(*default) if given is None else given
        case _:
            assert_never(parameter)


def _branch(test: str, stream: Stream) -> list[Pending]:
    """The branch that a test within a formula takes."""
    found = _TEST.fullmatch(test)
    if not found:
        both = stream.until((r"\fi",))
        return both[: (*texts(both), r"\else").index(r"\else")]
    value = texts(stream.argument())
    passes = {"Boolean": value == (TRUE,), "NoValue": value == (NO_VALUE,)}
    outcome = passes.get(found[1], value != (NO_VALUE,))
    branches = {letter: stream.argument() for letter in found[2]}
    return branches.get("T" if outcome else "F", [])
