"""\\lambda_{\\max}(A) and its like, where the bracket holds a matrix."""

from __future__ import annotations

from dataclasses import replace

from verify.conventions.letters import Custom, looks_like
from verify.syntax.lexicon import EXTREME_VALUES, word_of
from verify.syntax.tree import Apply, Node, Power, Symbol
from verify.syntax.trees import name_of


def extreme_value(name: Node, after: Node) -> Node | None:
    """The two factors as one, if they are an extreme eigenvalue or singular value."""
    matrix = after.base if isinstance(after, Power) and not after.bracketed else after
    if not (isinstance(name, Symbol) and len(name.indices) == 1 and matrix.bracketed):
        return None
    function = EXTREME_VALUES.get((name.name, word_of(name_of(name.indices[0]))))
    if not function or not any(looks_like(s.name, Custom.MATRIX) for s in matrix.find(Symbol)):
        return None
    value = Apply(function, (replace(matrix, bracketed=False),), start=name.start, end=matrix.end)
    if isinstance(after, Power) and matrix is not after:
        return replace(after, base=value, start=name.start)
    return value
