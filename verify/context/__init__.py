"""Trees and prose to facts, each with its scope, and the links that they bear on."""
