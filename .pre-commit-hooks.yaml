- id: verify
  name: verify derivations
  description: Check the mathematics in notes.
  entry: verify check
  language: python
  # A file with no claim is inconclusive and fails, so a README must not match.
  files: (^|/)notes/.*\.(md|ipynb|tex)$
  require_serial: true
