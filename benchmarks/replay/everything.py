"""Replay all that one explainer prints, through whybox's public names alone."""

import re

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.replay.reader import Reader


def predictor(model):
    """The model's own probabilities, with a column for each class."""

    def predict(inputs):
        scores = np.asarray(getattr(model, "predict_proba", model)(inputs))
        return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores

    return predict


def replayed(explainer, model, X, html, sentences=30, other=None):
    """What was printed and whether it held: of the report on `X`, and of the first inputs' sentences."""
    X = pd.Series(X) if isinstance(X, list) else X
    reader, some = Reader(predictor(model), list(explainer.classes_), X), X[:sentences]
    found = list(reader.page(html, other and Reader(predictor(other), reader.classes, X)))
    explained = explainer.explain(some)
    if isinstance(X, np.ndarray):
        return found + [each for case in explained for each in _of_a_picture(reader, case)]
    for case in explained:
        found += reader.sentence(case.row, case.sentence)
    if isinstance(explainer, wb.ConceptSCM) and explainer.constraints and explainer.constraints.freed:
        advice = explainer.recourse(some, to=explainer.classes_[0]).sentences
        found += [each for pair in zip(some.index, advice, strict=True) for each in reader.advice(*pair)]
    return found


def _of_a_picture(reader, case):
    """A sentence cannot state an edit of pixels, so the edit is the picture that the record holds for it."""
    edits = case.edits.to_frame()
    scores = reader.predict(case.edits.inputs) if len(edits) else []
    answers = {
        frozenset(re.findall(r"\bc\d+", str(names))): own
        for names, kind, own in zip(edits.concept, edits.kind, scores, strict=True)
        if kind == "edit"
    }
    for each in re.finditer(r"(c\d+) \[[^]]*\] \(otherwise (.*?)\)", case.sentence):
        yield each[0], str(reader.classes[answers[frozenset([each[1]])].argmax()]) == each[2]
    told = r"(?:because of (.*): without (?:it|them)|this: without (.*\])), ([^(]*) \((>?[\d.]+)\)"
    for each in re.finditer(told, case.sentence):
        own = answers[frozenset(re.findall(r"\b(c\d+) \[", each[1] or each[2]))]
        yield each[0], reader.agrees(own, each[3], each[4])
