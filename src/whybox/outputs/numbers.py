"""Write numbers for a reader. Sentences, tables and plots all use these, and so agree."""

import math
from collections.abc import Sequence

from whybox.errors import encodable

TINY = 1e-7
MOST_LISTED = 4  # in a sentence


def probability(value: float) -> str:
    """Two significant digits of the distance to 0 or 1."""
    if value < TINY:
        return "0" if value <= 0 else f"under {TINY:.7f}"
    if value < 0.0995:
        return _digits(value)
    rest = 1 - value
    return f"{value:.{2 if rest > 0.01 or rest < 1e-5 else math.ceil(-math.log10(rest)) + 1}f}"


def score(value: float, decimals: int | None) -> str:
    """A probability, or with `decimals` a quantity."""
    if decimals is None:
        return probability(value)
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def beside(value: float, cut: float | None, decimals: int | None) -> str:
    """A score, with as many more digits as it takes to tell on which side of `cut` it lies."""
    text = score(value, decimals)
    if cut is None or value == cut or text != score(cut, decimals):
        return text
    return score(value, max(math.ceil(-math.log10(abs(value - cut))) + 1, decimals or 0))


def signed(change: float, decimals: int | None = None) -> str:
    """A change of a score, with its sign. It is never a percentage, which would look the larger in a list."""
    size = abs(change)
    if decimals is not None:
        text = score(size, decimals)
    elif size < 0.0995:
        text = "0" if size < TINY else _digits(size)
    else:
        text = number(float(f"{size:.3g}") if size > 1 else size)
    return f"{'−' if change < 0 else '+'}{text}" if text.strip("0.") else "0"


def amount(cell: object) -> str:
    """A cell of a table: 1,400 or 0.35; yes or no; text as it is."""
    cell = cell.item() if hasattr(cell, "item") else cell
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int | float) and not math.isnan(cell):
        form = "" if abs(cell) >= 1e21 else ",.0f" if abs(cell) >= 1e5 else ",.5g"
        return format(cell, form).replace("-", "−", cell < 0)
    return "empty" if str(cell) in ("nan", "None", "<NA>", "NaT") else encodable(cell)


def number(value: float | None) -> str:
    """A figure that has no unit. None stands for one that could not be measured."""
    if value is None or math.isnan(value):
        return "–"
    text = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}" if abs(value) >= 0.01 else f"{value:.3f}"
    return text.replace("-", "−") if float(text.replace(",", "")) else "0"


def percent(share: float | None) -> str:
    """Never 0% or 100% for a share that is not."""
    if share is None or math.isnan(share):
        return "–"
    text = "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
    return text.replace("-0%", "0%").replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], word: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"


def few(items: Sequence[str], word: str = "and") -> str:
    """As `listed`, but a long list ends in "and 7 more"."""
    more = len(items) - MOST_LISTED
    return listed(items if more < 2 else [*items[:MOST_LISTED], f"{more} more"], word)


def _digits(value: float) -> str:
    return f"{value:.{1 - math.floor(math.log10(value))}f}"


def as_written(number: float) -> float:
    """To the five digits with which a sentence writes it, or to a whole number if it has more."""
    return float(f"{number:.0f}" if abs(number) >= 1e5 else f"{number:.5g}")
