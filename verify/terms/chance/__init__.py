"""Laws, random variables and their moments, as terms."""
