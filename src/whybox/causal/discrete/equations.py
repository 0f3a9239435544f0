"""The graph's equations, and the outcomes that they give an intervention, whatever the row's own score."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import networkx as nx
import numpy as np
from scipy.special import stdtrit

from whybox.causal.discrete.mechanisms import Mechanism, fit_mechanism
from whybox.causal.discrete.outcome import fit_expectation, fit_outcome
from whybox.causal.discrete.propagation import MOST_BRANCHES, Branches, propagate, sample_paths
from whybox.engine.causal import Outcomes
from whybox.engine.engine import single_changes
from whybox.maths.additive import Additive, Sample, look_up
from whybox.maths.graph import SCORE
from whybox.maths.hashing import distinct, mix, row_keys
from whybox.maths.magnitudes import COVERAGE
from whybox.tags import stored

MOST_TABLED_PATTERNS = 2048  # up to here every single change is worked out once, in under a second
CHANCES_AT_ONCE = 2**23  # branches × values × fits; some ten arrays of this size are alive together
MOST_STEPS = 20_000  # of branches through mechanisms, for a change of each concept: a tenth of a second
PATHS, FITS_IF_DRAWN = 11, 11  # a prime, so that every stride through the noise meets each stratum
MOST_EXPECTATION_CELLS = 2000  # Newton's method is cubic in these


@stored("equations")
@dataclass(frozen=True)
class Equations:
    sizes: np.ndarray
    mechanisms: list[Mechanism]
    equivalent_dags: list[list[Mechanism]]  # those of other graphs that the data allow
    outcome: Additive
    expectation: Additive | None  # a second reading of mean effects, to see how far the first can be off
    paths: int = 0  # patterns drawn for a question, in a graph that is too large to follow them all

    @property
    def quantile(self) -> float:
        return float(stdtrit(self.outcome.fits - 2, (1 + COVERAGE) / 2))

    @cached_property
    def reach(self) -> np.ndarray:
        """Concepts × concepts: the concept itself, and those below it in any of the graphs."""
        reach = np.eye(len(self.sizes), dtype=bool)
        for mechanisms in (self.mechanisms, *self.equivalent_dags):
            own = np.eye(len(self.sizes), dtype=bool)
            for each in mechanisms:
                own[:, each.concept] |= own[:, each.parents].any(axis=1)
            reach |= own
        return reach

    @cached_property
    def _blanket(self) -> np.ndarray:
        """The concepts whose values matter when one is set. Rows that agree on those share their work."""
        needs = np.eye(len(self.sizes), dtype=bool)
        for term in self.outcome.terms:
            needs[np.ix_(term, term)] = True
        blanket = self.reach @ needs
        for each in (mechanism for graph in (self.mechanisms, *self.equivalent_dags) for mechanism in graph):
            reaching = np.flatnonzero(self.reach[:, each.parents].any(axis=1))
            blanket[np.ix_(reaching, np.array(each.parents, dtype=int))] = True
        return blanket.astype(np.float32)

    @cached_property
    def point(self) -> "Equations":
        """The same without bootstraps and equivalent DAGs, for questions that need no interval."""
        outcome = replace(self.outcome, slopes=self.outcome.slopes[:, :1])
        return replace(self, outcome=outcome, equivalent_dags=[])

    def keys(self, codes: np.ndarray, do: np.ndarray, context: np.ndarray) -> np.ndarray:
        matters = (do >= 0).astype(np.float32) @ self._blanket > 0
        keys = mix(row_keys(codes * matters)) + row_keys(do)
        return mix(keys) + row_keys(context) if context.shape[1] else keys

    def outcomes(self, codes: np.ndarray, do: np.ndarray, context: np.ndarray) -> tuple[Outcomes, np.ndarray]:
        """The outcomes, and each row's question among them."""
        keys = self.keys(codes, do, context)
        if self._single_changes is not None:
            known, outcomes = self._single_changes
            places = np.searchsorted(known, keys).clip(max=len(known) - 1)
            if np.array_equal(known[places], keys):
                return outcomes, places
        holders, places = distinct(keys)
        return self._work_out(codes[holders], do[holders], context[holders], keys[holders]), places

    @property
    def at_once(self) -> int:
        """How many questions can be worked out together in bounded memory."""
        widest = max(self.sizes.max(), self.outcome.slopes.shape[2])
        return max(
            1, CHANCES_AT_ONCE // (MOST_BRANCHES * widest * max(self.outcome.fits, len(self.sizes) // 4))
        )

    def branches(self, mechanisms: list[Mechanism], *questions: np.ndarray, fits: int) -> Branches:
        """The patterns that the questions (codes, do, context and keys) lead to."""
        codes, do, context, keys = questions
        if self.paths:
            return sample_paths(mechanisms, codes, do, context, keys, fits, self.paths)
        return propagate(mechanisms, codes, do, context, keys, fits)

    def shifts(self, codes: np.ndarray, branches: Branches) -> np.ndarray:
        """Branches × fits × classes."""
        return self._shifts(codes, branches)[0]

    @cached_property
    def _single_changes(self) -> tuple[np.ndarray, Outcomes] | None:
        """The keys and outcomes of every single change of every pattern, worked out once if they are few."""
        if len(self.outcome.slopes) or not 1 < np.prod(self.sizes, dtype=float) <= MOST_TABLED_PATTERNS:
            return None
        patterns = np.indices(self.sizes.tolist(), dtype=np.int8).reshape(len(self.sizes), -1).T
        row, _, do = single_changes(patterns, self.sizes)
        context = np.zeros((len(row), 0))
        keys, holders = np.unique(self.keys(patterns[row], do, context), return_index=True)
        return keys, self._work_out(patterns[row[holders]], do[holders], context[holders], keys)

    def _work_out(self, codes: np.ndarray, do: np.ndarray, context: np.ndarray, keys: np.ndarray) -> Outcomes:
        parts = [
            self._with_spread(*(each[start : start + self.at_once] for each in (codes, do, context, keys)))
            for start in range(0, max(len(codes), 1), self.at_once)
        ]
        return Outcomes(
            *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Outcomes))
        )

    def _with_spread(
        self, codes: np.ndarray, do: np.ndarray, context: np.ndarray, keys: np.ndarray
    ) -> Outcomes:
        branches = self.branches(self.mechanisms, codes, do, context, keys, fits=self.outcome.fits)
        shifts, shares = self._shifts(codes, branches)
        means = branches.total(branches.weights[:, :, None] * shifts)
        low, high = np.zeros((2, *means[:, 0].shape))
        for mechanisms in self.equivalent_dags:
            other = self.branches(mechanisms, codes, do, context, keys, fits=1)
            gap = other.total(other.weights * self.shifts(codes, other)[:, 0]) - means[:, 0]
            low, high = np.minimum(low, gap), np.maximum(high, gap)
        variance = means[:, 1:].var(axis=1, ddof=1) if self.outcome.fits > 1 else 0.0
        if self.paths:  # the mean of a few draws has an error of its own
            variance += shifts[:, 0].reshape(-1, self.paths, shifts.shape[2]).var(axis=1, ddof=1) / self.paths
        spread = self.quantile * np.sqrt(variance) if self.outcome.fits > 1 else 0.0
        shares = np.abs(branches.total(branches.weights[:, :1, None] * shares)).sum(axis=2)
        indirect = shares * (do < 0)
        kept = branches.weights[:, 0] > 0
        source, new = branches.source[kept], branches.codes[kept]
        return Outcomes(
            counts=np.bincount(source, minlength=len(codes)),
            changes=np.where(new != codes[source], new, np.int8(-1)),
            weights=branches.weights[kept, 0],
            shifts=shifts[kept, 0],
            low=low - spread,
            high=high + spread,
            mediator=indirect.argmax(axis=1),
            proportion_mediated=indirect.sum(axis=1) / (shares.sum(axis=1) + 1e-12),
        )

    def _shifts(self, codes: np.ndarray, branches: Branches) -> tuple[np.ndarray, np.ndarray]:
        """The change in g, and its split among the changed concepts (branches × concepts × classes)."""
        old, new, fits = codes[branches.source], branches.codes, branches.weights.shape[1]
        changed, classes = old != new, self.outcome.slopes.shape[2]
        concepts, _, steps = self.outcome.binary
        if concepts:
            moves, table = (new - old).astype(float), np.zeros((old.shape[1], fits, classes))
            table[concepts] = steps[:, :fits]
            shifts, shares = np.tensordot(moves, table, 1), np.einsum("bk,kc->bkc", moves, table[:, 0])
        else:
            shifts, shares = np.zeros((len(old), fits, classes)), np.zeros((*old.shape, classes))
        for term, table in self.outcome.others[1:]:
            rows = np.flatnonzero(changed[:, term].any(axis=1))
            own, axes = (rows[:, None], term), list(range(len(term)))
            step = look_up(table, axes, new[own], fits) - look_up(table, axes, old[own], fits)
            shifts[rows] += step
            owners = changed[own]
            shares[own] += (owners / owners.sum(axis=1, keepdims=True))[:, :, None] * step[:, :1]
        return shifts, shares


def fit_equations(
    graph: nx.DiGraph,
    equivalent_dags: Sequence[nx.DiGraph],
    names: list[str],
    sizes: np.ndarray,
    samples: Sequence[Sample],
    scores: np.ndarray | None,  # if they are the shares of classes
    linked: np.ndarray,
) -> Equations:
    def parents(each: nx.DiGraph, node: str) -> list[int]:
        return sorted(names.index(parent) for parent in each.predecessors(node))

    def mechanisms(each: nx.DiGraph, used: Sequence[Sample]) -> list[Mechanism]:
        # By position, not by the order in which the edges were given, so that equal graphs give equal fits.
        order = nx.lexicographical_topological_sort(each, key=[*names, SCORE].index)
        nodes = [node for node in order if node != SCORE and each.in_degree(node)]
        return [fit_mechanism(names.index(node), parents(each, node), sizes, used) for node in nodes]

    paths = PATHS if _steps(graph, names, sizes) > MOST_STEPS else 0
    samples = samples[:FITS_IF_DRAWN] if paths else samples
    outcome = fit_outcome(parents(graph, SCORE), sizes, samples, linked)
    small = sum(each[..., 0, 1:].size for each in outcome.tables) <= MOST_EXPECTATION_CELLS
    expectation = (
        fit_expectation(outcome.terms, sizes, samples[0], scores) if small and scores is not None else None
    )
    others = [mechanisms(each, samples[:1]) for each in equivalent_dags]
    return Equations(sizes, mechanisms(graph, samples), others, outcome, expectation, paths)


def _steps(graph: nx.DiGraph, names: list[str], sizes: np.ndarray) -> float:
    """Estimate the work of following every pattern that one row's single changes lead to."""
    below = [sizes[[names.index(each) for each in nx.descendants(graph, name) - {SCORE}]] for name in names]
    return sum(len(each) * min(np.prod(each, dtype=float), MOST_BRANCHES) for each in below)
