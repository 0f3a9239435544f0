"""Which clauses of a text speak of a concept, and which part of a clause."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.domains.text.clauses.reader import Reader, Reading
from whybox.domains.text.phrasing import Shortening, predicated, shortenings
from whybox.domains.text.pieces import Span

FAINT = 0.05  # a rate under which not even a label puts a concept in a clause
SILENT = 0.5  # a rate under which the rest of a clause is clear of a concept
PLAIN = 1.0  # a rate over which a clause plainly speaks of a concept
LIKELY = 0.6  # a chance at which a clause is taken to lean to a value


@dataclass(frozen=True, eq=False)
class Mentions:
    """The clauses of one text that speak of each concept, given the concepts' values."""

    reader: Reader
    text: str
    reading: Reading
    codes: np.ndarray

    def marks(self, chance: float = 1 - LIKELY) -> np.ndarray:
        """Return clauses × concepts: those with this chance to speak of each concept, and the likeliest."""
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
        subject, verb, _ = predicated(self.clause(at)) or ("", "", "")
        return f"{subject} {verb} " if self.reader.rates([subject])[0, concept].sum() > SILENT else ""

    def spans(self, concept: int) -> list[Span]:
        """Its clauses, each narrowed to the phrase that holds the concept where the rest does not."""
        found, own = [], np.arange(len(self.codes)) == concept
        for at in np.flatnonzero(self.marks()[:, concept]).tolist():
            start, end = self.reading.spans[at]
            first, last = part.dropped if (part := self.shortened(at, own)) else (0, end - start)
            found.append((start + first, start + last))
        return found

    def parts(self, concepts: np.ndarray) -> Iterator[str]:
        """All that `shortened` and `opening` may read, so that many texts' can be encoded together."""
        for at in np.flatnonzero((self.marks() & concepts).any(axis=1)).tolist():
            yield from (each.rest for each in shortenings(self.clause(at)))
            yield from (predicated(self.clause(at)) or ())[:1]

    @cached_property
    def _chances(self) -> np.ndarray:
        strength = self._strength
        # A weak sign of one concept in a clause that is plainly about another shows only their likeness.
        own = strength > np.minimum(PLAIN, strength.max(axis=1, keepdims=True) / 2)
        return np.where(self.chief & (strength > FAINT), 1, -np.expm1(-strength) * own)

    @cached_property
    def _strength(self) -> np.ndarray:
        """A clause that gives a concept another value than the text's counts half."""
        own = self.reading.rates[:, np.arange(len(self.codes)), self.codes]
        return np.asarray((own + self.reading.totals) / 2 * (self.codes != self.reader.absent))
