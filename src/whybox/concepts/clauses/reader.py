"""Read what each clause says of each concept, and so what each text says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from whybox.concepts.clauses.noisy_or import Bags, log_chances, rates_of
from whybox.concepts.clauses.wordlists import matches
from whybox.concepts.labels.network import NO_SUCH_VALUE
from whybox.modalities.text import TextEncoder
from whybox.modalities.text.pieces import HIDDEN, Span, clauses, masked, tokens
from whybox.tags import stored

CERTAIN = 20.0  # the rate of a clause that holds a listed word
MOST_REMEMBERED = 20_000  # texts
HASHED = 256  # features that tell how alike two clauses are, where no encoder is needed


@dataclass(frozen=True, eq=False)
class Reading:
    """One text's clauses."""

    spans: list[Span]
    vectors: np.ndarray  # clauses × features
    rates: np.ndarray  # clauses × concepts × values: λq, as in `noisy_or`
    listed: dict[int, list[Span]]  # for each list of words, its matches

    @cached_property
    def totals(self) -> np.ndarray:
        """Clauses × concepts: the rate of any mention."""
        return np.asarray(self.rates.sum(axis=2))

    @cached_property
    def shares(self) -> np.ndarray:
        """Clauses × concepts × values: to which value each clause leans, even if it mentions none."""
        return np.asarray(self.rates / self.totals[:, :, None].clip(1e-12))


@stored("clause-reader")
@dataclass(frozen=True, eq=False)
class Reader:
    sizes: np.ndarray
    absent: np.ndarray  # each concept's code for "not mentioned", or -1
    words: list[list[str]]  # for each concept; empty for a labelled one
    embedder: TextEncoder | None  # None if no concept is labelled
    weights: np.ndarray  # (features + 1) × concepts × (1 + values)
    scale: np.ndarray  # these two calibrate a text's logits
    bias: np.ndarray

    def readings(self, strings: Sequence[str]) -> list[Reading]:
        known = self._known
        found = {text: known.get(text) for text in strings}
        new = [text for text, reading in found.items() if reading is None]
        if not new:
            return [reading for text in strings if (reading := found[text])]
        if len(known) > MOST_REMEMBERED:
            known.clear()
        bags = bags_of(new, self.embedder)
        rates, ends = rates_of(bags.features, self.weights), np.searchsorted(bags.owners, range(len(new) + 1))
        for text, start, end in zip(new, ends, ends[1:], strict=False):
            spans, own = clauses(text), rates[start:end]
            listed = {k: matches(text, phrases) for k, phrases in enumerate(self.words) if phrases}
            for k, hits in listed.items():
                own[:, k] = 0
                own[:, k, 1] = [CERTAIN * any(a < d and c < b for c, d in hits) for a, b in spans]
            known[text] = found[text] = Reading(spans, bags.features[start:end], own, listed)
        return [reading for text in strings if (reading := found[text])]

    def rates(self, strings: Sequence[str]) -> np.ndarray:
        """Strings × concepts × values, summed over each one's clauses."""
        totals = [each.rates.sum(axis=0) for each in self.readings(strings)]
        return np.array(totals).reshape(-1, *self.bias.shape)

    def logits(self, strings: Sequence[str]) -> np.ndarray:
        readings = self.readings(strings)
        logits = log_chances(self.rates(strings), self.absent) * self.scale[:, None] + self.bias
        for row, reading in zip(logits, readings, strict=True):
            for k, hits in reading.listed.items():
                row[k, :2] = (0, CERTAIN if hits else -CERTAIN)
        return np.where(np.arange(logits.shape[2]) < self.sizes[:, None], logits, NO_SUCH_VALUE)

    @cached_property
    def _known(self) -> dict[str, Reading]:
        return {}


def bags_of(strings: Sequence[str], embedder: TextEncoder | None) -> Bags:
    cut = [(at, plain(text[start:end])) for at, text in enumerate(strings) for start, end in clauses(text)]
    # A clause reads the same at the start of a sentence as within one.
    said = [clause[:1].lower() + clause[1:] for _, clause in cut]
    vectors = embedder.embed(said) if embedder else _hashed(said)
    return Bags(vectors, np.array([at for at, _ in cut], dtype=np.int64), len(strings))


def plain(clause: str) -> str:
    """Without markup, and with single spaces."""
    return " ".join(masked(clause).replace(HIDDEN, "").split())


def _hashed(strings: list[str]) -> np.ndarray:
    vectorizer = HashingVectorizer(analyzer=tokens, n_features=HASHED, dtype=np.float32)
    return np.asarray(vectorizer.transform([*strings, ""]).toarray()[:-1])
