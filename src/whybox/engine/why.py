"""Explain one input by its own pieces, with no fit."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from operator import itemgetter

import numpy as np

from whybox.core.domain import Domain, Inputs
from whybox.core.segments import Gap, Segments
from whybox.engine import controls
from whybox.engine.causal import Unconnected
from whybox.engine.describing import described
from whybox.engine.engine import Engine
from whybox.engine.model import BEYOND_NOISE, Model
from whybox.engine.pieces import PieceSearch
from whybox.engine.query import Query
from whybox.io.concepts import Vocabulary
from whybox.outputs import Output
from whybox.results import BLACK_BOX, Why
from whybox.results.edits import CONTROL, EDIT, EditBatch, Edits

SMALL = 0.5  # of an input, or else two pieces: any decision is lost with more, so more singles nothing out
TURNING = 0.8  # of the queries. The rest are for what weakens the decision, and the least that keeps it
ROW = np.zeros(1, int)


def explained_alone(
    domain: Domain, inputs: Inputs, before: np.ndarray, model: Model, output: Output, keeping: bool = True
) -> Why | None:
    """`before` is the model's answer to the one input. It gives None if that has no pieces."""
    gap, decides = partial(output.firmness, before), bool(output.verdict(before))
    segments = domain.segments(inputs, lambda edited: np.nan_to_num(gap(model.once.ask(edited)), nan=np.inf))
    if segments is None or not len(segments.shares):
        return None
    query, causal = Query.of(inputs, segments.read(inputs), before[None]), Unconnected()
    engine = Engine(segments, causal, causal.abduct(query, output), model, domain.at_once)
    search = _search(segments, partial(controls.without, engine), gap, int(TURNING * segments.queries))
    search.known[bytes(len(segments.shares))] = before
    found = _small(segments, search.smallest()) if decides else None
    search.budget = (search.budget + segments.queries) // 2
    removed = search.strongest() if found is None else found
    after = _borne_out(search, removed, model)
    # Only now is it known in which units, or with which labels, the model answers.
    output = output.of(output.names, np.vstack([before, after])).deciding_at(output.threshold)
    engine, control, discounted = replace(engine, world=causal.abduct(query, output)), None, ""
    is_clear = np.abs(after - before).max() > BEYOND_NOISE * model.error and gap(after)[0] < gap(before)
    edits: list[EditBatch] = []
    if found is None and not is_clear:
        removed, after = removed & False, before[None]
    if found is not None and not (is_clear and gap(after)[0] < 0):
        discounted = "noise"
    elif found is not None and segments.controlled[removed].any():
        (control,), (discounted,), edits = controls.controlled(engine, ROW, removed[None], after)
        falls = (before - np.vstack([control, after]))[:, before.argmax()]
        if discounted == "control" and gap(control) > 0 and falls[0] < controls.FAR_ENOUGH * falls[1]:
            discounted = ""  # the control has only slipped to a neighbouring class
    do = np.where(removed, 0, -1)[None]
    edits.insert(0, EditBatch.single(engine.edited, EDIT, ROW, do != 0, do, after).take(ROW[: removed.sum()]))
    kept, alone, spent = removed & False, None, len(search.known)
    if keeping and decides:
        kept, alone = _least(engine, model, segments, removed, spent, edits)
    return Why(
        *(before, after[0], control, alone, removed, kept, found is not None, str(discounted)),
        changes=described(engine, ROW, do, after)[0],
        mean_of=model.samples,
        edits=Edits(inputs, Vocabulary(segments.descriptions, [[0, 1]] * len(removed)), len(before), edits),
        segments=segments,
        output=output,
        noun=domain.noun,
        single=itemgetter(slice(1) if hasattr(inputs.source, "iloc") else 0),
    )


def own_search(domain: Domain, engine: Engine) -> Callable[[int], Why | None] | None:
    """The same for any of an engine's inputs, by its position; None without pieces, or without the model."""
    inputs, before, model, output = engine.query.inputs, engine.before, engine.model, engine.output
    if model is None or model.measured_on != BLACK_BOX or not domain.has_pieces:
        return None
    return cache(lambda at: explained_alone(domain, inputs.take(ROW + at), before[at], model, output, False))


def _least(
    engine: Engine, model: Model, segments: Segments, likely: np.ndarray, spent: int, edits: list[EditBatch]
) -> tuple[np.ndarray, np.ndarray | None]:
    """The least that keeps the decision, and the answer to it. None does if a blank input gets it too."""

    def left(row: np.ndarray, kept: np.ndarray) -> Inputs:
        return segments.alone(engine.query.inputs.take(row), kept, kept)

    none, firmness = segments.shares < 0, partial(engine.output.firmness, engine.before[0], keeping=True)
    budget = min(segments.queries - spent, segments.queries // 3)
    search = _search(segments, lambda *sets: model.ask(left(*sets)), lambda e: -firmness(e), budget)
    is_open = engine.output.differ(engine.before, search.scores(none[None]))[0]
    kept = _small(segments, search.smallest(first=likely)) if is_open else None
    if kept is None or not firmness(alone := _borne_out(search, kept, model))[0] > 0:
        return none, None
    for kind, each, scores in ((EDIT, kept[None], alone), (CONTROL, none[None], search.scores(none[None]))):
        edits.append(EditBatch.single(left, kind, ROW, each, np.where(each, 1, -1), scores))
    return kept, alone[0]


def _search(pieces: Segments, ask: Callable[..., np.ndarray], gap: Gap, budget: int) -> PieceSearch:
    layout = pieces.shares, pieces.joints, pieces.promise
    return PieceSearch(lambda sets: ask(ROW.repeat(len(sets)), sets), gap, *layout, budget)


def _borne_out(search: PieceSearch, chosen: np.ndarray, model: Model) -> np.ndarray:
    """A noisy model is asked afresh, since the search has picked its luckiest answer."""
    return (search.ask if model.noise else search.scores)(chosen[None])


def _small(segments: Segments, found: np.ndarray | None) -> np.ndarray | None:
    is_small = found is not None and (round(found @ segments.shares, 9) <= SMALL or found.sum() <= 2)
    return found if is_small else None
