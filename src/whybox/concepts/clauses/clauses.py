"""Locate a concept's clauses, and edit them: replace them by donors, delete them, or add one."""

from dataclasses import dataclass

import numpy as np

from whybox.concepts.clauses.donors import DonorClauses
from whybox.concepts.clauses.reader import Reader, Reading
from whybox.concepts.clauses.wordlists import matches
from whybox.concepts.labels.taught import Taught
from whybox.maths.hashing import uniform
from whybox.modalities.text import Texts
from whybox.modalities.text.pieces import Span
from whybox.modalities.text.splicing import added, deleted, replaced
from whybox.tags import stored

DRAWS = 4
MENTIONED = 0.4
AGREES = 0.7
KEEP = True


@stored("clauses")
@dataclass(frozen=True, eq=False)
class Clauses(Taught[Texts]):
    reader: Reader
    donors: list[list[DonorClauses]]  # for each concept and value

    @property
    def sizes(self) -> np.ndarray:
        return self.reader.sizes

    @property
    def absent(self) -> np.ndarray:
        return self.reader.absent

    @property
    def exact(self) -> np.ndarray:
        return np.array([bool(each) for each in self.reader.words])

    @property
    def draws(self) -> int:
        return DRAWS

    def logits(self, inputs: Texts) -> np.ndarray:
        return self.reader.logits(inputs.strings)

    def locate(self, inputs: Texts, codes: np.ndarray, concept: int) -> list[list[Span]]:
        found = []
        for reading, own in zip(self.reader.readings(inputs.strings), codes, strict=True):
            spans = [reading.spans[at] for at in np.flatnonzero(self._homes(reading, own)[:, concept])]
            found.append(_merged(spans + reading.listed.get(concept, [])))
        return found

    def edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        return self.drawn(inputs, current, wanted, 0)

    def drawn(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray, draw: int) -> Texts:
        readings, noise = self.reader.readings(inputs.strings), uniform(inputs.keys, 0)
        rows = zip(inputs.strings, readings, current, wanted, noise, strict=True)
        return inputs.edited([self._edited(*row, draw) for row in rows])

    def _homes(self, reading: Reading, codes: np.ndarray) -> np.ndarray:
        """Clauses × concepts: where each concept is spoken of, given that the text has these values."""
        concepts = np.arange(len(codes))
        homes, says = reading.rates.sum(axis=2) > -np.log1p(-MENTIONED), reading.rates[:, concepts, codes]
        if len(homes):
            homes[says.argmax(axis=0), concepts] |= says.max(axis=0) > 0
        return np.asarray(homes & (codes != self.absent))

    def _edited(
        self, text: str, reading: Reading, current: np.ndarray, wanted: np.ndarray, noise: float, draw: int
    ) -> str:
        moved = current != wanted
        if not moved.any():
            return text
        homes, stated, concepts = self._homes(reading, current), wanted != self.absent, np.arange(len(wanted))
        share = reading.rates / reading.rates.sum(axis=2, keepdims=True).clip(1e-12)
        agrees = homes & (share[:, concepts, wanted] > AGREES)
        if len(homes):  # the clause that best shows the old value goes, however it is read
            agrees[reading.rates[:, concepts, current].argmax(axis=0), concepts] &= ~moved
        gone = (homes & moved & ~agrees).any(axis=1)
        # A concept that stays is said anew if it would go with another's clause.
        owed = homes & stated & (moved | (KEEP & ~(homes & ~gone[:, None]).any(axis=0)))
        used: list[str] = []
        new = {}
        for at in np.flatnonzero(gone).tolist():
            span, owing = reading.spans[at], np.flatnonzero(owed[at]).tolist()
            if not stated[moved].any() and gone.all() and not owed.any() and not new:
                owing = [int(moved.argmax())]  # something must be left of the text
            options = (
                self.donors[k][wanted[k]].nearest(text[slice(*span)], reading.vectors[at], 2 * DRAWS)
                for k in owing
            )
            new[span] = " and ".join(filter(None, (_fresh(each, draw, used) for each in options)))
        text = replaced(text, new)
        for k in np.flatnonzero(moved & ~stated).tolist():  # a listed sign or emoji lies in no clause
            text = deleted(text, matches(text, self.reader.words[k]))
        for k in np.flatnonzero(moved & stated & ~(homes & gone[:, None]).any(axis=0)).tolist():
            if clause := _fresh(self.donors[k][wanted[k]].typical(noise, DRAWS), draw, used):
                text = added(text, clause)
        return text


def _fresh(options: list[str], draw: int, used: list[str]) -> str:
    """This draw's option, or the next that the edit has not used; "" if there is none."""
    turn = draw % max(len(options), 1)
    used.append(next((each for each in options[turn:] + options[:turn] if each not in used), ""))
    return used[-1]


def _merged(spans: list[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start < found[-1][1]:
            start, end = found[-1][0], max(end, found.pop()[1])
        found.append((start, end))
    return found
