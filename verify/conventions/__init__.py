"""The one table of conventions: what letters and words usually mean. Data, and look-ups."""
