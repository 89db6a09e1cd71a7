"""Which term each argument gives a value, and whether the arguments are just those needed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from verify.context.facts import Open
from verify.errors import InvalidClaim
from verify.terms.arbitrary import arguments_of
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Input, Named, Op, Slope, Weights


@dataclass(frozen=True)
class Upstream:
    """An argument that is the gradient of a loss in an output."""

    gradient: Term
    loss: Term
    output: Term


@dataclass(frozen=True)
class Binding:
    value: Term
    arguments: Sequence[Term]
    upstream: Sequence[Upstream]

    def below(self, term: Term) -> Sequence[Term]:
        """What its value is computed from. A loss is the outputs, weighted by their gradients."""
        if term in self.arguments:
            return ()
        own = [part for u in self.upstream if u.loss is term for part in (u.gradient, u.output)]
        if isinstance(term.op, Slope):
            return term.args[:1]
        return own or term.args

    def walk(self, term: Term, stop: Collection[Term] = ()) -> Iterator[Term]:
        seen, waiting = {term}, [term]
        while waiting:
            yield (term := waiting.pop())
            new = [part for part in self.below(term) if part not in seen and term not in stop]
            seen.update(new)
            waiting += reversed(dict.fromkeys(new))


def whole_of(term: Term) -> Term:
    """`x_i`, with i free, stands for its family, and G for the gradient that it names."""
    term = term.root if term.unbound or term.op is Op.SAME else term
    return found.gradient if (found := _as_upstream(term)) else term


def bind(link: Link, name: str, written: Sequence[str], terms: Sequence[Term]) -> Binding:
    upstream = [found for term in terms if (found := _as_upstream(term))]
    binding = Binding(link.compared[0], terms, upstream)
    reached = list(binding.walk(binding.value))
    needed = list(dict.fromkeys(_needed(link, binding, reached)))
    right = [text for text, term in zip(written, terms, strict=True) if term in reached]
    takes = f"It takes: {', '.join([*right, *needed]) or 'nothing'}."
    for number, (text, term) in enumerate(zip(written, terms, strict=True)):
        if term in terms[:number]:
            raise InvalidClaim(f"{name} is given {text} twice. {takes}")
        known = term.variable or term.whole or isinstance(term.op, Named) or _as_upstream(term)
        if not known or term.unbound:
            raise InvalidClaim(f"{text} is no variable of {name}. {takes}")
    if needed:
        raise InvalidClaim(f"{name} also depends on {', '.join(needed)}. {takes}")
    _require_derivatives_whole(binding, name, reached)
    return binding


def free_names(link: Link) -> list[str]:
    """The arguments that would do, if none were given."""
    binding = Binding(link.compared[0], (), ())
    return list(dict.fromkeys(_needed(link, binding, list(binding.walk(binding.value)))))


def _as_upstream(term: Term) -> Upstream | None:
    slope = term.unnamed
    while slope.op is Op.SAME:
        slope = slope.args[0].unnamed
    if not isinstance(slope.op, Slope) or slope.args[0].shape or slope.unbound:
        return None
    return Upstream(slope, *slope.args) if isinstance(slope.args[1].op, Named) else None


def _needed(link: Link, binding: Binding, reached: Sequence[Term]) -> Iterator[str]:
    for term in (term for term in reached if term not in binding.arguments):
        if isinstance(term.op, Input):
            yield term.label
        elif isinstance(term.op, Named) and term.op.function:
            if Open.LOSS not in term.op.function.open:
                raise InvalidClaim(f"The note gives the function {term.label} no formula.")
            losses = (t for t in reached if isinstance(t.op, Named) and term in t.args)
            loss = next(losses, term).label
            for output in arguments_of(term):
                yield rf"\partial {loss} / \partial {output.label}"
        elif isinstance(term.op, Weights) and Open.LOSS not in term.op.variable.open:
            raise InvalidClaim(f"The note gives {term.op.variable.label} no formula.")


def _require_derivatives_whole(binding: Binding, name: str, reached: Sequence[Term]) -> None:
    """A value that is passed in is a constant, so no path of a derivative may run through one."""
    for slope in (t for t in reached if isinstance(t.op, Slope) and t not in binding.arguments):
        (body, target), by = slope.args, slope.args[1].label
        own = [u for u in binding.upstream if u.loss is body]
        for term in binding.walk(body):
            is_weight = any(u.gradient is term for u in own)
            if (
                term in binding.arguments
                and term is not target
                and target in term
                and not is_weight
            ):
                raise InvalidClaim(
                    f"{name} has a derivative in {by} that passes through the argument "
                    f"{term.label}. Pass what {term.label} is computed from instead."
                )
        outputs = [u.output for u in own]
        if own and target in Binding(body, (), ()).walk(body, outputs) and target not in outputs:
            raise InvalidClaim(
                f"In {name}, {by} reaches {body.label} other than through "
                f"{' and '.join(o.label for o in outputs)}, so the gradients given do not fix it."
            )
