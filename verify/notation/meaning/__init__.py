"""From trees to terms, in which every name is resolved and every shape is known."""
