"""Write the page to a file, and never over one that is not a page."""

from __future__ import annotations

from pathlib import Path

# The second line of defence: whatever got into the page, it could neither run nor fetch anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
# Every page opens so, which is how we know a file for one.
OPENING = (
    '<!doctype html>\n<html><head><meta charset="utf-8">\n'
    f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    "<title>verify: "
)


def require_replaceable(path: Path) -> None:
    """Raise `OSError` if writing the page there would destroy something else."""
    if not path.is_file():
        return
    with path.open(encoding="utf-8", errors="replace") as file:
        start = file.read(len(OPENING))
    if start not in ("", OPENING):
        raise FileExistsError(
            0, "this file exists and is not a page. Name the page first: --html page.html NOTE"
        )


def write_page(path: Path, html: str) -> None:
    require_replaceable(path)
    path.write_text(html, encoding="utf-8")
