"""`verify.formula`: an expression of a note as a JAX function."""
