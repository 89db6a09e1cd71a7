"""What the names of a note stand for: declared variables, and definitions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from verify.notation.meaning.declarations import Space, as_name
from verify.notation.meaning.terms import Range
from verify.notation.problems import Unreadable
from verify.notation.syntax.lexicon import bold, without_bold, word_of
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import NONE, Node, free_symbols, unwrapped
from verify.notation.syntax.vocabulary import Pattern, Vocabulary


@dataclass(frozen=True, eq=False)
class Meaning:
    symbol: Node  # as it was introduced, such as x^{(i)} or h_\theta
    pattern: Pattern
    at: int  # the offset from which it is in force

    @property
    def name(self) -> str:
        return self.symbol.text

    @property
    def slots(self) -> list[Node]:
        """The subscripts that take a value."""
        pairs = zip(self.pattern, self.symbol.children, strict=True)
        return [unwrapped(index) for label, index in pairs if label is None]

    @property
    def stem(self) -> str:
        """The name of the whole family."""
        pairs = zip(self.pattern, self.symbol.children, strict=True)
        return latex(self.symbol.with_children(*(index for label, index in pairs if label)))

    @property
    def label(self) -> str:
        """What a report calls it."""
        return self.stem

    @property
    def is_written_above(self) -> bool:
        return any(index.kind == "upper" for index in self.symbol.children)

    def takes(self, symbol: Node) -> list[Node] | None:
        """The indices that a use of this name passes, if it is one."""
        if not self.answers_to([latex(index) for index in symbol.children]):
            return None
        labelled = {i for i, label in enumerate(self.pattern) if label}
        return [unwrapped(index) for i, index in enumerate(symbol.children) if i not in labelled]

    def answers_to(self, subscripts: list[str]) -> bool:
        return all(not own or [own] == subscripts[i : i + 1] for i, own in enumerate(self.pattern))


@dataclass(frozen=True, eq=False)
class Variable(Meaning):
    space: Space = field(default_factory=Space)
    ranges: tuple[Range, ...] = ()  # of a family's indices
    inferred: bool = False
    has_namesake: bool = False  # as the points x_i have in a query x

    @property
    def label(self) -> str:
        mark = r"^{(\bullet)}" if self.is_written_above else r"_\bullet"
        return self.stem + mark * self.has_namesake

    @property
    def rank(self) -> int:
        return len(self.ranges) + len(self.space.shape or ())


@dataclass(frozen=True, eq=False)
class Definition(Meaning):
    body: Node = NONE
    head: Node = NONE  # the call on the left side, if it defines a function
    replaces: bool = False  # written with :=
    literals: tuple[Node, ...] = ()  # parameters that are part of its name, as in E[X^2]
    problem: Unreadable | None = None  # why its body could not be parsed

    @property
    def parameters(self) -> tuple[Node, ...]:
        return self.head.children[1:]


@dataclass(frozen=True)
class Meanings:
    """The meanings in force at one place in a note."""

    by_name: Mapping[str, Sequence[Meaning]]
    vocabulary: Vocabulary
    sizes: Mapping[str, int] = field(default_factory=dict)  # with the least that each may be
    usual_arguments: Mapping[str, Sequence[Node]] = field(default_factory=dict)
    numerator_layout: bool = False

    def values(self, symbol: Node) -> list[Meaning]:
        """The meanings that a symbol could have when it is not called, likeliest first."""
        written = [latex(index) for index in symbol.children]
        found = [m for m in self.by_name.get(symbol.text, ()) if m.answers_to(written)]
        above = any(index.kind == "upper" for index in symbol.children)

        def misfit(meaning: Meaning) -> tuple[int, ...]:
            lacking = len(meaning.slots) > len(meaning.takes(symbol) or ())
            is_function = isinstance(meaning, Definition) and bool(meaning.head)
            labels = len(meaning.pattern) - len(meaning.slots)
            placed = bool(meaning.pattern) and meaning.is_written_above != above
            declared = isinstance(meaning, Variable)
            return -labels, is_function, placed, lacking, declared, -len(meaning.slots)

        return sorted(found, key=misfit)

    def spelling(self, symbol: Node) -> Node:
        """The symbol under the name that has a meaning: t_n may be an entry of the bold t."""
        if self.values(symbol):
            return symbol
        plain = without_bold(symbol.text)
        if symbol.children:
            options = [bold(symbol.text), rf"\vec{{{symbol.text}}}"]
        else:
            options = [plain] * (r"\mathbf{" in symbol.text)
        for name in options:
            other = Node("symbol", name, symbol.children, symbol.start, symbol.end)
            if any(symbol.children or meaning.slots for meaning in self.values(other)):
                return other
        return symbol

    def squared_name(self, power: Node) -> Node | None:
        """The name that a power spells, as \\sigma^2 may, unless its base is the better match."""
        name = as_name(power)
        own = next(iter(self.values(self.spelling(name))), None) if name else None
        base = next(iter(self.values(power[0])), None) if own else None
        return name if own and not (base and len(base.pattern) > len(own.pattern)) else None

    def declared(self, symbol: Node) -> Variable | None:
        found = (m for m in self.values(symbol) if isinstance(m, Variable))
        return next((m for m in found if len(m.pattern) == len(symbol.children)), None)

    def mentions(self, definition: Definition) -> frozenset[str]:
        """Every name that a definition uses, through other definitions too."""
        if definition not in self._mentions:
            self._mentions[definition] = frozenset(self.reach(definition.body))
        return self._mentions[definition]

    def reach(self, node: Node) -> set[str]:
        names: set[str] = set()
        waiting = [node]
        while waiting:
            for name in set(spellings(waiting.pop())) - names:
                names.add(name)
                waiting += [m.body for m in self.by_name.get(name, ()) if isinstance(m, Definition)]
        return names

    @cached_property
    def _mentions(self) -> dict[Definition, frozenset[str]]:
        return {}


def spellings(node: Node) -> Iterator[str]:
    """Each name under which a symbol of the tree might find its meaning."""
    for symbol in free_symbols(node):
        plain = without_bold(symbol.text)
        yield from (symbol.text, symbol.text.rstrip("'"), f"{symbol.text}^{{2}}")
        yield bold(symbol.text) if symbol.children else plain
    yield from (
        name.text for part in node.walk() if part.kind == "power" and (name := as_name(part))
    )


def is_density(name: str) -> bool:
    """Whether, by custom, this one name stands for many functions."""
    core = word_of(name) or name.rpartition("{")[2].rstrip("}'")
    return core in ("p", "q", "P", "Q", "Pr", r"\pi")
