"""The families that a discovery found, as concepts that read and edit rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from whybox.core.candidates import Discovered
from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.rules.language import Expression
from whybox.errors import warn
from whybox.tags import stored


@stored("family")
@dataclass(frozen=True)
class Family:
    """What a discovery knows of a concept, beyond what a user could declare."""

    reads: list[str]  # the columns that the model responds to; any others only follow
    unforeseen: list[str]  # rules for the rows that have a level, though its description leaves them out


@stored("mined-rules")
@dataclass(frozen=True)
class Families(TableConcepts, Discovered[Rows]):
    """In an older run, each concept is a yes-or-no rule, and there are no `families`."""

    families: list[Family] = field(default_factory=list)
    graded = True

    @property
    def stated(self) -> list[Concept]:
        return [each for each in self.declared if each]

    @property
    def descriptions(self) -> list[str]:  # type: ignore[override]
        return [each.description for each in self.stated]

    @property
    def reads(self) -> dict[int, list[str]]:
        return {k: family.reads for k, family in enumerate(self.families)}

    def read(self, inputs: Rows) -> np.ndarray:
        codes, cells = super().read(inputs), inputs.cells(self.editor.kinds)
        for k, family in enumerate(self.families if inputs.patch is None else ()):
            for rule in family.unforeseen:
                if len(rows := np.flatnonzero(Expression(rule).holds(cells))):
                    warn(
                        f"{len(rows):,} of the rows have {rule}, as none in the fit had. They count as a "
                        f"level that does not say so, such as {self.values[k][codes[rows[0], k]]!r}."
                    )
        return codes

    def keep(self, order: Sequence[int]) -> Self:
        return replace(super().keep(order), families=[self.families[at] for at in order if self.families])
