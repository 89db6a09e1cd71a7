"""Checked notes as one self-contained page: typeset, with each `=` marked."""

from __future__ import annotations

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from itertools import groupby, islice

from verify.output import compiler, overview, page_findings, page_math, page_prose
from verify.output.page_file import OPENING
from verify.output.page_math import Mark
from verify.output.streams import printable
from verify.policy.results import LinkResult, NoteResult, Remark
from verify.problems import Unreadable
from verify.render import html
from verify.source.files import Place, Segment, Source
from verify.source.passages import Document, Passage, find_passages
from verify.syntax.macros import Macros
from verify.syntax.tokens import Token

_LEGEND = (
    ("holds", "✓", "holds"),
    ("refuted", "✗", "refuted"),
    ("unchecked", "?", "not checked"),
    ("definition", "def", "definition"),
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def page(results: Sequence[NoteResult]) -> str:
    style = html.STYLE + files("verify.output").joinpath("page.css").read_text(encoding="utf-8")
    title = results[0].path if len(results) == 1 else f"{len(results)} notes"
    legend = " ".join(
        f'<span class="{state}"><span class="verdict">{sign}</span> {meaning}</span>'
        for state, sign, meaning in _LEGEND
    )
    contents = "".join(
        f'<p class="{result.verdict}">{html.verdict(result.verdict)} '
        f'<a href="#note-{i}">{escape(printable(result.path))}</a></p>'
        for i, result in enumerate(results, 1)
    )
    articles = {id(result): _Article(result, f"note-{i}") for i, result in enumerate(results, 1)}
    notes = "".join(article.html() for article in articles.values())
    listed = len(results) > 1 or any(map(overview.is_long, results))
    opening = _overview(results, articles) + contents * (len(results) > 1) if listed else ""
    document = (
        f"{OPENING}{escape(printable(title))}</title>\n<style>{style}</style></head>\n"
        f'<body class="verify"><div class="legend">{legend}</div>\n'
        f"{f'<header>{opening}</header>' if opening else ''}{notes}</body></html>\n"
    )
    return _UNPRINTABLE.sub("\ufffd", document.replace("\r", ""))


def _overview(results: Sequence[NoteResult], articles: Mapping[int, _Article]) -> str:
    def item(place: Place, anchor: str, words: str) -> str:
        where, said = escape(printable(str(place))), escape(printable(words))
        return f'<li><a href="#{anchor}">{where}</a> {said}</li>'

    refuted = [
        item(link.place, articles[id(result)].anchor(link), why.message if why else "")
        for result, link in overview.refutations(results)
        for why in [link.report.diagnosis]
    ]
    causes = [(result, cause) for result in results for cause in overview.common_causes(result)]
    blocking = [
        item(
            cause.remark.place,
            articles[id(result)].anchor(),
            f"{cause.remark.message.rstrip('.')}. {overview.reach(result, cause)} "
            + cause.remark.mend,
        )
        for result, cause in sorted(causes, key=lambda pair: -len(pair[1].links))
    ]
    lists = (("Refuted, the surest first", refuted), ("What blocks the most links", blocking))
    return f"<p>{escape(compiler.summary(results).plain)}</p>" + "".join(
        f"<p><b>{title}</b></p><ol>{''.join(items)}</ol>" for title, items in lists if items
    )


class _Article:
    """One note. Formulas are set aside while its prose is rendered, and then put back."""

    def __init__(self, result: NoteResult, anchor: str) -> None:
        self._result, self._anchor = result, anchor
        self._source = result.source or Source(result.path)
        self._macros = Macros()
        self._held: list[tuple[str, str]] = []  # HTML, and the findings that follow it
        self._shown: set[int] = set()
        # No text can hold its own digest, so the note cannot forge a stand-in.
        self._key = hashlib.sha256(self._source.text.encode(errors="replace")).hexdigest()[:16]
        refuted = [link for link in result.claims if link.report.verdict == "refuted"]
        self._numbers = {id(link): number for number, link in enumerate(refuted, 1)}
        self._findings = [(link.at, self._finding(link)) for link in result.claims]
        for label, remarks in (("not read", result.unread), ("warning", result.warnings)):
            self._findings += [(_offset(r), page_findings.remark(r, label)) for r in remarks]

    def html(self) -> str:
        prose = self._restored("".join(self._prose()))
        # Those of a file that was not read, or of a formula that the prose does not show.
        rest = [after for i, (_, after) in enumerate(self._held) if i not in self._shown]
        rest += [finding for _, finding in self._findings]
        return (
            f'<article id="{self._anchor}">{self._header()}{"".join(rest)}'
            f'<div class="prose">{prose}</div>{self._account()}</article>\n'
        )

    def _header(self) -> str:
        result = self._result
        jumps = " ".join(
            f'<a href="#{self._anchor}-{number}">✗{number} {_line(link)}</a>'
            for link in result.claims
            if link.fails and (number := self._numbers[id(link)])
        )
        name = escape(printable(result.path))
        return (
            f'<header class="{result.verdict}"><p>{html.verdict(result.verdict)} '
            f"<b>{name}</b>: {escape(compiler.summary([result]).plain)}</p>"
            f"{f'<p>{jumps}</p>' if jumps else ''}</header>"
        )

    def _account(self) -> str:
        result, parts = self._result, []
        for title, remarks in (("Assumed", result.assumptions), ("Skipped", result.skipped)):
            lines = [printable(f"{r.place}: {r.message}") for r in remarks]
            items = "".join(f"<li>{escape(line)}</li>" for line in lines)
            if items:
                parts += [f"<details open><summary>{title}</summary><ul>{items}</ul></details>"]
        if result.declarations:
            advice, _, *lines = map(escape, map(printable, compiler.declaration_lines(result)))
            parts += [f"<p>{advice}</p><pre>", "\n".join(lines), "</pre>"]
        return f'<div class="account">{"".join(parts)}</div>'

    def anchor(self, link: LinkResult | None = None) -> str:
        if link is None:
            return self._anchor
        return f"{self._anchor}-{self._numbers.get(id(link)) or f'at-{link.at}'}"

    def _finding(self, link: LinkResult) -> str:
        number = self._numbers.get(id(link))
        return page_findings.finding(self._result, link, self.anchor(link), number)

    def _prose(self) -> Iterator[str]:
        document = find_passages(self._source)
        written = page_prose.without_unset_text(self._source)
        for syntax, group in groupby(self._source.segments, lambda segment: segment.syntax):
            segments = list(group)
            if syntax != "docstring" and not segments[0].place.cell:
                segments = [replace(segments[0], end=segments[-1].end)]
            texts = [self._without_formulas(segment, document, written) for segment in segments]
            yield from (page_prose.rendered(text, syntax, self._hold) for text in texts)

    def _without_formulas(self, segment: Segment, document: Document, written: str) -> str:
        parts, at = [], segment.start
        first = bisect_left(document.passages, at, key=lambda passage: passage.outer[0])
        for passage in islice(document.passages, first, None):
            start, end = passage.outer
            if start >= segment.end:
                break
            if start < at or passage.kind == "unclosed":
                continue
            tokens = self._expanded(document, passage)
            if passage.kind != "comment":
                parts += [written[at:start], self._formula(passage, tokens)]
                at = end
        return "".join(parts) + written[at : segment.end]

    def _expanded(self, document: Document, passage: Passage) -> list[Token] | None:
        try:
            return document.expanded(passage, self._macros)
        except (Unreadable, RecursionError):
            return None

    def _formula(self, passage: Passage, tokens: list[Token] | None) -> str:
        start, end = passage.outer
        own = sorted((f for f in self._findings if start <= f[0] < end), key=lambda f: f[0])
        self._findings = [f for f in self._findings if not start <= f[0] < end]
        findings = "".join(finding for _, finding in own)
        if tokens == []:
            return self._hold("", findings) if findings else ""
        marks, display = self._marks(passage, tokens or []), passage.kind == "display"
        body = tokens and page_math.typeset(tokens, marks, display)
        body = body or page_math.as_source(self._source.text, passage.start, passage.end, marks)
        if display:
            return self._hold(f'<span class="display">{body}</span>{findings}', findings)
        return self._hold(f'<span class="inline">{body}</span>', findings)

    def _marks(self, passage: Passage, tokens: list[Token]) -> dict[int, Mark]:
        result, inside = self._result, range(passage.start, passage.end)
        marks = {at: page_findings.unchecked("not read") for at in result.unread_links}
        for link in result.claims:
            if link.spans:
                marks[link.at] = page_findings.mark(link, self._numbers.get(id(link)))
        marks = {at: mark for at, mark in marks.items() if at in inside}
        reasons = [r for r in (*result.skipped, *result.unread) if _offset(r) in inside]
        previous = passage.start
        for sign in page_math.equals_signs(tokens):
            here = [r for r in reasons if r.at == sign.start] or reasons
            if any(previous <= _offset(d) <= sign.start for d in result.definitions):
                marks.setdefault(sign.start, page_findings.DEFINITION)
            # An inline = that nothing remarks on is a declaration, such as i = 1, ..., N.
            elif sign.text == "=" and (here or passage.kind == "display"):
                marks.setdefault(
                    sign.start, page_findings.unchecked(here[0].message if here else "")
                )
            previous = sign.end
        return dict(sorted(marks.items()))

    def _hold(self, markup: str, findings: str = "") -> str:
        self._held.append((markup, findings))
        return f"\ue000{self._key}x{len(self._held) - 1}\ue001"

    def _restored(self, prose: str) -> str:
        """The findings of an inline formula wait for the end of its paragraph."""
        waiting: list[str] = []

        def put_back(found: re.Match[str]) -> str:
            if found[1] is None:
                findings, waiting[:] = "".join(waiting), []
                return findings + found[0] if found[0] == "</li>" else found[0] + findings
            markup, findings = self._held[int(found[1])]
            self._shown.add(int(found[1]))
            waiting.extend([] if markup.endswith(findings) else [findings])
            return markup

        pattern = f"\ue000{self._key}x(\\d+)\ue001|</(?:div|li|table|h\\d)>"
        return re.sub(pattern, put_back, prose) + "".join(waiting)


def _offset(remark: Remark) -> int:
    return -1 if remark.at is None else remark.at


def _line(link: LinkResult) -> str:
    cell = f"cell {link.place.cell}, " if link.place.cell else ""
    return f"{cell}line {link.place.line}"
