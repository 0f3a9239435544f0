"""The real clauses that edits are made of."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.concepts.clauses.reader import Reader, plain, tokens
from whybox.modalities.text.english import CONJUNCTIONS, DEPENDENT
from whybox.modalities.text.pieces import has_subject, words
from whybox.tags import stored

MOST_KEPT = 400  # for one value
FEWEST_KEPT = 12
CLEAR = 0.5
LONGEST = 12
MOST_TYPICAL = 48
TYPICAL = 1.0
PLAIN = 0.1
FORM = 0.1
LENGTH = 0.05
FLAWED = 0.3


@stored("donor-clauses")
@dataclass(frozen=True, eq=False)
class DonorClauses:
    """Clauses that give one concept one value and say nothing of the others; the clearest come first."""

    strings: list[str]  # as in mid-sentence
    vectors: np.ndarray
    clarity: np.ndarray  # from 0 to 1

    def nearest(self, clause: str, vector: np.ndarray, count: int) -> list[str]:
        """Those that are most like a small rewriting of `clause`."""
        whole, length, vectors = self._traits
        fit = vectors @ vector + PLAIN * np.log(self.clarity) - FORM * (~whole & has_subject(clause))
        fit -= LENGTH * np.abs(length - np.log(max(len(words(clause)), 1)))
        return [self.strings[at] for at in np.argsort(-fit, kind="stable")[:count]]

    def typical(self, noise: float, count: int) -> list[str]:
        """A systematic sample of the most typical ones, which `noise` in [0, 1) shifts."""
        if not self.strings:
            return []
        order = self._typical
        return [
            self.strings[at]
            for at in order[((noise + np.arange(count) / count) % 1 * len(order)).astype(int)]
        ]

    @cached_property
    def _traits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        length = np.log([max(len(words(each)), 1) for each in self.strings])
        return (
            np.array([*map(has_subject, self.strings)], dtype=bool),
            length,
            self.vectors.astype(np.float32),
        )

    @cached_property
    def _typical(self) -> np.ndarray:
        whole, _, vectors = self._traits
        fit = TYPICAL * vectors @ vectors.mean(axis=0) + PLAIN * np.log(self.clarity) + whole
        best = np.argsort(-fit, kind="stable")[:MOST_TYPICAL]
        return best[np.argsort(-self.clarity[best], kind="stable")]


def gather(reader: Reader, strings: list[str], labels: np.ndarray) -> list[list[DonorClauses]]:
    """For each concept and value, its donors among these texts. Those of silence speak of no concept."""
    readings = reader.readings(strings)
    found = [
        plain(text[slice(*span)]) for text, each in zip(strings, readings, strict=True) for span in each.spans
    ]
    owners = np.repeat(np.arange(len(strings)), [len(each.spans) for each in readings])
    vectors, rates = (np.concatenate([getattr(e, part) for e in readings]) for part in ("vectors", "rates"))
    total, label = rates.sum(axis=2), labels[owners]
    spellings = Counter(word for each in found for word in [each[slice(*span)] for span in words(each)][1:])
    counts = Counter(word for each in found for word in tokens(each))
    sound = np.array([FLAWED ** _flaws(each, counts) for each in found])
    found = [_uncapitalised(each, spellings) for each in found]
    silent = np.exp(-total)
    donors: list[list[DonorClauses]] = []
    for k, size in enumerate(reader.sizes):
        donors.append([])
        alone = np.delete(silent, k, axis=1).prod(axis=1) * sound
        for value in range(size):
            says = (1 - silent[:, k]) * rates[:, k, value] / total[:, k].clip(1e-12)
            says = silent[:, k] if value == reader.absent[k] else says
            clarity = says * alone * np.where((label[:, k] < 0) | (label[:, k] == value), 1, FLAWED**2)
            best = _clearest(found, clarity * (says > 1e-6))
            donors[k].append(
                DonorClauses([found[at] for at in best], vectors[best].astype(np.float16), clarity[best])
            )
        if reader.words[k] and not donors[k][1].strings:  # no text has the words, so they stand alone
            own = reader.words[k][:1]
            donors[k][1] = DonorClauses(own, np.zeros((1, vectors.shape[1]), dtype=np.float16), np.ones(1))
    return donors


def _clearest(found: list[str], clarity: np.ndarray) -> list[int]:
    distinct: dict[str, int] = {}
    for at in np.argsort(-clarity, kind="stable")[: 10 * MOST_KEPT].tolist():
        enough = CLEAR if len(distinct) >= FEWEST_KEPT else CLEAR * FLAWED * clarity.max()
        if clarity[at] <= enough or len(distinct) == MOST_KEPT:
            break
        distinct.setdefault(found[at].casefold(), at)
    return list(distinct.values())


def _flaws(clause: str, counts: Counter[str]) -> int:
    """How many things keep a clause from reading well in another text."""
    own = tokens(clause) or [""]
    return sum(
        [
            not 2 <= len(own) <= LONGEST,
            min(counts[word] for word in own) < 2,  # a typing error or a name
            own[0] in DEPENDENT or own[0] in CONJUNCTIONS or own[-1] in CONJUNCTIONS,
            bool(re.search(r'[()\[\]"“”;:@/*—]|--| - ', clause)) or clause.isupper(),
            not has_subject(clause) and (len(own) > 4 or "," in clause),
        ]
    )


def _uncapitalised(clause: str, spellings: Counter[str]) -> str:
    """With its first word as the texts write it in mid-sentence."""
    first = clause[slice(*next(iter(words(clause)), (0, 0)))]
    named = not first.istitle() or spellings[first] > spellings[first.lower()] + 1 or first == "I"
    return clause if named else clause[:1].lower() + clause[1:]
