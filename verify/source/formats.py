"""Which files are notes. The command line and pytest need no more until they check one."""

# In lower case. A `.py` file is a note only when it is named.
SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".rst", ".tex", ".ipynb")
SIDECAR = ".verify"  # added to a note's name, for declarations that stay out of the note
STANDARD_INPUT = "-"
