"""Put the engine's answers into the results that users get."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whybox.engine.describing import Describer
from whybox.engine.engine import Answers, Engine, all_values, single_changes
from whybox.engine.fewest import FewestChanges
from whybox.engine.fit import Fit
from whybox.results import Explanations, NamedParts, WhatIf

WORTH_NAMING = 0.15  # the share of an effect that must go through other concepts for its path to name them


def what_if(fit: Fit, engine: Engine, do: np.ndarray) -> WhatIf:
    query, vocabulary, asked = engine.query, fit.vocabulary, np.flatnonzero(do >= 0)
    on_model, rows = engine.measurable(asked), np.arange(len(query))
    answers = _doubted(fit, engine, rows, np.tile(do, (len(query), 1)), on_model)
    # The engine keeps no edited input. Edits are deterministic, so these are the ones that the model saw.
    edited = engine.edited(rows, answers.codes) if on_model and query else None
    codes = answers.codes if edited is None else engine.concepts.read_back(edited, answers.codes)
    void = np.where(answers.silent, np.nan, 0)[:, None]  # the engine has their inputs' scores
    return WhatIf(
        changes={vocabulary.names[k]: vocabulary.values[k][do[k]] for k in asked},
        classes=fit.output.classes,
        before=engine.before,
        after=answers.after + void,
        lower=answers.lower + void,
        upper=answers.upper + void,
        measured_on=engine.measured_on(on_model),
        concepts=vocabulary.decode(codes, query.inputs.index),
        inputs=None if edited is None else edited.for_user(),
        achieved=answers.achieved,
        on_inputs=None if edited is None else answers.on_likeliest + void,
        mean_of=answers.mean_of,
        followed=answers.followed,
        followers=(codes != query.codes) & (do < 0),
        output=engine.output,
        edits=fit.edits_of(engine, answers.edits),
    )


def explanations(
    fit: Fit, engine: Engine, immutable: list[int], asked: np.ndarray | None = None
) -> Explanations:
    """Every single change of every input; or with `asked`, a mask over all concepts' values, those alone."""
    query, vocabulary, before, sizes = engine.query, fit.vocabulary, engine.before, fit.vocabulary.sizes
    counts = zip(vocabulary.values, engine.concepts.settable, strict=True)
    options = replace(vocabulary, values=[values[:count] for values, count in counts])
    concept, value = (each if asked is None else each[asked] for each in all_values(options.sizes))
    row, column = np.nonzero(query.codes[:, concept] != value)
    do = np.where(concept[:, None] == np.arange(len(sizes)), value[:, None], -1).astype(np.int8)[column]
    on_model = engine.measurable(np.arange(len(sizes)))
    answers = _doubted(fit, engine, row, do, on_model)

    def laid_out(values: np.ndarray, elsewhere: object) -> np.ndarray:
        table = np.empty((len(query), len(concept), *values.shape[1:]), dtype=values.dtype)
        table[...] = elsewhere
        table[row, column] = values
        return table

    plain = Explanations(
        classes=fit.output.classes,
        concepts=vocabulary.decode(query.codes, query.inputs.index),
        before=before,
        decision=engine.output.decide(before),
        alternatives=tuple(
            (vocabulary.names[k], vocabulary.values[k][code]) for k, code in zip(concept, value, strict=True)
        ),
        after=laid_out(answers.after, before[:, None]),
        on_edit=laid_out(answers.on_edit, before[:, None]),
        mean_of=laid_out(answers.mean_of, 0),
        followed=laid_out(answers.followed, False),
        achieved=laid_out(answers.achieved, True),
        missed=laid_out(answers.missed, False),
        unclear=laid_out(answers.unclear, False)
        if on_model and engine.model and engine.model.noise
        else None,
        measured_on=engine.measured_on(on_model),
        noun=fit.domain.noun,
        descriptions=fit.unnamed,
        output=engine.output,
        single_edits=fit.edits_of(engine, answers.edits),
        pieces=Describer(engine, row, do, answers.on_edit) if on_model else None,
    )
    if fit.paths is not None or plain.unclear is not None:
        lower, upper = (laid_out(each, before[:, None]) for each in (answers.lower, answers.upper))
        plain = replace(plain, lower=lower, upper=upper)
    if fit.paths is None or fit.doubtful is None:
        return plain

    end = np.where(answers.proportion_mediated > WORTH_NAMING, answers.mediator, concept[column])
    settable = ~fit.doubtful[concept, value] & ~np.isin(concept, immutable)
    allowed = settable[column] & ~fit.doubtful[concept[column], query.codes[row, concept[column]]]
    scores, predicted = query.scores, engine.world.predicted
    allowed &= ~answers.missed & ~answers.unclear  # or else an idle concept would join a set by luck
    search = FewestChanges(engine, options, on_model, laid_out(allowed, False), plain)
    named = NamedParts(
        threshold=engine.output.threshold,
        unexplained=None
        if scores is None or predicted is None or engine.concepts.probes.all()
        else scores - predicted,
        paths=fit.paths,
        path=laid_out(concept[column] * len(sizes) + end, concept * (len(sizes) + 1)),
        indirect=laid_out(answers.proportion_mediated, 0),
        fewest=search,
        edits_of_fewest=search.edits,
        with_context=bool(query.context.shape[1]),
    )
    return replace(plain, named=named)


def attributions(fit: Fit, engine: Engine) -> pd.DataFrame:
    query, sizes = engine.query, fit.vocabulary.sizes
    concept = np.repeat(np.arange(len(sizes)), sizes)
    # Every value is asked, since the published `do` also moves a row that has the value already.
    row, column, do = single_changes(np.full_like(query.codes, -1), sizes)
    on_model, focus = engine.measurable(concept), engine.output.focus(engine.before)[row]
    answers, totals = engine.answer(row, do, on_model), np.zeros(query.codes.shape)
    moves = answers.after[np.arange(len(row)), focus] - engine.before[row, focus]
    failed = answers.missed & engine.possible(row, do)
    np.add.at(totals, (row, concept[column]), np.where(failed, np.nan, np.abs(moves)))
    frame = pd.DataFrame(totals, query.inputs.index, fit.vocabulary.names)
    frame.attrs = {
        "kind": "attributions",
        "measured_on": engine.measured_on(on_model),
        "descriptions": fit.unnamed,
    }
    return frame


def _doubted(fit: Fit, engine: Engine, row: np.ndarray, do: np.ndarray, on_model: bool) -> Answers:
    """The engine's answers, with the whole range as the interval where the labels cannot support one."""
    answers, doubtful = engine.answer(row, do, on_model), fit.doubtful
    if doubtful is not None and not on_model:
        doubtful = doubtful | engine.concepts.probes[:, None]
    if doubtful is None or not doubtful.any():
        return answers
    codes, concepts = engine.query.codes[row], np.arange(do.shape[1])
    unsure = (do >= 0) & (do != codes) & (doubtful[concepts, do] | doubtful[concepts, codes])
    unsure, (low, high) = unsure.any(axis=1, keepdims=True), engine.output.span
    return replace(
        answers,
        lower=np.where(unsure, answers.after.clip(max=low), answers.lower),
        upper=np.where(unsure, answers.after.clip(min=high), answers.upper),
    )
