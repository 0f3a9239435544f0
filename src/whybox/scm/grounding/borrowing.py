"""Give named concepts the edits of discovered ones: by their names, and then by their labels."""

from collections.abc import Sequence

import numpy as np

from whybox.core.candidates import Discovered
from whybox.core.fields import Whole
from whybox.core.joined import FieldConcepts
from whybox.scm.grounding.matching import Matched, Pair, pairs_for
from whybox.supervised.concepts import Supervision


def borrowed(
    found: Discovered, theirs: Sequence[str], task: Supervision, loose: list[int]
) -> tuple[list[FieldConcepts], list[str]]:
    """Ground the concepts that have one of `theirs` for a name, and the `loose` ones whose labels match.

    A label takes the place of the unlabelled concepts that it matches. The notes say what matched what.
    """
    names, values, shown = (task.vocabulary.names, task.vocabulary.values, found.read(task.inputs))
    same = [k for k, name in enumerate(names) if name in theirs and values[k] == [0, 1]]
    pairs = [Pair(theirs.index(names[k]), k, 1) for k in same if k not in task.words]
    taken = [each.part for each in pairs if task.labelled[each.concept]]
    matches = pairs_for(shown, task, [k for k in loose if k not in same], taken)
    pairs = [each for each in pairs if each.part not in [part for part, _, _ in matches]] + matches
    if not pairs:
        return [], []
    member = FieldConcepts(
        Matched.of(found, shown, task, pairs), sorted({each.concept for each in pairs}), Whole()
    )
    read, notes = member.concepts.read(task.inputs), []
    for k in sorted({each.concept for each in matches}):
        parts = [_called(each, found, theirs, values[k]) for each in matches if each.concept == k]
        labels = task.labels[:, k]
        right = (read[:, member.places.index(k)] == labels)[labels >= 0]
        notes.append(
            f"{names[k]!r} is read and edited as {', '.join(parts)}. That agrees with {np.sum(right):,} of "
            f"{len(right):,} labels. Look at an edit, since what goes with a label need not be what it names."
        )
    return [member], notes


def _called(pair: Pair, found: Discovered, names: Sequence[str], values: list) -> str:
    """For instance "c2 [small white part] for 'daisy'"."""
    called = f"{names[pair.part] if names else 'the concept'} [{found.descriptions[pair.part]}]"
    return called if values == [0, 1] else f"{called} for {values[pair.code]!r}"
