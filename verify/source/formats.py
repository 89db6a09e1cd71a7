"""Which files are notes. The command line and pytest need no more until they check one."""

from collections.abc import Sequence

# In lower case. A `.py` file is a note only when it is named.
SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".rst", ".tex", ".ipynb")
SIDECAR = ".verify"  # added to a note's name, for declarations that stay out of the note
STANDARD_INPUT = "-"


def comment(path: str, lines: Sequence[str], as_block: bool = False) -> str:
    """Lines for us, as a comment in the syntax of this file."""
    if path.lower().endswith((".tex", ".ltx")):
        return "\n".join(f"% verify: {line}" for line in lines)
    if path.lower().endswith((".rst", ".py")):
        return "\n".join(f".. verify: {line}" for line in lines)
    if as_block or len(lines) > 1:
        return "\n".join(["<!-- verify", *lines, "-->"])
    return f"<!-- verify: {lines[0]} -->"
