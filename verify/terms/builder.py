"""What the rules that turn trees into terms share, for the length of one statement."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from verify.context.facts import Definition, Variable
from verify.context.meanings import Meanings
from verify.context.setting import Setting
from verify.context.sizes import Unifier
from verify.syntax.tree import Node
from verify.terms.graph import Graph, Term
from verify.terms.indexing import Indexing

# Names are bound dynamically: a parameter or a sum rebinds its name in every definition below it.
Bindings = Mapping[str, Term]


class Builder(ABC):
    def __init__(
        self, meanings: Meanings, sides: Sequence[Node], sizes: Unifier | None = None
    ) -> None:
        self.meanings, self.sides, self.graph = meanings, sides, Graph(sizes, meanings.axes)
        self.indexing = Indexing(self.graph)
        self.free: dict[str, Term] = {}  # indices, for all of whose values a link must hold
        self.written_out: dict[tuple[Any, ...], Term] = {}
        self.expanding: list[Definition] = []
        self.unrolling: dict[Definition, Term] = {}  # the members so far, inside a recurrence
        self.rows: set[Definition] = set()  # the recurrences whose members are rows
        self.has_jacobians = False  # whose layout matters
        self.required: list[tuple[Term, Term]] = []  # a term, and a test that it needs to pass
        self.most: dict[str, int] = {}  # the largest value worth trying of each of these sizes
        self.used: set[Definition] = set()
        self.assumptions: dict[str, int] = {}  # with the offset of each

    @abstractmethod
    def term(self, node: Node, bindings: Bindings) -> Term: ...

    @cached_property
    def setting(self) -> Setting:
        return Setting(self.meanings, self.sides)

    @abstractmethod
    def outcome(self, variable: Variable) -> Term | None:
        """Any one value of a random variable that has only a few."""

    @abstractmethod
    def unrolled(self, definition: Definition, bindings: Bindings) -> Term | None:
        """All members of a family, if it is defined by a recurrence."""

    @abstractmethod
    def condition(self, node: Node, bindings: Bindings) -> Term: ...
