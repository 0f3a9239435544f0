"""What a fit keeps for advice. It comes from rows that no seed chose."""

from dataclasses import dataclass

from whybox.domains.table.advice.levers import Levers
from whybox.tags import stored


@stored("advice-groundwork")
@dataclass(frozen=True)
class Groundwork:
    levers: Levers | None  # None unless the inputs are a table
    context: list[str]
