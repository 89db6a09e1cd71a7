"""From LaTeX to tokens, statements and trees. Nothing here knows what a name stands for."""
