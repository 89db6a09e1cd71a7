"""The function itself: its domains, the sizes that its arguments show, and its value."""

from __future__ import annotations

import inspect
import keyword
import os
import re
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from verify import domains
from verify.claim import DEFAULT_SIZES
from verify.context.sizes import Size
from verify.errors import InvalidClaim
from verify.formulas.binding import Binding, bind, free_names, whole_of
from verify.formulas.finding import Found, find
from verify.policy.checking import read_note
from verify.policy.options import Options
from verify.problems import Unreadable
from verify.render.values import describe_sizes
from verify.source.files import UnreadableFile
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Op
from verify.worlds.backends import JAX
from verify.worlds.frames import Frame
from verify.worlds.inputs import axis_of, domain_of
from verify.worlds.limits import asymptotics_of
from verify.worlds.rules import evaluate


def formula(path: str | os.PathLike[str], latex: str, arguments: Sequence[str]) -> NoteFunction:
    """An expression of a note, or the result of a labelled equation, as a JAX function.

    `arguments` are its symbols as the note writes them, in the order in which it will take them.
    """
    __tracebackhide__ = True
    if not isinstance(arguments, list | tuple) or not all(
        isinstance(text, str) for text in (latex, *arguments)
    ):
        raise InvalidClaim('Give LaTeX and a list of symbols, as in (path, "f", ["w", "X"]).')
    try:
        note = read_note(os.fspath(path), Options())
    except UnreadableFile as error:
        raise InvalidClaim(f"{error.place}: {error.message}") from None
    found = find(note, latex, arguments)
    name = f"{latex} ({found.place})"
    try:
        link = found.chain.link(0)
    except Unreadable as problem:
        raise InvalidClaim(f"{name} cannot be read: {problem.message}.") from None
    if link.maximise or asymptotics_of(link):
        raise InvalidClaim(f"{name} holds a limit or an optimum, which has no exact value here.")
    terms = [_argument(found, link, name, text, i) for i, text in enumerate(arguments)]
    return NoteFunction(name, link, bind(link, name, arguments, terms), arguments)


def _argument(found: Found, link: Link, name: str, text: str, number: int) -> Term:
    try:
        return whole_of(found.chain.term(2 + number))
    except Unreadable:
        takes = ", ".join(free_names(link)) or "nothing"
        raise InvalidClaim(f"{text} is no variable of {name}. It takes: {takes}.") from None


class NoteFunction:
    """`inputs` has the domain of each argument. `where` says if they meet the note's conditions."""

    def __init__(self, name: str, link: Link, binding: Binding, written: Sequence[str]) -> None:
        self.cited_as, self._link, self._binding = name, link, binding
        self._written, self._sizes = written, link.graph.sizes
        names = _python_names(written)
        self.inputs = {n: self._domain(t) for n, t in zip(names, binding.arguments, strict=True)}
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
        shown = {n for term in binding.arguments for size in self._shown(term) for n in size.names}
        used = (size for term in binding.walk(binding.value) for size in self._used(term))
        if lacking := sorted({n for size in used for n in size.names} - shown):
            raise InvalidClaim(
                f"{name} also depends on the size {' and '.join(lacking)}, which no argument "
                f"shows. It takes: {', '.join([*written, *lacking])}."
            )

    def __repr__(self) -> str:
        return f"<formula {self.cited_as} of {', '.join(self._written) or 'nothing'}>"

    def __call__(self, *values: Any, **named: Any) -> Any:
        frame, value = self._frame(values, named), self._binding.value
        result = jnp.asarray(frame.real(value))
        is_row = value.op is Op.RESHAPE and value.args[0].lie == "row"
        return result[0] if is_row else result

    def where(self, *values: Any, **named: Any) -> Any:
        frame, test = self._frame(values, named), self._link.where
        return frame.value(test) if test else True

    def _frame(self, values: Sequence[Any], named: dict[str, Any]) -> Frame:
        values = self.__signature__.bind(*values, **named).args
        sizes = self._sizes_of(values)
        given = {}
        for term, value in zip(self._binding.arguments, values, strict=True):
            if term.whole is None:
                first = self._sizes.resolve(term.range.first).at(sizes) if term.range else 0
                given[term] = jnp.asarray(value) + first if first else jnp.asarray(value)
        return Frame(self._rule, JAX, self._sizes, sizes, given)

    def _rule(self, frame: Frame, term: Term) -> Any:
        own = [upstream for upstream in self._binding.upstream if upstream.loss is term]
        if not own:
            return evaluate(frame, term)
        return sum(jnp.sum(frame.real(u.gradient) * frame.real(u.output)) for u in own)

    def _domain(self, term: Term) -> Any:
        if term.whole:
            low, high = self._link.sizes.get(str(term.whole), DEFAULT_SIZES)
            return domains.Choice(*range(low, high + 1))
        if term.variable:
            return domain_of(term, self._sizes)
        return domains.Real([axis_of(size) for size in self._shown(term)])

    def _shown(self, term: Term) -> list[Size]:
        return [self._sizes.resolve(size) for size in ([term.whole] if term.whole else term.shape)]

    def _used(self, term: Term) -> list[Size]:
        ranged = term.range and term not in self._binding.arguments
        ends = (term.range.first, term.range.last) if term.range and ranged else ()
        return [*self._shown(term), *map(self._sizes.resolve, ends)]

    def _sizes_of(self, values: Sequence[Any]) -> dict[str, int]:
        """Each size, as the shapes of the arguments give it."""
        axes: list[tuple[Size, int, str]] = []
        for term, value, text in zip(self._binding.arguments, values, self._written, strict=True):
            wanted, shape = self._shown(term), (int(value),) if term.whole else jnp.shape(value)
            given = (
                f"{self.cited_as} takes {text} of shape ({', '.join(map(str, wanted))}), but was "
                f"given {shape}"
            )
            if len(wanted) != len(shape):
                raise InvalidClaim(f"{given}.")
            axes += [(size, length, given) for size, length in zip(wanted, shape, strict=True)]
        sizes: dict[str, int] = {}
        for size, length, given in sorted(axes, key=lambda axis: len(axis[0].names)):
            if len(unknown := set(size.names) - sizes.keys()) == 1:
                name = unknown.pop()
                at_zero, at_one = (size.at({**sizes, name: n}) for n in (0, 1))
                sizes[name] = (length - at_zero) // max(at_one - at_zero, 1)
            if not sizes.keys() >= set(size.names) or size.at(sizes) != length:
                raise InvalidClaim(f"{given}, with {describe_sizes(sizes) or 'no size known'}.")
        return sizes


def _python_names(written: Sequence[str]) -> list[str]:
    names: list[str] = []
    for text in written:
        text = re.sub(r"\\(?:partial|nabla_?)\s*", "d", text)
        text = re.sub(
            r"\\(?:math[a-z]+|boldsymbol|bm|[dt]?frac|operatorname|text|vec)(?![a-z])", "", text
        )
        name = "_".join(re.findall(r"[^\W_]+", text.replace("'", " prime")))
        name = name if name.isidentifier() else "x"
        while keyword.iskeyword(name) or name in names:
            name += "_"
        names.append(name)
    return names
