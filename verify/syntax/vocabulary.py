"""What the parser must know of a note: which names are functions, and which are its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from verify.syntax.lexicon import FUNCTIONS, NAMED_FUNCTIONS, word_of
from verify.syntax.printing import latex
from verify.syntax.tree import Node, Symbol
from verify.syntax.trees import name_of

# The subscripts of a name: the text of each that is a label, and None for each that takes a value.
Pattern = tuple[str | None, ...]


@dataclass(frozen=True)
class Vocabulary:
    functions: Mapping[str, Sequence[Pattern]] = field(default_factory=dict)
    values: Mapping[str, Sequence[Pattern]] = field(default_factory=dict)
    words: Collection[str] = ()  # runs of letters that are one name, such as MSE
    letters: Collection[str] = ()  # that have a meaning of their own, and so spell no operator
    laws: Collection[str] = ()  # a bracket after one makes a call, unless the name stands in it

    def is_law(self, name: str) -> bool:
        return name.rstrip("'").partition("^")[0] in self.laws or name in self.laws

    def owns(self, name: str) -> bool:
        return name in self.functions or name in self.values

    def is_function(self, symbol: Symbol) -> bool:
        """Whether a bracket after the symbol makes a call, and not a product."""
        for name in dict.fromkeys((symbol.name, symbol.name.rstrip("'"))):
            patterns, rivals = self.functions.get(name, ()), self.values.get(name, ())
            if any(fits(pattern, symbol.indices) for pattern in patterns):
                return True
            if any(fits(pattern, symbol.indices) for pattern in rivals):
                return False
            if patterns and not rivals:
                return True
        return symbol.name not in self.values and bool(built_in_function(symbol))

    def without_functions(self, names: Collection[str]) -> Vocabulary:
        return replace(self, functions={n: p for n, p in self.functions.items() if n not in names})


def fits(pattern: Pattern, indices: Sequence[Node]) -> bool:
    return len(pattern) == len(indices) and all(
        label in (None, latex(index)) for label, index in zip(pattern, indices, strict=True)
    )


def built_in_function(symbol: Symbol) -> str:
    """The name of the built-in function that a symbol spells, if any."""
    below = "".join(word_of(name_of(index)) or name_of(index) for index in symbol.indices)
    name = word_of(symbol.name.rstrip("'"))
    if name == "KL" or (below == "KL" and "D" in symbol.name):
        return "kl"
    if name.lower() in NAMED_FUNCTIONS or f"\\{name}" in FUNCTIONS:
        return name.lower()
    known = {r"\mathcal{N}": "normal", r"\Gamma": "gamma", r"\operatorname{Normal}": "normal"}
    return "" if symbol.indices else known.get(symbol.name, "")
