"""Decide which of a table's concepts live in a text column, and in which."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.cells import labels_of
from whybox.domains.table.prose import holds_words, prose_columns, typical_length
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text.pieces import words
from whybox.errors import WhyboxError
from whybox.maths.magnitudes import FEWEST_ROWS, SAMPLE
from whybox.supervised.concepts import Supervision

MUST_GAIN = 0.1  # of balanced accuracy, over the other columns and over chance


def text_columns(
    task: Supervision[Rows],
    declared: Sequence[Concept | None],
    labelled: list[int],
    firm: Collection[Hashable],
) -> dict[Hashable, list[int]]:
    """The concepts that live in each text column: the lists of words, and some of the `labelled` ones.

    A label lives in the text column that its `change` names, or else in prose that tells it better than
    the other columns do. No edit moves the `firm` columns.
    """
    frame, names = (task.inputs.frame.drop(columns=list(firm), errors="ignore"), task.vocabulary.names)
    prose, found = prose_columns(frame), dict[Hashable, list[int]]()
    features = task.inputs.original.features
    read = {features.name(at) for at in range(len(features.features))}.difference(prose)
    for k in sorted({*task.words, *labelled}):
        change = [labels_of(frame).get(name) for name in (declared[k] or Concept()).change or ()]
        if k in task.words:
            column = _of_words(names[k], change, frame, prose)
        elif len(change) == 1 and change[0] in frame and change[0] not in read:
            column = change[0] if typical_length(frame[change[0]]) > 1 else None
        else:
            column = _telling(task, k, [each for each in prose if not change or each in change])
        if column is not None:
            found.setdefault(column, []).append(k)
    return found


def _of_words(name: str, change: list[Hashable], frame: pd.DataFrame, prose: list[Hashable]) -> Hashable:
    if change and (len(change) > 1 or change[0] not in frame or not holds_words(frame[change[0]])):
        raise WhyboxError(
            f"Expected the words of {name!r} to lie in one column of text, which is neither context nor a "
            "concept. Correct its change=."
        )
    columns = change or prose or [label for label, column in frame.items() if typical_length(column) > 1]
    if len(columns) != 1:
        held = f"several: {', '.join(map(str, columns))}" if columns else "none"
        raise WhyboxError(
            f"The words of {name!r} need one column of text, and the table has {held}. Name it, as in "
            "Concept(words=[...], change=[COLUMN]). If these are labels, give one for each row."
        )
    return columns[0]


def _telling(task: Supervision[Rows], concept: int, prose: list[Hashable]) -> Hashable | None:
    """The column whose words tell the concept's labels best, if they do so better than the features."""
    at = np.flatnonzero(task.labels[:, concept] >= 0)[:SAMPLE]
    labels = task.labels[at, concept]
    if not prose or len(at) < FEWEST_ROWS or len(np.unique(labels)) < 2:
        return None
    rows, features = task.inputs.take(at), task.inputs.original.features
    # Notes that are often repeated are categories to the table too.
    others = np.array([features.name(owner) not in prose for owner in features.owners], dtype=bool)
    design = np.column_stack([features.design(rows.values)[:, others], np.ones(len(at))])
    least = max(_accuracy(design, labels), 1 / len(np.unique(labels))) + MUST_GAIN
    counted = make_pipeline(HashingVectorizer(analyzer=_words, n_features=2**14), TfidfTransformer())
    told = [_accuracy(counted.fit_transform(TextColumn(each).view(rows).strings), labels) for each in prose]
    return prose[int(np.argmax(told))] if max(told) > least else None


def _words(text: str) -> list[str]:
    return [text[start:end].casefold() for start, end in words(text)]


def _accuracy(design: Any, labels: np.ndarray) -> float:
    """The cross-validated, balanced accuracy of a linear classifier."""
    folds = KFold(4, shuffle=True, random_state=0)
    right = cross_val_predict(RidgeClassifier(class_weight="balanced"), design, labels, cv=folds) == labels
    return float(np.mean([right[labels == value].mean() for value in np.unique(labels)]))
