"""Small edits of a formula, made on its own text so that they keep the author's spelling."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

from verify.context.chance.notation import is_divergence
from verify.policy.index_edits import (
    are_kin,
    missing_sums,
    moved,
    other_indices,
    other_limits,
    other_shifts,
    other_subscripts,
    stand_ins,
)
from verify.policy.results import Fit
from verify.policy.typed_sides import Change, Edit, TypedSide
from verify.syntax.lexicon import MOMENTS
from verify.syntax.tree import (
    MINUS_ONE,
    Add,
    Apply,
    Bars,
    Call,
    Derivative,
    Fraction,
    Index,
    Indicator,
    Integral,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Symbol,
    Transpose,
)
from verify.syntax.trees import (
    is_plain,
    is_written_above,
    name_of,
    subscripts_of,
    whole_number,
)

_FACTORS = Symbol | Call | Apply | Index | Power | Transpose | Fraction | Norm | Bars
_PARTNERS = {"sin": "cos", "cos": "sin", "sinh": "cosh", "cosh": "sinh", "max": "min", "min": "max"}


class Editor(TypedSide):
    """`atoms` are formulas that the side may lack, and `sizes` the names of its sizes."""

    def __init__(self, text: str, side: Node, atoms: Sequence[str], sizes: Sequence[str]) -> None:
        super().__init__(text, side)
        self._atoms, self._sizes = atoms, sizes

    def edits(self) -> Iterator[Edit]:
        """The likeliest first."""
        yield from self._alone_and_together(self._signs)
        yield from self._alone_and_together(self._transposes)
        yield from self._alone_and_together(self._drops)
        yield from self._alone_and_together(self._inversions)
        yield from self._alone_and_together(self._numbers)
        yield from self.rescalings(self.terms)
        yield from self._alone_and_together(self._swaps)
        yield from self._alone_and_together(self._exchanges)
        yield from self._alone_and_together(self._powers)
        yield from other_indices(self, self._atoms)
        yield from other_limits(self)
        yield from other_shifts(self)
        yield from missing_sums(self, self._atoms)
        yield from (replace(edit, fit=Fit.LOOSE) for edit in self._missing_factors())
        yield from self._other_symbols()
        yield from (replace(edit, fit=Fit.LOOSE) for edit in self._missing_terms())

    def slips(self) -> Iterator[Edit]:
        """Edits that keep every symbol, and so seldom make an identity of a condition."""
        yield from other_shifts(self)
        for kind in (self._signs, self._transposes, self._numbers, self._inversions, self._powers):
            yield from self._alone_and_together(kind)
        yield from self._alone_and_together(self._exchanges)
        yield from other_indices(self, self._atoms)
        yield from other_limits(self)
        yield from self.rescalings(self.terms)
        yield from other_subscripts(self, self._atoms)

    def rearrangements(self) -> Iterator[Edit]:
        """Edits that change shapes."""
        yield from self._alone_and_together(self._transposes)
        yield from self._alone_and_together(self._swaps)

    def whole_side(self) -> Iterator[Edit]:
        """Edits that multiply the whole side by a constant, which may follow another edit."""
        yield from self._signs(self.tree)
        yield from self.rescalings([self.tree])

    def _alone_and_together(self, kind: Callable[[Node], Iterator[Edit]]) -> Iterator[Edit]:
        """Each edit by itself, and then wherever the same formula stands: in a term, and in all."""
        groups: dict[tuple[Node, int, int], list[Edit]] = {}
        terms = self.tree.terms if isinstance(self.tree, Add) else ()
        for node in self.nodes:
            within = [term.start for term in terms if term.start <= node.start < term.end]
            for number, edit in enumerate(kind(node)):
                for place in (*within, -1):
                    groups.setdefault((node, number, place), []).append(edit)
                yield edit
        for first, *others in groups.values():
            if others:
                changes = tuple(change for edit in (first, *others) for change in edit.changes)
                yield replace(first, changes=changes)

    def _signs(self, node: Node) -> Iterator[Edit]:
        parent = self.parent(node)
        later = parent is not None and isinstance(parent, Add) and parent.children[0] is not node
        plus = self.text.rfind("+", 0, node.start)
        if isinstance(parent, Power) and node is parent.exponent and node == MINUS_ONE:
            base = self.source(parent.base)
            if parent.base.end <= node.start:  # and not \sin^{-1} x
                yield Edit(
                    "sign", f"{base} must not be inverted", self.put(parent, base), Fit.SHARP
                )
            return
        if isinstance(node, Negate):
            minus = self.text.find("-", node.start, node.end)
            changes: tuple[Change, ...] = ((minus, minus + 1, "+" if later else ""),)
        elif later and plus >= 0:
            changes = ((plus, plus + 1, "-"),)
        elif self.is_term(node) and not (parent and isinstance(parent, Negate)):
            changes = self.inside(node, "-" + self.tight(node))
        else:
            return
        if changes[0][0] >= 0:
            fit = Fit.CLOSE if self.lies_in(node, Call, Bars) else Fit.SHARP
            yield Edit("sign", f"the sign of {self.source(node)} is wrong", changes, fit)

    def _transposes(self, node: Node) -> Iterator[Edit]:
        mark = r"^\top" if r"\top" in self.text else "^T"
        source = self.source(node)
        if isinstance(node, Transpose) and node.children[0].end < node.end:
            yield Edit(
                "transpose",
                f"{source} must not be transposed",
                self.put(node, self.source(node.children[0])),
            )
        elif isinstance(node, Symbol) and len(node.indices) == 2 and not is_written_above(node):
            return  # an entry is better mended by swapping its indices
        elif isinstance(self.parent(node), Transpose | Relation):
            return
        elif isinstance(node, Symbol | Power | Call) or node.bracketed or node is self.tree:
            plain = (isinstance(node, Symbol | Call) and "^" not in source) or node.bracketed
            new = (source if plain else f"({source})") + mark
            yield Edit("transpose", f"{source} lacks a transpose", self.put(node, new))
        for a, b in pairwise(node.children if isinstance(node, Product) else ()):
            if (isinstance(a, Transpose)) != (isinstance(b, Transpose)):
                first, second = (
                    self.source(x.base) if isinstance(x, Transpose) else self.source(x) + mark
                    for x in (a, b)
                )
                changes = (*self.put(a, first), *self.put(b, second))
                yield Edit("transpose", "the transpose is on the wrong factor", changes)
                changes = (*self.put(a, second + " "), *self.put(b, " " + first))
                yield Edit("transpose", "the product is transposed", changes)

    def _numbers(self, node: Node) -> Iterator[Edit]:
        if (value := whole_number(node)) is not None:
            is_factor = isinstance(self.parent(node), Product)  # a 1 is better dropped
            for new in dict.fromkeys(
                (value + 1, value - 1, 2 * value, value // 2, value + 2, 3 * value)
            ):
                if new > is_factor and new != value:
                    yield Edit("other", f"{value} should be {new}", self.put(node, str(new)))
        elif (size := self.source(node)) in self._sizes:
            for new_size in (f"({size}-1)", f"({size}+1)", *self._sizes):
                fit = Fit.CLOSE if new_size in self._sizes else Fit.FINE
                yield Edit("scale", f"{size} should be {new_size}", self.put(node, new_size), fit)

    def rescalings(self, terms: Sequence[Node]) -> Iterator[Edit]:
        for factor in ("2", *self._sizes, "3", "4"):
            for node in terms:
                yield from self._multiplied(node, factor, "scale")

    def _multiplied(self, node: Node, factor: str, kind: str) -> Iterator[Edit]:
        node = node.children[0] if isinstance(node, Negate) else node
        source = self.tight(node)
        dot = r" \cdot " if source[0].isdigit() else " "
        # What cancels a factor says nothing of what was meant, and dropping it does the same.
        cancels = factor in map(self.source, _numerator_of(node))
        for new in (factor, rf"\frac{{1}}{{{factor}}}")[: 1 if cancels or factor == source else 2]:
            words = f"{self.source(node)} lacks a factor of {new}"
            whole = new if source == "1" else new + dot + source
            fit = Fit.CLOSE if factor.isdigit() else Fit.LOOSE
            yield Edit(kind, words, self.inside(node, whole), fit)

    def _drops(self, node: Node) -> Iterator[Edit]:
        for i, part in enumerate(node.children if isinstance(node, Product | Add) else ()):
            start = part.start if not i else node.children[i - 1].end
            end = part.end if i else node.children[1].start
            kind = "extra-term" if isinstance(node, Add) else "scale"
            yield Edit(
                kind, f"{self.source(part)} does not belong", ((start, end, " " if i else ""),)
            )
        if isinstance(node, Fraction):
            top, bottom = node.children
            yield Edit(
                "scale",
                f"the division by {self.source(bottom)} does not belong",
                self.put(node, f" {self.tight(top)} "),
            )
            if isinstance(top, Symbol):
                yield Edit("scale", f"{self.source(top)} should be 1", self.put(top, "1"))
        if isinstance(node, Apply | Over | Power | Bars) and len(node.children[0].children) < 9:
            yield Edit(
                "other",
                f"{self.source(node)} should be {self.source(node.children[0])}",
                self.put(node, f" {self.tight(node.children[0])}"),
                Fit.SHARP if isinstance(node, Apply) and node.function == "log" else Fit.CLOSE,
            )

    def _inversions(self, node: Node) -> Iterator[Edit]:
        source = self.source(node)
        if isinstance(node, Fraction):
            top, bottom = node.children
            changes = (*self.put(top, self.source(bottom)), *self.put(bottom, self.source(top)))
            yield Edit("other", f"{source} is upside down", changes, Fit.SHARP)
        elif isinstance(node, Call) and r"\log" in self.text:
            changes = self.put(node, rf"\log {source}")
            yield Edit("other", f"{source} lacks a logarithm", changes, Fit.SHARP)

    def _swaps(self, node: Node) -> Iterator[Edit]:
        factors = node.children if isinstance(node, Product) else subscripts_of(node)
        for a, b in combinations(factors, 2):
            spaced = " " if isinstance(node, Product) else ""
            changes = (
                (a.start, a.end, self.source(b) + spaced),
                (b.start, b.end, spaced + self.source(a)),
            )
            words = f"{self.source(a)} and {self.source(b)} are in the wrong order"
            yield Edit("transpose", words, changes)
        for a, b in pairwise(node.children if isinstance(node, Product) else ()):
            for power, other in ((a, b), (b, a)):
                if isinstance(power, Power) and self.source(power.children[1]) in ("2", "-2"):
                    half = self.source(power.children[0]) + (
                        "^{-1}" if isinstance(power.exponent, Negate) else ""
                    )
                    words = f"the factors of {self.source(power)} do not commute with the rest"
                    yield Edit(
                        "other", words, ((a.start, b.end, f"{half} {self.source(other)} {half}"),)
                    )
        if (
            isinstance(node, Apply)
            and (at := self.source(node).find(node.function)) >= 0
            and node.function in _PARTNERS
        ):
            change = (
                node.start + at,
                node.start + at + len(node.function),
                _PARTNERS[node.function],
            )
            yield Edit("other", f"{node.function} should be {change[2]}", (change,), Fit.SHARP)

    def _exchanges(self, node: Node) -> Iterator[Edit]:
        """Of the two laws of a divergence, or the two numbers of a binomial coefficient."""
        is_ordered = is_divergence(node) or (isinstance(node, Apply) and node.function == "binom")
        if is_ordered and isinstance(node, Call | Apply) and len(node.arguments) == 2:
            a, b = node.arguments
            changes = (*self.put(a, self.source(b)), *self.put(b, self.source(a)))
            words = f"{self.source(a)} and {self.source(b)} are exchanged"
            yield Edit("other", words, changes, Fit.SHARP)

    def _powers(self, node: Node) -> Iterator[Edit]:
        source, parent = self.source(node), self.parent(node)
        if parent and isinstance(parent, Power) and node is parent.children[1]:
            for step in (-1, 1) if not isinstance(node, Number) else ():
                new = moved(node, step) or f"{source}{step:+}"
                yield Edit(
                    "other", f"the power {source} should be {new}", self.put(node, new), Fit.FINE
                )
        elif isinstance(node, Symbol | Call | Norm | Apply) or node.bracketed:
            base = (
                f"({source})"
                if isinstance(node, Apply) or (isinstance(node, Symbol) and "^" in source)
                else source
            )
            # A power of a bare letter also makes up for one that is an operator, or for a law.
            fit = Fit.CLOSE if is_plain(node) or self.lies_in(node, Call) else Fit.FINE
            for power in ("^2", "^{-1}"):
                yield Edit(
                    "other", f"{source} should be {base}{power}", self.put(node, base + power), fit
                )
            if not isinstance(node, Apply):
                words = f"{source} should be 1 - {source}"
                yield Edit("other", words, self.put(node, f"(1 - {source})"), fit=Fit.LOOSE)

    def _missing_factors(self) -> Iterator[Edit]:
        for atom in self._atoms:
            for node in self.terms:
                yield from self._multiplied(node, atom, "scale")
                if not isinstance(node, Over):
                    words = f"{self.source(node)} lacks a factor of {atom}"
                    yield Edit("scale", words, self.inside(node, f"{self.tight(node)} \\, {atom}"))

    def _other_symbols(self) -> Iterator[Edit]:
        for node in (node for node in self.nodes if isinstance(node, Symbol | Number | Indicator)):
            for atom in stand_ins(self, self._atoms, node):
                words = f"{self.source(node)} should be {atom}"
                is_kin = isinstance(node, Symbol) and are_kin(self.source(node), atom)
                fit = Fit.FINE if is_kin else Fit.LOOSE
                yield Edit("other", words, self.put(node, f" {atom}"), fit)

    def _missing_terms(self) -> Iterator[Edit]:
        sums = [node for node in self.terms if node is self.tree or isinstance(node, Add)]
        for atom in ("1", *self._atoms):
            for node, sign in ((node, sign) for node in sums for sign in "+-"):
                if self.source(node) == atom:
                    continue  # anything less itself is zero
                end = node.children[-1].end if isinstance(node, Add) else node.end
                yield Edit(
                    "missing-term",
                    f"the term {sign}{atom} is missing",
                    ((end, end, f" {sign} {atom}"),),
                )


def _numerator_of(node: Node) -> list[Node]:
    """The factors above any fraction bar."""
    if isinstance(node, Fraction):
        return _numerator_of(node.top)
    parts = node.factors if isinstance(node, Product) else ()
    return [factor for part in parts for factor in _numerator_of(part)] or [node]


def atoms_of(text: str, trees: Sequence[Node]) -> list[str]:
    """The small formulas that the trees are made of, shortest first."""
    found: dict[Node, str] = {}
    for node in (node for tree in trees for node in tree.walk() if name_of(node) not in MOMENTS):
        plain = not any(isinstance(part, Derivative | Integral) for part in node.walk())
        source = text[node.start : node.end]
        stands_alone = isinstance(node, _FACTORS | Product) or node.bracketed
        if stands_alone and plain and 0 < len(source) <= 40 and node is not trees[0]:
            found.setdefault(node, source)
    return sorted(set(found.values()), key=lambda source: (len(source), source))[:24]
