"""A side whose written shapes cannot meet is refuted, if a transpose or a swap would mend it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from verify.context.facts import Jacobians
from verify.policy.edits import Editor
from verify.policy.emptiness import empty_reason
from verify.policy.note import Note, UnreadLink
from verify.policy.repair import span_of, tidy, tree_of
from verify.policy.results import LinkResult, Repair
from verify.policy.verdicts import link_holds
from verify.problems import Unreadable
from verify.report import Report
from verify.report_data import Diagnosis
from verify.syntax.printing import latex
from verify.syntax.tree import Derivative, Joint, Node, Product
from verify.terms.links import Chain, Link

_MOST_EDITS = 60


def refutation(note: Note, broken: UnreadLink, chain: Chain) -> LinkResult | None:
    text, seed = note.reading.contents.document.maths, note.options.seed
    position = broken.position
    nodes = chain.nodes[position : position + 2]
    side = next((i for i in (1, 0) if nodes[i].start <= broken.problem.at < nodes[i].end), None)
    if side is None or (side == 0 and position):  # the link before has answered for that side
        return None
    if note.is_hard_to_follow and any(nodes[side].find(Derivative)):
        return None  # a long note changes its layout as it pleases
    span = span_of(text, broken.parsed.entry.statement.sides[position + side])

    def mended(tree: Node) -> Link:
        changed = list(chain.nodes)
        changed[position + side] = tree
        return replace(chain, nodes=changed).link(position)

    if any(
        _holds(reading, seed) for reading in _other_readings(broken, chain, nodes[side], mended)
    ):
        return None
    for edit in islice(Editor(text, nodes[side], (), ()).rearrangements(), _MOST_EDITS):
        repair = tidy(edit.applied(text, *span))
        tree = tree_of(repair, note.reading, broken.parsed)
        if tree and tree not in nodes and _holds(partial(mended, tree), seed):
            message = f"The shapes do not fit: {broken.problem.message}."
            diagnosis = Diagnosis([edit.kind], message, repair=repair)
            statement = f" {chain.sign(position)} ".join(map(latex, nodes))
            return LinkResult(
                note.source.place(broken.at),
                broken.at,
                Report("refuted", statement, seed=seed, diagnosis=diagnosis),
                ((nodes[0].start, nodes[0].end), (nodes[1].start, nodes[1].end)),
                (latex(nodes[0]), latex(nodes[1])),
                bool(broken.wrong),
                repair=Repair(span, repair),
            )
    return None


def _other_readings(
    broken: UnreadLink, chain: Chain, side: Node, mended: Callable[[Node], Link]
) -> Iterator[Callable[[], Link]]:
    """Authors leave out the sign of an entrywise product, and do not say their layout."""

    def entrywise(node: Node) -> Node | None:
        if not isinstance(node, Product) or node.start != broken.problem.at:
            return None
        return replace(node, joints=(*node.joints[:-1], Joint.ENTRYWISE))

    yield partial(mended, side.rewritten(entrywise))
    if chain.meanings.jacobians is None and any(side.find(Derivative)):
        for layout in (Jacobians.MIXED, Jacobians.NUMERATOR):
            other = replace(chain, meanings=replace(chain.meanings, jacobians=layout))
            if layout is Jacobians.MIXED or chain.resolver.has_jacobians:
                yield partial(other.link, broken.position)


def _holds(reading: Callable[[], Link], seed: int) -> bool:
    try:
        link = reading()
    except Unreadable:
        return False
    return link.same_shape and link_holds(link, seed) and not empty_reason(link, seed)
