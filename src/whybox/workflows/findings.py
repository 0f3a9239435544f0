"""A report's first screen, for the terminal."""

from whybox.reporting import Report


def in_brief(report: Report) -> str:
    """The finding, and whether to trust it. Quoted text cannot steer the terminal."""
    verdict = report.summary["verdict"]
    lines = [*report.finding, f"{verdict['text']} {verdict['because']}".strip()]
    return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)
