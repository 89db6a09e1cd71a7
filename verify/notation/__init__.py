"""LaTeX to claims: `syntax` makes trees, `meaning` makes shaped terms, and these make functions."""
