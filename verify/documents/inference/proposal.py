"""Write what was inferred as the lines of a `verify` comment."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, count

from verify.documents.inference.shapes import Search
from verify.documents.inference.unknowns import Unknown, find_unknowns, unknown_functions
from verify.documents.reading import Reading
from verify.notation.meaning.built_in import Weights
from verify.notation.meaning.declarations import Declaration, Space
from verify.notation.meaning.meanings import Variable, is_density
from verify.notation.meaning.sizes import Size, Unifier
from verify.notation.meaning.terms import Shape, Term
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, free_names

_TRANSPARENT = ("multiply", "divide", "named", "index", "same", "whole_power", "power", "det")


def propose(reading: Reading) -> dict[str, str]:
    """A declaration for each undeclared symbol, by its name."""
    functions = unknown_functions(reading)
    if functions:
        reading = Reading(
            reading.contents, [Declaration(name, Space("function")) for name in functions]
        )
    unknowns = find_unknowns(reading)
    for name in functions:
        users = [
            s
            for s in reading.statements
            if s.claims and name.text in reading.meanings(s).reach(Node("all", "", tuple(s.nodes)))
        ]
        unknowns += [Unknown(name, is_function=True, statements=users)] * bool(users)
    search = Search(reading, unknowns)
    trial = search.best()
    terms = list({part: None for side in trial.terms for part in side.walk()})
    taken = {name for s in reading.statements for side in s.nodes for name in free_names(side)}
    writer = _Writer(trial.sizes, taken | set(reading.glossary.sizes), terms)
    return {
        variable.label: writer.line(variable, search.variables) for variable in search.variables
    }


class _Writer:
    def __init__(self, sizes: Unifier, taken: set[str], terms: Sequence[Term]) -> None:
        self._sizes, self._terms = sizes, terms
        self._taken = taken
        self._limits = _limits(terms)

    def line(self, variable: Variable, others: Sequence[Variable]) -> str:
        if variable.space.kind == "function":
            return self._function(variable)
        if mean := self._mean(variable, others):
            return mean
        names = latex(variable.symbol)
        if variable.ranges:
            ends = (
                self._size(end, "NKM")
                for end in (variable.ranges[0].first, variable.ranges[0].last)
            )
            names = r", \dots, ".join(
                names.replace(r"{\iota}", end if len(end) == 1 else r"{\iota}").replace(
                    r"\iota", end
                )
                for end in ends
            )
        return rf"{names} \in {self._set(variable)}"

    def _size(self, size: Size, letters: str = "DMPQRS") -> str:
        for name in self._sizes.resolve(size).names:
            if name.startswith("?"):
                names = chain(
                    letters,
                    (f"{letters[0]}_{i}" if i < 10 else f"{letters[0]}_{{{i}}}" for i in count(1)),
                )
                fresh = next(letter for letter in names if letter not in self._taken)
                self._taken.add(fresh)
                self._sizes.agree(Size.named(name), Size.named(fresh))
        return re.sub(r"_(\w\w+)", r"_{\1}", str(self._sizes.resolve(size)))

    def _power(self, shape: Shape) -> str:
        axes = r" \times ".join(map(self._size, shape))
        return "" if not shape else f"^{axes}" if len(axes) == 1 else f"^{{{axes}}}"

    def _set(self, variable: Variable) -> str:
        space, limit = variable.space, self._limits.get(variable)
        shape = space.shape or ()
        if limit == "binary" or (space.values and space.values.first == Size()):
            return r"\{0, 1\}" + self._power(shape)
        if space.values:
            return rf"\{{1, \dots, {self._size(space.values.last, 'KC')}\}}" + self._power(shape)
        if limit == "definite" and len(shape) == 2:
            return rf"\mathbb{{S}}{self._power(shape[:1])}_{{++}}"
        if limit == "unit":
            return "(0, 1)" + self._power(shape)
        positive = limit in ("positive", "definite") or (variable.name == r"\sigma" and not shape)
        return r"\mathbb{R}" + self._power(shape) + "_{>0}" * positive

    def _mean(self, variable: Variable, others: Sequence[Variable]) -> str | None:
        """By custom, a bar over the name of a family is its mean."""
        for family in others:
            if variable.label != rf"\bar{{{family.label}}}" or variable.ranges:
                continue
            axes = [span.count for span in family.ranges] + list(family.space.shape or ())
            from_one = all(span.first == Size(1) for span in family.ranges)
            if from_one and len(axes) == len(variable.space.shape or ()) + 1:
                last = self._size(axes[0], "NKM")
                member = latex(family.symbol).replace(r"\iota", "i") + "_i" * (not family.ranges)
                return rf"{variable.label} = \frac{{1}}{{{last}}} \sum_{{i=1}}^{{{last}}} {member}"
        return None

    def _function(self, variable: Variable) -> str:
        calls = [t for t in self._terms if t.op == "waves" and t.args[0].data.function is variable]
        longest = max((call.args[3::2] for call in calls), key=len, default=())
        source = [r"\mathbb{R}" + self._power(argument.shape) for argument in longest]
        positive = is_density(variable.name) or variable in self._limits
        product = r" \times ".join(source or [r"\mathbb{R}"])
        return rf"{variable.label}: {product} \to \mathbb{{R}}" + "_{>0}" * positive


def _limits(terms: Sequence[Term]) -> dict[Variable, str]:
    """What each variable must be for the logarithms, roots and densities of the note to exist."""
    limits: dict[Variable, str] = {}
    exponents = {_variable(term.args[1]) for term in terms if term.op == "power"}
    for term in terms:
        logged = term.op == "apply" and term.data in ("log", "sqrt")
        if logged or term.op in ("power", "log_normal"):
            for variable, limit in _needs(
                term.args[-1 if term.op == "log_normal" else 0], term.op == "log_normal"
            ):
                limits[variable] = (
                    limit if limits.get(variable, "positive") == "positive" else limits[variable]
                )
        if term.op == "power" and (outcome := _complement(term.args[1])) and outcome in exponents:
            limits |= {outcome: "binary"} if outcome.name.rstrip("}")[-1] in "txyz" else {}
        if (
            term.op == "matrix_power"
            and (matrix := _variable(term.args[0]))
            and r"\Sigma" in matrix.name
        ):
            limits[matrix] = "definite"
    return limits


def _needs(term: Term, in_matrix: bool) -> Iterator[tuple[Variable, str]]:
    if term.op == "input" and isinstance(term.data, Variable):
        yield term.data, "definite" if in_matrix else "positive"
    elif term.op == "waves" and isinstance(term.args[0].data, Weights):
        yield term.args[0].data.function, "positive"
    elif variable := _complement(term):
        yield variable, "unit"
    elif term.op in _TRANSPARENT and term.depth < 14:
        for arg in term.args[: 2 if term.op in ("multiply", "divide") else 1]:
            yield from _needs(arg, in_matrix or term.op == "det")


def _variable(term: Term) -> Variable | None:
    while term.op in ("named", "index", "same"):
        term = term.args[0]
    return term.data if term.op == "input" and isinstance(term.data, Variable) else None


def _complement(term: Term) -> Variable | None:
    """The x of 1 - x."""
    if term.op == "add" and [arg.op for arg in term.args] == ["whole", "negate"]:
        return _variable(term.args[1].args[0]) if term.args[0].data == Size(1) else None
    return None
