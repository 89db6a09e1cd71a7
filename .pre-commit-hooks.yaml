- id: verify
  name: verify derivations
  description: Check the mathematics in notes.
  entry: verify check --changed
  language: python
  # Notes, and what they read: a change to either can alter a verdict.
  files: (?i)(^|/)notes/.*\.(md|markdown|qmd|rmd|rst|ipynb|tex|sty|verify)$
  require_serial: true
