"""Fit concepts of text to labels on some texts: their reader, their donors and their positions."""

from dataclasses import replace

import numpy as np
import torch
from scipy.special import entr
from sklearn.utils.extmath import randomized_svd

from whybox.core.candidates import Discovered
from whybox.domains.text import TextEncoder, Texts
from whybox.domains.text.clauses.clauses import Clauses
from whybox.domains.text.clauses.donors import gather
from whybox.domains.text.clauses.editing import contrasts
from whybox.domains.text.clauses.mentions import Mentions
from whybox.domains.text.clauses.noisy_or import MISLABELLED, Bags, fit_weights, log_chances, rates_of
from whybox.domains.text.clauses.reader import Reader, bags_of
from whybox.domains.text.pieces import clauses
from whybox.domains.text.positions import Position
from whybox.errors import warn
from whybox.io.concepts import spelling
from whybox.supervised.concepts import Supervision
from whybox.supervised.logistic import FOLDS, calibrate, stratified_order

MOST_CLAUSES = 15_000  # that a fit encodes: about a minute's work. Labelled texts come first
MOST_AXES = 256
EMPHASIS = 0.3  # each principal axis of all the clauses is stretched by this power of its spread
LENGTH = 3.5  # of a clause's features, which sets the strength of the prior
MOST_COMPARED = 800  # labels, to find the value that means "not mentioned"
CLEAR_GAIN = 0.2  # of a label's entropy. Silence gained 0.35 to 0.9 on CEBaB, and a stated value under 0.15


def fit_clauses(task: Supervision[Texts], lists: Discovered[Texts]) -> tuple[Clauses, np.ndarray]:
    """Return the concepts, and their logits for these texts, cross-fitted wherever there is a label."""
    vocabulary, strings, labels = task.vocabulary, task.inputs.strings, task.labels
    rows = _affordable(strings, labels, task.rng)
    encoder = TextEncoder.of(task.encoder, task.device)
    some, sizes = [strings[at] for at in rows], vocabulary.sizes
    crossed = np.full((len(strings), len(sizes), sizes.max()), np.nan)
    reader, crossed[rows] = _learned(encoder, some, labels[rows], task)
    logits = np.where(np.isnan(crossed), reader.logits(strings), crossed)
    donors = gather(reader, some, labels[rows], lists)
    for k, name in enumerate(vocabulary.names):
        for code, value in enumerate(vocabulary.values[k]):
            if code != reader.absent[k] and not donors[k][code].strings:
                warn(
                    f"No edit can set {name!r} to {value!r}: no clause says so in words that several texts "
                    "share. Add texts, which need no labels, or pass your own editor=."
                )
    codes = np.where(labels >= 0, labels, logits.argmax(axis=2))[rows]
    return Clauses(reader, donors, contrasts(reader, some), _positions(reader, some, codes)), logits


def _positions(reader: Reader, strings: list[str], codes: np.ndarray) -> list[Position]:
    """Of the clause that best shows each concept, in the texts that speak of it."""
    places: list[list] = [[] for _ in reader.sizes]
    for text, reading, own in zip(strings, reader.readings(strings), codes, strict=True):
        for at, k in np.argwhere(Mentions(reader, text, reading, own).chief & (own != reader.absent)):
            places[k].append((text, reading.spans[at]))
    return [Position.of(each) for each in places]


def _affordable(strings: list[str], labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = np.lexsort([rng.random(len(strings)), (labels < 0).all(axis=1)])
    counts = np.array([len(clauses(strings[at])) for at in order])
    return np.sort(order[np.cumsum(counts) - counts < MOST_CLAUSES])


def _learned(
    encoder: TextEncoder, strings: list[str], labels: np.ndarray, task: Supervision
) -> tuple[Reader, np.ndarray]:
    """The reader, and cross-fitted logits that are NaN where there is no label."""
    values, sizes, rng = task.vocabulary.values, task.vocabulary.sizes, task.rng
    bags, known = bags_of(strings, encoder), np.flatnonzero((labels >= 0).any(axis=1))
    centre, axes = _principal(bags.features, rng)
    bags, y = replace(bags, features=(bags.features - centre) @ axes).take(known), labels[known]
    absent = np.array([_silence(bags, y[:, k], each, rng) for k, each in enumerate(values)])
    kinds, names = np.full((len(sizes), sizes.max()), -1), {}  # type: ignore[var-annotated]
    for k, each in enumerate(values):  # "yes" to one question has nothing in common with "yes" to another
        keys = [(k, value) if each == [0, 1] else spelling(value) for value in each]
        kinds[k, : len(each)] = [names.setdefault(key, len(names)) for key in keys]
    weights, logs = _cross_fitted(bags, y, kinds, absent, rng)
    scale, bias = np.ones(len(sizes)), np.zeros(kinds.shape)
    crossed = np.full((len(strings), *bias.shape), np.nan)
    for k, size in enumerate(sizes):
        at = np.flatnonzero(y[:, k] >= 0)
        fitted = calibrate(logs[None, at, k, :size], y[at, k], np.ones(len(at)))
        (scale[k],), bias[k, :size], crossed[known[at], k, :size], _ = fitted
    slopes = np.tensordot(axes, weights[:-1], 1)
    weights = np.concatenate([slopes, [weights[-1] - np.tensordot(centre, slopes, 1)]]).astype(np.float32)
    return Reader(sizes, absent, encoder, weights, scale, bias), crossed


def _principal(vectors: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The mean and scaled principal axes of all clauses, which is how unlabelled texts help to read."""
    centre = vectors.mean(axis=0)
    _, spread, axes = randomized_svd(vectors - centre, MOST_AXES, n_iter=2, random_state=rng.integers(2**31))
    length = np.sqrt(np.sum(spread ** (2 + 2 * EMPHASIS)) / len(vectors))
    return centre, axes.T * spread**EMPHASIS * LENGTH / max(length, 1e-9)


def _cross_fitted(
    bags: Bags, labels: np.ndarray, kinds: np.ndarray, absent: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The weights from all texts, and each text's log chances from a fit that left it out."""
    folds = np.argsort(stratified_order(labels, rng)) % FOLDS
    weights = fit_weights(bags, labels, folds[:, None] != np.arange(FOLDS + 1), kinds, absent)
    totals = bags.totals(torch.from_numpy(rates_of(bags.features, weights))).numpy()
    return weights[:, FOLDS], log_chances(totals[np.arange(len(folds)), folds], absent)


def _silence(bags: Bags, labels: np.ndarray, values: list, rng: np.random.Generator) -> int:
    """The code that means "not mentioned", or -1.

    One clause is enough to show a stated value, but only all of them together show silence. So for each
    value, "some clause says so" is compared with "no clause says otherwise", on texts that were left out.
    """
    rows, size = np.sort(rng.permutation(np.flatnonzero(labels >= 0))[:MOST_COMPARED]), len(values)
    has = labels[rows, None] == np.arange(size)
    if np.count_nonzero(has.any(axis=0)) < 2:
        return 0 if values == [0, 1] else -1
    both, kinds = np.tile(has, 2).astype(int), np.zeros((2 * size, 2), dtype=int)
    logs = _cross_fitted(bags.take(rows), both, kinds, np.repeat([0, 1], size), rng)[1]
    fits = np.log(np.exp(np.where(both, logs[..., 1], logs[..., 0])) + MISLABELLED)
    share = has.mean(axis=0)
    gains = (fits[:, size:] - fits[:, :size]) / (entr(share) + entr(1 - share)).clip(1e-9)
    gain, error = gains.mean(axis=0), gains.std(axis=0) / np.sqrt(len(rows))
    best = int(np.argmax(gain / (error + 1e-9)))
    if gain[best] > max(CLEAR_GAIN, (3 if size == 2 else 2) * error[best]):
        return best
    # "No" is taken for silence, unless the texts show that it is stated.
    return 0 if values == [0, 1] and gain[0] + 2 * error[0] > CLEAR_GAIN else -1
