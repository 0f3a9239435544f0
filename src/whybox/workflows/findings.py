"""A report's first screen, for the terminal."""

from whybox.io.writing import printable
from whybox.reporting import Report


def in_brief(report: Report) -> str:
    """The finding, and whether to trust it. Quoted text cannot steer the terminal."""
    verdict = report.summary["verdict"]
    lines = [*report.finding, f"{verdict['text']} {verdict['because']}".strip()]
    return "\n".join(map(printable, lines))
