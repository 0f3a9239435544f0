"""Read what each clause says of each concept, and so what each text says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.core.concepts import NO_SUCH_VALUE
from whybox.domains.text import TextEncoder
from whybox.domains.text.caching import cached
from whybox.domains.text.clauses.noisy_or import Bags, log_chances, rates_of
from whybox.domains.text.encoder import AT_ONCE
from whybox.domains.text.pieces import HIDDEN, Span, clauses, masked
from whybox.tags import stored

MOST_REMEMBERED = 20_000  # texts


@dataclass(frozen=True, eq=False)
class Reading:
    """One text's clauses."""

    spans: list[Span]
    vectors: np.ndarray  # clauses × features
    rates: np.ndarray  # clauses × concepts × values: λq, as in `noisy_or`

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
    embedder: TextEncoder
    weights: np.ndarray  # (features + 1) × concepts × (1 + values)
    scale: np.ndarray  # these two calibrate a text's logits
    bias: np.ndarray

    def readings(self, strings: Sequence[str]) -> list[Reading]:
        if len(self._known) > MOST_REMEMBERED:
            self._known.clear()
        return cached(self._known, strings, self._read, AT_ONCE)

    def _read(self, strings: list[str]) -> list[Reading]:
        bags = bags_of(strings, self.embedder)
        ends = np.searchsorted(bags.owners, range(1, len(strings)))
        parts = (np.split(each, ends) for each in (bags.features, rates_of(bags.features, self.weights)))
        return list(map(Reading, map(clauses, strings), *parts))

    def rates(self, strings: Sequence[str]) -> np.ndarray:
        """Strings × concepts × values, summed over each one's clauses."""
        totals = [each.rates.sum(axis=0) for each in self.readings(strings)]
        return np.array(totals).reshape(-1, *self.bias.shape)

    def logits(self, strings: Sequence[str]) -> np.ndarray:
        logits = log_chances(self.rates(strings), self.absent) * self.scale[:, None] + self.bias
        return np.where(np.arange(logits.shape[2]) < self.sizes[:, None], logits, NO_SUCH_VALUE)

    @cached_property
    def _known(self) -> dict[str, Reading]:
        return {}


def bags_of(strings: Sequence[str], embedder: TextEncoder) -> Bags:
    cut = [(at, plain(text[start:end])) for at, text in enumerate(strings) for start, end in clauses(text)]
    said = [lowered(clause) for _, clause in cut]
    return Bags(embedder.embed(said), np.array([at for at, _ in cut], dtype=np.int64), len(strings))


def lowered(clause: str) -> str:
    """So that a clause reads the same at the start of a sentence as within one."""
    return clause[:1].lower() + clause[1:]


def plain(clause: str) -> str:
    """Without markup, and with single spaces."""
    return " ".join(masked(clause).replace(HIDDEN, "").split())
