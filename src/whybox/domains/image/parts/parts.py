"""Parts as concepts: read them, locate them, and edit real photographs through them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self
from zlib import crc32

import numpy as np

from whybox.core.candidates import Removable
from whybox.domains.image.images import Edit
from whybox.domains.image.parts.donors import DONORS, Donor
from whybox.domains.image.parts.editing import Draft, on_map, place_of
from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.parts.filters import stretched
from whybox.domains.image.parts.naming import suggested_names
from whybox.domains.image.parts.reader import NOTHING, Reader
from whybox.domains.image.photos import Photos
from whybox.tags import stored

SWEEP_EXAMPLES, SWEEP_POOL = 4, 64


@stored("parts")
@dataclass(frozen=True, eq=False)
class Parts(Removable[Photos]):
    reader: Reader
    active: list[int]  # the reader's parts that are concepts
    descriptions: list[str]
    donors: list[list[Donor]]  # of each concept, in the order of its main way of varying
    stamped: list[int]  # the reader's marks that are stamped on photographs, and are no things in them
    blank: np.ndarray  # the mean colour of the fit's photographs
    pieces_of_a_whole = True
    largest_set = 0.5  # any class is lost with most of the picture, so more would single nothing out

    @property
    def encoder(self) -> Encoder:
        return self.reader.encoder

    def keep(self, order: list[int]) -> Self:
        return replace(
            self,
            active=[self.active[at] for at in order],
            descriptions=[self.descriptions[at] for at in order],
            donors=[self.donors[at] for at in order],
        )

    def read(self, inputs: Photos) -> np.ndarray:
        codes = np.zeros((len(inputs), len(self.active)), dtype=np.int8)
        for at, found in enumerate(self.reader.maps(inputs) if self.active else ()):
            codes[at] = np.bincount(found.ravel(), minlength=NOTHING + 1)[self.active] > 0
        return codes

    def locate(self, inputs: Photos, codes: np.ndarray, concept: int) -> np.ndarray | list[np.ndarray]:
        places = (
            place_of(found, self.active[concept : concept + 1] if codes[at, concept] else [])
            for at, found in enumerate(self.reader.maps(inputs))
        )
        return inputs.places([stretched(each, inputs.raw(at).shape) for at, each in enumerate(places)])

    def edit(self, inputs: Photos, current: np.ndarray, wanted: np.ndarray) -> Photos:
        return inputs.edited(self._edits(inputs, current, wanted, control=False))

    def control_edit(self, inputs: Photos, current: np.ndarray, wanted: np.ndarray) -> Photos:
        return inputs.edited(self._edits(inputs, current, wanted, control=True))

    def alone(self, inputs: Photos, current: np.ndarray, kept: np.ndarray) -> Photos:
        def edits() -> Iterator[Edit]:
            for at, draft in enumerate(self._drafts(inputs)):
                parts = self._parts((kept[at] > 0) & (current[at] > 0))
                draft.paint(self.blank, stretched(~place_of(draft.map, parts), draft.where.shape))
                draft.map[~on_map(draft.map, parts)] = NOTHING
                yield draft.finished

        return inputs.edited(edits())

    def area(self, inputs: Photos, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        pairs = zip(self.reader.maps(inputs), (current > 0) & (marked > 0), strict=True)
        return np.array([place_of(found, self._parts(each)).mean() for found, each in pairs])

    @property
    def stamps(self) -> list[str]:
        return ["the same mark wherever it occurs" * (part in self.stamped) for part in self.active]

    def cutouts(self, concept: int) -> list[np.ndarray]:
        return [each.cutout for each in self.donors[concept][1::2]]

    def suggestions(self, inputs: Photos, words: Any, model: Any) -> list[tuple[str | None, float]]:
        codes, pretrained = self.read(inputs), self.encoder.pretrained
        masks = (self.locate(inputs, codes, k) for k in range(len(self.active)))
        return suggested_names(inputs, masks, words, model, (pretrained and pretrained.device) or "auto")

    def sweep(self, inputs: Photos) -> tuple[list[str], np.ndarray, Photos]:
        """Each concept is taken out of a few photographs, and each of its donors is put in its stead."""
        inputs = inputs.take(np.arange(min(len(inputs), SWEEP_POOL)))
        maps = list(self.reader.maps(inputs))
        sizes = np.array([[place_of(found, [part]).mean() for found in maps] for part in self.active])
        hosts = [np.resize(np.argsort(-each, kind="stable"), SWEEP_EXAMPLES) for each in sizes]
        drawn = inputs.take(np.repeat(np.array(hosts, dtype=int).ravel(), DONORS))

        def edits() -> Iterator[Edit]:
            for at, draft in enumerate(self._drafts(drawn)):
                concept = at // (SWEEP_EXAMPLES * DONORS)
                draft.remove([self.active[concept]])
                draft.add(self.active[concept], [self.donors[concept][at % DONORS]])
                yield draft.finished

        return [], np.tile(np.linspace(-1, 1, DONORS), (len(hosts), 1)), drawn.edited(edits())

    def _edits(
        self, inputs: Photos, current: np.ndarray, wanted: np.ndarray, control: bool
    ) -> Iterator[Edit]:
        for draft, old, new in zip(self._drafts(inputs), current, wanted, strict=True):
            first = crc32(draft.map.tobytes()) % DONORS
            draft.remove(self._parts(new < old), control)
            for concept in sorted(np.flatnonzero(new > old).tolist(), key=self.active.__getitem__):
                donors = self.donors[concept]
                draft.add(self.active[concept], donors[first:] + donors[:first], control)
            yield draft.finished

    def _drafts(self, inputs: Photos) -> Iterator[Draft]:
        for at, found in enumerate(self.reader.maps(inputs)):
            yield Draft.of(self.reader, inputs.picture(at), found)

    def _parts(self, concepts: np.ndarray) -> list[int]:
        return [self.active[k] for k in np.flatnonzero(concepts)]
