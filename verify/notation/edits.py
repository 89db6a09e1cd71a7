"""Small edits of a formula, made on its own text so that they keep the author's spelling."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from verify.notation.syntax.tree import Node, free_symbols, subscripts_of

Change = tuple[int, int, str]  # the text between two offsets, and what replaces it

_LOOSE = ("add", "negate")
_FACTORS = ("symbol", "call", "apply", "index", "power", "transpose", "fraction", "norm", "bars")
_PARTNERS = {"sin": "cos", "cos": "sin", "sinh": "cosh", "cosh": "sinh", "max": "min", "min": "max"}


@dataclass(frozen=True)
class Edit:
    kind: str  # of the mistake that it mends
    words: str
    changes: tuple[Change, ...]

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
        yield from self._alone_and_together(self._numbers)
        yield from self.rescalings(self._terms)
        yield from self._alone_and_together(self._swaps)
        yield from self._alone_and_together(self._powers)
        yield from self._indices()
        yield from self._sums()
        yield from self._missing_factors()
        yield from self._other_symbols()
        yield from self._missing_terms()

    def whole_side(self) -> Iterator[Edit]:
        """Edits that multiply the whole side by a constant, which may follow another edit."""
        yield from self._signs(self._side)
        yield from self.rescalings([self._side])

    def _values(self, node: Node) -> Iterator[Node]:
        """The nodes that stand for values, and not for limits, names or variables."""
        if node.start < node.end:
            yield node
        first_only = node.kind in ("over", "integral", "expectation", "derivative", "index", "at")
        inside = () if node.kind == "symbol" else node.children[:1] if first_only else node.children
        for child in inside[node.kind == "call" :]:
            self._parents[id(child)] = node
            yield from self._values(child)

    def _is_term(self, node: Node) -> bool:
        parent = self._parents.get(id(node))
        if node.kind in ("negate", "relation"):
            return False
        return (
            parent is None
            or parent.kind in (*_LOOSE, "apply", "call", "cases", "integral")
            or (parent.kind == "power" and node is parent[1])
        )

    def _source(self, node: Node) -> str:
        return self._text[node.start : node.end]

    def _tight(self, node: Node) -> str:
        """Its text, in brackets unless it can stand as a factor."""
        loose = node.kind in _LOOSE and not node.bracketed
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
        if node.bracketed and node is not self._side and self._parents[id(node)].kind not in _LOOSE:
            inner = source[1:-1] if source[0] in "({" and node.kind not in _LOOSE else source
            new = new.replace(source, inner)
            new = f"{{{new}}}" if source[0] == "{" else f"({new})"
        return self._put(node, new)

    def _alone_and_together(self, kind: Callable[[Node], Iterator[Edit]]) -> Iterator[Edit]:
        """Each edit by itself, and then in every place where the same formula stands."""
        groups: dict[tuple[Node, int], list[Edit]] = {}
        for node in self._nodes:
            for number, edit in enumerate(kind(node)):
                groups.setdefault((node, number), []).append(edit)
                yield edit
        for first, *others in groups.values():
            if others:
                changes = tuple(change for edit in (first, *others) for change in edit.changes)
                yield Edit(first.kind, first.words, changes)

    def _signs(self, node: Node) -> Iterator[Edit]:
        parent = self._parents.get(id(node))
        later = parent is not None and parent.kind == "add" and parent[0] is not node
        plus = self._text.rfind("+", 0, node.start)
        if node.kind == "negate":
            minus = self._text.find("-", node.start, node.end)
            changes: tuple[Change, ...] = ((minus, minus + 1, "+" * later),)
        elif later and plus >= 0:
            changes = ((plus, plus + 1, "-"),)
        elif self._is_term(node) and not (parent and parent.kind == "negate"):
            changes = self._inside(node, "-" + self._tight(node))
        else:
            return
        if changes[0][0] >= 0:
            yield Edit("sign", f"the sign of {self._source(node)} is wrong", changes)

    def _transposes(self, node: Node) -> Iterator[Edit]:
        mark = r"^\top" if r"\top" in self._text else "^T"
        source = self._source(node)
        if node.kind == "transpose" and node[0].end < node.end:
            yield Edit(
                "transpose",
                f"{source} must not be transposed",
                self._put(node, self._source(node[0])),
            )
        elif node.kind == "symbol" and len(node.children) == 2 and node[0].kind != "upper":
            return  # an entry is better mended by swapping its indices
        elif node.kind in ("symbol", "power", "call") or node.bracketed or node is self._side:
            plain = (node.kind in ("symbol", "call") and "^" not in source) or node.bracketed
            new = (source if plain else f"({source})") + mark
            yield Edit("transpose", f"{source} lacks a transpose", self._put(node, new))
        for a, b in pairwise(node.children if node.kind == "product" else ()):
            if (a.kind == "transpose") != (b.kind == "transpose"):
                first, second = (
                    self._source(x[0]) if x.kind == "transpose" else self._source(x) + mark
                    for x in (a, b)
                )
                changes = (*self._put(a, first), *self._put(b, second))
                yield Edit("transpose", "the transpose is on the wrong factor", changes)
                changes = (*self._put(a, second + " "), *self._put(b, " " + first))
                yield Edit("transpose", "the product is transposed", changes)

    def _numbers(self, node: Node) -> Iterator[Edit]:
        if node.kind == "number" and node.text.isdigit():
            value, parent = int(node.text), self._parents.get(id(node))
            is_factor = parent is not None and parent.kind == "product"  # a 1 is better dropped
            for new in dict.fromkeys(
                (value + 1, value - 1, 2 * value, value // 2, value + 2, 3 * value)
            ):
                if new > is_factor and new != value:
                    yield Edit("other", f"{value} should be {new}", self._put(node, str(new)))
        elif self._source(node) in self._sizes:
            for new_size in (f"({node.text}-1)", f"({node.text}+1)", *self._sizes):
                yield Edit("scale", f"{node.text} should be {new_size}", self._put(node, new_size))

    def rescalings(self, terms: Sequence[Node]) -> Iterator[Edit]:
        for factor in ("2", *self._sizes, "3", "4"):
            for node in terms:
                yield from self._multiplied(node, factor, "scale")

    def _multiplied(self, node: Node, factor: str, kind: str) -> Iterator[Edit]:
        node = node[0] if node.kind == "negate" else node
        source = self._tight(node)
        dot = r" \cdot " if source[0].isdigit() else " "
        for new in (factor, rf"\frac{{1}}{{{factor}}}"):
            words = f"{self._source(node)} lacks a factor of {new}"
            whole = new if source == "1" else new + dot + source
            yield Edit(kind, words, self._inside(node, whole))

    def _drops(self, node: Node) -> Iterator[Edit]:
        for i, part in enumerate(node.children if node.kind in ("product", "add") else ()):
            start = part.start if not i else node[i - 1].end
            end = part.end if i else node[1].start
            kind = "extra-term" if node.kind == "add" else "scale"
            yield Edit(
                kind, f"{self._source(part)} does not belong", ((start, end, " " * bool(i)),)
            )
        if node.kind == "fraction":
            top, bottom = node.children
            yield Edit(
                "scale",
                f"the division by {self._source(bottom)} does not belong",
                self._put(node, f" {self._tight(top)} "),
            )
            yield Edit(
                "other",
                f"{self._source(node)} is upside down",
                (*self._put(top, self._source(bottom)), *self._put(bottom, self._source(top))),
            )
        if node.kind in ("apply", "over", "power", "bars") and len(node[0].children) < 9:
            yield Edit(
                "other",
                f"{self._source(node)} should be {self._source(node[0])}",
                self._put(node, f" {self._tight(node[0])}"),
            )

    def _swaps(self, node: Node) -> Iterator[Edit]:
        factors = node.children if node.kind == "product" else subscripts_of(node)
        for a, b in combinations(factors, 2):
            spaced = " " * (node.kind == "product")
            changes = (
                (a.start, a.end, self._source(b) + spaced),
                (b.start, b.end, spaced + self._source(a)),
            )
            words = f"{self._source(a)} and {self._source(b)} are in the wrong order"
            yield Edit("transpose", words, changes)
        for a, b in pairwise(node.children if node.kind == "product" else ()):
            for power, other in ((a, b), (b, a)):
                if power.kind == "power" and self._source(power[1]) in ("2", "-2"):
                    half = self._source(power[0]) + "^{-1}" * (power[1].kind == "negate")
                    words = f"the factors of {self._source(power)} do not commute with the rest"
                    yield Edit(
                        "other", words, ((a.start, b.end, f"{half} {self._source(other)} {half}"),)
                    )
        if (
            node.kind == "apply"
            and (at := self._source(node).find(node.text)) >= 0
            and node.text in _PARTNERS
        ):
            change = (node.start + at, node.start + at + len(node.text), _PARTNERS[node.text])
            yield Edit("other", f"{node.text} should be {change[2]}", (change,))

    def _powers(self, node: Node) -> Iterator[Edit]:
        source, parent = self._source(node), self._parents.get(id(node))
        if parent and parent.kind == "power" and node is parent[1]:
            for new in (f"{source}-1", f"{source}+1") if node.kind != "number" else ():
                yield Edit("other", f"the power {source} should be {new}", self._put(node, new))
        elif node.kind in ("symbol", "call", "norm", "apply") or node.bracketed:
            base = (
                f"({source})"
                if node.kind == "apply" or (node.kind == "symbol" and "^" in source)
                else source
            )
            for power in ("^2", "^{-1}"):
                yield Edit(
                    "other", f"{source} should be {base}{power}", self._put(node, base + power)
                )
            if node.kind != "apply":
                yield Edit(
                    "other", f"{source} should be 1 - {source}", self._put(node, f"(1 - {source})")
                )

    def _letters(self) -> list[Node]:
        """Each place where a letter serves as an index."""
        nodes = list(self._side.walk())
        names = {
            index.text for node in nodes for index in subscripts_of(node) if index.is_plain_symbol
        }
        return [
            node
            for node in nodes
            if node.is_plain_symbol and node.text in names and node.start < node.end
        ]

    def _indices(self) -> Iterator[Edit]:
        letters = self._letters()
        names = dict.fromkeys(
            [*(letter.text for letter in letters), *(a for a in self._atoms if a in "ijkl")]
        )
        for letter in letters:
            for name in (name for name in names if name != letter.text):
                yield Edit(
                    "other", f"the index {letter.text} should be {name}", self._put(letter, name)
                )
        for a, b in combinations(letters, 2):
            if a != b:
                changes = (*self._put(a, b.text), *self._put(b, a.text))
                yield Edit("transpose", f"the indices {a.text} and {b.text} are swapped", changes)

    def _sums(self) -> Iterator[Edit]:
        """A free index that should be summed over, in some or all of its places."""
        fresh = next(
            (
                name
                for name in "klmrs"
                if name not in {n.text for n in self._side.walk()} | set(self._atoms)
            ),
            "u",
        )
        bodies = [node[0] for node in self._nodes if node.kind == "over"]
        for term in (*self._terms, *bodies):
            free = [s for s in free_symbols(term) if any(s is letter for letter in self._letters())]
            for name in dict.fromkeys(letter.text for letter in free):
                places = [letter for letter in free if letter.text == name][:6]
                for size in range(len(places), 0, -1):
                    for chosen in combinations(places, size):
                        renamed = [
                            change for letter in chosen for change in self._put(letter, fresh)
                        ]
                        opened = term.kind in _LOOSE and not term.bracketed
                        start = (term.start, term.start, rf"\sum_{fresh} " + "(" * opened)
                        yield Edit(
                            "missing-term",
                            f"a sum over {name} is missing",
                            (start, *renamed, (term.end, term.end, ")" * opened)),
                        )

    def _missing_factors(self) -> Iterator[Edit]:
        for atom in self._atoms:
            for node in self._terms:
                yield from self._multiplied(node, atom, "scale")
                if node.kind != "over":
                    words = f"{self._source(node)} lacks a factor of {atom}"
                    yield Edit(
                        "scale", words, self._inside(node, f"{self._tight(node)} \\, {atom}")
                    )

    def _other_symbols(self) -> Iterator[Edit]:
        for node in (
            node for node in self._nodes if node.kind in ("symbol", "number", "indicator")
        ):
            for atom in self._atoms:
                yield Edit(
                    "other", f"{self._source(node)} should be {atom}", self._put(node, f" {atom}")
                )

    def _missing_terms(self) -> Iterator[Edit]:
        sums = [node for node in self._terms if node is self._side or node.kind == "add"]
        for atom in ("1", *self._atoms):
            for node, sign in ((node, sign) for node in sums for sign in "+-"):
                end = node[-1].end if node.kind == "add" else node.end
                yield Edit(
                    "missing-term",
                    f"the term {sign}{atom} is missing",
                    ((end, end, f" {sign} {atom}"),),
                )


def atoms_of(text: str, trees: Sequence[Node]) -> list[str]:
    """The small formulas that the trees are made of, shortest first."""
    found: dict[Node, str] = {}
    for node in (node for tree in trees for node in tree.walk()):
        plain = not any(part.kind in ("derivative", "integral") for part in node.walk())
        source = text[node.start : node.end]
        stands_alone = node.kind in (*_FACTORS, "product") or node.bracketed
        if stands_alone and plain and 0 < len(source) <= 40 and node is not trees[0]:
            found.setdefault(node, source)
    return sorted(set(found.values()), key=lambda source: (len(source), source))[:24]
