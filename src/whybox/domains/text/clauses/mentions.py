"""Which clauses of a text speak of a concept, and which part of a clause."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.domains.text.clauses.reader import Reader, Reading
from whybox.domains.text.phrasing import Shortening, predicated, shortenings
from whybox.domains.text.pieces import Span

FAINT = 0.05  # a rate under which not even a label puts a concept in a clause
OTHERWISE = 0.5  # how much a clause counts that gives the concept another value than the text's
SILENT = 0.5  # a rate under which the rest of a clause is clear of a concept
PLAIN = 1.0  # a rate over which a clause plainly speaks of a concept


@dataclass(frozen=True, eq=False)
class Mentions:
    """Of one text, given its concepts' values."""

    reader: Reader
    text: str
    reading: Reading
    codes: np.ndarray

    def marks(self, chance: float) -> np.ndarray:
        """Clauses × concepts: those with this chance to speak of each stated concept, and the likeliest."""
        return self._chances > chance

    @cached_property
    def chief(self) -> np.ndarray:
        """Clauses × concepts: the clause that best shows each concept's value."""
        best = self._strength.argmax(axis=0) if len(self._strength) else 0
        return np.asarray(np.arange(len(self._strength))[:, None] == best)

    def clause(self, at: int) -> str:
        return self.text[slice(*self.reading.spans[at])]

    def shortened(self, at: int, concepts: np.ndarray) -> Shortening | None:
        """The most that can stay of a clause and say nothing of the marked concepts, if anything can."""
        options = shortenings(self.clause(at))
        limit = np.minimum(SILENT, self.reading.totals[at] / 2)
        for option, rates in zip(options, self.reader.rates([each.rest for each in options]), strict=True):
            left = rates.sum(axis=1)
            if (left < limit)[concepts].all() and (option.whole or (left > PLAIN).any()):
                return option
        return None

    def opening(self, at: int, concept: int) -> str:
        """The "the soup was" of "the soup was cold", if that subject alone tells the concept; or else ""."""
        if parts := predicated(self.clause(at)):
            rates = self.reader.rates([parts.subject])[0].sum(axis=1)
            if rates[concept] > SILENT:
                return parts.opening
        return ""

    def spans(self, concept: int, chance: float) -> list[Span]:
        """Its clauses, each narrowed to the phrase that holds the concept where the rest does not."""
        found, own = [], np.arange(len(self.codes)) == concept
        for at in np.flatnonzero(self.marks(chance)[:, concept]).tolist():
            start, end = self.reading.spans[at]
            first, last = part.dropped if (part := self.shortened(at, own)) else (0, end - start)
            found.append((start + first, start + last))
        return found

    def parts(self, concepts: np.ndarray, chance: float) -> Iterator[str]:
        """All that `shortened` and `opening` may read, so that many texts' can be encoded together."""
        for at in np.flatnonzero((self.marks(chance) & concepts).any(axis=1)).tolist():
            yield from (each.rest for each in shortenings(self.clause(at)))
            if parts := predicated(self.clause(at)):
                yield parts.subject

    @cached_property
    def _chances(self) -> np.ndarray:
        strength = self._strength
        # A weak sign of one concept in a clause that is plainly about another shows only their likeness.
        own = strength > np.minimum(PLAIN, strength.max(axis=1, keepdims=True) / 2)
        return np.where(self.chief & (strength > FAINT), 1, -np.expm1(-strength) * own)

    @cached_property
    def _strength(self) -> np.ndarray:
        own = self.reading.rates[:, np.arange(len(self.codes)), self.codes]
        return np.asarray(
            (own + OTHERWISE * (self.reading.totals - own)) * (self.codes != self.reader.absent)
        )
