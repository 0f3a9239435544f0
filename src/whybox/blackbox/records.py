"""Answers as Hugging Face's pipelines give them: labels, each with its score, best first."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whybox.errors import WhyboxError


def scored_labels(output: Any) -> list[dict[Any, float]] | None:
    """A dict from label to score for each row; None for any other output."""
    if not isinstance(output, list) or not output or _scores(output[0]) is None:
        return None
    return [_scores(row) or {} for row in output]


def as_table(rows: list[dict[Any, float]], classes: list[Any] | None, quantity: bool) -> Any:
    """A frame of scores in a fixed order; only the labels if the rest of the scores cannot be known."""
    seen = sorted({label for row in rows for label in row}, key=_order)
    named = classes is not None and set(seen) <= set(classes)
    if all(len(row) == 1 for row in rows):
        labels, scores = zip(*(next(iter(row.items())) for row in rows), strict=True)
        if quantity:
            return np.array(scores)
        if classes is None or not named or len(classes) != 2 or min(scores) < 0.5:
            return np.array(labels, dtype=object)
        rows = [
            dict.fromkeys(classes, 1 - score) | {label: score}
            for label, score in zip(labels, scores, strict=True)
        ]
    if classes is not None and not named and any(_order(label)[0] < 0 for label in seen):
        raise WhyboxError(f"classes is {classes}, but the model's own labels are {seen}. Leave classes out.")
    table = pd.DataFrame(rows, columns=classes if named else seen)
    if min(map(len, rows)) < table.shape[1]:
        raise WhyboxError(
            f"Expected a score for each of the {table.shape[1]} labels, got only the best "
            f"{min(map(len, rows))}. Ask the model for all of them, as a pipeline's top_k=None does."
        )
    return table


def _order(label: Any) -> tuple[int, str]:
    """LABEL_2 comes before LABEL_10. Other names have no order but the alphabet's."""
    number = re.fullmatch(r"(?:LABEL_)?(\d+)", str(label))
    return int(number[1]) if number else -1, str(label)


def _scores(row: Any) -> dict[Any, float] | None:
    if isinstance(row, Mapping) and {"labels", "scores"} <= row.keys():  # zero-shot classification
        return dict(zip(row["labels"], row["scores"], strict=True))
    entries = row if isinstance(row, list) else [row]
    if entries and all(isinstance(each, Mapping) and {"label", "score"} <= each.keys() for each in entries):
        scores = {each["label"]: each["score"] for each in entries}
        if len(scores) < len(entries):
            raise WhyboxError("Two of the model's labels have one name. Pass the pipeline itself, unwrapped.")
        return scores
    return None
