"""Validate the arguments of a check, and turn the user's functions into formulas."""

from __future__ import annotations

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from numbers import Integral, Number
from typing import Any

import jax

from verify.claim import BATCH_LENGTHS, DEFAULT_BATCH_AXES, DEFAULT_SIZES, Example, Formula
from verify.domains import Choice, Domain, Key
from verify.errors import InvalidClaim
from verify.render.values import describe_sizes
from verify.report_data import BATCH, Selector, batch_axes, is_named
from verify.shapes import Axis, Sizes, length, size_names

Inputs = Mapping[str, Any]  # each a domain, or a pytree of domains
SizeRanges = Mapping[str, int | tuple[int, int]]
Names = str | Sequence[str]


@dataclass(frozen=True)
class Layout:
    """The user's inputs, flattened to named leaves."""

    leaves: dict[str, Domain]
    trees: dict[str, Any]  # the structure of each input
    members: dict[str, tuple[str, ...]]  # the leaves of each input, constants included
    constants: dict[str, Any] = field(default_factory=dict)  # leaves that are passed as they are
    centre: Example | None = None  # the user's own point, if the domains lie around it

    @classmethod
    def of(cls, inputs: Inputs) -> Layout:
        if not isinstance(inputs, Mapping):
            raise InvalidClaim(
                f'inputs must be a dict of domains, such as {{"x": Real("N")}}, not {inputs!r:.60}.'
            )
        layout = cls({}, {}, {})
        for name, tree in inputs.items():
            found, layout.trees[name] = leaves_by_name(name, tree)
            for leaf, given in found.items():
                _require_usable(leaf, given)
            if not any(isinstance(given, Domain | Choice) for given in found.values()):
                found, layout.trees[name] = leaves_by_name(name, tree, lambda _: True)
            for leaf, given in found.items():
                if isinstance(given, Domain):
                    layout.leaves[leaf] = given
                elif isinstance(given, Choice):
                    layout.constants[leaf] = Selector.of(leaf, given.values)
                else:
                    layout.constants[leaf] = given
            layout.members[name] = tuple(found)
        return layout

    @property
    def selectors(self) -> list[Selector]:
        return [value for value in self.constants.values() if isinstance(value, Selector)]

    def rebuild(
        self,
        values: Sequence[Any],
        names: Iterable[str] | None = None,
        sizes: Sizes | None = None,
    ) -> dict[str, Any]:
        """The inputs as the user's pytrees, from their leaves in order. Sizes pick the choices."""
        remaining = iter(values)

        def value(leaf: str) -> Any:
            if leaf not in self.constants:
                return self.leaves[leaf].presented(next(remaining))
            constant = self.constants[leaf]
            return constant.picked(sizes or {}) if isinstance(constant, Selector) else constant

        return {
            name: jax.tree.unflatten(self.trees[name], map(value, self.members[name]))
            for name in names or self.trees
        }

    def matched(self, name: str, result: Any, author: str) -> Any:
        """A derivative in one input. JAX sorts a dict, so position alone could pair it wrongly."""
        members = self.members[name]
        if len(members) == 1:
            return result
        found, wanted = leaves_by_name(name, result)[0], self.leaves_of([name])
        if found.keys() >= set(wanted) and found.keys() <= set(members):
            return result if tuple(found) == wanted else [found[leaf] for leaf in wanted]
        if any('["' in leaf for leaf in (*wanted, *found)):
            paths = ", ".join(leaf.removeprefix(name) or "one array" for leaf in found)
            raise InvalidClaim(
                f"{author} must return a pytree like {name}, with the leaves "
                f"{', '.join(leaf.removeprefix(name) for leaf in wanted):.200}, but it returns "
                f"{paths:.200}."
            )
        return result

    def formula(
        self,
        function: Callable[..., Any],
        role: str,
        *,
        before: Sequence[str] = (),
        vector: Callable[[Sizes, Sequence[Any]], Any] | None = None,
    ) -> Formula:
        """`before` names leading arguments; `vector` builds a last one from a whole point."""
        keywords = self._keywords(function, len(before))
        order = self.order(function, role, before, vector is not None, keywords)
        lead, count = len(before), len(self.leaves)

        def call(sizes: Sizes, *values: Any) -> Any:
            inputs = self.rebuild(values[lead : lead + count], sizes=sizes)
            last = [vector(sizes, values)] if vector else []
            named = {name: inputs[name] for name in keywords}
            return function(*values[:lead], *(inputs[name] for name in order), *last, **named)

        return Formula(name_of(function, role), call)

    def wrt(self, wrt: Names | None, *, continuous: bool = True) -> tuple[str, ...]:
        """The names of the inputs to differentiate in."""
        if not self.trees:
            raise InvalidClaim("inputs is empty, so there is nothing to differentiate in.")
        given = (self._arrays() or list(self.trees))[:1] if wrt is None else wrt
        names = tuple(given) if isinstance(given, list | tuple) else (given,)
        if not names or len(set(names)) < len(names):
            raise InvalidClaim(f"wrt={wrt!r} must name one or more inputs, each once.")
        for name in names:
            if name not in self.trees:
                raise InvalidClaim(f"wrt={name!r} is not an input. {choices(name, self.trees)}")
            leaves = self.leaves_of([name])
            if not leaves and not self.centre:
                value = self.constants[self.members[name][0]]
                value = Choice(*value.values) if isinstance(value, Selector) else value
                raise InvalidClaim(
                    f"{name} cannot be varied: it is {value!r:.60}, not a domain of arrays. "
                    f"{how_to_vary(name, value)} Or name another input with wrt=."
                )
            discrete = [leaf for leaf in leaves if not self.leaves[leaf].continuous]
            if self.centre and len(discrete) == len(leaves) and (continuous or not leaves):
                raise InvalidClaim(
                    f"There is no derivative in {name}, which holds no finite floats. Give it as "
                    "floats, such as 2.0 for 2, or name another input with wrt=."
                )
            if continuous and discrete and not self.centre:
                raise InvalidClaim(
                    f"There is no derivative in {discrete[0]}, a discrete input of "
                    f"{self.leaves[discrete[0]]!r}. Name a continuous input with wrt=."
                )
        return names

    def _arrays(self) -> list[str]:
        """The inputs that hold more than plain values and keys."""
        return [
            name
            for name in self.trees
            if any(not isinstance(self.leaves[leaf], Key) for leaf in self.leaves_of([name]))
        ]

    def leaves_of(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(leaf for name in names for leaf in self.members[name] if leaf in self.leaves)

    def ranges(self, sizes: SizeRanges | None) -> dict[str, tuple[int, int]]:
        names = (name for domain in self.leaves.values() for name in domain.size_names())
        ranges = {name: DEFAULT_BATCH_AXES if name == BATCH else DEFAULT_SIZES for name in names}
        if not isinstance(sizes, Mapping | None):
            raise InvalidClaim(
                f'sizes must be a dict, such as {{"N": (2, 5)}}, but it is {sizes!r}.'
            )
        for name, given in (sizes or {}).items():
            if name not in ranges:
                raise InvalidClaim(f"sizes: no input has a size {name!r}. {choices(name, ranges)}")
            ranges[name] = _range(name, given)
        for leaf, domain in self.leaves.items():
            for axis in domain.axes():
                if axis != BATCH:
                    _make_room(leaf, axis, ranges)
        if BATCH in ranges:
            ranges |= dict.fromkeys(batch_axes(ranges[BATCH][1]), BATCH_LENGTHS)
        return ranges | {selector: (1, len(selector.values)) for selector in self.selectors}

    def growing(self, sizes: SizeRanges | None) -> tuple[str, ...]:
        """The sizes that the user left open. Of the batch axes, only the first grows."""
        ranges, given = self.ranges(sizes), sizes or {}
        named = [name for name in ranges if is_named(name) and name not in given]
        return (*named, *(axis for axis in batch_axes(1) if axis in ranges))

    def order(
        self,
        function: Callable[..., Any],
        role: str,
        before: Sequence[str] = (),
        vector: bool = False,
        keywords: Sequence[str] = (),
    ) -> list[str]:
        """The inputs that are not `keywords`, in the order in which the function takes them."""
        if not callable(function):
            raise InvalidClaim(f"{role} must be a function, but it is {function!r:.60}.")
        names = [name for name in self.trees if name not in keywords]
        expected = [*before, *names, "vector"] if vector else [*before, *names]
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError):
            return names
        try:
            signature.bind(*expected, **dict.fromkeys(keywords))
        except TypeError:
            raise InvalidClaim(
                f"{name_of(function, role)} takes the parameters {_plain(signature)}, but it is "
                f"called with {len(expected)} positional arguments: ({', '.join(expected)}). "
                "Give it one parameter for each."
            ) from None
        own = list(signature.parameters)[len(before) : len(before) + len(names)]
        return own if set(own) == set(names) else names

    def _keywords(self, function: Callable[..., Any], lead: int) -> list[str]:
        """The inputs that go by name: to keyword-only parameters, or past ones with defaults."""
        try:
            parameters = list(inspect.signature(function).parameters.values())[lead:]
        except (TypeError, ValueError):
            return []
        keywords, skipped = [], False
        arrays = [name for name in self.trees if self.leaves_of([name])]
        # If the arrays' names are not the parameters', then position is what the user means.
        by_name = {parameter.name for parameter in parameters} >= set(arrays)
        for parameter in parameters:
            if parameter.name not in self.trees:
                skipped = True
            elif parameter.kind is parameter.KEYWORD_ONLY or (
                skipped
                and by_name
                and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                and parameter.default is not parameter.empty
                and parameter.name not in arrays
            ):
                keywords.append(parameter.name)
        return keywords


def leaves_by_name(
    name: str, tree: Any, is_leaf: Callable[[Any], bool] | None = None
) -> tuple[dict[str, Any], Any]:
    paths, structure = jax.tree.flatten_with_path(tree, is_leaf)
    names = [f"{name}{jax.tree_util.keystr(path)}".replace("'", '"') for path, _ in paths]
    return dict(zip(names, (leaf for _, leaf in paths), strict=True)), structure


def name_of(function: Callable[..., Any], role: str) -> str:
    """A formula from a note goes by its place there."""
    name = getattr(function, "__name__", "")
    return getattr(function, "cited_as", name if name.isidentifier() else role)


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral):
        raise InvalidClaim(f"seed must be an integer, but it is {seed!r}.")
    return int(seed)


def _require_usable(leaf: str, given: Any) -> None:
    """Anything that is no domain is passed as it is, unless it was plainly meant to be one."""
    if isinstance(given, type) and issubclass(given, Domain | Choice):
        raise InvalidClaim(
            f"inputs: {leaf} is {given!r:.60}, not a domain. Call it: {given.__name__}()."
        )
    fields = getattr(given, "__dict__", {}).values()
    if not isinstance(given, Domain) and any(isinstance(f, Domain | Choice) for f in fields):
        raise InvalidClaim(
            f"inputs: {leaf} holds domains, but {type(given).__name__} is not a pytree. Use a dict "
            "or a NamedTuple, or register the class, as with jax.tree_util.register_dataclass."
        )


def how_to_vary(name: str, given: Any) -> str:
    """Advice on a plain value that stands where a domain is needed."""
    if isinstance(given, str | tuple):
        return f"If that is a shape, write Real({given!r:.60})."
    if isinstance(given, Number | list) or hasattr(given, "shape"):
        return f'Use one such as Real("N"), or move all the values to at={{"{name}": ...}}.'
    return 'Use one such as Real("N").'


def _make_room(leaf: str, axis: Axis, ranges: dict[str, tuple[int, int]]) -> None:
    """Raise the least sizes until an axis such as "N-1" always has an entry."""
    names = list(dict.fromkeys(size_names(axis)))
    while True:
        corners = [
            dict(zip(names, ends, strict=True)) for ends in product(*(ranges[n] for n in names))
        ]
        short = [corner for corner in corners if length(axis, corner) < 1]
        if not short:
            return
        name = names[0]
        low, high = ranges[name]
        if len(names) > 1 or short[-1][name] == high:
            raise InvalidClaim(
                f"The axis {axis} of {leaf} would have no entries at {describe_sizes(short[-1])}. "
                'Narrow `sizes`, or write the shapes with sums, as in "M+K" and "M".'
            )
        ranges[name] = low + 1, high


def _range(name: str, given: Any) -> tuple[int, int]:
    ends = tuple(given) if isinstance(given, list | tuple) else (given, given)
    if len(ends) != 2 or not all(isinstance(end, Integral) for end in ends):
        raise InvalidClaim(
            f"sizes: {name} is {given!r}. Give an integer, or an inclusive range such as (2, 5)."
        )
    if ends[0] > ends[1]:
        raise InvalidClaim(f"sizes: the range {given!r} of {name} is empty. Write (low, high).")
    if ends[0] < (0 if name == BATCH else 1):
        raise InvalidClaim(f"sizes: {name} is {given!r}, but sizes start at 1.")
    return int(ends[0]), int(ends[1])


def choices(name: object, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name), list(known), 1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return f"The choices are: {', '.join(known) or 'none'}.{guess}"


def _plain(signature: inspect.Signature) -> str:
    return f"({', '.join(signature.parameters)})"
