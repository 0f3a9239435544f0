"""Measure how far words that no concept covers move the model, so that a signature is not overlooked."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from whybox.core.fields import Site
from whybox.domains.table.cells import scattered
from whybox.domains.table.rules.outside import ColumnEffect
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text.pieces import Span, clauses
from whybox.domains.text.splicing import added, deleted
from whybox.engine.effects import NORMAL_QUANTILE
from whybox.engine.engine import Engine

MOST_CLAUSES = 10
COMMON, FEWEST = 0.03, 3  # the share and the number of texts that must hold a clause
MOST_TEXTS = 200
DONORS, RECEIVERS = 30, 30


def clause_effects(engine: Engine, site: Site, covered: Sequence[Sequence[list[Span]]]) -> list[ColumnEffect]:
    """The effect of having each common clause. `covered` has each concept's spans in each text."""
    some = scattered(len(engine.query), MOST_TEXTS)
    inputs, found = engine.query.inputs.take(some), []
    assert engine.model is not None
    texts, before = site.view(inputs), engine.model.ask(inputs)
    taken = [[span for place in covered for span in place[row]] for row in some]
    for clause, spans in _common(texts.strings, taken):
        turned = [
            deleted(text, spans[at]) if at in spans else added(text, clause)
            for at, text in enumerate(texts.strings)
        ]
        moves = engine.model.ask(site.put(inputs, texts.edited(turned))) - before
        moves[list(spans)] *= -1
        found.append(_effect(engine, f"“{clause}”", "present", "absent", moves))
    return found


def text_column_effect(engine: Engine, site: TextColumn) -> ColumnEffect:
    """Real texts are tried in the same rows, and cut into the halves that score higher and lower."""
    rows, count = engine.query.inputs, len(engine.query)
    donors, receivers = scattered(count, DONORS), scattered(count, RECEIVERS)
    given = site.view(rows.take(donors.repeat(len(receivers))))  # type: ignore[arg-type]
    assert engine.model is not None
    answers = engine.model.ask(site.put(rows.take(np.tile(receivers, len(donors))), given))  # type: ignore[arg-type]
    answers, shown = answers.reshape(len(donors), len(receivers), -1), engine.output.shown
    order = answers.mean(axis=1).argsort(axis=0)[:, shown[answers.mean(axis=1).std(axis=0)[shown].argmax()]]
    lower, higher = (answers[half].mean(axis=0) for half in np.array_split(order, 2))
    return _effect(engine, str(site.column), "in the half that scores higher", "in the other", higher - lower)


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


def _effect(engine: Engine, name: str, side: str, other: str, moves: np.ndarray) -> ColumnEffect:
    shown = engine.output.shown
    top = int(shown[np.abs(moves.mean(axis=0))[shown].argmax()])
    margin = NORMAL_QUANTILE * moves[:, top].std(ddof=1) / np.sqrt(len(moves))
    return ColumnEffect(name, side, other, top, float(moves[:, top].mean()), float(margin))
