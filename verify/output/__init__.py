"""From checked notes to a terminal, a pull request or a page."""
