"""A report as HTML, for Jupyter and for the page of a note. Every word passes through `escape`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from verify.render import text, values
from verify.render.values import describe_sizes
from verify.report_data import Counterexample, ReportData

Axes = Sequence[tuple[str, int]]  # the name and first value of each leading axis that has one

SIGNS = {"holds": "✓", "refuted": "✗", "inconclusive": "?"}
_MOST_ROWS, _MOST_COLUMNS, _MOST_ARRAYS = 16, 10, 4
_SHADES = 4

# Backgrounds are translucent and text inherits its colour, so that a dark theme works too.
STYLE = """
.verify { --holds: #1a8a4a; --refuted: #d6382b; --open: #a8740a; --rule: #8885; }
.verify .holds { --tone: var(--holds); }
.verify .refuted { --tone: var(--refuted); }
.verify .inconclusive, .verify .unreadable, .verify .unchecked { --tone: var(--open); }
.verify .finding { margin: .8em 0; padding: .6em 1em; border-left: 4px solid var(--tone);
  background: #8881; font: 14px/1.5 system-ui, sans-serif; text-align: left;
  overflow-wrap: anywhere; }
.verify .finding p { margin: .35em 0; }
.verify .verdict { color: var(--tone); font-weight: 700; }
.verify .aside { opacity: .75; }
.verify code, .verify pre { font: 13px/1.5 ui-monospace, "DejaVu Sans Mono", monospace; }
.verify .inputs { display: flex; flex-wrap: wrap; gap: 0 1.6em; margin: .35em 0; }
.verify .inputs code { white-space: pre-wrap; background: none; }
.verify .grids { display: flex; flex-wrap: wrap; gap: .4em 1.6em; margin: .4em 0; }
.verify .grids > div { max-width: 100%; overflow-x: auto; }
.verify .grids table { border-collapse: collapse; margin: 0; white-space: nowrap;
  font: 13px/1.5 ui-monospace, "DejaVu Sans Mono", monospace; }
.verify .grids caption { caption-side: top; text-align: left; font: 600 13px/1.8 system-ui,
  sans-serif; color: inherit; padding: 0; }
.verify .grids th { font-weight: 400; opacity: .75; padding: 0 .5em; border: 0; text-align: right; }
.verify .grids td { border: 1px solid var(--rule); padding: .1em .6em; text-align: right; }
.verify .grids td.differs { font-weight: 700; }
.verify .heat1 { background: #e5533d22; } .verify .heat2 { background: #e5533d44; }
.verify .heat3 { background: #e5533d66; } .verify .heat4 { background: #e5533d88; }
"""


def report(found: ReportData) -> str:
    example = found.counterexample
    parts = [f"<p>{verdict(found.verdict)} {escape(found.statement)}</p>", why(found)]
    if example:
        parts += [counterexample(found, example)]
    else:
        parts += [f'<p class="aside">{escape(text.evidence(found))}</p>']
    parts += [remarks(found, "Warning")]
    if example:
        parts += [f'<p class="aside"><code>{escape(text.replay(example, found))}</code></p>']
    # The two last classes keep Jupyter from reading a $ in a name as the start of a formula.
    return (
        f'<div class="verify tex2jax_ignore mathjax_ignore"><style>{STYLE}</style>'
        f'<div class="finding {found.verdict}">{"".join(parts)}</div></div>'
    )


def verdict(name: str, label: str = "") -> str:
    return f'<span class="verdict">{SIGNS.get(name, "?")} {escape(label or name)}</span>'


def labelled(label: str, sentence: str) -> str:
    return f"<p><b>{escape(label)}:</b> {escape(sentence)}</p>"


def why(found: ReportData) -> str:
    return labelled("Why", found.diagnosis.message) if found.diagnosis else ""


def remarks(found: ReportData, label: str) -> str:
    reason = labelled("Reason", found.reason) if found.reason else ""
    return reason + "".join(labelled(label, warning) for warning in found.warnings)


def counterexample(
    found: ReportData,
    example: Counterexample,
    sides: tuple[str, str] = ("expected", "claimed"),
    first: int = 0,
    axes: Axes = (),
) -> str:
    """The inputs, both sides, and a heat map of their difference. Entries count from `first`."""
    at = f" at {describe_sizes(example.sizes)}" if example.sizes else ""
    inputs = "".join(
        f"<code>{escape(name)} = {escape(values.array(value, 12))}</code>"
        for name, value in example.inputs.items()
    )
    inputs += "".join(
        f"<code>{escape(name)} = {escape(repr(value))}</code>"
        for name, value in example.choices.items()
    )
    grids = "".join(
        f'<div class="grids">{group}</div>' for group in _grids(example, sides, first, axes)
    )
    remark = f'<p class="aside">{escape(example.remark)}</p>' if example.remark else ""
    return (
        f"<p><b>Smallest counterexample</b>{escape(at)} "
        f'<span class="aside">({escape(text.how(found))})</span></p>'
        f'<div class="inputs">{inputs}</div>{grids}{remark}'
    )


def _grids(
    example: Counterexample, sides: tuple[str, str], first: int, axes: Axes
) -> Iterator[str]:
    expected, claimed, differs = map(
        text.leaves, (example.expected, example.claimed, example.differs)
    )
    if not differs:
        yield "".join(
            _grid(text.label(side, path), part, np.zeros(part.shape, bool), first, axes)
            for side, parts in zip(sides, (expected, claimed), strict=True)
            for path, part in list(parts.items())[:_MOST_ARRAYS]
        )
    for path in [path for path, marked in differs.items() if marked.any()][:_MOST_ARRAYS]:
        pair, marked = (expected[path], claimed[path]), differs[path]
        digits = values.digits_to_tell_apart(*pair, marked)
        tables = [
            _grid(text.label(side, path), part, marked, first, axes, digits)
            for side, part in zip(sides, pair, strict=True)
        ]
        with np.errstate(all="ignore"):
            gap = np.where(marked, pair[1] - pair[0], 0)
            size = np.abs(gap)
            share = np.nan_to_num(size / size[np.isfinite(size)].max(initial=0), nan=1, posinf=1)
        heat = np.clip(np.ceil(_SHADES * share), 1, _SHADES).astype(int) * marked
        tables.append(_grid(f"{sides[1]} − {sides[0]}", gap, marked, first, axes, 3, heat))
        yield "".join(tables)


def _grid(
    caption: str,
    entries: np.ndarray,
    marked: np.ndarray,
    first: int,
    axes: Axes,
    digits: int = 6,
    heat: np.ndarray | None = None,
) -> str:
    """The last axis runs across and the others down. A large array is cut around its mistake."""
    shape = np.shape(entries)
    across = shape[-1] if shape else 1
    down = int(np.prod(shape[:-1]))
    start = divmod(int(np.argmax(marked)), across) if np.size(marked) else (0, 0)
    rows, columns = _window(down, start[0], _MOST_ROWS), _window(across, start[1], _MOST_COLUMNS)

    def heading(axis: int, position: int) -> str:
        if axis < len(axes):
            return f"{axes[axis][0]}={axes[axis][1] + position}"
        return str(first + position)

    def cell(row: int, column: int) -> str:
        index = np.unravel_index(row * across + column, shape)
        number = values.number(entries[index], digits)
        if not marked[index]:
            return f"<td>{number}</td>"
        if heat is None:
            return f'<td class="differs">{number}</td>'
        return f'<td class="differs heat{heat[index]}">≠ {number}</td>'

    lines = []
    if shape:
        heads = "".join(f"<th>{escape(heading(len(shape) - 1, c))}</th>" for c in columns)
        lines.append(f"<tr>{'<th></th>' * (len(shape) > 1)}{heads}</tr>")
    for row in rows:
        index = np.unravel_index(row, shape[:-1])
        head = ", ".join(heading(axis, int(position)) for axis, position in enumerate(index))
        cells = "".join(cell(row, column) for column in columns)
        lines.append(f"<tr>{f'<th>{escape(head)}</th>' * bool(head)}{cells}</tr>")
    if len(rows) < down or len(columns) < across:
        caption += f" (part of shape {shape})"
    return f"<div><table><caption>{escape(caption)}</caption>{''.join(lines)}</table></div>"


def _window(length: int, wanted: int, most: int) -> range:
    start = max(0, min(wanted - 1, length - most))
    return range(start, min(length, start + most))
