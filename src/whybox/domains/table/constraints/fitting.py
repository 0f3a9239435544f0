"""Checking declared constraints against a table, and detecting the rest."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from whybox.core.declared import Constraints
from whybox.core.features import MOST_LEVELS
from whybox.domains.table.cells import Cells, labels_of
from whybox.domains.table.constraints.arithmetic import find_formulas
from whybox.domains.table.constraints.fitted import FittedConstraints, Law, Requirement
from whybox.domains.table.constraints.formulas import Formula
from whybox.domains.table.constraints.patterns import find_orderings, find_ties, narrowed
from whybox.domains.table.constraints.ranges import ValueRange
from whybox.domains.table.constraints.ties import Tie
from whybox.errors import WhyboxError, absent, warn


def fit_constraints(frame: pd.DataFrame, declared: Constraints | None = None) -> FittedConstraints:
    """The constraints of this table."""
    if not isinstance(declared, Constraints | None):
        raise WhyboxError(f"Expected constraints to be a whybox.Constraints, got {type(declared).__name__}.")
    declared, cells = declared or Constraints(), Cells.of(frame)
    _check_columns(declared, cells, labels_of(frame))
    formulas = [Formula.of(name, text, cells) for name, text in declared.derived.items()]
    ties = [Tie.one_hot(cells, list(group)) for group in declared.one_hot]
    requirements = [Requirement(text) for text in declared.require]
    names, whole = cells.plain, cells
    plain = [name for name in names if cells.kind(name).measured]
    given: list[Law] = [*_in_order(formulas), *ties, *requirements]
    for law in given:
        _check_rows(law, cells)
    if declared.detect:
        cells = _distinct(cells, names)
        amounts = narrowed(cells, plain)
        formulas += find_formulas(cells, [n for n in amounts if cells.kind(n).name != "date"], formulas)
        derived, grouped = {each.column for each in formulas}, {n for tie in ties for n in tie.columns}
        ties += find_ties(cells, [name for name in names if name not in derived | grouped])
        if not requirements:
            orderings = map(
                Requirement, find_orderings(cells, [name for name in amounts if name not in derived])
            )
            requirements = [
                e for e in orderings if not any(set(e.columns) <= set(tie.columns) for tie in ties)
            ]
    known = {law.sentence for law in given}
    laws: list[Law] = [*formulas, *ties, *requirements]
    detected = [law.sentence for law in laws if law.sentence not in known]
    derived, tied = {each.column for each in formulas}, {name for tie in ties for name in tie.columns}
    continuous = [name for name in plain if name not in tied and whole.is_amount(name, MOST_LEVELS)]
    ranges = {name: ValueRange.of(whole, name) for name in [*continuous, *sorted(derived)]}
    return FittedConstraints(declared, _in_order(formulas), ties, requirements, detected, [], ranges)


def _distinct(cells: Cells, names: list[str]) -> Cells:
    """Without repeated rows, which are no further evidence, unless no column has many values."""
    probe = cells.sample()
    if not any(probe.is_amount(name, MOST_LEVELS) for name in names):
        return cells
    rows = np.flatnonzero(~pd.Index(cells.codes(names)).duplicated())
    return cells if len(rows) == cells.size else cells.take(rows)


def _check_columns(declared: Constraints, cells: Cells, held: Collection[str]) -> None:
    grouped = [name for group in declared.one_hot for name in group]
    for name in (*declared.derived, *grouped, *declared.fixed, *declared.freed):
        if name not in held:
            raise absent("column", name, held)
    for name in (*declared.derived, *grouped):
        if cells.kind(name).name not in ("number", "flag"):
            raise WhyboxError(f"Expected numbers in {name!r}, as it is derived or in a one-hot group.")
        if [*declared.derived, *grouped].count(name) > 1:
            raise WhyboxError(f"Expected {name!r} to be derived or in one one-hot group, but it is in two.")
    for name in (*declared.only_up, *declared.only_down):
        if not cells.kind(name).numeric and not cells.kind(name).order:
            raise WhyboxError(
                f"Expected {name!r} to have an order, as it may move only one way. List it in may_change."
            )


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
        raise WhyboxError(
            f"Derived columns come from each other: {' → '.join(error.args[1])}. Leave one formula out."
        ) from error
