"""A report as plain text: the message of a failed check."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from verify.render import values
from verify.render.values import describe_sizes
from verify.report_data import Counterexample, ReportData, Value, saved_choice

_WIDTH = 96
_METHODS = {"exact": "settled exactly", "measured noise": "judged by measured noise"}


def report(found: ReportData) -> str:
    lines = [f"{found.verdict}: {found.statement}"]
    example = found.counterexample
    if example:
        at = f" at {describe_sizes(example.sizes)}" if example.sizes else ""
        lines += ["", f"Smallest counterexample{at} ({how(found)}):"]
        lines += [f"  {line}" for line in counterexample(example)]
    else:
        lines += [f"  {evidence(found)}"]
    remarks = [("Why", found.diagnosis.message)] if found.diagnosis else []
    remarks += [("Reason", found.reason)] if found.reason else []
    remarks += [("Warning", warning) for warning in found.warnings]
    lines += [""] * bool(example and remarks)
    for topic, sentence in remarks:
        lines += paragraph(f"{topic}: {sentence}")
    if example:
        lines += ["", replay(example, found)]
    return "\n".join(lines)


def how(found: ReportData) -> str:
    return _METHODS.get(found.method, f"by {found.method}")


def evidence(found: ReportData) -> str:
    points, shapes = values.count(found.points, "point"), values.count(found.shapes, "shape")
    reach = f" up to {describe_sizes(found.largest)}" if found.largest else ""
    return f"{points} in {shapes}{reach}, {how(found)}"


def paragraph(sentence: str) -> list[str]:
    return textwrap.wrap(sentence, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def counterexample(
    example: Counterexample, sides: tuple[str, str] = ("expected", "claimed"), first: int = 0
) -> list[str]:
    """The inputs, then both sides. Entries are numbered from `first`."""
    table = [(name, values.rows(value, 12)) for name, value in example.inputs.items()]
    table += [(name, [repr(value)]) for name, value in example.choices.items()]
    table += list(_sides(example, sides, first))
    width = max(len(name) for name, _ in table)
    lines = [
        f"{name:<{width}} = {row}" if i == 0 else f"{'':<{width}}   {row}"
        for name, rows in table
        for i, row in enumerate(rows)
    ]
    if any("*" in row for _, rows in table for row in rows):
        lines.append("(* marks the entries that differ)")
    return lines + (paragraph(example.remark) if example.remark else [])


def leaves(value: Value | None) -> dict[str, np.ndarray]:
    return value if isinstance(value, dict) else {} if value is None else {"": value}


def _sides(
    example: Counterexample, sides: tuple[str, str], first: int
) -> Iterator[tuple[str, list[str]]]:
    expected, claimed, differs = map(leaves, (example.expected, example.claimed, example.differs))
    if not differs:
        for side, parts in zip(sides, (expected, claimed), strict=True):
            yield from ((label(side, path), values.rows(part)) for path, part in parts.items())
    for path, marked in differs.items():
        if not marked.any():
            continue
        pair = expected[path], claimed[path]
        digits = values.digits_to_tell_apart(*pair, marked)
        if marked.size <= values.MOST_SHOWN:
            for side, part in zip(sides, pair, strict=True):
                yield (
                    label(side, path),
                    values.rows(part, digits, marked if marked.size > 1 else None),
                )
            continue
        for index in np.argwhere(marked)[:3]:
            for side, part in zip(sides, pair, strict=True):
                name = f"{label(side, path)}{(index + first).tolist()}"
                yield name, [values.number(part[tuple(index)], digits)]


def label(side: str, path: str) -> str:
    return f"{side}{path}" if not path or path[0] in "[." else f"{side} for {path}"


def replay(example: Counterexample, found: ReportData) -> str:
    if found.method == "sampling":
        return f"Replay: run the same check with seed={found.seed}."
    if sum(value.size for value in example.inputs.values()) > values.MOST_SHOWN:
        return "Replay: pass examples=[error.report], or its to_dict() saved as JSON."
    given: dict[str, Any] = {name: value.tolist() for name, value in example.inputs.items()}
    given |= {name: saved_choice(value) for name, value in example.choices.items()}
    sizes = f"sizes={example.sizes}, " if example.sizes else ""
    return f"Replay: pass {sizes}examples=[{given}]"
