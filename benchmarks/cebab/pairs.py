"""CEBaB's pairs of texts that people wrote, its three distances, and its baselines."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.cebab.models import ASPECTS, VALUES


def pairs_of(texts: pd.DataFrame) -> pd.DataFrame:
    """Each ordered pair of a family that differs in one aspect: the texts, the aspect and its two values."""
    found = []
    for aspect in ASPECTS:
        own = texts[(texts.is_original | (texts.edit_type == aspect)) & texts[aspect].notna()]
        own = own[["text", "original_id", aspect]]
        both = own.merge(own, on="original_id").set_axis(["text", "family", "old", "edit", "new"], axis=1)
        found.append(both[both.old != both.new].assign(aspect=aspect))
    return pd.concat(found, ignore_index=True)


def with_value(codes: np.ndarray, pairs: pd.DataFrame, values: pd.Series) -> np.ndarray:
    """Pairs × aspects: the codes, with these values for each pair's own aspect."""
    codes = codes.copy()
    codes[np.arange(len(pairs)), pairs.aspect.map(ASPECTS.index)] = values.map(VALUES.index)
    return codes


def distances(predicted: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """The mean L2, cosine and norm-difference distances between changes. No change has a cosine of 0."""
    one, other = (np.linalg.norm(each, axis=1) for each in (predicted, true))
    return {
        "l2": np.linalg.norm(predicted - true, axis=1).mean(),
        "cosine": 1 - np.mean((predicted * true).sum(axis=1) / (one * other).clip(1e-12)),
        "norm": np.abs(one - other).mean(),
    }


def s_learner(train: np.ndarray, scores: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The change in a logistic regression from the aspects' codes to the model's answers."""
    rows, classes = scores.shape
    regression = LogisticRegression(max_iter=500).fit(
        _one_hot(train).repeat(classes, axis=0), np.tile(np.arange(classes), rows), scores.ravel()
    )
    return regression.predict_proba(_one_hot(after)) - regression.predict_proba(_one_hot(before))


def approximate(train: np.ndarray, after: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, a random training text among those whose labels agree best with the wanted ones."""
    agreement = _one_hot(after) @ _one_hot(train).T
    return (agreement + rng.random(agreement.shape)).argmax(axis=1)


def _one_hot(codes: np.ndarray) -> np.ndarray:
    return (codes[:, :, None] == np.arange(len(VALUES))).reshape(len(codes), -1).astype(float)
