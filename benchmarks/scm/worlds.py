"""What only measurements ask of a planted world."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp


def retested(world, n_test, random_state):
    """The same world with other test rows, for instance to tune a method on."""
    other = copy(world)
    other._noise = world._process.noise(n_test, np.random.default_rng(random_state))
    other.X_test, other.concepts_test, other.scores_test = world._rows(other._noise)
    return other


def expected_what_if(world, changes, draws):
    """The floor for any method: the what-if from the true mechanisms, but not the concepts' true noise."""
    rng = np.random.default_rng(world._seed)
    noises = (redrawn(world._process, world._noise, rng) for _ in range(draws))
    return np.mean([world._answers(each, changes) for each in noises], 0)


def redrawn(process, noise, rng):
    """Other noise that gives each row the same concepts (Maddison, Tarlow and Minka's top-down draw)."""
    codes, gumbel = process.concepts(noise, {}), np.zeros_like(noise.gumbel)
    for k, size in enumerate(process.sizes):
        logits = process.logits(k, codes, noise)
        top = logsumexp(logits, axis=1, keepdims=True) + rng.gumbel(size=(len(codes), 1))
        below = -np.logaddexp(-top, -(logits + rng.gumbel(size=logits.shape)))
        gumbel[:, k, :size] = np.where(np.arange(size) == codes[:, [k]], top, below) - logits
    return replace(noise, gumbel=gumbel)
