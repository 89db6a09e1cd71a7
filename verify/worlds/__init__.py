"""Terms to a claim for the engine: the domain of each input, and the value of each side."""
