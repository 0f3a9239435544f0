"""Each concept's cells in some real rows: lend them to other rows, and say how those differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from whybox.core.candidates import Discovered
from whybox.core.declared import Concept
from whybox.core.parsing import quoted
from whybox.core.peers import Cohort
from whybox.domains.table.advice.facts import Distribution
from whybox.domains.table.advice.lending import Lender
from whybox.domains.table.association import bins_of
from whybox.domains.table.cells import Cells, excerpt
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.constraints.pairs import Pairs
from whybox.domains.table.editing.following import Following
from whybox.domains.table.identifiers import is_identifier
from whybox.domains.table.places import Columns
from whybox.domains.table.prose import holds_words
from whybox.domains.table.rows import Rows
from whybox.domains.table.rules.language import Expression
from whybox.engine.fit import Fit
from whybox.engine.query import Query
from whybox.outputs.numbers import MOST_LISTED
from whybox.results.reasons import Fact
from whybox.tags import stored

DONORS = 16  # each costs a query for every row and concept
SECOND = 0.5  # of the first part's shortfall: what another needs in order to be named beside it


@stored("table-cohort")
@dataclass(frozen=True, eq=False)
class TableCohort(Cohort):
    table: pd.DataFrame
    moved: list[str]  # the columns that a donor lends
    firm: list[str] | None  # those that do not follow, as the other concepts' own; None for all
    terms: list[str]  # the columns and formulas that the rules compare, as rules spell them; then the others
    parts: int  # so many of them, the first, may be named as a reason
    rules: list[str]
    amounts: list[str]  # the columns whose cells have an order
    picks: np.ndarray  # the rows that are the donors
    weights: np.ndarray
    values: np.ndarray

    @staticmethod
    def lend(
        inputs: Rows, constraints: Any, cohorts: Sequence[Any], donors: np.ndarray, parts: np.ndarray
    ) -> tuple[Rows, np.ndarray, np.ndarray]:
        used = np.flatnonzero((donors >= 0).any(axis=0)).tolist()
        lent = [(cohorts[k]._under(constraints)[0], np.flatnonzero(donors[:, k] >= 0)) for k in used]
        new = (old := inputs.cells(cohorts[used[0]].kinds)).put({})
        possible, laws = np.ones(old.size, dtype=bool), lent[0][0].constraints
        for k, (lender, at) in zip(used, lent, strict=True):
            cells, own = lender.lent(new.take(at), cohorts[k].picks[donors[at, k]], parts[at])
            new, possible[at] = old.put(new.arrays | new.put(cells, at).arrays), possible[at] & own
        changed = (
            new.differs(old, {name for lender, _ in lent for name in lender.following.moved}) | ~possible
        )
        new, reach = laws.follow(old, new), [name for lender, _ in lent for name in lender.following.columns]
        possible &= laws.kept(new, old, reach)
        for lender, at in lent:
            new = lender.following(old, new, at[possible[at]])
        return inputs.rewritten(new, reach), changed, possible

    def facts(self, inputs: Rows, constraints: Any, gains: np.ndarray | None = None) -> list[list[Fact]]:
        cells, picks = inputs.cells(self.kinds), self.picks.tolist()
        parts = self._under(constraints)[1][: None if gains is None else self.parts]
        values, found = [each.read(cells) for each in parts], []
        for row in range(cells.size):
            sides = dict.fromkeys(range(len(parts)))
            if gains is not None:
                weighed = (gains[row] * self.weights).tolist()
                best = [parts[at].heaviest(values[at][row], picks, weighed[at]) for at in sides]
                first, *others = sorted(sides, key=lambda at: -best[at][1])[:2]
                named = [first, *(at for at in others if best[at][1] > max(SECOND * best[first][1], 0))]
                sides = {at: best[at][0] for at in named}
            found.append([parts[at].fact(cells, row, values[at][row], side) for at, side in sides.items()])
        return found

    @cached_property
    def kinds(self) -> Cells:
        return Cells.of(self.table)

    def _under(self, constraints: FittedConstraints) -> tuple[Lender, list[Distribution]]:
        """Made once, since a fit has one set of constraints. An edit that is only scored needs no level."""
        if not self._made:
            terms, cells = [Expression(each).term for each in self.terms], self.kinds
            laws = replace(constraints, levels=[])
            laws = replace(laws, near=[], pairs=Pairs()) if self.firm is None else laws
            following = Following(laws, self.moved, frozenset(self.firm or ()))
            lender = Lender(following, cells, terms, [*map(Expression, self.rules)], self.amounts)
            self._made.append(
                (lender, [Distribution(e, cells, self.amounts, constraints.dictionary) for e in terms])
            )
        return self._made[0]

    @cached_property
    def _made(self) -> list[Any]:
        return []


def cohorts_of(fit: Fit, query: Query) -> list[Cohort | None]:
    """For each concept that has columns of its own: not one that a classifier reads, nor one of words."""
    constraints, homes = fit.constraints, dict[int, list[str]]()
    for k, concept in enumerate(fit.declared):
        if fit.concepts.literal[k] or (concept and concept.change):
            place = fit.concepts.locate(query.inputs.take(np.arange(1)), query.codes[:1], k)
            if isinstance(place, Columns):
                stated = concept and (concept.change or concept.columns)
                homes[k] = list(stated or sorted({*map(str, place.own)} - constraints.derived))
    ruled = constraints.sources(name for each in fit.declared if each for name in each.columns)
    firm = sorted({*constraints.context, *ruled}.union(*homes.values()))
    reads = fit.concepts.reads if isinstance(fit.concepts, Discovered) else {}
    found: list[Cohort | None] = [None] * len(fit.declared)
    for k, home in homes.items():
        # A discovery knows which columns are read. No other would change an answer.
        own, stays = (reads[k], None) if k in reads else (home, firm)
        found[k] = _cohort(
            query.inputs, query.codes[:, k], fit.declared[k] or Concept(), own, stays, constraints
        )
    return found


def _cohort(
    rows: Any,
    codes: np.ndarray,
    concept: Concept,
    own: list[str],
    firm: list[str] | None,
    constraints: FittedConstraints,
) -> TableCohort | None:
    """None for a concept that lives in identifiers, which a run must not quote."""
    cells, whole, features = Cells.of(rows.frame), Cells.of(rows.original.frame), rows.original.features
    moved = [name for block in constraints.blocks(constraints.free(own)) for name in block]
    names = list(dict.fromkeys([*concept.columns, *moved]))
    columns = [rows.original.frame[cells.labels[name]] for name in names]
    if not moved or any(holds_words(each) and is_identifier(each) for each in columns):
        return None
    terms = [term.text(quoted) for rule in concept.rules for term in Expression(rule).terms(cells)]
    covered = constraints.reach(concept.columns)
    parts = list(dict.fromkeys([*terms, *(quoted(name) for name in moved if name not in covered)]))
    table = excerpt(rows.frame, np.arange(len(rows)), names)
    order = np.argsort([ascii(each) for each in table.itertuples(index=False, name=None)], kind="stable")
    table, codes = table.iloc[order].reset_index(drop=True), codes[order]
    coded = {str(features.name(at)) for at in np.flatnonzero(features.trait("kind") == "category")}
    coded |= {name for name in names if constraints.dictionary[name].special} - constraints.codes.keys()
    amounts = [name for name in names if whole.is_amount(name) and name not in coded]
    named = parts[: max(len({*terms}), MOST_LISTED) if terms else None]  # a family lists its strongest first
    said = {part: Expression(part).term(Cells.of(table)) for part in named}
    frame = pd.DataFrame({name: pd.Series(e, dtype=e.dtype) for name, e in (said | {"": codes}).items()})
    picks, weights = _representatives(Cells.of(frame))
    return TableCohort(
        table, moved, firm, parts, len(named), list(concept.rules), amounts, picks, weights, codes[picks]
    )


def _representatives(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Rows with weights: every distinct one if they are few, or else those that herding picks.

    Each pick brings the picks' distribution of every column nearest to that of all rows (Chen, Welling and
    Smola, 2010). A mean over 16 then errs by about 0.04 standard deviations; over 16 random rows, by 0.25.
    """
    _, first, counts = np.unique(cells.codes(cells.labels), return_index=True, return_counts=True)
    if len(first) <= DONORS:
        return first, counts / cells.size
    steps, columns = np.linspace(0, 1, 2 * DONORS + 1), []
    for name in cells.labels:
        ranks = pd.Series(cells[name]).rank(pct=True).to_numpy() if cells.is_amount(name) else None
        columns += [pd.get_dummies(bins_of(cells, name))] if ranks is None else [ranks[:, None] > steps]
    traits, picks = np.hstack(columns) - np.hstack(columns).mean(axis=0), list[int]()
    for _ in range(2 * DONORS):  # in a second round, each is picked again
        picks = picks[1 - DONORS :]
        picks.append(int(np.square(traits + traits[picks].sum(axis=0)).sum(axis=1).argmin()))
    rows = np.unique(picks)
    weights = nnls(np.vstack([traits[rows].T, np.ones(len(rows))]), np.append(0 * traits[0], 1))[0]
    return rows, weights / weights.sum()
