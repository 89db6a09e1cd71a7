"""Every meaning that a note gives to a name, and which of them are in force where."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from verify.notation.meaning.declarations import Declaration, size_name, size_of
from verify.notation.meaning.meanings import Definition, Meaning, Meanings, Variable, is_density
from verify.notation.meaning.overloads import overload, parameter_name
from verify.notation.meaning.sizes import ONE, Size
from verify.notation.meaning.terms import Range
from verify.notation.problems import Unreadable
from verify.notation.syntax.lexicon import bold
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import (
    Node,
    bound_by,
    free_symbols,
    free_values,
    members,
    subscripts_of,
    unwrapped,
)
from verify.notation.syntax.vocabulary import Pattern, Vocabulary


class Glossary:
    def __init__(self, resets: Sequence[int], layouts: Sequence[tuple[int, bool]]) -> None:
        self._resets, self._layouts = resets, layouts
        self._entries: dict[str, list[Meaning]] = defaultdict(list)
        self._ranges: dict[str, list[tuple[int, Range]]] = defaultdict(list)  # of index letters
        self._counted: set[str] = set()  # letters that some sum runs over
        self.sizes: dict[str, int] = {}
        self.usual_arguments: dict[str, Sequence[Node]] = {}

    @property
    def definitions(self) -> list[Definition]:
        found = [
            m for entries in self._entries.values() for m in entries if isinstance(m, Definition)
        ]
        return sorted(found, key=lambda definition: definition.symbol.start)

    def meanings(
        self, at: int, vocabulary: Vocabulary, names: Sequence[str] | None = None
    ) -> Meanings:
        """For each name the latest meaning, or failing that the first to come."""
        wanted = self._entries if names is None else [n for n in names if n in self._entries]
        in_force = {name: self._in_force(name, at) for name in wanted}
        layout = [False, *(numerator for start, numerator in self._layouts if start <= at)][-1]
        return Meanings(in_force, vocabulary, self.sizes, self.usual_arguments, layout)

    def _in_force(self, name: str, at: int) -> list[Meaning]:
        epoch, rivals = bisect_right(self._resets, at), defaultdict(list)
        for meaning in self._entries[name]:
            if isinstance(meaning, Variable) or bisect_right(self._resets, meaning.at) == epoch:
                rivals[_role(meaning)].append(meaning)
        found = []
        for options in rivals.values():
            before = [m for m in options if m.at <= at]
            found.append(max(reversed(before), key=lambda m: m.at) if before else options[0])
        declared = any(isinstance(m, Variable) and m.at <= at for m in found)
        # A later := leaves the earlier, declared meaning alone.
        return [
            m
            for m in found
            if not (declared and isinstance(m, Definition) and m.at > at and not m.head)
        ]

    def survey(
        self, trees: Sequence[Node], declared: Sequence[tuple[int, Declaration]], values: set[str]
    ) -> None:
        """Learn which letters are indices and which are sizes. `values` have another meaning."""
        for at, (symbol, space) in ((at, (d.symbol, d.space)) for at, d in declared):
            if space.is_index and space.values and symbol.is_plain_symbol:
                self._ranges[symbol.text].append((at, space.values))
            ends = (space.values.first, space.values.last) if space.values else ()
            axes = [axis for part in (space, *space.parameters) for axis in part.shape or ()]
            self.sizes |= {name: 1 for size in (*axes, *ends) for name in size.names}
            self.sizes |= {size_name(symbol): 1} if space.kind == "size" else {}
        limits: dict[str, list[tuple[int, Range]]] = defaultdict(list)
        nodes = [node for tree in trees for node in tree.walk()]
        bound = {s.text for node in nodes if node.kind == "over" for s in bound_by(node)}
        for node in nodes:
            for letter, span in _limits(node):
                new = {name for name in span.last.names if name not in values | bound}
                self.sizes |= dict.fromkeys(new - self.sizes.keys(), 1)
                if set(span.last.names) <= self.sizes.keys() and not span.first.parts:
                    limits[letter].append((node.start, span))
            arbitrary = (
                any(
                    d.symbol.text == node[0].text for _, d in declared if d.space.kind == "function"
                )
                if node.kind == "call"
                else False
            )
            if arbitrary and len(node.children) - 1 > len(
                self.usual_arguments.get(node[0].text, ())
            ):
                self.usual_arguments[node[0].text] = node.children[1:]
        self._counted = bound - values
        self._ranges |= {
            letter: found
            for letter, found in limits.items()
            if letter not in self._ranges and letter not in values
        }

    def is_index(self, node: Node) -> bool:
        return node.is_plain_symbol and (node.text in self._ranges or node.text in self._counted)

    def starts_at_zero(self, index: Node) -> bool:
        return index.text == "0" or any(
            span.first == Size() for _, span in self._ranges.get(index.text, ())
        )

    def declare(self, declaration: Declaration, at: int, inferred: bool = False) -> None:
        symbol, space = declaration.symbol, declaration.space
        if size_name(symbol) in self.sizes:
            if space.kind == "real" and 1 <= space.low < 20:
                self.sizes[size_name(symbol)] = int(space.low) + space.strict
            return
        earlier = self.variable_of(symbol) or self.variable_of(
            replace(symbol, text=bold(symbol.text))
        )
        if space.shape is None and space.kind in ("simplex", "symmetric") and not earlier:
            return
        if space.shape is None and earlier:
            narrowed = replace(earlier, space=earlier.space.narrowed(space))
            self._entries[earlier.name][self._entries[earlier.name].index(earlier)] = narrowed
            return
        pattern = tuple(None if self.is_index(unwrapped(i)) else latex(i) for i in symbol.children)
        if space.kind == "definite" and space.shape is None:
            self.sizes.setdefault(f"n_{symbol.text}", 1)
            space = replace(space, shape=(Size.named(f"n_{symbol.text}"),) * 2)
        letters = [
            unwrapped(i).text
            for i, label in zip(symbol.children, pattern, strict=True)
            if not label
        ]
        ranges = tuple(self._range_of(letter, at) for letter in letters)
        space = replace(space, shape=space.shape or ())
        self._add(Variable(symbol, pattern, at, space, ranges, inferred))

    def _add(self, new: Variable) -> None:
        """Beside a vector x, numbers x_i are its entries. Vectors x_i are another variable."""
        entries = self._entries[new.name]
        for place, old in reversed(list(enumerate(entries))):
            if not isinstance(old, Variable) or old.stem != new.stem or _role(old) == _role(new):
                continue
            whole, part = sorted((old, new), key=lambda variable: len(variable.ranges))
            if _is_part_of(part, whole):
                entries[place] = replace(whole, space=whole.space.narrowed(part.space), at=old.at)
                return
            if part is old:
                entries[place] = replace(old, has_namesake=True)
            else:
                new = replace(new, has_namesake=True)
        entries.append(new)

    def variable_of(self, symbol: Node) -> Variable | None:
        """The latest variable that the symbol is, or is an entry of."""
        options = [*self._entries.get(bold(symbol.text), ())] * bool(symbol.children)
        for meaning in reversed(options + self._entries.get(symbol.text, [])):
            given = meaning.takes(symbol)
            if not isinstance(meaning, Variable) or given is None:
                continue
            if len(given) <= meaning.rank and all(index.kind != "number" for index in given):
                return meaning
        return None

    def _range_of(self, letter: str, at: int) -> Range:
        if letter not in self._ranges:
            self.sizes.setdefault(f"N_{letter}", 1)
            return Range(ONE, Size.named(f"N_{letter}"))
        return min(self._ranges[letter], key=lambda found: abs(found[0] - at))[1]

    def define(self, definition: Definition) -> None:
        self._entries[definition.name].append(definition)

    def pattern(self, head: Node, body: Node, meanings: Meanings) -> Pattern:
        """A subscript on the left takes a value if it is an index, or if the body needs one."""
        symbol = head[0] if head.kind == "call" else head
        parameters = head.children[1:] if head.kind == "call" else ()
        written = set(free_symbols(body))

        def takes_value(index: Node) -> bool:
            if not index.is_plain_symbol or index in parameters or index.text in self.sizes:
                return False
            if self.is_index(index):
                return True
            if head.kind == "call":
                return index in written or index.text in meanings.reach(body) - {
                    s.text for s in written
                }
            indexes = any(
                index in subscripts_of(node)
                and not any(index.text in meaning.pattern for meaning in meanings.values(node))
                for node in body.walk()
            )
            return index in written and not meanings.values(index) and indexes

        values = [takes_value(unwrapped(index)) for index in symbol.children]
        letters = all(index.is_plain_symbol for index in symbol.children) and len(values) > 2
        if letters and not all(values):  # a word, as in x_{min}
            values = [False] * len(values)
        return tuple(
            None if value else latex(i) for value, i in zip(values, symbol.children, strict=True)
        )


def _is_part_of(part: Variable, whole: Variable) -> bool:
    """Whether the two declarations give the same axes, one of them as indices."""

    def axes(variable: Variable) -> list[Size]:
        return [*(span.count for span in variable.ranges), *(variable.space.shape or ())]

    unbounded = [Size.named(f"N_{slot.text}") for slot in part.slots]
    kinds = {part.space.kind, whole.space.kind}
    return (
        len(part.ranges) > len(whole.ranges)
        and not kinds & {"function", "symmetric", "definite"}
        and not part.is_written_above
        and part.rank == whole.rank
        and all(a == b or a in unbounded for a, b in zip(axes(part), axes(whole), strict=True))
    )


def _role(meaning: Meaning) -> tuple[Any, ...]:
    """Two meanings of a name with the same role cannot both be in force."""
    role: tuple[Any, ...] = (type(meaning), meaning.pattern, meaning.is_written_above)
    if not isinstance(meaning, Definition) or not meaning.head:
        return role
    named = is_density(meaning.name) or bool(meaning.literals)
    return (
        *role,
        meaning.head.text,
        *(latex(p) if named or not parameter_name(p) else "" for p in meaning.parameters),
    )


def _limits(node: Node) -> Iterator[tuple[str, Range]]:
    """The ranges that a node's own limits spell out."""
    try:
        if node.kind in ("over", "run") and node[2] and node[2].text != r"\infty":
            starts = [limit[1] for limit in members(node[1]) if limit.text == "="]
            first = size_of(starts[0]) if starts and starts[0].kind == "number" else ONE
            yield from (
                (symbol.text, Range(first, size_of(node[2]))) for symbol in bound_by(node)[:2]
            )
            yield "", Range(first, size_of(node[2]))
        if node.text in ("I", r"\mathbf{I}", r"\mathbf{1}") and len(node.children) == 1:
            yield "", Range(ONE, size_of(node[0]))
        if node.kind == "power" and (node[0].text == r"\mathbb{R}" or node[0].kind == "set"):
            yield "", Range(ONE, size_of(node[1]))
    except Unreadable:
        return


def leads_back(definition: Definition, meanings: Meanings) -> bool:
    """Whether the definition would make a cycle. `meanings` already hold it."""
    waiting, seen = [(definition, frozenset[str]())], set()
    while waiting:
        current, hidden = waiting.pop()
        calls = {id(node[0]): node for node in current.body.walk() if node.kind == "call"}
        for symbol in free_values(current.body, hidden):
            call = calls.get(id(symbol))
            found = (
                overload(meanings, call)
                if call
                else next(iter(meanings.values(meanings.spelling(symbol))), None)
            )
            # In L = \sum_i L_i, the L_i may yet be defined.
            part = len(symbol.children) > len(definition.pattern) and not definition.head
            if found is definition and not (part and not meanings.declared(definition.symbol)):
                return True
            if isinstance(found, Definition) and found not in seen:
                seen.add(found)
                pairs = zip(found.parameters, call.children[1:], strict=False) if call else ()
                waiting.append((found, frozenset(p.text for p, a in pairs if p != a)))
    return False
