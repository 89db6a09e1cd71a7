"""Guess the declarations that a note lacks, from how its symbols are used."""
