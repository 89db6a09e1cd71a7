"""A checked note as a compiler would print it: file and line, the source, then what was found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from verify.output import overview
from verify.output.overview import Cause
from verify.output.streams import UNPRINTABLE, printable
from verify.policy.results import LinkResult, NoteResult, Remark
from verify.render import text
from verify.render.values import count, describe_sizes
from verify.source.files import Place, Source

_STYLES = {
    "holds": "green",
    "refuted": "bold red",
    "inconclusive": "yellow",
    "unread": "bold yellow",
}
_MOST_SHOWN = 150  # characters of a source line


def note(result: NoteResult, verbose: bool = False) -> Iterator[Text]:
    """In the order of the source. A long note opens with its refutations and common causes."""
    found: list[tuple[int, list[Text]]] = []
    in_brief = overview.is_long(result) and not verbose
    causes = overview.common_causes(result) if in_brief else []
    first = [link for _, link in overview.refutations([result])] if in_brief else []
    for opening in (
        *(link_lines(result, link) for link in first),
        *(_cause_lines(result, cause) for cause in causes),
    ):
        yield from (*opening, Text())
    told = {link.at for link in first}.union(*(cause.links for cause in causes))
    messages = {cause.remark.message for cause in causes}
    for link in (link for link in result.claims if link.at not in told):
        quiet = link.report.verdict == "holds" or link.wrong
        if verbose or not quiet or (link.assuming and not in_brief):
            found.append((link.at, list(link_lines(result, link, verbose))))
        elif link.report.warnings and not link.wrong:
            found += [(link.at, [_heading(link.place, "warning", w)]) for w in link.report.warnings]
    unread = [remark for remark in result.unread if remark.message not in messages]
    found += [(r.at or 0, list(unread_lines(result, r))) for r in unread]
    remarks = {
        "warning": result.warnings,
        "assuming": [r for r in result.assumptions if r.at is not None],
    }
    if verbose:
        remarks |= {
            "fact": result.facts,
            "definition": result.definitions,
            "skipped": result.skipped,
        }
    for label, group in remarks.items():
        found += [(r.at or 0, [_heading(r.place, label, r.message)]) for r in group]
    for _, lines in sorted(found, key=lambda pair: pair[0]):
        yield from lines
        if len(lines) > 1:
            yield Text()
    if guessed := in_brief and sum(bool(link.assuming) for link in result.claims):
        yield _plain(f"{result.path}: {guessed} of its verdicts rest on guesses, which -v shows")
    if result.declarations and (verbose or not was_guessed(result)):
        yield from map(_plain, declaration_lines(result))
    if not result.claims and not result.unread:
        yield _plain(f"{result.path}: inconclusive: it holds no claim to check", "yellow")


def _cause_lines(result: NoteResult, cause: Cause) -> Iterator[Text]:
    remark = cause.remark
    if cause.is_unread:
        yield from unread_lines(result, remark)
    else:
        yield _heading(remark.place, "inconclusive", remark.message)
    yield _plain(f"  {overview.reach(result, cause)}")
    if remark.mend:
        yield _plain(f"  One line such as this would mend it: {remark.mend}", "green")


def was_guessed(result: NoteResult) -> bool:
    return any(remark.at is None for remark in result.assumptions)


def declaration_lines(result: NoteResult) -> list[str]:
    advice = (
        "was checked under guesses, which this comment would declare"
        if was_guessed(result)
        else "lacks declarations. Review and paste this comment, or leave out --no-infer"
    )
    return [f"{result.path} {advice}:", "", *(result.declarations or "").splitlines(), ""]


def unread_lines(result: NoteResult, remark: Remark) -> Iterator[Text]:
    yield _heading(f"{remark.place}:{remark.place.column}", "unread", remark.message)
    if result.source and remark.at is not None:
        yield from _excerpt(result.source, remark.at, remark.at + 1)


def headline(link: LinkResult) -> str:
    report, example = link.report, link.report.counterexample
    if not link.spans:
        return f"{report.verdict}: {report.statement}"
    at = f", at {describe_sizes(example.sizes)}" if example and example.sizes else ""
    return report.verdict + at + (" (marked wrong)" if link.wrong else "")


def link_lines(result: NoteResult, link: LinkResult, verbose: bool = False) -> Iterator[Text]:
    report = link.report
    yield Text.assemble(
        _plain(f"{link.place}: ", "bold"), _plain(headline(link), _STYLES[report.verdict])
    )
    if result.source and report.verdict != "holds":
        yield from _excerpt(result.source, link.at, link.spans[1][1] if link.spans else link.at + 1)
    if verbose and link.spans:
        yield from (
            _plain(f"  {side} is read as {tree}")
            for side, tree in zip(("left ", "right"), link.readings, strict=True)
        )
        yield _plain(f"  {text.evidence(report)}")
    yield from (_plain(f"  {line}") for line in findings(link))
    if link.repair and result.source:
        old = " ".join(result.source.text[slice(*link.repair.span)].split())
        yield _plain("  Repair, under which this link holds:")
        yield _plain(f"  - {old}", "red")
        yield _plain(f"  + {' '.join(link.repair.latex.split())}", "green")


def findings(link: LinkResult) -> list[str]:
    report = link.report
    lines = (
        text.counterexample(report.counterexample, ("left", "right"), 1)
        if report.counterexample
        else []
    )
    remarks = [f"Why: {report.diagnosis.message}"] if report.diagnosis else []
    remarks += [f"Reason: {report.reason}"] if report.reason else []
    remarks += [f"Note: {warning}" for warning in report.warnings]
    lines += [line for remark in remarks for line in text.paragraph(remark)]
    if link.assuming:
        lines.append(f"Assuming {'; '.join(link.assuming)}")
    return lines


def summary(results: Sequence[NoteResult]) -> Text:
    links = [link for result in results for link in result.claims]
    verdicts = Counter(
        link.report.verdict for link in links if not link.wrong or link.report.verdict == "holds"
    )
    meant = sum(link.wrong and link.report.verdict == "refuted" for link in links)
    held, unread = verdicts["holds"], sum(len(result.unread) for result in results)
    parts = [
        (f"{count(held, 'link')} {'holds' if held == 1 else 'hold'}", "green", held),
        (f"{verdicts['refuted']} refuted", "bold red", verdicts["refuted"]),
    ]
    if meant:
        parts.append((f"{meant} refuted as marked", "green", meant))
    if undecided := verdicts["inconclusive"]:
        parts.append((f"{undecided} inconclusive", "yellow", undecided))
    parts.append((f"{sum(len(result.skipped) for result in results)} skipped", "", 0))
    parts.append((f"{unread} not read", "yellow", unread))
    line = Text(", ").join(Text(words, style if amount else "") for words, style, amount in parts)
    decided, every = held + verdicts["refuted"] + meant, sum(map(overview.link_count, results))
    return line + (f" ({100 * decided // every}% decided)" if 0 < decided < every else "")


def _heading(place: Place | str, label: str, message: str) -> Text:
    return Text.assemble(
        _plain(f"{place}: ", "bold"), (label, _STYLES.get(label, "cyan")), _plain(f": {message}")
    )


def _plain(words: str, style: str = "") -> Text:
    """A note's text must not be able to drive the terminal."""
    return Text(printable(words), style)


def _one_for_one(line: str) -> str:
    """Escapes are longer than what they stand for, and would shift the underline."""
    return UNPRINTABLE.sub("?", line.replace("\t", " "))


def _excerpt(source: Source, at: int, until: int) -> Iterator[Text]:
    start, end = source.line_span(at)
    first = start if end - start <= _MOST_SHOWN else max(start, at - _MOST_SHOWN // 3)
    last = min(end, first + _MOST_SHOWN)
    before = ("..." if first > start else "") + _one_for_one(source.text[first:at])
    marked, number = source.text[at : min(max(until, at + 1), last)], str(source.place(at).line)
    rest = _one_for_one(source.text[at:last]) + ("..." if last < end else "")
    yield Text.assemble((f"  {number} | ", "dim"), _plain(before + rest))
    underline = "^" + "~" * (cell_len(marked) - 1)
    yield Text.assemble(
        (f"  {' ' * len(number)} | ", "dim"), " " * cell_len(before), (underline, "bold red")
    )
