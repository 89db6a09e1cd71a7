"""Which files are notes. This is all that the command line and pytest need before they check one."""

SUFFIXES = (".md", ".markdown", ".tex", ".ipynb")
SIDECAR = ".verify"  # added to a note's name, for declarations that stay out of the note
