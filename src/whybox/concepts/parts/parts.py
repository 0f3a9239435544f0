"""Parts as concepts: read them, locate them, and edit real photographs through them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self
from zlib import crc32

import numpy as np

from whybox.concepts.candidates import Removable
from whybox.concepts.parts.donors import Donor, box_of
from whybox.concepts.parts.editing import Draft, on_map, place_of, wrong_shift
from whybox.concepts.parts.encoder import Encoder
from whybox.concepts.parts.filters import grown, stretched
from whybox.concepts.parts.reader import NOTHING, Layout, Reader
from whybox.modalities.photos import Photos
from whybox.modalities.photos.inputs import Edit
from whybox.tags import stored

SWEEP_EXAMPLES, SWEEP_POOL = 4, 64
RING = 4  # pixels of the map around a mark, which tell what it lies on


@stored("parts")
@dataclass(frozen=True, eq=False)
class Parts(Removable[Photos]):
    reader: Reader
    active: list[int]  # the reader's parts that are concepts
    descriptions: list[str]
    donors: list[list[Donor]]  # of each concept, in the order of its main way of varying
    blank: np.ndarray  # the mean colour of the fit's photographs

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
        return inputs.edited(self._edits(inputs, current, wanted, misplaced=False))

    def misplaced(self, inputs: Photos, current: np.ndarray, wanted: np.ndarray) -> Photos:
        return inputs.edited(self._edits(inputs, current, wanted, misplaced=True))

    def alone(self, inputs: Photos, current: np.ndarray, kept: np.ndarray) -> Photos:
        def edits() -> Iterator[Edit]:
            for at, draft in enumerate(self._drafts(inputs)):
                parts = self._parts((kept[at] > 0) & (current[at] > 0))
                draft.paint(self.blank, stretched(~place_of(draft.map, parts), draft.where.shape))
                draft.map[~on_map(draft.map, parts)] = NOTHING
                yield self._finished(draft)

        return inputs.edited(edits())

    def extent(self, inputs: Photos, current: np.ndarray) -> np.ndarray:
        shares = np.zeros(current.shape)
        for at, found in enumerate(self.reader.maps(inputs)):
            for k in np.flatnonzero(current[at]):
                shares[at, k] = place_of(found, [self.active[k]]).mean()
        return shares

    def aside(self, inputs: Photos, current: np.ndarray) -> np.ndarray:
        """A cluster is of the object or not. A mark is off it as far as what surrounds the mark is."""
        shares = np.where(current > 0, ~np.isin(self.active, self.reader.on_object), np.nan)
        for at, found in enumerate(self.reader.maps(inputs)):
            for k in np.flatnonzero((current[at] > 0) & (np.array(self.active) < self.reader.mark_count)):
                own = found == self.active[k]
                ring = found[grown(own, RING) & ~own]
                shares[at, k] = 1 - np.isin(ring, self.reader.on_object).mean() if len(ring) else np.nan
        return shares

    def sweep(self, inputs: Photos) -> tuple[list[str], np.ndarray, Photos]:
        """Each concept is taken out of a few photographs, and each of its donors is put in its stead."""
        inputs = inputs.take(np.arange(min(len(inputs), SWEEP_POOL)))
        codes, steps = self.read(inputs), len(self.donors[0]) if self.donors else 1
        hosts = [np.resize(np.argsort(-each, kind="stable"), SWEEP_EXAMPLES) for each in codes.T]
        drawn = inputs.take(np.repeat(np.array(hosts, dtype=int).ravel(), steps))

        def edits() -> Iterator[Edit]:
            for at, draft in enumerate(self._drafts(drawn)):
                concept = at // (SWEEP_EXAMPLES * steps)
                self._remove(draft, [self.active[concept]], misplaced=False)
                self._add(draft, concept, self.donors[concept][at % steps], misplaced=False)
                yield self._finished(draft)

        return [], np.tile(np.linspace(-1, 1, steps), (len(hosts), 1)), drawn.edited(edits())

    def _edits(
        self, inputs: Photos, current: np.ndarray, wanted: np.ndarray, misplaced: bool
    ) -> Iterator[Edit]:
        for draft, old, new in zip(self._drafts(inputs), current, wanted, strict=True):
            key = crc32(draft.map.tobytes())
            self._remove(draft, self._parts(new < old), misplaced)
            # Marks come last, so that nothing is pasted over them.
            for concept in sorted(np.flatnonzero(new > old).tolist(), key=lambda k: -self.active[k]):
                donors = self.donors[concept]
                self._add(draft, concept, donors[key % len(donors)], misplaced)
            yield self._finished(draft)

    def _remove(self, draft: Draft, parts: list[int], misplaced: bool) -> None:
        if not parts or not (place := place_of(draft.map, parts)).any():
            return
        if misplaced:
            place = np.roll(place, wrong_shift(place), (0, 1))
        draft.remove(place, of_object=bool(np.isin(parts, self.reader.on_object).any()))
        draft.map[place if misplaced else on_map(draft.map, parts)] = NOTHING

    def _add(self, draft: Draft, concept: int, donor: Donor, misplaced: bool) -> None:
        part = self.active[concept]
        follows, within = part in self.reader.on_object, draft.map >= self.reader.mark_count
        if part < self.reader.mark_count:
            within[:] = True
        elif not follows and (within & ~draft.main).mean() > 0.1:
            within &= ~draft.main
        box = donor.place(box_of(draft.main) if follows else None)
        shift = wrong_shift(donor.outline(box, within.shape) & within) if misplaced else (0, 0)
        draft.add(part, donor, follows, within, shift)

    def _drafts(self, inputs: Photos) -> Iterator[Draft]:
        for at, found in enumerate(self.reader.maps(inputs)):
            picture = inputs.picture(at)
            yield Draft(
                picture, found.copy(), on_map(found, self.reader.on_object), np.zeros(picture.shape[:2], bool)
            )

    def _finished(self, draft: Draft) -> Edit:
        return Edit(draft.picture, draft.where, Layout(self.reader, draft.map))

    def _parts(self, concepts: np.ndarray) -> list[int]:
        return [self.active[k] for k in np.flatnonzero(concepts)]
