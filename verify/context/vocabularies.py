"""What the parser must know at each place of a note: its words, and which names are functions."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from verify.context.outline import Outline
from verify.conventions.letters import Custom, looks_like
from verify.syntax.lexicon import word_of
from verify.syntax.printing import latex
from verify.syntax.tree import Symbol
from verify.syntax.trees import unwrapped
from verify.syntax.vocabulary import Pattern, Vocabulary


class Use(NamedTuple):
    """A declaration of a name, or a left side that could define it."""

    at: int  # from where it decides what the name is
    symbol: Symbol
    is_function: bool = False
    declared: bool = False
    ends_function: bool = False  # "let f = ...", after an f(x)
    everywhere: bool = False  # it is seen from earlier sections too


class Vocabularies:
    def __init__(
        self,
        outline: Outline,
        uses: Sequence[Use],
        sizes: Collection[tuple[int, str]],
        laws: Mapping[int, frozenset[str]],
    ) -> None:
        self._outline, self._sizes, self._laws = outline, sizes, laws
        self._uses = sorted(uses, key=lambda use: use.at)
        called = {use.symbol.name for use in uses if use.is_function}
        # Only a name that is both a function and a value changes within a section.
        both = called & {use.symbol.name for use in uses if not use.is_function}
        self._changes = [use.at for use in self._uses if use.symbol.name in both]
        self._known: dict[tuple[int, int], Vocabulary] = {}

    def at(self, offset: int) -> Vocabulary:
        key = self._outline.section(offset), bisect_right(self._changes, offset)
        if key not in self._known:
            self._known[key] = self._vocabulary(offset)
        return self._known[key]

    def _vocabulary(self, offset: int) -> Vocabulary:
        end, by_name = self._outline.end(offset), defaultdict[str, list[Use]](list)
        for use in self._uses:
            name = use.symbol.name
            lacking = use.is_function and name not in by_name and _is_usually_called(name)
            if use.at < end or use.everywhere or lacking:
                by_name[name].append(use)
        called = {name for name, uses in by_name.items() if self._is_called(uses, offset)}
        functions: dict[str, list[Pattern]] = defaultdict(list)
        values: dict[str, list[Pattern]] = defaultdict(list)
        for name, uses in by_name.items():
            if name.rstrip("'").removesuffix("^{2}") in called - {name}:
                continue
            for use in uses:
                if not use.is_function:
                    values[name].append(_loose_pattern(use.symbol))
                elif use.symbol.indices or name in called:
                    functions[name].append(_loose_pattern(use.symbol))
        for at, name in self._sizes:
            if at < end and name not in values:
                values[name].append(())
        letters = {name for name, uses in by_name.items() if any(use.declared for use in uses)}
        words = {word_of(name) for name in by_name if word_of(name).isalpha()}
        laws = self._laws.get(self._outline.section(offset), ())
        return Vocabulary(dict(functions), dict(values), words, letters, laws)

    def _is_called(self, uses: Sequence[Use], offset: int) -> bool:
        """`L = ...` after `L(w) = ...` restates a function, but a declaration ends one."""
        plain = [use for use in uses if not use.symbol.indices] or uses
        called = any(use.is_function for use in plain)
        for use in plain:
            if use.at <= offset and (use.is_function or use.declared or use.ends_function):
                called = use.is_function
        return called


def _is_usually_called(name: str) -> bool:
    return looks_like(name, Custom.FUNCTION) or bool(word_of(name))


def _loose_pattern(symbol: Symbol) -> Pattern:
    return tuple(None if isinstance(unwrapped(i), Symbol) else latex(i) for i in symbol.indices)
