"""Named concepts that are read from clauses, located in them, and edited there."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from whybox.domains.text import Texts
from whybox.domains.text.clauses.donors import DonorClauses
from whybox.domains.text.clauses.editing import VERSIONS, Edit
from whybox.domains.text.clauses.mentions import Mentions
from whybox.domains.text.clauses.reader import Reader
from whybox.domains.text.pieces import Span
from whybox.domains.text.positions import Position
from whybox.maths.hashing import uniform
from whybox.supervised.concepts import SupervisedConcepts
from whybox.tags import stored


@stored("clauses")
@dataclass(frozen=True, eq=False)
class Clauses(SupervisedConcepts[Texts]):
    reader: Reader
    donors: list[list[DonorClauses]]  # for each concept and value
    contrasting: np.ndarray  # as in `Edit`
    positions: list[Position]  # of each concept's clauses

    @property
    def sizes(self) -> np.ndarray:
        return self.reader.sizes

    @property
    def absent(self) -> np.ndarray:
        return self.reader.absent

    @property
    def located(self) -> np.ndarray:
        return np.ones(len(self.sizes), dtype=bool)

    @property
    def versions(self) -> int:
        return VERSIONS

    def logits(self, inputs: Texts) -> np.ndarray:
        return self.reader.logits(inputs.strings)

    def locate(self, inputs: Texts, codes: np.ndarray, concept: int) -> list[list[Span]]:
        own = np.broadcast_to(np.arange(len(self.sizes)) == concept, codes.shape)
        return [each.spans(concept) for each in self._mentions(inputs, codes, own)]

    def edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        return self.edit_version(inputs, current, wanted, 0)

    def edit_version(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray, version: int) -> Texts:
        found = zip(self._mentions(inputs, current, current != wanted), wanted, strict=True)
        edit = partial(Edit, self.donors, self.contrasting, self.positions, version)
        noise = uniform(inputs.keys, 0)
        return inputs.edited([edit(*each, noise[row]).made() for row, each in enumerate(found)])

    def _mentions(self, inputs: Texts, codes: np.ndarray, asked: np.ndarray) -> list[Mentions]:
        """With the parts of the `asked` concepts' clauses read ahead, since one at a time is slow."""
        key: tuple[str | bytes, ...] = (*inputs.strings, codes.tobytes(), asked.tobytes())
        if (found := self._last.get(key)) is not None:
            return found
        rows = zip(inputs.strings, self.reader.readings(inputs.strings), codes.copy(), strict=True)
        found = [Mentions(self.reader, *row) for row in rows]
        self.reader.readings([part for at, each in enumerate(found) for part in each.parts(asked[at])])
        self._last.clear()
        self._last[key] = found
        return found

    @cached_property
    def _last(self) -> dict[tuple[str | bytes, ...], list[Mentions]]:
        """The latest batch, since each version edits the same texts."""
        return {}
