"""Which files are notes. The command line and pytest need no more until they check one."""

SUFFIXES = (".md", ".markdown", ".tex", ".ipynb")
SIDECAR = ".verify"  # added to a note's name, for declarations that stay out of the note
