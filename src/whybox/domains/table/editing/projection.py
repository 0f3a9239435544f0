"""Project shifted rows onto the constraints: columns follow, and a shift that breaks one is shortened."""

from collections.abc import Sequence

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.constraints.fitted import ATTEMPTS
from whybox.domains.table.editing.following import Reader
from whybox.domains.table.editing.solving import solve
from whybox.domains.table.rules.language import Term


def project_onto_constraints(
    constraints: FittedConstraints, old: Cells, shifted: Cells, held: Sequence[tuple[Reader, np.ndarray]]
) -> tuple[Cells, list[str]]:
    """The rows, and the columns that may differ from `shifted`. Each rule is `held` in the rows marked."""
    aimed = new = constraints.follow(old, _with_sources_moved(constraints, old, shifted))
    columns = constraints.reach([*constraints.columns, *(name for each, _ in held for name in each.columns)])
    # Undoing one shift may call for undoing another, so the last step is taken twice.
    for share in [*np.linspace(1, 0, ATTEMPTS + 1)[1:], 0]:
        short: dict[str, np.ndarray] = {}
        for name, rows in _blamed(constraints, old, new, held):
            between = old[name]
            if share and name in constraints.ranges:
                between = constraints.ranges[name].snap(old[name] + share * (aimed[name] - old[name]))
                between = np.where(aimed.differs(old, [name]) & ~np.isnan(between), between, old[name])
            short[name] = np.where(rows, between, short.get(name, new[name]))
        if not short:
            return new, columns
        new = constraints.derive(new, new.put(short), short)
    kept = constraints.kept(new, old, columns)
    return new.put({name: np.where(kept, new[name], old[name]) for name in columns}), columns


def _with_sources_moved(constraints: FittedConstraints, old: Cells, new: Cells) -> Cells:
    """Where a derived column was shifted but none of its sources, move one source to that end."""
    for formula in constraints.formulas:
        sources, term = constraints.sources([formula.column]), Term(formula.expression.numbers, [], [])
        rows = new.differs(old, [formula.column]) & ~new.differs(old, sources)
        name = next((each for each in constraints.free(sources) if each in constraints.ranges), None)
        if name and rows.any():
            found = constraints.ranges[name].snap(solve(constraints, old, name, term, new[formula.column]))
            new = new.put({name: np.where(rows & ~np.isnan(found), found, new[name])})
    return new


def _blamed(
    constraints: FittedConstraints, old: Cells, new: Cells, held: Sequence[tuple[Reader, np.ndarray]]
) -> list[tuple[str, np.ndarray]]:
    """Each column that may have broken a constraint or turned a rule, and in which rows."""
    faults = [(law.columns, ~law.holds(new) & law.holds(old)) for law in constraints.laws]
    faults += [(constraints.free(e.columns), keep & (e.read(new) != e.read(old))) for e, keep in held]
    return [(n, rows) for own, rows in faults if rows.any() for e in constraints.blocks(own) for n in e]
