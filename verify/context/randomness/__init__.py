"""Read from a note which of its names are laws, which are random, and what it states of them."""
