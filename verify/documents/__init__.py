"""From files to located formulas, from those to links, and from links to a verdict on the note."""
