"""Join a `ConceptSCM`'s fit to the advice: what is prepared for it, and the two questions."""

from dataclasses import replace
from typing import Any

import numpy as np

from whybox.domains.table import Rows
from whybox.domains.table.advice.groundwork import Groundwork
from whybox.domains.table.advice.levers import fit_levers
from whybox.domains.table.advice.recourse import recourse
from whybox.domains.table.advice.trial import Trial
from whybox.domains.table.cells import labels_of, scattered
from whybox.domains.table.text_column import worded_columns
from whybox.engine.engine import Engine, Model
from whybox.errors import WhyboxError
from whybox.explainer import alignment
from whybox.explainer.reasons import typical_scores
from whybox.io.frames import row_count, take
from whybox.results import Recourse
from whybox.scm.fitted import NamedFit

ROWS_FOR_LEVERS = 20_000
MOST_LISTED = 60  # columns


def prepared(fit: NamedFit, model: Model | None, X: Any, scores: Any, output_kind: str | None) -> NamedFit:
    """The fit with its groundwork, taken from all of `X`, since the seed decides what is held out."""
    X = fit.domain.load(X)
    at = scattered(row_count(X), fit.domain.sample // 5)
    inputs = fit.domain.open(take(X, at))
    known = model.ask(inputs) if model else alignment.score_matrix(scores, X, output_kind)[0][at]
    unlabelled = np.full((len(at), len(fit.vocabulary.names)), -1, dtype=np.int8)
    typical, levers = typical_scores(fit.engine(fit.query(inputs, unlabelled, known), model)), None
    if fit.rules:
        rows, editor = (
            fit.domain.open(take(X, scattered(row_count(X), ROWS_FOR_LEVERS))),
            fit.rules.rules.editor,
        )
        assert isinstance(rows, Rows)
        table = fit.encoding.features
        coded = [str(table.name(at)) for at, each in enumerate(table.features) if each.kind == "category"]
        levers = fit_levers(rows.frame, editor.constraints, labels_of(editor.donors), coded)
    context = [str(fit.encoding.features.name(feature)) for feature in fit.context]
    return replace(fit, typical=typical, groundwork=Groundwork(levers, context + worded_columns(fit.homes)))


def recourse_of(fit: NamedFit, engine: Engine, to: Any, immutable: list[int]) -> Recourse:
    groundwork = _groundwork(fit)
    if groundwork.levers is None or fit.rules is None:
        raise WhyboxError("Recourse changes a table's cells, so it needs a fit on a table, with no encoder.")
    if engine.model is None:
        raise WhyboxError(
            "Recourse is confirmed by the model, and logged scores cannot do that. Give the model."
        )
    table = groundwork.levers, fit.rules.rules.constraints, groundwork.context
    # A learned edge may point the wrong way, and advice must not promise a person what would follow along it.
    given = fit.provenance["graph"] == "given"
    trial = Trial(engine, fit.domain, *table, immutable, engine.output.position(to), given)
    if not trial.levers:
        derived = {each.column for each in trial.constraints.formulas}
        columns = [name for name in labels_of(trial.rows.frame) if name not in derived | trial.fixed]
        raise WhyboxError(
            "Advice moves only the columns that you free, and none is free that it can move. The table has "
            f"{', '.join(columns[:MOST_LISTED])}{', …' * (len(columns) > MOST_LISTED)}. List those that a "
            "person can change, and fit again: constraints=wb.Constraints(may_change=[...], only_up=[...], "
            "only_down=[...]), or the same keys under [constraints] in the TOML file."
        )
    return recourse(trial, to, fit.vocabulary, fit.rules.declared)


def _groundwork(fit: NamedFit) -> Groundwork:
    if fit.groundwork is None:
        raise WhyboxError("This run is from a release without reasons and recourse. Fit it again.")
    return fit.groundwork
