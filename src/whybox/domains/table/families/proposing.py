"""Propose rules: see which columns the model responds to, shuffle those, and fit rules to its answers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch

from whybox.core.candidates import Candidates, Discovered, DiscoveryContext
from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.cells import Cells
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.declaring import Table
from whybox.domains.table.families.choosing import Choice, main_directions
from whybox.domains.table.families.probes import Probes
from whybox.domains.table.rules.binning import Binned, column_of
from whybox.domains.table.rules.conditions import Rule
from whybox.domains.table.rules.language import Expression
from whybox.errors import WhyboxError
from whybox.randomness import torch_rng
from whybox.tags import stored

# An empty cell meets neither side of a cut. Such rows may change sides, up to this share of the rarer one.
UNDECIDED = 0.05


@stored("mined-rules")
@dataclass(frozen=True)
class MinedRules(TableConcepts, Discovered[Rows]):
    """Discovered rules, each of which is described by its text."""

    graded = True

    @property
    def stated(self) -> list[Concept]:
        return [each for each in self.declared if each]

    @property
    def descriptions(self) -> list[str]:  # type: ignore[override]
        return [str(each.rule) for each in self.stated]


def propose_rules(context: DiscoveryContext[Rows], skip: Collection[str] = ()) -> Candidates:
    """Only the constraints and the editor's donors come from the whole table, as they do for ConceptSCM."""
    if context.settings.regularizers:
        raise WhyboxError("Expected no regularizers for a table: they judge pictures. Leave them out.")
    table = Table.of(context.inputs.original.source, context.box, declared=context.settings.constraints)
    cells, constraints = context.inputs.cells(Cells.of(table.frame)), table.constraints
    rng = np.random.default_rng(int(torch.randint(2**31, (), generator=torch_rng())))
    probes = Probes(context, cells, constraints, rng)
    blocks = probes.used(constraints.blocks(name for name in cells.plain if name not in skip))
    rules = [trait(each, cells) for each in _mined(probes, blocks)]
    varying = [each for each in rules if np.ptp(Expression(each.text).read(cells))]
    concepts = {each.text: Concept(each.text, reason=each.words) for each in varying}
    fitted = table.concepts(concepts, concepts).with_context(skip)
    return Candidates(MinedRules(fitted.declared, fitted.editor))


def _mined(probes: Probes, blocks: list[list[str]]) -> list[Rule]:
    if not (names := probes.columns(blocks)):
        return []
    rows, linked = probes.shuffled(blocks)
    target = main_directions(linked)
    binned = Binned([column_of(rows, name, target, probes.cells) for name in names])
    return [each.rule for each in Choice(binned, target, probes.context.settings.concepts).rules()]


def trait(rule: Rule, cells: Cells) -> Rule:
    """The rule or its opposite: the one that denies less, and else the one that fewer rows have."""
    has, lacks = (Expression(each.text).holds(cells) for each in (rule, rule.opposite))
    if np.sum(has == lacks) > UNDECIDED * min(has.sum(), lacks.sum()):
        return rule
    sides = {rule: has.sum(), rule.opposite: lacks.sum()}
    return min(sides, key=lambda side: (sum(each.denies for each in side.conditions), sides[side]))
