"""What the page says at a link: its mark, and for a failure the reason, repair and example."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from html import escape

from verify.output.page_math import Mark
from verify.output.streams import printable
from verify.policy.results import LinkResult, NoteResult, Remark
from verify.render import html, text

DEFINITION = Mark("definition", "def", "a definition")
_PIECES = re.compile(r"\\[A-Za-z]+|\\.|.")


def unchecked(reason: str = "") -> Mark:
    return Mark("unchecked", "?", f"not checked: {reason}" if reason else "not checked")


def mark(link: LinkResult, number: int | None) -> Mark:
    report = link.report
    if report.verdict == "holds":
        return Mark("holds", html.SIGNS["holds"], f"holds: {text.evidence(report)}")
    if report.verdict == "inconclusive":
        return unchecked(report.reason or "")
    return Mark("refuted", f"{html.SIGNS['refuted']}{number or ''}", _label(link))


def finding(result: NoteResult, link: LinkResult, anchor: str, number: int | None) -> str:
    report = link.report
    if report.verdict == "holds" and not (report.warnings or link.assuming):
        return ""
    label = f"{_label(link)} (mark {number})" if number else _label(link)
    parts = [
        f'<p>{html.verdict(report.verdict, label)} <span class="aside">{_shown(link.place)}'
        "</span></p>",
        "" if link.spans else f"<p>{escape(report.statement)}</p>",
        html.why(report),
    ]
    if link.repair and result.source:
        parts += [_diff(result.source.text[slice(*link.repair.span)], link.repair.latex)]
    if example := link.whole or report.counterexample:
        axes = link.axes if link.whole else ()
        parts += [html.counterexample(report, example, ("left", "right"), 1, axes)]
    parts += [html.remarks(report, "Note")]
    if link.assuming:
        parts += [html.labelled("Assuming", "; ".join(link.assuming))]
    return f'<div class="finding {report.verdict}" id="{anchor}">{"".join(parts)}</div>'


def remark(found: Remark, label: str) -> str:
    return (
        f'<div class="finding unchecked"><p>{html.verdict("inconclusive", label)} '
        f'<span class="aside">{_shown(found.place)}</span></p>'
        f"<p>{_shown(found.message)}</p></div>"
    )


def _shown(what: object) -> str:
    return escape(printable(str(what)))


def _label(link: LinkResult) -> str:
    meant = link.wrong and link.report.verdict == "refuted"
    return "refuted, as the note says it should be" if meant else link.report.verdict


def _diff(old: str, new: str) -> str:
    before, after = (_PIECES.findall(" ".join(side.split())) for side in (old, new))
    removed, added = [], []
    for change, a, b, c, d in SequenceMatcher(None, before, after, False).get_opcodes():
        one, other = escape("".join(before[a:b])), escape("".join(after[c:d]))
        removed.append(f"<del>{one}</del>" if one and change != "equal" else one)
        added.append(f"<ins>{other}</ins>" if other and change != "equal" else other)
    return (
        "<p><b>Repair</b>, under which this link holds:</p>"
        f'<pre class="diff"><span>- {"".join(removed)}</span><span>+ {"".join(added)}</span></pre>'
    )
