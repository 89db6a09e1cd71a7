"""Shapes and domains for the symbols that a note leaves open. No verdict is consulted."""
