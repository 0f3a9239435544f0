"""Propose families: see which columns the model reads, group them, and grade each group by its response."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from whybox.core.candidates import Candidates, DiscoveryContext
from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.cells import Cells
from whybox.domains.table.declaring import Table
from whybox.domains.table.families.concepts import Families, Family
from whybox.domains.table.families.grouping import (
    MOST_READ,
    Group,
    acting_together,
    can_divide,
    followers,
    grouped,
)
from whybox.domains.table.families.levels import Grading, graded
from whybox.domains.table.families.probes import Probes, Response
from whybox.domains.table.families.terms import OneHot, Ratio, Term, briefly, is_one_hot
from whybox.domains.table.rules.conditions import MOST_CONDITIONS, MOST_SEARCHED
from whybox.errors import WhyboxError
from whybox.maths.magnitudes import SAMPLE, TRIALS

MOST_FAMILIES = 12  # unless a number is asked for
WORTH, LEVEL_WORTH = 0.004, 0.0006  # of all that the model does: what earns a family or a level its place
# What a joined family's levels must explain, over what those of its parts do. Columns whose ratio or sum is
# read may just add up; those that interact must do more.
AS_ONE, BY_INTERACTION = 0.9, 1.1


class Graded(NamedTuple):
    group: Group
    grading: Grading


def propose_families(context: DiscoveryContext[Rows], skip: Collection[str] = ()) -> Candidates:
    """Only the constraints and the editor's donors come from the whole table, as they do for ConceptSCM."""
    if context.settings.regularizers:
        raise WhyboxError("Expected no regularizers for a table: they judge pictures. Leave them out.")
    table = Table.of(context.inputs.original.source, context.box, declared=context.settings.constraints)
    whole, constraints = Cells.of(table.frame), table.constraints
    cells = context.inputs.cells(whole)
    probes = Probes(context, cells, constraints, np.random.default_rng(context.seed))
    blocks = constraints.blocks(name for name in cells.plain if name not in skip)
    # Of a model that samples, only the trials can tell a small effect from none.
    wanted = max(context.settings.concepts or 0, MOST_SEARCHED * context.is_noisy)
    search = FamilySearch(probes, whole, grouped(probes.singly(blocks), cells))
    found = sorted(search.run(wanted), key=lambda each: -each.grading.explained)
    least = WORTH * sum(each.grading.explained for each in found)
    count = max(wanted, min(sum(each.grading.explained > least for each in found), MOST_FAMILIES))
    chosen = [each for each in found if each.grading.terms][:count]
    taken = {name for group, _ in found for each in group for name in each.block}
    spare = [name for block in blocks for name in block if name not in taken]
    members = followers([each.group for each in chosen], spare, cells)
    described = [*map(search.described, chosen, members)]
    concepts = {f"c{at}": concept for at, (concept, _) in enumerate(described)}
    fitted = table.concepts(concepts, concepts).with_context(skip)
    families = Families(fitted.declared, fitted.editor, families=[family for _, family in described])
    return Candidates(families, budget=3 * SAMPLE)


@dataclass(frozen=True)
class FamilySearch:
    probes: Probes
    table: Cells  # all the fit's rows
    groups: list[Group]

    def run(self, count: int) -> list[Graded]:
        """Grade the strongest groups. Join some if the levels of all together name each, and lose nothing."""
        further = filter(self._may_matter, self.groups[count:MOST_SEARCHED])
        found = self._graded([*self.groups[:count], *further])
        groups = [] if self.probes.context.is_noisy else [each.group for each in found]
        for names, by_one_term in acting_together(groups, self.probes):
            parts = [e for e in found if any(set(names) & set(each.block) for each in e.group)]
            group = sorted((each for part in parts for each in part.group), key=lambda e: -e.strength)
            if len(parts) < 2 or len(group) > MOST_READ:
                continue
            (joined,) = self._graded([group])
            blocks = self.probes.constraints.blocks
            named = [{n for block in blocks(term.columns) for n in block} for term in joined.grading.terms]
            has_all = any(map(set(names).issubset, named if by_one_term else [set().union(*named)]))
            least = (AS_ONE if by_one_term else BY_INTERACTION) * sum(e.grading.explained for e in parts)
            if has_all and joined.grading.explained > least:
                found = [*(each for each in found if all(each is not part for part in parts)), joined]
        return found

    def described(self, found: Graded, members: list[str]) -> tuple[Concept, Family]:
        """The concept as a user would declare it, and what else is known of it."""
        group, grading = found
        ruled = [name for term in grading.terms for name in term.columns]
        covered = self.probes.constraints.reach(ruled)
        unnamed = [each.read[0] for each in group if each.block[0] not in covered]
        names = dict.fromkeys([*(term.label for term in grading.terms), *map(self._label, unnamed)])
        change = [*(name for each in group for name in each.block), *members]
        reads = list(dict.fromkeys([*ruled, *(name for each in group for name in each.read)]))
        unforeseen = [rule for term in grading.terms for rule in term.unforeseen()]
        concept = Concept(levels=grading.levels, change=change, title=briefly(list(names), "and"))
        return concept, Family(reads, unforeseen)

    def _may_matter(self, group: Group) -> bool:
        """Near-copies move the answer together by up to the sum of what each does."""
        return sum(each.strength**0.5 for each in group) ** 2 > WORTH / 2 * self._total

    def _graded(self, groups: Sequence[Group]) -> list[Graded]:
        """A weaker group gets fewer donors."""
        most = TRIALS if self.probes.context.is_noisy else SAMPLE
        shares = np.array([sum(each.strength for each in group) for group in groups]) / self._total
        counts = (SAMPLE * np.sqrt(shares * MOST_CONDITIONS)).clip(TRIALS, most).astype(int).tolist()
        responses = self.probes.responses([[each.block for each in group] for group in groups], counts)
        least, pairs = LEVEL_WORTH * self._total, zip(groups, responses, strict=True)
        return [Graded(group, graded(self._terms(group, each), each, least)) for group, each in pairs]

    def _terms(self, group: Group, response: Response) -> list[Term]:
        """The columns that are read, and the ratios of the strongest amounts."""
        cells, constraints, terms = response.donors, self.probes.constraints, list[Term]()
        own, group = {name for each in group for name in each.block}, group[:MOST_READ]
        hot = [e.read for e in group if e.read[2:] and is_one_hot(cells, e.read)]
        for name in dict.fromkeys(name for each in group if each.read not in hot for name in each.read):
            if own.issuperset(constraints.sources([name])):
                entry, codes = constraints.dictionary[name], constraints.codes.get(name, [])
                terms.append(Term.of(cells, self.table, name, self._label(name), entry, codes))
        plain = [term for term in terms if not term.values and term.columns[0] in own]
        amounts = [term for term in plain if can_divide(cells, term.columns[0])]
        ratios = [Ratio.between(cells, *pair) for pair in combinations(amounts[: MOST_CONDITIONS + 1], 2)]
        return [*terms, *(OneHot.group(cells, self.table, names) for names in hot), *ratios]

    def _label(self, name: str) -> str:
        return self.probes.constraints.dictionary.label(self.table.labels[name])

    @cached_property
    def _total(self) -> float:
        return sum(each.strength for group in self.groups for each in group) or 1.0
