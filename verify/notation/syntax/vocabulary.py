"""What the parser must know of a note: which names are functions, and which are its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from verify.notation.syntax.lexicon import FUNCTIONS, NAMED_FUNCTIONS, word_of
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node

# The subscripts of a name: the text of each that is a label, and None for each that takes a value.
Pattern = tuple[str | None, ...]


@dataclass(frozen=True)
class Vocabulary:
    functions: Mapping[str, Sequence[Pattern]] = field(default_factory=dict)
    values: Mapping[str, Sequence[Pattern]] = field(default_factory=dict)

    def owns(self, name: str) -> bool:
        return name in self.functions or name in self.values

    def is_function(self, symbol: Node) -> bool:
        """Whether a bracket after the symbol makes a call, and not a product."""
        for name in dict.fromkeys((symbol.text, symbol.text.rstrip("'"))):
            patterns, rivals = self.functions.get(name, ()), self.values.get(name, ())
            if any(fits(pattern, symbol.children) for pattern in patterns):
                return True
            if any(fits(pattern, symbol.children) for pattern in rivals):
                return False
            if patterns and not rivals:
                return True
        return symbol.text not in self.values and bool(built_in_function(symbol))

    def without_functions(self, names: Collection[str]) -> Vocabulary:
        return replace(self, functions={n: p for n, p in self.functions.items() if n not in names})


def fits(pattern: Pattern, indices: Sequence[Node]) -> bool:
    return len(pattern) == len(indices) and all(
        label in (None, latex(index)) for label, index in zip(pattern, indices, strict=True)
    )


def built_in_function(symbol: Node) -> str:
    """The name of the built-in function that a symbol spells, if any."""
    below = "".join(word_of(index.text) or index.text for index in symbol.children)
    name = word_of(symbol.text.rstrip("'"))
    if name == "KL" or (below == "KL" and "D" in symbol.text):
        return "kl"
    if name.lower() in NAMED_FUNCTIONS or f"\\{name}" in FUNCTIONS:
        return name.lower()
    known = {r"\mathcal{N}": "normal", r"\Gamma": "gamma", r"\operatorname{Normal}": "normal"}
    return "" if symbol.children else known.get(symbol.text, "")
