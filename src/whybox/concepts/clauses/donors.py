"""The real clauses that edits are made of."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.concepts.clauses.reader import Reader, plain
from whybox.concepts.clauses.wording import flaws, is_predicate, unattached, uncapitalised
from whybox.concepts.clauses.wordlists import matches
from whybox.modalities.text.phrasing import predicated
from whybox.modalities.text.pieces import has_subject, tokens, words
from whybox.tags import stored

MOST_KEPT = 400  # for one value
FEWEST_KEPT = 12  # to reach which less clear ones are taken
MOST_TYPICAL = 100  # that are added to texts
CLEAR = 0.5
FLAWED = 0.3  # what each flaw leaves of a clause's clarity
# What counts in the choice of a donor, beside the cosine of its embedding:
CLARITY = 0.4  # its log clarity,
FORM = 0.2  # a subject and a verb,
LENGTH = 0.05  # and the log ratio of the lengths.


@stored("donor-clauses")
@dataclass(frozen=True, eq=False)
class DonorClauses:
    """Clauses that give one concept one value and say nothing of the others.

    Here and in every choice of them, the clearest come first.
    """

    strings: list[str]  # as in mid-sentence
    vectors: np.ndarray
    clarity: np.ndarray  # from 0 to 1

    def nearest(self, clause: str, vector: np.ndarray, count: int) -> list[str]:
        """Those that are most like a small rewriting of `clause`."""
        fit = self._fit(vector) - FORM * (~self._whole & has_subject(clause))
        fit -= LENGTH * np.abs(self._lengths - np.log(max(len(words(clause)), 1)))
        return [self.strings[at] for at in _best(fit, count)]

    def predicates(self, vector: np.ndarray, count: int) -> list[str]:
        """The predicates of those most like a clause, such as "cold" from "the soup was cold"."""
        found, places = list(self._predicates), list(self._predicates.values())
        return [found[at] for at in _best(self._fit(vector)[places], count)]

    def typical(self, noise: float, count: int) -> list[str]:
        """A systematic sample of the most typical ones, which `noise` in [0, 1) shifts."""
        places = ((noise + np.arange(count)) / count * len(self._typical)).astype(int)
        return [self.strings[at] for at in self._typical[places]] if self.strings else []

    def _fit(self, vector: np.ndarray) -> np.ndarray:
        return np.asarray(self._vectors @ vector + CLARITY * np.log(self.clarity))

    @cached_property
    def _vectors(self) -> np.ndarray:
        return self.vectors.astype(np.float32)

    @cached_property
    def _whole(self) -> np.ndarray:
        return np.array([*map(has_subject, self.strings)], dtype=bool)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.log([max(len(words(each)), 1) for each in self.strings])

    @cached_property
    def _predicates(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for at, each in enumerate(self.strings):
            if (parts := predicated(each)) and is_predicate(parts.predicate):
                found.setdefault(parts.predicate, at)
        return found

    @cached_property
    def _typical(self) -> np.ndarray:
        centre = self._vectors.sum(axis=0) / max(len(self.strings), 1)
        best = _best(self._fit(centre) + FORM * self._whole, MOST_TYPICAL)
        return best[np.argsort(~self._whole[best], kind="stable")]  # a sentence reads better than a phrase


def gather(reader: Reader, strings: list[str], labels: np.ndarray) -> list[list[DonorClauses]]:
    """For each concept and value, its donors among these texts. Those of silence speak of no concept."""
    readings = reader.readings(strings)
    spans = [(text, span) for text, each in zip(strings, readings, strict=True) for span in each.spans]
    found = [unattached(plain(text[slice(*span)])) for text, span in spans]
    label = np.repeat(labels, [len(each.spans) for each in readings], axis=0)
    vectors, rates = (np.concatenate([getattr(e, part) for e in readings]) for part in ("vectors", "rates"))
    spellings = Counter(word for each in found for word in [each[slice(*span)] for span in words(each)][1:])
    counts = Counter(word for each in found for word in tokens(each))
    sound = np.array([FLAWED ** flaws(each, counts) for each in found])
    found = [uncapitalised(each, spellings) for each in found]
    silent, shares = np.exp(-rates.sum(axis=2)), rates / rates.sum(axis=2, keepdims=True).clip(1e-12)
    whole = np.array([*map(has_subject, found)])
    donors: list[list[DonorClauses]] = [[] for _ in reader.sizes]
    for k, size in enumerate(reader.sizes):
        alone = np.delete(silent, k, axis=1).prod(axis=1) * sound
        for value in range(size):
            says = (1 - silent[:, k]) * shares[:, k, value]
            if value == reader.absent[k]:  # it must stand as a text, and should lean to no value
                lean = shares[:, k].max(axis=1)
                says = silent[:, k] * np.exp(2 * (lean.min() - lean)) * np.where(whole, 1, FLAWED)
            clarity = says * alone * np.where((label[:, k] < 0) | (label[:, k] == value), 1, FLAWED**2)
            best = _clearest(found, clarity * (says > 1e-6))
            donors[k].append(
                DonorClauses([found[at] for at in best], vectors[best].astype(np.float16), clarity[best])
            )
        if reader.words[k]:  # what was taken off a clause may have been the listed word
            donors[k][1] = _holding(donors[k][1], reader.words[k])
    return donors


def _holding(donors: DonorClauses, phrases: list[str]) -> DonorClauses:
    """Those that hold one of the phrases. If no text has them, the first phrase stands alone."""
    kept = [at for at, each in enumerate(donors.strings) if matches(each, phrases)]
    if not kept:
        return DonorClauses(phrases[:1], np.zeros((1, donors.vectors.shape[1]), np.float16), np.ones(1))
    return DonorClauses([donors.strings[at] for at in kept], donors.vectors[kept], donors.clarity[kept])


def _best(fit: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest, in increasing order."""
    return np.sort(np.argsort(-fit, kind="stable")[:count])


def _clearest(found: list[str], clarity: np.ndarray) -> list[int]:
    distinct: dict[str, int] = {}
    for at in np.argsort(-clarity, kind="stable")[: 10 * MOST_KEPT].tolist():
        enough = CLEAR if len(distinct) >= FEWEST_KEPT else CLEAR * FLAWED * clarity.max()
        if clarity[at] <= enough or len(distinct) == MOST_KEPT:
            break
        distinct.setdefault(found[at].casefold(), at)
    return list(distinct.values())
