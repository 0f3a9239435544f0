"""From a user's arguments to the rows that a fit learns from, and those that it holds out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whybox.asking import alignment
from whybox.blackbox import BlackBox
from whybox.concepts.labels.columns import ConceptColumn, concept_columns
from whybox.data.concepts import Vocabulary
from whybox.data.frames import is_frame, take, to_pandas
from whybox.errors import WhyboxError, unknown, warn
from whybox.modalities.table.features import Features
from whybox.scm.inputs import Reader, Rows, opened
from whybox.scm.sampling import sample_rows
from whybox.scm.settings import listed

FEWEST_ROWS = 20
MOST_FEATURES = 5000
MOST_IMAGES = 20_000


@dataclass(frozen=True)
class Part:
    positions: np.ndarray
    rows: Rows
    design: np.ndarray
    context: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class TrainingRows:
    vocabulary: Vocabulary
    classes: np.ndarray
    reader: Reader
    context: list[int]
    columns: list[ConceptColumn]
    train: Part
    held: Part
    available: int  # rows that could have been trained on


def training_rows(
    settings: Any,
    box: BlackBox | None,
    X: Any,
    concepts: Any,
    given: dict[str, Any],
    rng: np.random.Generator,
) -> TrainingRows:
    """`given` holds the fit's `scores`, `sample_weight` and `holdout`."""
    X = opened(X, settings.encoder)
    if len(X) < FEWEST_ROWS:
        raise WhyboxError(f"Expected at least {FEWEST_ROWS} rows to fit on, got {len(X)}.")
    if box is None and given["scores"] is None:
        raise WhyboxError("Expected a model, or its logged scores: ConceptSCM(model) or fit(..., scores=).")
    frame = alignment.label_frame(concepts, X)
    vocabulary = Vocabulary.of(frame)
    labels = vocabulary.encode(frame)
    named = concept_columns(vocabulary, to_pandas(X), labels) if is_frame(X) and not settings.encoder else {}
    if not (labels >= 0).any():
        raise WhyboxError(
            f"No input has a concept label. Labels are matched to the inputs ({frame.index[0]!r}, …) by "
            "their index, or as an array by position; an empty cell means 'not labelled'."
        )
    weights, held = (
        alignment.weights_of(given["sample_weight"], X),
        alignment.held_out(given["holdout"], X, rng),
    )
    logged, classes = (None, None) if box else alignment.score_matrix(given["scores"], X)
    sides = [np.flatnonzero((held == side) & (weights > 0)) for side in (False, True)]
    if len(sides[0]) < FEWEST_ROWS // 2 or not len(sides[1]):
        raise WhyboxError(
            f"Only {len(sides[0])} rows are left to fit on and {len(sides[1])} to test on. Add rows."
        )
    most = settings.max_rows if len(getattr(X, "shape", ())) < 3 else min(settings.max_rows, MOST_IMAGES)
    drawn = [
        sample_rows(labels[side], limit, rng) for side, limit in zip(sides, (most, most // 5), strict=True)
    ]
    keep = frozenset([*named.values(), *listed(settings.context)])
    reader = Reader.of(take(X, sides[0][drawn[0][0]]), settings.encoder, keep, rng)
    context, parts = _context(reader, listed(settings.context), named), []
    for side, (chosen, chance) in zip(sides, drawn, strict=True):
        at = side[chosen]
        rows = reader.read(take(X, at), settings.encoder)
        design, share = reader.table.design(rows.values), weights[at] / chance
        scores = box.predict_proba(rows.given) if box else np.asarray(logged)[at]
        covariates = context_of(reader.table, context, design)
        parts.append(Part(at, rows, design, covariates, labels[at], scores, share / share.mean()))
    if box and given["scores"] is not None:
        compare_scores(
            alignment.score_matrix(given["scores"], X, box.classes_)[0][parts[1].positions], parts[1].scores
        )
    columns = [
        ConceptColumn.of(
            k, name, vocabulary.sizes[k], reader.table, parts[0].rows.values, parts[0].labels[:, k]
        )
        for k, name in named.items()
    ]
    classes = box.classes_ if box else np.asarray(classes)
    return TrainingRows(vocabulary, classes, reader, context, columns, parts[0], parts[1], len(sides[0]))


def compare_scores(logged: np.ndarray, answers: np.ndarray) -> None:
    gap = np.abs(logged - answers).max(initial=0)
    if gap > 0.01:
        warn(f"scores= differ from the model's own answers by up to {gap:.2f}. The model's are explained.")


def _context(reader: Reader, names: list[Any], concepts: dict[int, Any]) -> list[int]:
    table = reader.table
    if len(table.owners) > MOST_FEATURES:
        raise WhyboxError(
            f"Expected at most {MOST_FEATURES:,} features, got {len(table.owners):,}. Use encoder=."
        )
    if names and not reader.tabular:
        raise WhyboxError("context= names columns of a table, and cannot be used with images or an encoder.")
    for name in names:
        if name not in table.template.columns:
            raise unknown("context column", name, table.template.columns)
        if name in concepts.values():
            raise WhyboxError(f"{name!r} is both a concept and context, which no edit moves. Choose one.")
    return [at for at in range(len(table.features)) if table.name(at) in names]


def context_of(table: Features, features: list[int], design: np.ndarray) -> np.ndarray:
    """The covariates' columns, and a bend for each number, since few risks are straight in age."""
    if not features:
        return design[:, :0]
    first = [int(np.argmax(table.owners == at)) for at in features if len(table.features[at].levels) != 2]
    bent = [column for column in first if table.trait("numeric")[table.owners[column]]]
    return np.hstack([design[:, np.isin(table.owners, features)], np.sqrt(1 + design[:, bent] ** 2) - 1.35])
