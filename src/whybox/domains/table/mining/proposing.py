"""Propose rules: see which columns the model responds to, shuffle those, and fit rules to its answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from whybox.core.candidates import Candidates, Discovered, DiscoveryContext
from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.cells import Cells, labels_of
from whybox.domains.table.constraints import fit_constraints
from whybox.domains.table.mining.choosing import Choice, main_directions
from whybox.domains.table.mining.columns import column_of
from whybox.domains.table.mining.probes import Probes
from whybox.domains.table.mining.search import Binned
from whybox.domains.table.mining.wording import Rule
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.rules import Rules, coded_columns, fit_rules, shortened
from whybox.errors import WhyboxError
from whybox.io.frames import like
from whybox.randomness import torch_rng
from whybox.tags import stored

# An empty cell meets neither side of a cut. So few such rows, of all and of the rarer side, may change sides.
OF_ALL, OF_RARER = 0.01, 0.1


@stored("mined-rules")
@dataclass(frozen=True)
class MinedRules(Rules, Discovered[Rows]):
    descriptions: list[str]
    graded = True

    @property
    def stated(self) -> list[Concept]:
        return self.declared

    def keep(self, order: Sequence[int]) -> Self:
        return replace(super().keep(order), descriptions=[self.descriptions[at] for at in order])


def propose_rules(context: DiscoveryContext[Rows], skip: Collection[str] = ()) -> Candidates:
    """Only the constraints and the editor's donors come from the whole table, as they do for ConceptSCM."""
    if context.settings.regularizers:
        raise WhyboxError("Expected no regularizers for a table: they judge pictures. Leave them out.")
    table = context.inputs.original.frame
    coded = coded_columns(table, context.box, context.inputs.original.by_name)
    constraints = fit_constraints(shortened(table), context.settings.constraints, coded)
    cells = context.inputs.cells(Cells.of(table))
    rng = np.random.default_rng(int(torch.randint(2**31, (), generator=torch_rng())))
    probes = Probes(context, cells, constraints, rng)
    names = [name for name in labels_of(table) if cells.kind(name).name != "other" and name not in skip]
    rules = [trait(each, cells) for each in _mined(probes, probes.used(constraints.blocks(names)), coded)]
    concepts = {
        each.text: Concept(each.text, reason=each.words)
        for each in rules
        if np.ptp(Expression(each.text).holds(cells) * 1)
    }
    fitted = fit_rules(
        table,
        concepts,
        constraints,
        lambda rows: context.box.predict_proba(like(rows, context.inputs.original.source)),
        coded,
    )
    return Candidates(MinedRules(fitted.declared, fitted.editor, list(concepts)))


def _mined(probes: Probes, blocks: list[list[str]], coded: list[str]) -> list[Rule]:
    columns = [
        each for name in probes.columns(blocks) if (each := column_of(probes.cells, name, name in coded))
    ]
    if not columns:
        return []
    rows, linked = probes.shuffled(blocks)
    choice = Choice(Binned(columns, rows), main_directions(linked), probes.context.settings.concepts)
    return [each.rule for each in choice.rules()]


def trait(rule: Rule, cells: Cells) -> Rule:
    """The rule or its opposite: the one that denies less, and else the one that fewer rows have."""
    has, lacks = (Expression(each.text).holds(cells) for each in (rule, rule.opposite))
    if np.sum(has == lacks) > min(OF_ALL * len(has), OF_RARER * min(has.sum(), lacks.sum())):
        return rule
    sides = {rule: has.sum(), rule.opposite: lacks.sum()}
    return min(sides, key=lambda side: (sum(each.denies for each in side.conditions), sides[side]))
