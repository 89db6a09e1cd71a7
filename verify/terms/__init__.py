"""A link and its facts to shaped terms. No JAX."""
