"""Find the freed columns that the model does not read, so that advice spends no time on them."""

from collections.abc import Callable

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.following import Following
from whybox.domains.table.rows import Rows
from whybox.maths.magnitudes import SINGLE_PRECISION, TRIALS


def unread_columns(
    rows: Rows, constraints: FittedConstraints, ask: Callable[[Rows], np.ndarray]
) -> list[str]:
    """Change many at once in some rows, and halve each group that the model notices."""
    blocks = constraints.blocks(
        name for name in constraints.declared.freed if name not in constraints.derived
    )
    if not blocks:
        return []
    cells, rng, tried = Cells.of(rows.frame), np.random.default_rng(0), dict[str, np.ndarray]()
    for block in blocks:
        # Every value gets the same chance, so that rare categories and a range's ends are tried too.
        donors = rng.permutation(np.resize(cells.commonest(block), TRIALS))
        tried |= {name: cells[name][donors] for name in block}
        if span := constraints.ranges.get(block[0]):
            tried[block[0]][::2] = span.snap(rng.permutation(np.linspace(span.low, span.high, TRIALS // 2)))
    hosts = rows.take(np.arange(TRIALS) % len(rows))
    old, before = hosts.cells(cells), ask(hosts)

    def unread(group: list[list[str]]) -> list[list[str]]:
        names = [name for block in group for name in block]
        new = constraints.follow(old, old.put({name: tried[name] for name in names}))
        following = Following(constraints, names, frozenset(constraints.context))
        after = ask(hosts.rewritten(following(old, new, np.arange(TRIALS)), following.columns))
        if np.allclose(after, before, rtol=SINGLE_PRECISION, atol=0):
            return group
        half = len(group) // 2
        found = unread(group[:half]) + unread(group[half:]) if half else []
        return [] if found == group else found  # its halves act only together

    return [name for block in unread(blocks) for name in block]
