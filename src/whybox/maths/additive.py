"""Additive models: a table for each few concepts, plus slopes on the context.

Each holds several fits side by side: the first on all rows, the others on bootstrap samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.maths.hashing import distinct, row_keys
from whybox.tags import stored

MANY_TERMS = 16


@dataclass(frozen=True)
class Sample:
    """Training rows with every concept filled in. `rows` are their positions in the training table."""

    rows: np.ndarray
    codes: np.ndarray
    context: np.ndarray
    weights: np.ndarray

    def __getitem__(self, kept: np.ndarray) -> "Sample":
        return Sample(self.rows[kept], self.codes[kept], self.context[kept], self.weights[kept])

    def grouped(self, concepts: Sequence[int], targets: np.ndarray) -> tuple["Sample", np.ndarray]:
        """Merge the rows that agree on `concepts`. Return them, and their weighted sums of `targets`."""
        sums = targets * self.weights[:, None]
        if self.context.shape[1]:
            return self, sums
        holders, groups = distinct(row_keys(self.codes[:, list(concepts)]))
        weights = np.bincount(groups, self.weights)
        merged = Sample(self.rows[holders], self.codes[holders], self.context[holders], weights)
        return merged, np.column_stack([np.bincount(groups, column) for column in sums.T])


@stored("additive")
@dataclass(frozen=True)
class Additive:
    terms: list[list[int]]
    tables: list[np.ndarray]  # an axis for each concept of the term, then fits × outputs
    slopes: np.ndarray  # context × fits × outputs

    @property
    def fits(self) -> int:
        return self.slopes.shape[1]

    def __call__(self, codes: np.ndarray, context: np.ndarray, fits: int = 1) -> np.ndarray:
        """Return the predictions, rows × fits × outputs."""
        concepts, off, steps = self.binary
        if concepts:
            columns = np.hstack([codes.take(concepts, axis=1), context], dtype=float)
            total = np.tensordot(columns, np.concatenate([steps, self.slopes])[:, :fits], 1) + off[:fits]
        else:
            total = np.einsum("nc,cfo->nfo", context, self.slopes[:, :fits])
        for term, table in self.others:
            total += look_up(table, term, codes, fits)
        return total

    @cached_property
    def others(self) -> list[tuple[list[int], np.ndarray]]:
        """The terms that are not in `binary`, with their tables."""
        pairs = zip(self.terms, self.tables, strict=True)
        return [(term, table) for term, table in pairs if not self.binary[0] or table.shape[:-2] != (2,)]

    @cached_property
    def binary(self) -> tuple[list[int], np.ndarray, np.ndarray]:
        """The terms of one binary concept each, as a matrix, if they are many: a product beats look-ups."""
        found = [at for at, table in enumerate(self.tables) if table.shape[:-2] == (2,)]
        if len(found) < MANY_TERMS:
            return [], self.slopes, self.slopes
        off, on = np.stack([self.tables[at] for at in found], axis=1)
        return [self.terms[at][0] for at in found], off.sum(axis=0), on - off

    @classmethod
    def of(cls, terms: list[list[int]], sizes: np.ndarray, coefficients: np.ndarray) -> "Additive":
        """Build from the coefficients (columns × fits × outputs) of the columns that `design` lays out."""
        tables, used = [], 0
        for term in terms:
            table = np.zeros((*sizes[term], *coefficients.shape[1:]))
            inner = table[(slice(1, None),) * len(term)]
            count = int(np.prod(sizes[term] - 1))
            inner[...] = coefficients[used : used + count].reshape(inner.shape)
            tables.append(table)
            used += count
        return cls(terms, tables, coefficients[used:])


def look_up(table: np.ndarray, term: list[int], codes: np.ndarray, fits: int) -> np.ndarray:
    return table[..., :fits, :][tuple(codes[:, concept] for concept in term)]


def design(terms: list[list[int]], sizes: np.ndarray, sample: Sample) -> np.ndarray:
    """Return the design matrix: dummy columns for each term, then the context."""
    blocks = []
    for term in terms:
        block = np.ones((len(sample.codes), 1))
        for concept in term:
            own = one_hot(sample.codes[:, [concept]], sizes[[concept]])
            block = (block[:, :, None] * own[:, None, :]).reshape(len(block), -1)
        blocks.append(block)
    return np.hstack([*blocks, sample.context])


def one_hot(codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return a dummy column for each value of each concept but its first."""
    concept = np.repeat(np.arange(len(sizes)), sizes - 1)
    value = np.arange(len(concept)) - np.repeat(np.cumsum(sizes - 1) - sizes, sizes - 1)
    return (codes[:, concept] == value).astype(np.float64)
