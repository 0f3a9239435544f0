"""The search for a smallest set, against planted truths and against trying every set."""

from itertools import product

import numpy as np
import pytest

from whybox.engine.pieces import PieceSearch
from whybox.engine.search import Judged, smallest_sets
from whybox.maths.piece_effects import PieceEffects


@pytest.mark.parametrize("seed", range(5))
def test_sets_that_grow_are_as_small_as_any(seed):
    rng = np.random.default_rng(seed)
    weights, start = rng.normal(0.3, 1, (20, 9)), rng.uniform(1, 4, 20)

    def judge(row, marked):
        gap = start[row] - (marked * weights[row]).sum(axis=1)
        return Judged(gap[:, None], gap, np.where(gap < 0, 0, np.inf))

    chosen, best = smallest_sets(np.ones((20, 9)), start[:, None], start, judge, 4)
    sets = np.array(list(product([0, 1], repeat=9)))
    fewest = np.where(sets @ weights.T > start, sets.sum(axis=1)[:, None], 99).min(axis=0)
    assert (np.isfinite(best.cost) == (fewest <= 4)).all()
    assert (chosen.sum(axis=1) == fewest)[fewest <= 4].all()


def pieces(gap, count, budget=80):
    between = np.arange(1, count)
    return PieceSearch(gap, lambda gaps: gaps, np.ones(count) / count, between & -between, 1, budget)


@pytest.mark.parametrize("seed", range(10))
def test_a_few_pieces_among_many_are_found_in_few_queries(seed):
    planted = np.sort(np.random.default_rng(seed).choice(128, 3, replace=False))
    search = pieces(lambda sets: 2.5 - sets[:, planted].sum(axis=1), 128)
    assert np.flatnonzero(search.smallest()).tolist() == planted.tolist()
    assert len(search.known) < 90


def test_a_set_of_more_runs_than_queries_is_still_narrowed():
    needed, scattered = np.arange(0, 20, 2), np.arange(200) % 2 == 0
    search = pieces(lambda sets: 9.5 - sets[:, needed].sum(axis=1), 200, budget=20)
    found = search.smallest(first=scattered)
    assert found[needed].all() and found.sum() <= 25 and len(search.known) <= 20


def test_pieces_that_stand_in_for_each_other_are_all_found_though_none_shows_alone():
    search = pieces(lambda sets: 0.5 - sets[:, [2, 17]].all(axis=1), 24)
    assert np.flatnonzero(search.smallest()).tolist() == [2, 17]


def test_where_no_set_succeeds_the_strongest_piece_is_found():
    search = pieces(lambda sets: 5 - sets[:, 40] - 0.1 * sets[:, 3], 64)
    assert search.smallest() is None
    search.budget += 10
    assert np.flatnonzero(search.strongest()).tolist() == [40]


def test_effects_are_those_of_least_squares_once_every_set_is_known():
    sets, truth = np.array(list(product([False, True], repeat=6))), np.array([0.9, 0, 0.4, -0.2, 0, 0])
    for gaps in (1 - sets @ truth, 8 * np.tanh(2.3 * (1 - sets @ truth))):
        found = PieceEffects.of(np.eye(6), sets, gaps, gaps[0])
        assert found.mean == pytest.approx(truth, abs=0.05)


def test_draws_have_the_covariance_of_the_posterior():
    rng = np.random.default_rng(0)
    found = PieceEffects.of(np.eye(5), rng.random((3, 5)) < 0.5, rng.random(3), 1.0)
    precision = np.diag(1 / found.prior) + found.design.T / found.noise @ found.design
    exact = np.linalg.inv(precision)
    assert np.cov(found.deviations(20_000, rng).T) == pytest.approx(exact, abs=0.05 * exact.max())
