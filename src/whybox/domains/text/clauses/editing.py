"""One edit of one text: delete or rewrite the clauses of the concepts that change, or add a clause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from whybox.domains.text.clauses.donors import DonorClauses
from whybox.domains.text.clauses.mentions import LIKELY, PLAIN, Mentions
from whybox.domains.text.clauses.reader import Reader
from whybox.domains.text.pieces import Span
from whybox.domains.text.positions import Position
from whybox.domains.text.splicing import added, joined, replaced

VERSIONS = 6  # edits of one text, which differ in their donors and in how thorough they are
_CONJUNCTION = re.compile(r",? (and|but) ")


@dataclass(frozen=True, eq=False)
class Edit:
    donors: list[list[DonorClauses]]
    contrasting: np.ndarray  # the concepts whose values the texts set against each other with "but"
    positions: list[Position]
    version: int
    mentions: Mentions
    wanted: np.ndarray
    noise: float  # in [0, 1), from the text
    used: list[str] = field(default_factory=list)  # so that no donor comes twice

    def made(self) -> str:
        mentions, reading, new = self.mentions, self.mentions.reading, dict[Span, str]()
        moved, stated = mentions.codes != self.wanted, self.wanted != mentions.reader.absent
        if not moved.any():
            return mentions.text
        marks = mentions.marks(
            1 - LIKELY + LIKELY * self.version / VERSIONS
        )  # the first version is the most thorough
        leans = reading.shares[:, np.arange(len(moved)), self.wanted]
        # The clause that best shows the old value goes, however it is read.
        gone = (marks & moved & (mentions.chief | (leans <= LIKELY))).any(axis=1)
        for at in np.flatnonzero(gone).tolist():
            leaving, rates = marks[at] & moved, reading.totals[at]
            part = mentions.shortened(at, leaving)
            # A concept that is to stay, and would go with this clause, is said anew.
            lost = marks[at] & (rates >= max(rates[moved].max(), PLAIN)) & ~marks[~gone].any(axis=0)
            owed = np.flatnonzero(stated & (leaving if part else leaving | lost)).tolist()
            new[reading.spans[at]] = said = self._said(at, part.rest if part else "", owed)
            if said and not part and len(owed) == 1 and (moved & self.contrasting)[owed[0]]:
                new |= self._conjunctions(at, np.where(gone, np.nan, leans[:, owed[0]]))
        if new and gone.all() and not any(new.values()) and not (moved & stated).any():
            # Something must be left, and what is like the old clause would lean too.
            new[reading.spans[0]] = self._fresh(self._pool(int(moved.argmax())).strings[:VERSIONS])
        text = replaced(mentions.text, new)
        for k in np.flatnonzero(moved & stated & ~marks[gone].any(axis=0)).tolist():
            if clause := self._fresh(self._pool(k).typical(self.noise, VERSIONS)):
                text = added(text, clause, self.positions[k].within(text))
        return text

    def _said(self, at: int, said: str, concepts: list[int]) -> str:
        """Join donors for these concepts to what is kept of a clause."""
        mentions, vector = self.mentions, self.mentions.reading.vectors[at]
        for k in concepts:
            # Every other version keeps the clause's own subject where it can, and borrows only a predicate.
            keeps = not said and self.version % 2 == 0 and mentions.codes[k] != self.wanted[k]
            opening = mentions.opening(at, k) if keeps else ""
            options = (
                [opening + each for each in self._pool(k).predicates(vector, VERSIONS)] if opening else []
            )
            clause = self._fresh(options or self._pool(k).nearest(mentions.clause(at), vector, VERSIONS))
            rates = mentions.reader.rates([said])[0, k]
            opposed = self.contrasting[k] and rates[self.wanted[k]] < (1 - LIKELY) * rates.sum()
            said = joined(said, clause, opposed)
        return said

    def _conjunctions(self, at: int, leans: np.ndarray) -> Iterator[tuple[Span, str]]:
        """Turn the "and" beside a rewritten clause into "but" where the two now differ, and the reverse."""
        spans = self.mentions.reading.spans
        for other in (e for e in (at - 1, at + 1) if 0 <= e < len(spans)):
            start, end = spans[min(at, other)][1], spans[max(at, other)][0]
            found = _CONJUNCTION.fullmatch(self.mentions.text, start, end)
            if found and max(leans[other], 1 - leans[other]) > LIKELY:
                yield found.span(1), "and" if leans[other] > LIKELY else "but"

    def _pool(self, concept: int) -> DonorClauses:
        return self.donors[concept][int(self.wanted[concept])]

    def _fresh(self, options: list[str]) -> str:
        """This version's option, or the next that the edit has not used; "" if there is none."""
        turn = self.version % max(len(options), 1)
        unused = (each for each in options[turn:] + options[:turn] if each not in self.used)
        self.used.append(next(unused, ""))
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
