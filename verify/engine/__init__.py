"""From a claim to a report: search, judge, shrink."""
