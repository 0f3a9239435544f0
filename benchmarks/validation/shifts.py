"""A shift of one cause in a graph of eight concepts, beside DoWhy; and bike rentals, 2011 against 2012."""

import time

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor

import whybox as wb
from benchmarks.ledger import Ledger, data_folder

NAMES = list("abcdefgh")
ROWS, SEEDS, PEER_SEEDS = 2000, 20, 5


class World:
    """A random graph of yes-or-no concepts, each behind a noisy column. One's own mechanism shifts."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        size = len(NAMES)
        edges = np.triu(rng.random((size, size)) < 0.3, 1) | np.eye(size, k=1, dtype=bool) * (
            rng.random(size) < 0.5
        )
        self.edges = edges * rng.uniform(1, 2.5, edges.shape) * rng.choice([-1, 1], edges.shape)
        self.weights = rng.uniform(0.4, 1.2, size) * rng.choice([-1, 1], size)
        self.graph = [(NAMES[a], NAMES[b]) for a, b in zip(*np.nonzero(edges), strict=True)]
        # A cause whose paths cancel changes nothing, so one is drawn of those that move the mean score.
        base, changes = self.mean(None), np.array([self.mean(k) for k in range(size)])
        self.cause = rng.choice(np.flatnonzero(np.abs(changes - base) > 0.02))
        self.truth = (changes - base) * (np.arange(size) == self.cause)

    def draw(self, count, shifted, rng):
        held = np.zeros((count, len(NAMES)))
        for k in range(len(NAMES)):
            held[:, k] = rng.random(count) < expit(
                (held - 0.5) @ self.edges[:, k] - 0.5 + 1.5 * (k == shifted)
            )
        return pd.DataFrame((2 * held - 1) * rng.uniform(0.3, 0.7, held.shape), columns=NAMES)

    def model(self, X):
        return expit(X[NAMES].to_numpy() @ self.weights)

    def mean(self, shifted):
        return self.model(self.draw(100_000, shifted, np.random.default_rng(0))).mean()

    def scored(self, changes):
        first = np.abs(changes).argmax() == self.cause
        return {"first": bool(first), "error": float(np.abs(changes - self.truth).mean())}


def ours(seed, logged):
    world = World(seed)
    old, new = world.draw(ROWS, None, world.rng), world.draw(ROWS, world.cause, world.rng)
    start, scores = time.process_time(), (world.model(old), world.model(new))
    scm = wb.ConceptSCM(None if logged else world.model, world.graph, random_state=seed)
    scm.fit(old, {name: f"{name} > 0" for name in NAMES}, scores=scores[0] if logged else None)
    fitted = time.process_time()
    found = scm.shift(old, new, scores=scores if logged else None).query("`class` == 1")
    seconds = {"seconds": time.process_time() - fitted, "with fit": time.process_time() - start}
    own = found.set_index("concept").loc[NAMES]
    covered = ((own.lower <= world.truth) & (world.truth <= own.upper)).to_numpy()
    return (
        world.scored(own.change.to_numpy())
        | seconds
        | {"covered": covered.mean(), "cause covered": bool(covered[world.cause])}
    )


def dowhy(seed):
    """With its defaults."""
    from dowhy import gcm

    gcm.config.disable_progress_bars()
    gcm.config.set_default_n_jobs(1)
    gcm.util.general.set_random_seed(seed)
    world = World(seed)
    samples = world.draw(ROWS, None, world.rng), world.draw(ROWS, world.cause, world.rng)
    old, new = ((each > 0).astype(float).assign(score=world.model(each)) for each in samples)
    graph, start = nx.DiGraph([*world.graph, *((name, "score") for name in NAMES)]), time.process_time()
    found = gcm.distribution_change_robust(gcm.ProbabilisticCausalModel(graph), old, new, "score")
    return world.scored(np.array([found[name] for name in NAMES])) | {"seconds": time.process_time() - start}


def bikes(data):
    table = pd.read_csv(data / "bike_sharing/hour.csv.gz", parse_dates=["dteday"])
    X = table[["season", "hr", "holiday", "weekday", "workingday", "weathersit", "temp", "hum", "windspeed"]]
    early, unseen = table.yr == 0, table.dteday.dt.dayofyear % 3 == 0
    model = HistGradientBoostingRegressor(max_iter=60, random_state=0).fit(
        X[early & ~unseen], table.cnt[early & ~unseen]
    )
    weather = {
        "rain": "weathersit >= 3",
        "cold": "temp < 0.35",
        "humid": "hum > 0.8",
        "windy": "windspeed > 0.3",
    }
    scm, old = wb.ConceptSCM(model, random_state=0).fit(X[early], weather), early & unseen
    found = scm.shift(X[old], X[~early], y=(table.cnt[old], table.cnt[~early]))
    return {
        "weather": found.change[:-1].sum() / found.change.sum(),
        "finding": wb.report(scm, X[~early], shift=found).finding[0],
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    ledger.run(["bikes"], bikes, data)
    for seed in range(SEEDS):
        ledger.run(["whybox", seed], ours, seed, False)
        ledger.run(["whybox, from logged scores", seed], ours, seed, True)
    for seed in range(PEER_SEEDS):
        ledger.run(["DoWhy", seed], dowhy, seed)
