"""The real clauses that edits are made of."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from whybox.core.concepts import Concepts
from whybox.domains.text import Texts
from whybox.domains.text.clauses.mentions import FAINT, LIKELY, SILENT
from whybox.domains.text.clauses.noisy_or import rates_of
from whybox.domains.text.clauses.reader import Reader, lowered, plain
from whybox.domains.text.clauses.wording import flaws, is_predicate, unattached, uncapitalised
from whybox.domains.text.english import JUDGING
from whybox.domains.text.phrasing import predicated
from whybox.domains.text.pieces import has_subject, tokens, words
from whybox.domains.text.privacy import Commonplace
from whybox.tags import stored

MOST_KEPT = 400  # for one value
FEWEST_KEPT = 12  # to reach which less clear ones are taken
MOST_TYPICAL = 100  # that are added to texts
WIDEST = 500  # characters of a clause that lends words
FLAWED = 0.3  # what each flaw leaves of a clause's clarity
CLARITY = 0.4  # the weight of its log clarity in the choice of a donor, beside the cosine of its embedding


@stored("donor-clauses")
@dataclass(frozen=True, eq=False)
class DonorClauses:
    """Clauses that give one concept one value and say nothing of the others, nor of any one person.

    Here and in every choice of them, the clearest come first.
    """

    strings: list[str]  # as in mid-sentence
    vectors: np.ndarray
    clarity: np.ndarray  # from 0 to 1

    def nearest(self, clause: str, vector: np.ndarray, count: int) -> list[str]:
        """Those that are most like a small rewriting of `clause`."""
        return [self.strings[at] for at in _best(self._fit(vector, has_subject(clause)), count)]

    def predicates(self, vector: np.ndarray, count: int) -> list[str]:
        """The predicates of those most like a clause, such as "cold" from "the soup was cold"."""
        found, places = list(self._predicates), list(self._predicates.values())
        return [found[at] for at in _best(self._fit(vector)[places], count)]

    def typical(self, noise: float, count: int) -> list[str]:
        """Return a systematic sample of those nearest their mean, which `noise` in [0, 1) shifts."""
        best = self._typical
        return [self.strings[best[int((noise + at) / count * len(best))]] for at in range(count) if len(best)]

    def _fit(self, vector: np.ndarray, whole: bool = True) -> np.ndarray:
        """Where a `whole` sentence is wanted, a mere phrase counts as less clear."""
        return np.asarray(self._vectors @ vector + CLARITY * (np.log(self.clarity) - whole * ~self._whole))

    @cached_property
    def _vectors(self) -> np.ndarray:
        return self.vectors.astype(np.float32)

    @cached_property
    def _whole(self) -> np.ndarray:
        return np.array([*map(has_subject, self.strings)], dtype=bool)

    @cached_property
    def _predicates(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for at, each in enumerate(self.strings):
            if (parts := predicated(each)) and is_predicate(parts[2]):
                found.setdefault(parts[2], at)
        return found

    @cached_property
    def _typical(self) -> np.ndarray:
        return _best(self._fit(self._vectors.sum(axis=0) / max(len(self.strings), 1)), MOST_TYPICAL)


def gather(
    reader: Reader, strings: list[str], labels: np.ndarray, lists: Concepts[Texts]
) -> list[list[DonorClauses]]:
    """For each concept and value, its donors among these texts. Those of silence speak of no concept.

    A clause that is in part particular to its text lends the rest, if that still says the same. One
    that holds words of the `lists` would change that concept too, so it comes last.
    """
    known, lent = Commonplace(list(dict.fromkeys(strings))), []
    for row, (text, reading) in enumerate(zip(strings, reader.readings(strings), strict=True)):
        for at, span in enumerate(reading.spans):
            clause = unattached(plain(text[slice(*span)])) if span[1] - span[0] <= WIDEST else ""
            if (part := known.part_of(clause)) and (part == clause or reading.totals[at].max() > SILENT):
                lent.append((part, row, part != clause, reading.vectors[at], reading.rates[at]))
    if not lent:
        none = DonorClauses([], np.zeros((0, len(reader.weights) - 1), np.float16), np.zeros(0))
        return [[none] * size for size in reader.sizes]
    parts, *columns = zip(*lent, strict=True)
    found, (rows, cut, vectors, rates) = list(parts), map(np.array, columns)
    vectors[cut] = reader.embedder.embed([lowered(each) for each in compress(found, cut)])
    rates[cut], label = rates_of(vectors[cut], reader.weights), labels[rows]
    spellings = Counter(word for each in found for word in [each[slice(*span)] for span in words(each)][1:])
    sound = FLAWED ** (np.array([*map(flaws, found)]) + cut + 2 * lists.read(Texts(found)).any(axis=1))
    found = [uncapitalised(each, spellings) for each in found]
    silent, shares = np.exp(-rates.sum(axis=2)), rates / rates.sum(axis=2, keepdims=True).clip(1e-12)
    neutral = np.array([FLAWED ** (2 - has_subject(e) - JUDGING.isdisjoint(tokens(e))) for e in found])
    donors: list[list[DonorClauses]] = [[] for _ in reader.sizes]
    for k, size in enumerate(reader.sizes):
        alone = np.delete(silent, k, axis=1).prod(axis=1) * sound
        for value in range(size):
            says = (1 - silent[:, k]) * shares[:, k, value]
            if value == reader.absent[k]:  # it must stand as a text, and should lean to no value
                lean = shares[:, k].max(axis=1)
                says = silent[:, k] * np.exp(2 * (lean.min() - lean)) * neutral
            clarity = says * alone * np.where((label[:, k] < 0) | (label[:, k] == value), 1, FLAWED**2)
            best = _clearest(found, clarity * (says > FAINT))
            kept = [found[at] for at in best]
            donors[k].append(DonorClauses(kept, vectors[best].astype(np.float16), clarity[best]))
    return donors


def _best(fit: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest, in increasing order."""
    return np.sort(np.argsort(-fit, kind="stable")[:count])


def _clearest(found: list[str], clarity: np.ndarray) -> list[int]:
    distinct: dict[str, int] = {}
    for at in np.argsort(-clarity, kind="stable")[: 10 * MOST_KEPT].tolist():
        enough = LIKELY * (1 if len(distinct) >= FEWEST_KEPT else FLAWED * clarity.max())
        if clarity[at] <= enough or len(distinct) == MOST_KEPT:
            break
        distinct.setdefault(found[at].casefold(), at)
    return list(distinct.values())
