"""Small edits of a formula, made on its own text so that they keep the author's spelling."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from verify.policy.results import Fit
from verify.syntax.lexicon import MOMENTS
from verify.syntax.tree import (
    MINUS_ONE,
    Add,
    Applied,
    Apply,
    Bars,
    Call,
    Cases,
    Derivative,
    Evaluated,
    Expectation,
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
    bound_by,
    free_symbols,
    is_plain,
    is_relation,
    is_written_above,
    name_of,
    shifted,
    subscripts_of,
    whole_number,
)

Change = tuple[int, int, str]  # the text between two offsets, and what replaces it

_LOOSE = Add | Negate
_FACTORS = Symbol | Call | Apply | Index | Power | Transpose | Fraction | Norm | Bars
_SUBSCRIPTED = re.compile(r"(.+?)_(?:\{[^{}()]*(?:\{[^{}]*\})?[^{}()]*\}|\\?\w+)(.*)")
_PARTNERS = {"sin": "cos", "cos": "sin", "sinh": "cosh", "cosh": "sinh", "max": "min", "min": "max"}


@dataclass(frozen=True)
class Edit:
    kind: str  # of the mistake that it mends
    words: str
    changes: tuple[Change, ...]
    fit: Fit = Fit.CLOSE

    def applied(self, text: str, start: int, end: int) -> str:
        """The edited text between two offsets."""
        pieces = []
        for first, last, new in sorted(self.changes):
            pieces += [text[start:first], new]
            start = max(start, last)
        return "".join(pieces) + text[start:end]


class Editor:
    """`atoms` are formulas that the side may lack, and `sizes` the names of its sizes."""

    def __init__(self, text: str, side: Node, atoms: Sequence[str], sizes: Sequence[str]) -> None:
        self._text, self._side, self._atoms, self._sizes = text, side, atoms, sizes
        self._parents: dict[int, Node] = {}
        self._nodes = list(self._values(side))
        self._terms = [node for node in self._nodes if self._is_term(node)]

    def edits(self) -> Iterator[Edit]:
        """The likeliest first."""
        yield from self._alone_and_together(self._signs)
        yield from self._alone_and_together(self._transposes)
        yield from self._alone_and_together(self._drops)
        yield from self._alone_and_together(self._inversions)
        yield from self._alone_and_together(self._numbers)
        yield from self.rescalings(self._terms)
        yield from self._alone_and_together(self._swaps)
        yield from self._alone_and_together(self._powers)
        yield from self._indices()
        yield from self._limits()
        yield from self._sums()
        yield from (replace(edit, fit=Fit.LOOSE) for edit in self._missing_factors())
        yield from self._other_symbols()
        yield from (replace(edit, fit=Fit.LOOSE) for edit in self._missing_terms())

    def slips(self) -> Iterator[Edit]:
        """Edits that keep every symbol, and so seldom make an identity of a condition."""
        for kind in (self._signs, self._transposes, self._numbers, self._inversions, self._powers):
            yield from self._alone_and_together(kind)
        yield from self._indices()
        yield from self._limits()
        yield from self.rescalings(self._terms)
        yield from self._other_subscripts()

    def rearrangements(self) -> Iterator[Edit]:
        """Edits that change shapes."""
        yield from self._alone_and_together(self._transposes)
        yield from self._alone_and_together(self._swaps)

    def whole_side(self) -> Iterator[Edit]:
        """Edits that multiply the whole side by a constant, which may follow another edit."""
        yield from self._signs(self._side)
        yield from self.rescalings([self._side])

    def _values(self, node: Node) -> Iterator[Node]:
        """The nodes that stand for values, and not for limits, names or variables."""
        if node.start < node.end:
            yield node
        first_only = isinstance(
            node, Over | Integral | Expectation | Derivative | Index | Evaluated | Applied
        )
        inside = (
            () if isinstance(node, Symbol) else node.children[:1] if first_only else node.children
        )
        for child in node.arguments if isinstance(node, Call) else inside:
            self._parents[id(child)] = node
            yield from self._values(child)

    def _is_term(self, node: Node) -> bool:
        parent = self._parents.get(id(node))
        if isinstance(node, Negate | Relation):
            return False
        return (
            parent is None
            or isinstance(parent, _LOOSE | Apply | Call | Cases | Integral)
            or (isinstance(parent, Power) and node is parent.children[1])
        )

    def _source(self, node: Node) -> str:
        return self._text[node.start : node.end]

    def _tight(self, node: Node) -> str:
        """Its text, in brackets unless it can stand as a factor."""
        loose = isinstance(node, _LOOSE) and not node.bracketed
        return f"({self._source(node)})" if loose else self._source(node)

    def _put(self, node: Node, new: str) -> tuple[Change, ...]:
        before = self._text[: node.start].rstrip()[-1:]
        if "^" in new and self._text[node.end :].lstrip("} ").startswith("^"):
            new = f"({new})"  # TeX allows no second superscript
        bare_argument = before in ("^", "_") and len(new) > 1 and not new.startswith("{")
        return ((node.start, node.end, f"{{{new}}}" if bare_argument else new),)

    def _inside(self, node: Node, new: str) -> tuple[Change, ...]:
        """As `_put`, but a node that had brackets of its own keeps some."""
        source = self._source(node)
        if (
            node.bracketed
            and node is not self._side
            and not isinstance(self._parents[id(node)], _LOOSE)
        ):
            inner = source[1:-1] if source[0] in "({" and not isinstance(node, _LOOSE) else source
            new = new.replace(source, inner)
            new = f"{{{new}}}" if source[0] == "{" else f"({new})"
        return self._put(node, new)

    def _alone_and_together(self, kind: Callable[[Node], Iterator[Edit]]) -> Iterator[Edit]:
        """Each edit by itself, and then wherever the same formula stands: in a term, and in all."""
        groups: dict[tuple[Node, int, int], list[Edit]] = {}
        terms = self._side.terms if isinstance(self._side, Add) else ()
        for node in self._nodes:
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
        parent = self._parents.get(id(node))
        later = parent is not None and isinstance(parent, Add) and parent.children[0] is not node
        plus = self._text.rfind("+", 0, node.start)
        if isinstance(parent, Power) and node is parent.exponent and node == MINUS_ONE:
            base = self._source(parent.base)
            if parent.base.end <= node.start:  # and not \sin^{-1} x
                yield Edit(
                    "sign", f"{base} must not be inverted", self._put(parent, base), Fit.SHARP
                )
            return
        if isinstance(node, Negate):
            minus = self._text.find("-", node.start, node.end)
            changes: tuple[Change, ...] = ((minus, minus + 1, "+" if later else ""),)
        elif later and plus >= 0:
            changes = ((plus, plus + 1, "-"),)
        elif self._is_term(node) and not (parent and isinstance(parent, Negate)):
            changes = self._inside(node, "-" + self._tight(node))
        else:
            return
        if changes[0][0] >= 0:
            fit = Fit.CLOSE if self._lies_in(node, Call, Bars) else Fit.SHARP
            yield Edit("sign", f"the sign of {self._source(node)} is wrong", changes, fit)

    def _lies_in(self, node: Node, *kinds: type[Node]) -> bool:
        parent = self._parents.get(id(node))
        return parent is not None and (isinstance(parent, kinds) or self._lies_in(parent, *kinds))

    def _transposes(self, node: Node) -> Iterator[Edit]:
        mark = r"^\top" if r"\top" in self._text else "^T"
        source = self._source(node)
        if isinstance(node, Transpose) and node.children[0].end < node.end:
            yield Edit(
                "transpose",
                f"{source} must not be transposed",
                self._put(node, self._source(node.children[0])),
            )
        elif isinstance(node, Symbol) and len(node.indices) == 2 and not is_written_above(node):
            return  # an entry is better mended by swapping its indices
        elif isinstance(self._parents.get(id(node)), Transpose | Relation):
            return
        elif isinstance(node, Symbol | Power | Call) or node.bracketed or node is self._side:
            plain = (isinstance(node, Symbol | Call) and "^" not in source) or node.bracketed
            new = (source if plain else f"({source})") + mark
            yield Edit("transpose", f"{source} lacks a transpose", self._put(node, new))
        for a, b in pairwise(node.children if isinstance(node, Product) else ()):
            if (isinstance(a, Transpose)) != (isinstance(b, Transpose)):
                first, second = (
                    self._source(x.base) if isinstance(x, Transpose) else self._source(x) + mark
                    for x in (a, b)
                )
                changes = (*self._put(a, first), *self._put(b, second))
                yield Edit("transpose", "the transpose is on the wrong factor", changes)
                changes = (*self._put(a, second + " "), *self._put(b, " " + first))
                yield Edit("transpose", "the product is transposed", changes)

    def _numbers(self, node: Node) -> Iterator[Edit]:
        if (value := whole_number(node)) is not None:
            is_factor = isinstance(self._parents.get(id(node)), Product)  # a 1 is better dropped
            for new in dict.fromkeys(
                (value + 1, value - 1, 2 * value, value // 2, value + 2, 3 * value)
            ):
                if new > is_factor and new != value:
                    yield Edit("other", f"{value} should be {new}", self._put(node, str(new)))
        elif (size := self._source(node)) in self._sizes:
            for new_size in (f"({size}-1)", f"({size}+1)", *self._sizes):
                fit = Fit.CLOSE if new_size in self._sizes else Fit.SHARP
                yield Edit("scale", f"{size} should be {new_size}", self._put(node, new_size), fit)

    def rescalings(self, terms: Sequence[Node]) -> Iterator[Edit]:
        for factor in ("2", *self._sizes, "3", "4"):
            for node in terms:
                yield from self._multiplied(node, factor, "scale")

    def _multiplied(self, node: Node, factor: str, kind: str) -> Iterator[Edit]:
        node = node.children[0] if isinstance(node, Negate) else node
        source = self._tight(node)
        dot = r" \cdot " if source[0].isdigit() else " "
        # What cancels a factor says nothing of what was meant, and dropping it does the same.
        cancels = factor in map(self._source, _numerator_of(node))
        for new in (factor, rf"\frac{{1}}{{{factor}}}")[: 1 if cancels or factor == source else 2]:
            words = f"{self._source(node)} lacks a factor of {new}"
            whole = new if source == "1" else new + dot + source
            yield Edit(kind, words, self._inside(node, whole))

    def _drops(self, node: Node) -> Iterator[Edit]:
        for i, part in enumerate(node.children if isinstance(node, Product | Add) else ()):
            start = part.start if not i else node.children[i - 1].end
            end = part.end if i else node.children[1].start
            kind = "extra-term" if isinstance(node, Add) else "scale"
            yield Edit(
                kind, f"{self._source(part)} does not belong", ((start, end, " " if i else ""),)
            )
        if isinstance(node, Fraction):
            top, bottom = node.children
            yield Edit(
                "scale",
                f"the division by {self._source(bottom)} does not belong",
                self._put(node, f" {self._tight(top)} "),
            )
            if isinstance(top, Symbol):
                yield Edit("scale", f"{self._source(top)} should be 1", self._put(top, "1"))
        if isinstance(node, Apply | Over | Power | Bars) and len(node.children[0].children) < 9:
            yield Edit(
                "other",
                f"{self._source(node)} should be {self._source(node.children[0])}",
                self._put(node, f" {self._tight(node.children[0])}"),
                Fit.SHARP if isinstance(node, Apply) and node.function == "log" else Fit.CLOSE,
            )

    def _inversions(self, node: Node) -> Iterator[Edit]:
        source = self._source(node)
        if isinstance(node, Fraction):
            top, bottom = node.children
            changes = (*self._put(top, self._source(bottom)), *self._put(bottom, self._source(top)))
            yield Edit("other", f"{source} is upside down", changes, Fit.SHARP)
        elif isinstance(node, Call) and r"\log" in self._text:
            changes = self._put(node, rf"\log {source}")
            yield Edit("other", f"{source} lacks a logarithm", changes, Fit.SHARP)

    def _limits(self) -> Iterator[Edit]:
        for node in (node for node in self._nodes if isinstance(node, Over)):
            firsts = (limit.children[-1] for limit in node.limits if is_relation(limit, "="))
            for end in (e for e in (*firsts, node.upper) if e and e.start < e.end):
                source, (letter, number) = self._source(end), shifted(end) or (None, 0)
                for step in (1, -1, 2, -2) if letter is not None else ():
                    new = f"{letter}{number + step:+}".removesuffix("+0").lstrip("+") or "0"
                    yield Edit(
                        "other",
                        f"the limit {source} should be {new}",
                        self._put(end, new),
                        Fit.SHARP,
                    )

    def _swaps(self, node: Node) -> Iterator[Edit]:
        factors = node.children if isinstance(node, Product) else subscripts_of(node)
        for a, b in combinations(factors, 2):
            spaced = " " if isinstance(node, Product) else ""
            changes = (
                (a.start, a.end, self._source(b) + spaced),
                (b.start, b.end, spaced + self._source(a)),
            )
            words = f"{self._source(a)} and {self._source(b)} are in the wrong order"
            yield Edit("transpose", words, changes)
        for a, b in pairwise(node.children if isinstance(node, Product) else ()):
            for power, other in ((a, b), (b, a)):
                if isinstance(power, Power) and self._source(power.children[1]) in ("2", "-2"):
                    half = self._source(power.children[0]) + (
                        "^{-1}" if isinstance(power.exponent, Negate) else ""
                    )
                    words = f"the factors of {self._source(power)} do not commute with the rest"
                    yield Edit(
                        "other", words, ((a.start, b.end, f"{half} {self._source(other)} {half}"),)
                    )
        if (
            isinstance(node, Apply)
            and (at := self._source(node).find(node.function)) >= 0
            and node.function in _PARTNERS
        ):
            change = (
                node.start + at,
                node.start + at + len(node.function),
                _PARTNERS[node.function],
            )
            yield Edit("other", f"{node.function} should be {change[2]}", (change,), Fit.SHARP)

    def _powers(self, node: Node) -> Iterator[Edit]:
        source, parent = self._source(node), self._parents.get(id(node))
        if parent and isinstance(parent, Power) and node is parent.children[1]:
            for new in (f"{source}-1", f"{source}+1") if not isinstance(node, Number) else ():
                yield Edit(
                    "other", f"the power {source} should be {new}", self._put(node, new), Fit.SHARP
                )
        elif isinstance(node, Symbol | Call | Norm | Apply) or node.bracketed:
            base = (
                f"({source})"
                if isinstance(node, Apply) or (isinstance(node, Symbol) and "^" in source)
                else source
            )
            # A power of a bare letter also makes up for one that is an operator, or for a law.
            fit = Fit.CLOSE if is_plain(node) or self._lies_in(node, Call) else Fit.SHARP
            for power in ("^2", "^{-1}"):
                yield Edit(
                    "other", f"{source} should be {base}{power}", self._put(node, base + power), fit
                )
            if not isinstance(node, Apply):
                words = f"{source} should be 1 - {source}"
                yield Edit("other", words, self._put(node, f"(1 - {source})"), fit=Fit.LOOSE)

    def _letters(self) -> list[Symbol]:
        """Each place where a letter serves as an index."""
        nodes = list(self._side.walk())
        names = {index.name for node in nodes for index in subscripts_of(node) if is_plain(index)}
        return [
            node
            for node in nodes
            if is_plain(node) and node.name in names and node.start < node.end
        ]

    def _indices(self) -> Iterator[Edit]:
        letters = self._letters()
        names = dict.fromkeys(
            [*(letter.name for letter in letters), *(a for a in self._atoms if a in "ijkl")]
        )
        for letter in letters:
            for name in (name for name in names if name != letter.name):
                yield Edit(
                    "other",
                    f"the index {letter.name} should be {name}",
                    self._put(letter, name),
                    Fit.SHARP,
                )
        for a, b in combinations(letters, 2):
            if a != b:
                changes = (*self._put(a, b.name), *self._put(b, a.name))
                yield Edit(
                    "transpose",
                    f"the indices {a.name} and {b.name} are swapped",
                    changes,
                    Fit.SHARP,
                )

    def _sums(self) -> Iterator[Edit]:
        """A free index that should be summed over, in some or all of its places."""
        fresh = next(
            (
                name
                for name in "klmrs"
                if name not in {n.name for n in self._side.find(Symbol)} | set(self._atoms)
            ),
            "u",
        )
        bodies = [node.children[0] for node in self._nodes if isinstance(node, Over)]
        for term in (*self._terms, *bodies):
            free = [s for s in free_symbols(term) if any(s is letter for letter in self._letters())]
            for name in dict.fromkeys(letter.name for letter in free):
                places = [letter for letter in free if letter.name == name][:6]
                for size in range(len(places), 0, -1):
                    for chosen in combinations(places, size):
                        renamed = [
                            change for letter in chosen for change in self._put(letter, fresh)
                        ]
                        opened = isinstance(term, _LOOSE) and not term.bracketed
                        start = (
                            term.start,
                            term.start,
                            rf"\sum_{fresh} " + ("(" if opened else ""),
                        )
                        yield Edit(
                            "missing-term",
                            f"a sum over {name} is missing",
                            (start, *renamed, (term.end, term.end, ")" if opened else "")),
                        )

    def _missing_factors(self) -> Iterator[Edit]:
        for atom in self._atoms:
            for node in self._terms:
                yield from self._multiplied(node, atom, "scale")
                if not isinstance(node, Over):
                    words = f"{self._source(node)} lacks a factor of {atom}"
                    yield Edit(
                        "scale", words, self._inside(node, f"{self._tight(node)} \\, {atom}")
                    )

    def _stand_ins(self, node: Node) -> Sequence[str]:
        """With x_0 for x_j a weighted mean is its own value, and no slip has been found."""
        bound = {symbol for over in self._side.find(Over) for symbol in bound_by(over)}
        if bound.isdisjoint(subscripts_of(node)):
            return self._atoms
        return [atom for atom in self._atoms if not re.search(r"_\{?\d", atom)]

    def _other_symbols(self) -> Iterator[Edit]:
        for node in (node for node in self._nodes if isinstance(node, Symbol | Number | Indicator)):
            for atom in self._stand_ins(node):
                words = f"{self._source(node)} should be {atom}"
                is_kin = isinstance(node, Symbol) and _are_kin(self._source(node), atom)
                fit = Fit.SHARP if is_kin else Fit.LOOSE
                yield Edit("other", words, self._put(node, f" {atom}"), fit)

    def _other_subscripts(self) -> Iterator[Edit]:
        for node in (node for node in self._nodes if isinstance(node, Symbol) and node.indices):
            source = self._source(node)
            for atom in self._stand_ins(node):
                if _are_kin(source, atom):
                    changes = self._put(node, f" {atom}")
                    yield Edit("other", f"{source} should be {atom}", changes, Fit.SHARP)

    def _missing_terms(self) -> Iterator[Edit]:
        sums = [node for node in self._terms if node is self._side or isinstance(node, Add)]
        for atom in ("1", *self._atoms):
            for node, sign in ((node, sign) for node in sums for sign in "+-"):
                if self._source(node) == atom:
                    continue  # anything less itself is zero
                end = node.children[-1].end if isinstance(node, Add) else node.end
                yield Edit(
                    "missing-term",
                    f"the term {sign}{atom} is missing",
                    ((end, end, f" {sign} {atom}"),),
                )


def _are_kin(name: str, other: str) -> bool:
    """They differ in their subscripts alone."""
    one, two = (_SUBSCRIPTED.fullmatch(text) for text in (name, other))
    return bool(one and two and name != other and one.groups() == two.groups())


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
