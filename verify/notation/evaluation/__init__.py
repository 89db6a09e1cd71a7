"""Values of terms: with JAX, for the functions of a claim, or with NumPy, for a quick look."""
