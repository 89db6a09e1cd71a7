"""From reports to text and HTML."""
