"""How a note lays out its arrays: its Jacobians, and the axes that its shorthand acts along."""

from __future__ import annotations

from collections.abc import Sequence

from verify.context.facts import END, Axes, Jacobians, Layout, Origin, Scope, Span
from verify.context.parsed import Parsed
from verify.context.sentences import Sentence
from verify.conventions.phrases import SPREADING
from verify.conventions.words import Cue, has_cue
from verify.syntax.tree import Derivative, Index, Node
from verify.syntax.trees import subscripts_of


def layout_in(sentences: Sequence[Sentence], statements: Sequence[Parsed]) -> Layout | None:
    """One for the whole note, from its words or from its own definition of a Jacobian."""
    for sentence in sentences:
        for cue, jacobians in (
            (Cue.NUMERATOR, Jacobians.NUMERATOR),
            (Cue.DENOMINATOR, Jacobians.DENOMINATOR),
        ):
            if has_cue(sentence.texts, cue):
                return _layout((sentence.start, sentence.end), jacobians)
    for statement in statements:
        if (rows := _has_outputs_as_rows(*statement.sides[:2])) is not None:
            return _layout(statement.entry.span, Jacobians.MIXED if rows else Jacobians.DENOMINATOR)
    for sentence in sentences:
        if has_cue(sentence.texts, Cue.JACOBIAN):
            return _layout((sentence.start, sentence.end), Jacobians.MIXED)
    return None


def _layout(span: Span, jacobians: Jacobians) -> Layout:
    return Layout(span=span, origin=Origin.PROSE, scope=Scope(range(END)), jacobians=jacobians)


def _has_outputs_as_rows(left: Node, right: Node) -> bool | None:
    """Of `(\\partial y / \\partial x)_{ij} = \\partial y_i / \\partial x_j`."""
    if not (isinstance(left, Index) and isinstance(left.base, Derivative)):
        return None
    if not isinstance(right, Derivative) or len(right.variables) != 1:
        return None
    own = (*subscripts_of(right.body)[-1:], *subscripts_of(right.variables[0])[-1:])
    return own == left.indices if len(own) == 2 and set(own) == set(left.indices) else None


def axes_in(sentences: Sequence[Sentence]) -> Axes:
    def says(cue: Cue, *words: str) -> bool:
        texts = (sentence.texts for sentence in sentences)
        return any(has_cue(own, cue) and any(w.startswith(words) for w in own) for own in texts)

    rows, columns = (says(cue, *SPREADING) for cue in (Cue.TO_ROWS, Cue.TO_COLUMNS))
    return Axes(None if rows == columns else int(rows), says(Cue.BY_COLUMNS, "softmax"))
