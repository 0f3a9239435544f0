"""From a user's arguments to the rows that a fit learns from, and those that it holds out."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whybox.asking import alignment
from whybox.blackbox import BlackBox
from whybox.concepts.labels.columns import ConceptColumn, concept_columns
from whybox.concepts.labels.ruled import TableRules
from whybox.concepts.rules.declared import Concept
from whybox.data.concepts import Vocabulary
from whybox.data.frames import has_names, row_count, take, to_pandas
from whybox.errors import WhyboxError, unknown
from whybox.modalities import Inputs, Modality, modality_for
from whybox.modalities.encoding import Encoding, GivenEncoder
from whybox.modalities.table import Tables
from whybox.outputs import Output, output_of
from whybox.scm.declaring import Table, split
from whybox.scm.sampling import sample_rows
from whybox.scm.settings import Settings

FEWEST_ROWS = 20
MOST_FEATURES = 5000


@dataclass(frozen=True)
class Part:
    positions: np.ndarray
    inputs: Inputs
    values: np.ndarray  # these three are as in a Query
    design: np.ndarray
    context: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class TrainingRows:
    vocabulary: Vocabulary
    output: Output
    modality: Modality
    encoding: Encoding
    context: list[int]
    columns: list[ConceptColumn]
    train: Part
    held: Part
    available: int  # rows that could have been trained on
    rules: TableRules | None = None


def training_rows(
    settings: Settings,
    box: BlackBox | None,
    X: Any,
    concepts: Any,
    scores: Any,
    sample_weight: Any,
    holdout: Any,
    induce: bool,
    rng: np.random.Generator,
) -> TrainingRows:
    """With `induce`, a label that a short rule reproduces becomes that rule."""
    kind = modality_for(X, encoded=settings.encoder is not None)
    X = kind.load(X)
    if row_count(X) < FEWEST_ROWS:
        raise WhyboxError(f"Expected at least {FEWEST_ROWS} rows to fit on, got {row_count(X)}.")
    if box is None and scores is None:
        raise WhyboxError("Expected a model, or its logged scores: ConceptSCM(model) or fit(..., scores=).")
    vocabulary, labels, named, declared = _labels(settings, X, concepts)
    weights, held = alignment.weights_of(sample_weight, X), alignment.held_out(holdout, X, rng)
    logged, scorer = (None, box) if box else alignment.score_matrix(scores, X, settings.output_kind)
    rules, learn = None, kind.of
    if issubclass(kind, Tables) and not settings.encoder:
        table = Table.of(X, box, logged, settings)
        rules = table.rules(vocabulary, labels, declared, named, induce)
        named = {k: name for k, name in named.items() if k not in rules.places}
        learn = partial(kind.of, coded=table.categorical)
    elif declared or settings.constraints is not None:
        raise WhyboxError("Rules and constraints need a table's own columns: not images, text or an encoder.")
    sides = [np.flatnonzero((held == side) & (weights > 0)) for side in (False, True)]
    if len(sides[0]) < FEWEST_ROWS // 2 or not len(sides[1]):
        raise WhyboxError(
            f"Only {len(sides[0])} rows are left to fit on and {len(sides[1])} to test on. Add rows."
        )
    most = int(min(settings.max_rows, kind.most_fitted))
    drawn = [
        sample_rows(labels[side], limit, rng) for side, limit in zip(sides, (most, most // 5), strict=True)
    ]
    places = [side[chosen] for side, (chosen, _) in zip(sides, drawn, strict=True)]
    given = [take(X, at) for at in places]
    modality = learn(given[0], [*named.values(), *settings.context])
    opened = [modality.open(each) for each in given]
    encoding: Encoding
    encoding = (
        GivenEncoder.of(settings.encoder, opened[0])
        if settings.encoder
        else modality.encoding(opened[0], rng)
    )
    features, context, parts = encoding.features, _context(encoding, settings.context, named), []
    for at, inputs, (_, chance) in zip(places, opened, drawn, strict=True):
        values, share = encoding.values(inputs), weights[at] / chance
        design, answers = features.design(values), inputs.put_to(box) if box else np.asarray(logged)[at]
        covariates = features.covariates(context, design)
        parts.append(Part(at, inputs, values, design, covariates, labels[at], answers, share / share.mean()))
    train, test = parts
    output = output_of(scorer, train.scores)
    if box and scores is not None:
        logged = alignment.score_matrix(scores, X, output.logged_as, box.classes_)[0]
        alignment.compare_scores(logged[places[1]], test.scores)
    columns = [
        ConceptColumn.of(k, name, vocabulary.sizes[k], features, train.values, train.labels[:, k])
        for k, name in named.items()
    ]
    return TrainingRows(
        vocabulary, output, modality, encoding, context, columns, train, test, len(sides[0]), rules
    )


def _labels(
    settings: Settings, X: Any, concepts: Any
) -> tuple[Vocabulary, np.ndarray, dict[int, Hashable], dict[str, Concept]]:
    """The concepts, each input's codes, the column of each concept that is one, and what was declared."""
    frame, declared = split(concepts, X)
    vocabulary = Vocabulary.of(frame)
    labels = vocabulary.encode(frame)
    named = concept_columns(vocabulary, to_pandas(X), labels) if has_names(X) and not settings.encoder else {}
    if not (labels >= 0).any() and set(vocabulary.names) - set(declared):
        raise WhyboxError(
            f"No input has a concept label. Labels are matched to the inputs ({frame.index[0]!r}, …) by "
            "their index, or as an array by position; an empty cell means 'not labelled'."
        )
    return vocabulary, labels, named, declared


def _context(encoding: Encoding, names: list[Hashable], concepts: dict[int, Hashable]) -> list[int]:
    table = encoding.features
    if len(table.owners) > MOST_FEATURES:
        raise WhyboxError(
            f"Expected at most {MOST_FEATURES:,} features, got {len(table.owners):,}. Use encoder=."
        )
    if names and not encoding.own_columns:
        raise WhyboxError("context= names columns of a table, and cannot be used with images or an encoder.")
    for name in names:
        if name not in table.template.columns:
            raise unknown("context column", name, table.template.columns)
        if name in concepts.values():
            raise WhyboxError(f"{name!r} is both a concept and context, which no edit moves. Choose one.")
    return [at for at in range(len(table.features)) if table.name(at) in names]
