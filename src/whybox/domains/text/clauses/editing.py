"""One edit of one text: delete or rewrite the clauses of the concepts that change, or add a clause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from whybox.domains.text.clauses.donors import DonorClauses
from whybox.domains.text.clauses.mentions import Mentions
from whybox.domains.text.clauses.reader import Reader
from whybox.domains.text.pieces import Span
from whybox.domains.text.positions import Position
from whybox.domains.text.splicing import added, joined, replaced

CHANCES = (0.4, 0.8, 0.65, 0.9, 0.75, 0.55)
"""For each draw, how sure it must be that a clause speaks of the concept. The first is the most thorough."""
DRAWS = len(CHANCES)
AGREES = 0.7  # a clause that leans so far to the wanted value stays
OPPOSED = 0.35  # one that leans less is set against a clause with that value
SURELY = 2.0  # the rate that a concept must have in a deleted clause to be said anew, in borrowed words
_CONJUNCTION = re.compile(r",? (and|but) ")


@dataclass(frozen=True, eq=False)
class Edit:
    mentions: Mentions
    donors: list[list[DonorClauses]]
    contrasting: np.ndarray  # the concepts whose values the texts set against each other with "but"
    positions: list[Position]
    wanted: np.ndarray
    noise: float  # in [0, 1), from the text
    draw: int
    used: list[str] = field(default_factory=list)  # so that no donor comes twice

    def made(self) -> str:
        mentions, new = self.mentions, dict[Span, str]()
        if not self._moved.any():
            return mentions.text
        for at in np.flatnonzero(self._gone).tolist():
            new |= self._rewritten(at)
        if new and self._gone.all() and not any(new.values()) and not (self._moved & self._stated).any():
            concept = int(
                self._moved.argmax()
            )  # something must be left, and what is like the old clause would lean too
            new[mentions.reading.spans[0]] = self._fresh(self._pool(concept).strings[:DRAWS])
        text = replaced(mentions.text, new) if new else mentions.text
        for k in np.flatnonzero(self._moved & self._stated & ~self._marks[self._gone].any(axis=0)).tolist():
            if clause := self._fresh(self._pool(k).typical(self.noise, DRAWS)):
                text = added(text, clause, self.positions[k].within(text))
        return text

    @cached_property
    def _moved(self) -> np.ndarray:
        return np.asarray(self.mentions.codes != self.wanted)

    @cached_property
    def _stated(self) -> np.ndarray:
        return np.asarray(self.wanted != self.mentions.reader.absent)

    @cached_property
    def _marks(self) -> np.ndarray:
        return self.mentions.marks(CHANCES[self.draw])

    @cached_property
    def _gone(self) -> np.ndarray:
        """The clauses to change. The one that best shows the old value is among them, however it is read."""
        agrees = self.mentions.reading.shares[:, np.arange(len(self.wanted)), self.wanted] > AGREES
        return np.asarray((self._marks & self._moved & (self.mentions.chief | ~agrees)).any(axis=1))

    def _rewritten(self, at: int) -> dict[Span, str]:
        mentions, span, leaving = (
            self.mentions,
            self.mentions.reading.spans[at],
            self._marks[at] & self._moved,
        )
        part = mentions.shortened(at, leaving)
        owed = np.flatnonzero(self._stated & (leaving if part else leaving | self._lost(at))).tolist()
        said = part.rest if part else ""
        for k in owed:
            clause = self._fresh(self._nearest(at, k) if said else self._alike(at, k))
            rates = mentions.reader.rates([said])[0, k] if said else None
            said = clause if rates is None else joined(said, clause, self._opposes(rates, k))
        flipped = len(owed) == 1 and self._moved[owed[0]] and not part
        return {span: said} | dict(self._conjunctions(at, owed[0]) if flipped and said else ())

    def _lost(self, at: int) -> np.ndarray:
        """The concepts that would go with this clause, though they are to stay. They are said anew."""
        rates = self.mentions.reading.totals[at]
        plain = rates >= max(rates[self._moved].max(), SURELY)
        return np.asarray(self._marks[at] & plain & ~self._marks[~self._gone].any(axis=0))

    def _alike(self, at: int, concept: int) -> list[str]:
        """Every other draw keeps the clause's own subject where it can, and borrows only a predicate."""
        opening = self.draw % 2 == 0 and self._moved[concept] and self.mentions.opening(at, concept)
        if opening and (found := self._pool(concept).predicates(self.mentions.reading.vectors[at], DRAWS)):
            return [opening + each for each in found]
        return self._nearest(at, concept)

    def _nearest(self, at: int, concept: int) -> list[str]:
        return self._pool(concept).nearest(self.mentions.clause(at), self.mentions.reading.vectors[at], DRAWS)

    def _conjunctions(self, at: int, concept: int) -> Iterator[tuple[Span, str]]:
        """Turn the "and" beside a rewritten clause into "but" where the two now differ, and the reverse."""
        spans = self.mentions.reading.spans
        for other in (at - 1, at + 1) if self.contrasting[concept] else ():
            if 0 <= other < len(spans) and not self._gone[other]:
                start, end = spans[min(at, other)][1], spans[max(at, other)][0]
                lean = self.mentions.reading.shares[other, concept, self.wanted[concept]]
                if (found := _CONJUNCTION.fullmatch(self.mentions.text, start, end)) and not (
                    OPPOSED <= lean <= 1 - OPPOSED
                ):
                    yield found.span(1), "but" if lean < OPPOSED else "and"

    def _opposes(self, rates: np.ndarray, concept: int) -> bool:
        return bool(self.contrasting[concept] and rates[self.wanted[concept]] < OPPOSED * rates.sum())

    def _pool(self, concept: int) -> DonorClauses:
        return self.donors[concept][int(self.wanted[concept])]

    def _fresh(self, options: list[str]) -> str:
        """This draw's option, or the next that the edit has not used; "" if there is none."""
        turn = self.draw % max(len(options), 1)
        self.used.append(
            next((each for each in options[turn:] + options[:turn] if each not in self.used), "")
        )
        return self.used[-1]


def contrasts(reader: Reader, strings: list[str]) -> np.ndarray:
    """For each concept, whether clauses that "but" joins lean further apart than those that "and" joins."""
    apart: dict[str, list[np.ndarray]] = {"and": [], "but": []}
    for text, reading in zip(strings, reader.readings(strings), strict=True):
        for at, (first, second) in enumerate(pairwise(reading.spans)):
            if found := _CONJUNCTION.fullmatch(text, first[1], second[0]):
                apart[found[1]].append(np.abs(reading.shares[at] - reading.shares[at + 1]).sum(axis=1))
    if min(map(len, apart.values())) < 2:
        return np.zeros(len(reader.sizes), dtype=bool)
    error = np.sqrt(sum(np.var(each, axis=0) / len(each) for each in apart.values()))
    return np.asarray(np.mean(apart["but"], axis=0) - np.mean(apart["and"], axis=0) > 3 * error + 0.1)
