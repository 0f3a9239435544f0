"""Checking declared constraints against a table, and detecting the rest."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from whybox.core.declared import Constraints
from whybox.core.features import MOST_LEVELS
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints.arithmetic import find_formulas
from whybox.domains.table.constraints.codes import special_codes
from whybox.domains.table.constraints.fitted import FittedConstraints, Law, Requirement
from whybox.domains.table.constraints.formulas import Formula
from whybox.domains.table.constraints.near import find_near_relations
from whybox.domains.table.constraints.pairs import Pairs
from whybox.domains.table.constraints.patterns import find_orderings, find_ties, narrowed
from whybox.domains.table.constraints.ranges import ValueRange
from whybox.domains.table.constraints.ties import Tie
from whybox.errors import WhyboxError, warn


def fit_constraints(frame: pd.DataFrame, declared: Constraints | None = None) -> FittedConstraints:
    """Check the declared constraints against this table, and add those that it shows."""
    if not isinstance(declared, Constraints | None):
        raise WhyboxError(f"Expected constraints to be a whybox.Constraints, got {type(declared).__name__}.")
    declared, cells = declared or Constraints(), Cells.of(frame)
    _check_columns(declared, cells)
    formulas = _in_order([Formula.of(name, text, cells) for name, text in declared.derived.items()])
    ties = [Tie.one_hot(cells, list(group)) for group in declared.one_hot]
    given = FittedConstraints(declared, formulas, ties, [Requirement(text) for text in declared.require])
    for law in list[Law]([*formulas, *ties, *given.requirements]):
        _check_rows(law, cells)
    distinct = _distinct(cells) if declared.detect else cells
    found = _with_detected(given, distinct) if declared.detect else given
    tied = {name for tie in found.ties for name in tie.columns}
    continuous = [name for name in cells.plain if name not in tied and cells.is_amount(name, MOST_LEVELS)]
    numbers = [
        name for name in cells.plain if cells.kind(name).name == "number" and cells.kind(name).measured
    ]
    codes = {name: own for name in numbers if (own := special_codes(cells[name], given.dictionary[name]))}
    found = replace(found, codes=codes)
    continuous = [name for name in continuous if name in codes or not found.dictionary[name].special]
    ranges = {
        name: ValueRange.of(cells, name, found.dictionary[name])
        for name in [*continuous, *sorted(found.derived)]
    }
    if declared.detect:
        near = find_near_relations(
            distinct.sample(), [n for n in cells.plain if n not in found.derived], codes
        )
        found = replace(found, near=near, pairs=find_pairs(distinct, found))
    return replace(found, detected=[e for e in found.sentences if e not in given.sentences], ranges=ranges)


def find_pairs(cells: Cells, constraints: FittedConstraints) -> Pairs:
    blocks = constraints.blocks(name for name in cells.plain if name not in constraints.derived)
    return Pairs.of(cells, blocks + [[each.column] for each in constraints.formulas], constraints.codes)


def _with_detected(given: FittedConstraints, cells: Cells) -> FittedConstraints:
    amounts = narrowed(cells, [name for name in cells.plain if cells.kind(name).measured])
    numbers = [name for name in amounts if cells.kind(name).name != "date"]
    formulas = _in_order(given.formulas + find_formulas(cells, numbers, given.formulas))
    derived, grouped = {each.column for each in formulas}, {n for tie in given.ties for n in tie.columns}
    ties = given.ties + find_ties(cells, [name for name in cells.plain if name not in derived | grouped])
    orderings = [] if given.requirements else find_orderings(cells, [n for n in amounts if n not in derived])
    untied = [e for e in map(Requirement, orderings) if not any({*e.columns} <= {*t.columns} for t in ties)]
    return replace(given, formulas=formulas, ties=ties, requirements=given.requirements + untied)


def _distinct(cells: Cells) -> Cells:
    """Without repeated rows, which are no further evidence, unless no column has many values."""
    probe = cells.sample()
    if not (amounts := [name for name in cells.plain if probe.is_amount(name, MOST_LEVELS)]):
        return cells
    alike = np.flatnonzero(pd.Index(cells.codes(amounts[:4])).duplicated(keep=False))  # a quick first sieve
    repeats = alike[pd.Index(cells.take(alike).codes(cells.plain)).duplicated()]
    return cells.take(np.delete(np.arange(cells.size), repeats)) if len(repeats) else cells


def _check_columns(declared: Constraints, cells: Cells) -> None:
    grouped = [name for group in declared.one_hot for name in group]
    for name in (*declared.fixed, *declared.freed, *declared.columns):
        cells.kind(name)  # refuses a column that the table lacks
    for name, entry in declared.columns.items():
        if entry.range and cells.kind(name).name != "number":
            raise WhyboxError(f"Expected numbers in {name!r}, as it has a range. Leave the range out.")
        if entry.label and [each.label for each in declared.columns.values()].count(entry.label) > 1:
            raise WhyboxError(f"Two columns have the label {entry.label!r}. Give each a label of its own.")
    for name in (*declared.derived, *grouped):
        if cells.kind(name).name not in ("number", "flag"):
            raise WhyboxError(f"Expected numbers in {name!r}, as it is derived or in a one-hot group.")
        if [*declared.derived, *grouped].count(name) > 1:
            raise WhyboxError(f"Expected {name!r} to be derived or in one one-hot group, but it is in two.")
    for name in (*declared.only_up, *declared.only_down):
        if not cells.kind(name).numeric and not cells.kind(name).order:
            raise WhyboxError(f"Expected {name!r} to have an order, to move one way. List it in may_change.")


def _check_rows(law: Law, cells: Cells) -> None:
    broken = int((~law.holds(cells)).sum())
    message = f"{broken:,} of the table's {cells.size:,} rows break the constraint that {law.sentence}."
    if broken > cells.size / 2:
        raise WhyboxError(f"{message} Correct it, or leave it out.")
    if broken:
        warn(f"{message} No edit makes another row break it.")


def _in_order(formulas: list[Formula]) -> list[Formula]:
    by_column = {each.column: each for each in formulas}
    try:
        order = TopologicalSorter({each.column: each.expression.columns for each in formulas}).static_order()
        return [by_column[name] for name in order if name in by_column]
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise WhyboxError(f"Derived columns come from each other: {cycle}. Leave one formula out.") from error
