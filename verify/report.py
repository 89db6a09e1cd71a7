"""The report of a check, which prints as text and shows as HTML in Jupyter."""

from __future__ import annotations

from verify.render import html, text
from verify.report_data import ReportData


class Report(ReportData):
    def __repr__(self) -> str:
        return text.report(self)

    def _repr_html_(self) -> str:
        return html.report(self)
