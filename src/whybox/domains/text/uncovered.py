"""Measure how far clauses that no concept covers move the model, so that a signature is not overlooked."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from whybox.core.fields import InputField
from whybox.core.uncovered import Coverage, UncoveredEffect
from whybox.domains.text.pieces import Span, clauses
from whybox.domains.text.splicing import added, deleted

MOST_CLAUSES = 10
COMMON, FEWEST = 0.03, 3  # the share and the number of texts that must hold a clause
MOST_TEXTS = 200


def clause_effects(
    inputs: Any, field: InputField, covered: Sequence[Sequence[list[Span]]], coverage: Coverage
) -> list[UncoveredEffect]:
    """The effect of having each common clause. `covered` has each concept's spans in each text."""
    some = np.random.default_rng(0).permutation(len(inputs))[:MOST_TEXTS]
    inputs, found = inputs.take(some), []
    texts, before = field.view(inputs), coverage.ask(inputs, some)
    taken = [[span for place in covered for span in place[row]] for row in some]
    for clause, spans in _common(texts.strings, taken):
        turned = [
            deleted(text, spans[at]) if at in spans else added(text, clause)
            for at, text in enumerate(texts.strings)
        ]
        moves = coverage.ask(field.put(inputs, texts.edited(turned)), some) - before
        moves[list(spans)] *= -1
        found.append(UncoveredEffect.of(f"“{clause}”", "present", "absent", moves, coverage.shown))
    return [each._replace(clause=True) for each in found]


def _common(texts: list[str], taken: list[list[Span]]) -> list[tuple[str, dict[int, list[Span]]]]:
    """The commonest clauses that lie mostly outside the spans `taken`, with their places in each text."""
    places: dict[str, dict[int, list[Span]]] = defaultdict(dict)
    free: dict[str, set[int]] = defaultdict(set)
    for at, text in enumerate(texts):
        for start, end in clauses(text):
            clause = text[start].upper() + text[start + 1 : end]
            places[clause].setdefault(at, []).append((start, end))
            if not any(first < end and start < last for first, last in taken[at]):
                free[clause].add(at)
    least = max(FEWEST, COMMON * len(texts))
    common = [each for each, rows in free.items() if len(rows) >= max(least, len(places[each]) / 2)]
    return [(each, places[each]) for each in sorted(common, key=lambda e: -len(free[e]))[:MOST_CLAUSES]]
