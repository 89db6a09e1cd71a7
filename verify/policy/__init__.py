"""A report and the other readings of its link to a verdict, with a repair."""
