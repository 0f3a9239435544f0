"""Numbers as a reader wants them. None stands for a figure that could not be measured."""


def number(value: float | None) -> str:
    if value is None:
        return "–"
    text = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}" if abs(value) >= 0.01 else f"{value:.3f}"
    return text.replace("-", "−") if float(text.replace(",", "")) else "0"


def percent(share: float | None) -> str:
    """Never 0% or 100% for a share that is not."""
    if share is None:
        return "–"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
