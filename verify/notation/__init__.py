"""LaTeX to claims: `syntax` makes trees, `meaning` terms, `evaluation` values, `links` claims."""
