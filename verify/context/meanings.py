"""What the names of a note stand for at one place: variables, definitions and sizes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from verify.context.chance.model import Chance
from verify.context.facts import Axes, Definition, Jacobians, Meaning, Variable
from verify.context.sizes import size_name
from verify.syntax.lexicon import EITHER_SIGN, IDENTITIES, MOMENTS, ONES, bold, without_bold
from verify.syntax.printing import latex
from verify.syntax.tree import Call, Node, Power, Symbol, once_a_node
from verify.syntax.trees import (
    as_name,
    free_names,
    free_symbols,
    free_values,
    is_written_above,
    name_of,
    unprimed,
)
from verify.syntax.vocabulary import Vocabulary


@dataclass(frozen=True)
class Meanings:
    named: Callable[[str], Sequence[Meaning]]
    vocabulary: Vocabulary
    sizes: Mapping[str, int] = field(default_factory=dict)  # with the least that each may be
    usual_arguments: Mapping[str, Sequence[Node]] = field(default_factory=dict)
    jacobians: Jacobians | None = None  # None where the note does not say
    axes: Axes = field(default_factory=Axes)
    chance: Chance = field(default_factory=Chance)

    def changed(self, added: Iterable[Meaning], dropped: Iterable[Meaning] = ()) -> Meanings:
        """With these meanings, in place of those dropped and of variables that have no shape."""
        new: dict[str, list[Meaning]] = {}
        gone = set(dropped)
        for meaning in added:
            new.setdefault(meaning.name, []).append(meaning)
        touched = new.keys() | {meaning.name for meaning in gone}

        def named(name: str) -> Sequence[Meaning]:
            if name not in touched:
                return self.named(name)
            stems = {meaning.stem for meaning in new.get(name, ())}
            kept = [
                m
                for m in self.named(name)
                if m not in gone
                and not (isinstance(m, Variable) and not m.has_shape and m.stem in stems)
            ]
            return [*new.get(name, ()), *kept]

        return replace(self, named=named)

    def values(self, symbol: Symbol) -> list[Meaning]:
        """The meanings that a symbol could have when it is not called, likeliest first."""
        if symbol not in self._values:
            written = [latex(index) for index in symbol.indices]
            found = [m for m in self.named(symbol.name) if m.answers_to(written)]
            if size_name(symbol) in self.sizes:  # N, beside a family N_k
                found = [m for m in found if len(m.pattern) == len(symbol.indices)]
            self._values[symbol] = sorted(found, key=lambda meaning: _misfit(meaning, symbol))
        return self._values[symbol]

    def meaning(self, symbol: Symbol) -> Meaning | None:
        return next(iter(self.values(self.spelling(symbol))), None)

    def spelling(self, symbol: Symbol) -> Symbol:
        """The symbol under the name that has a meaning: t_n may be an entry of the bold t."""
        if self.values(symbol):
            return symbol
        if symbol.indices:
            options = [bold(symbol.name), rf"\vec{{{symbol.name}}}"]
        else:
            options = [without_bold(symbol.name)] if r"\mathbf{" in symbol.name else []
        for other in (replace(symbol, name=name) for name in options):
            if any(symbol.indices or meaning.slots for meaning in self.values(other)):
                return other
        return symbol

    def squared_name(self, power: Power) -> Symbol | None:
        """The name that a power spells, as \\sigma^2 may, unless its base is the better match."""
        name = as_name(power)
        own = self.meaning(name) if name else None
        if not own or not isinstance(power.base, Symbol):
            return None
        base = next(iter(self.values(power.base)), None)
        if isinstance(base, Variable) and isinstance(own, Variable) and base.rank == own.rank:
            return None  # two free values, of which one must be the square of the other
        return None if base and len(base.pattern) > len(own.pattern) else name

    def declared(self, symbol: Node) -> Variable | None:
        if not isinstance(symbol, Symbol):
            return None
        found = (m for m in self.values(symbol) if isinstance(m, Variable))
        return next((m for m in found if len(m.pattern) == len(symbol.indices)), None)

    def has_labels(self, symbol: Symbol) -> bool:
        """Whether some subscript of the symbol is part of its name."""
        return any(any(meaning.pattern) for meaning in self.values(symbol))

    def functions(self, name: str) -> list[Definition]:
        return [m for m in self.named(name) if isinstance(m, Definition) and m.head]

    def mentions(self, definition: Definition) -> frozenset[str]:
        """Every name that a definition uses, through others too, less the indices of those."""
        if definition not in self._mentions:
            self._mentions[definition] = frozenset(self.reach(definition.body, indices=False))
        return self._mentions[definition]

    def reached(self, *nodes: Node) -> list[Meaning]:
        """The meanings of every name that they reach, in the order of the names."""
        return [meaning for name in sorted(self.reach(*nodes)) for meaning in self.named(name)]

    def reach(self, *nodes: Node, indices: bool = True) -> set[str]:
        """With `indices`, the letters that count the members of a defined family are reached."""
        names: set[str] = set()
        waiting = list(map(spellings, nodes))
        while waiting:
            for name in waiting.pop() - names:
                names.add(name)
                waiting += map(spellings, self.chance.implied.get(name, ()))
                for used in (m for m in self.named(name) if isinstance(m, Definition)):
                    own = () if indices or used.head else map(name_of, used.slots)
                    waiting.append(spellings(used.body).difference(own))
        return names

    @property
    def consulted(self) -> set[str]:
        """The names whose values have been asked for so far."""
        return {symbol.name for symbol in self._values}

    @cached_property
    def overloads(self) -> dict[Call, Definition | None]:
        """What each call has been found to mean."""
        return {}

    @cached_property
    def _mentions(self) -> dict[Definition, frozenset[str]]:
        return {}

    @cached_property
    def _values(self) -> dict[Symbol, list[Meaning]]:
        return {}


def _misfit(meaning: Meaning, symbol: Symbol) -> tuple[int, ...]:
    lacking = len(meaning.slots) > len(meaning.takes(symbol) or ())
    is_function = isinstance(meaning, Definition) and meaning.head is not None
    labels = len(meaning.pattern) - len(meaning.slots)
    placed = bool(meaning.pattern) and meaning.is_written_above != is_written_above(symbol)
    declared = isinstance(meaning, Variable)
    vague = isinstance(meaning, Variable) and not meaning.has_shape
    return -labels, vague, is_function, placed, lacking, declared, -len(meaning.slots)


@once_a_node
def spellings(node: Node) -> frozenset[str]:
    """Each name under which a symbol of the tree might find its meaning."""
    found = {name.name for power in node.find(Power) if (name := as_name(power))}
    for symbol in free_symbols(node):
        found |= {symbol.name, symbol.name.rstrip("'"), f"{symbol.name}^{{2}}"}
        found.add(bold(symbol.name) if symbol.indices else without_bold(symbol.name))
    return frozenset(found)


def tied_by(condition: Node, meanings: Meanings) -> set[str]:
    """Its variables, but for the x of f(-x) = f(x) or f(f(x)) = 1, which stands for any."""
    calls = [c for c in condition.find(Call) if not meanings.chance.usage.is_law(c)]
    repeated = (c for c in calls if sum(c.function == other.function for other in calls) > 1)
    arguments = {name for c in repeated for part in c.arguments for name in free_names(part)}
    functions = {call.function.name for call in calls}
    found = variables_in(condition, meanings)
    return found - (arguments - functions) if found & functions else found


def variables_in(node: Node, meanings: Meanings) -> set[str]:
    """The names with no formula that a tree uses, through definitions too."""
    found, waiting, seen = set[str](), [(node, frozenset[str]())], set[Definition]()
    expanded: set[str] = set()
    while waiting:
        tree, hidden = waiting.pop()
        calls = {id(call.function): call for call in tree.find(Call)}
        for symbol in free_values(tree, hidden):
            meaning, call = meanings.meaning(unprimed(symbol)), calls.get(id(symbol))
            if symbol.name not in expanded:
                expanded.add(symbol.name)
                waiting += [(own, hidden) for own in meanings.chance.implied.get(symbol.name, ())]
            if not isinstance(meaning, Definition):
                counts = symbol.name in meanings.sizes or (meaning and meaning.space.is_index)
                known = not meaning and (
                    call
                    or symbol.name in (*IDENTITIES, *ONES, *EITHER_SIGN, "e", r"\pi", r"\delta")
                )
                name = unprimed(symbol).name if call else symbol.name
                known = (
                    known
                    or meanings.chance.usage.is_name(symbol.name)
                    or (symbol.name in MOMENTS and bool(call))
                )
                found |= set() if counts or known else {without_bold(name).partition("^")[0]}
            elif meaning not in seen:
                seen.add(meaning)
                given = meaning.parameters[: len(call.arguments)] if call else ()
                waiting.append((meaning.body, frozenset(map(name_of, (*given, *meaning.slots)))))
    return found
