"""What the trials say of parts and phrases: `removals_`, the shortcuts among them, and `ignored_`."""

import numpy as np
import pandas as pd

from whybox.core.candidates import Removable
from whybox.discovery.trials import Trial, sign_test
from whybox.maths.sequential import LEVEL, UNDECIDED
from whybox.results import Ignored

COLUMNS = ["flow", "share", "goes_with", "changed", "control", "added", "area", "q_value", "worth_a_look"]
MOST_IGNORED = 8


def removals(concepts: Removable, kept: list[Trial]) -> pd.DataFrame:
    """A line for each concept. `goes_with` is the position of a class, or -1."""
    lines = []
    for trial in kept:
        query, rows, converted = trial.engine.query, trial.sides[1][: trial.tried], trial.converted[0]
        own = np.arange(query.codes.shape[1]) == trial.concept
        areas = concepts.area(query.inputs.take(rows), query.codes[rows], np.tile(own, (len(rows), 1)))
        added = converted.mean() if trial.goes_with >= 0 and len(converted) else np.nan
        figures = *trial.changed(trial.removed), added, pd.Series(areas).median(), trial.q_value
        lines.append((trial.flow, trial.share, trial.goes_with, *figures, shortcut(concepts, trial)))
    return pd.DataFrame(lines, columns=COLUMNS)


def shortcut(concepts: Removable, trial: Trial) -> str:
    """The evidence that a concept is a shortcut, in words that follow "it is"; "" if there is none.

    A shortcut is a stamp: the same mark or line wherever it occurs, which comes on top of an input's content.
    And adding it to inputs of other classes gives them its class, more often than its control does.
    """
    stamp, (added, control) = concepts.stamps[trial.concept], trial.converted
    carries = sign_test(added & ~control, control & ~added) < LEVEL
    return f"{stamp}, and able to carry other inputs to its class" if stamp and carries else ""


def ignored(concepts: Removable, dropped: list[Trial]) -> list[Ignored]:
    """The candidates that go with a class, though their flips do nothing for it. The rarest come first."""
    found = [
        each for each in dropped if each.goes_with >= 0 and each.verdict != UNDECIDED and _is_ignored(each)
    ]
    return [
        Ignored(
            description=concepts.descriptions[each.concept],
            goes_with=each.engine.output.groups.tolist()[each.goes_with],
            changed=each.changed()[0],
            region=np.zeros((0, 0), bool),
            tried="removing or adding",
            control=each.changed()[1],
            cutouts=concepts.cutouts(each.concept),
        )
        for each in sorted(found, key=lambda each: not concepts.stamps[each.concept])[:MOST_IGNORED]
    ]


def _is_ignored(trial: Trial) -> bool:
    """Test whether its class's chance is no higher with it than without, in a trial large enough to tell."""
    before, after, _ = np.sqrt(trial.engine.output.chances(trial.answers)[..., trial.goes_with])
    gains = np.where(trial.removed, before - after, after - before)
    supports = sign_test(gains > trial.tie, gains < -trial.tie) < LEVEL
    return not supports and trial.q_value > LEVEL and 0.5 ** trial.removed.sum() < LEVEL
