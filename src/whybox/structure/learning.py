"""Learning a causal graph from concept labels, with an expert's knowledge and bootstrap support."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
from joblib import Parallel, delayed

from whybox.errors import WhyboxError, check_count, unknown, warn
from whybox.io.concepts import Vocabulary
from whybox.io.frames import to_pandas
from whybox.maths.graph import Edge, consistent_extension
from whybox.maths.magnitudes import FEWEST_ROWS, MOST_FITTED
from whybox.structure import learners
from whybox.structure.knowledge import Knowledge
from whybox.structure.notears import notears
from whybox.structure.orientation import compelled_edges
from whybox.structure.pc import PC

LEARNERS = ("pc", "ges", "lingam", "notears")
_ALIASES = {"icalingam": "lingam"}


def learner_named(text: Any) -> str | None:
    name = "".join(letter for letter in str(text).casefold() if letter not in "-_ ")
    name = _ALIASES.get(name, name)
    return name if name in LEARNERS else None


def learn_graph(
    concepts: Any,
    method: str = "pc",
    *,
    required: Iterable[Edge] = (),
    forbidden: Iterable[Edge] = (),
    tiers: Sequence[Sequence[str]] | None = None,
    n_bootstraps: int = 20,
    alpha: float = 0.01,
    n_jobs: int | None = None,
    random_state: int | None = None,
) -> nx.DiGraph:
    """Learn a causal graph over the columns of `concepts`, in which an empty cell means "not labelled".

    `method` is "pc", "ges", "lingam" or "notears". `required` and `forbidden` are (cause, effect) pairs, and
    no concept causes one in an earlier of the `tiers`. `alpha` is the level of PC's tests. Each edge has
    `oriented`, false where the data cannot tell its direction, and `support`, the share of `n_bootstraps`
    resamples that join its two ends; PC repeats only the hardest tests of each edge. joblib spreads the
    resamples over `n_jobs` workers.
    """
    learner = learner_named(method)
    if learner is None:
        raise unknown("graph learner", method, LEARNERS)
    if not isinstance(alpha, float) or not 0 < alpha < 1:
        raise WhyboxError(f"Expected alpha between 0 and 1, got {alpha!r}.")
    labels = to_pandas(concepts)
    given = Vocabulary.of(labels).names
    labels = labels.iloc[:, np.argsort(given)]  # a learner's result may depend on the order of its columns
    vocabulary = Vocabulary.of(labels)
    knowledge = Knowledge.of(vocabulary.names, list(required), list(forbidden), tiers)
    rng = np.random.default_rng(random_state)
    codes = _usable_rows(vocabulary, vocabulary.encode(labels), learner, rng)
    copies = _copies(vocabulary.names, codes)
    seeds = rng.integers(2**31, size=check_count("n_bootstraps", n_bootstraps, 0, 10_000) + 1).tolist()
    samples = [np.random.default_rng(seed).integers(len(codes), size=len(codes)) for seed in seeds[1:]]
    # Given its copy a concept is constant, and would seem independent of every other. So copies sit out.
    active = _varies(codes) & ~copies.any(axis=0)
    # GES cannot score a graph of two nodes, where one test says all that there is to learn.
    if learner == "pc" or (learner == "ges" and active.sum() == 2):
        search = PC(codes, np.outer(active, active) & ~(knowledge.forbidden & knowledge.forbidden.T), alpha)
        marks, again = search.marks(), [delayed(search.retested)(rows) for rows in samples]
    else:
        learn = partial(_learn, codes, active, learner, knowledge)
        marks = learn(np.arange(len(codes)), seeds[0])
        again = [*map(delayed(learn), samples, seeds[1:])]
    marks = knowledge.impose(marks | copies)
    resampled = [each | copies | knowledge.required for each in Parallel(n_jobs)(again)]
    graph = nx.DiGraph()
    graph.add_nodes_from(vocabulary.names)
    for cause, effect in np.argwhere(marks & ~np.tril(marks.T)):
        notes: dict[str, Any] = {"oriented": not marks[effect, cause]}
        if resampled:
            notes["support"] = float(np.mean([m[cause, effect] | m[effect, cause] for m in resampled]))
        graph.add_edge(vocabulary.names[cause], vocabulary.names[effect], **notes)
    graph = consistent_extension(graph)
    arrows = nx.to_numpy_array(graph, vocabulary.names, dtype=bool)
    known = compelled_edges(arrows, codes, knowledge, alpha) & ~marks.T
    for cause, effect, notes in graph.edges(data=True):
        notes["oriented"] = bool(known[vocabulary.names.index(cause), vocabulary.names.index(effect)])
    return nx.compose(nx.empty_graph(given, nx.DiGraph), graph)


def _usable_rows(
    vocabulary: Vocabulary, codes: np.ndarray, learner: str, rng: np.random.Generator
) -> np.ndarray:
    for name, size, column in zip(vocabulary.names, vocabulary.sizes, codes.T, strict=True):
        if size > 2 and learner in ("lingam", "notears"):
            raise WhyboxError(
                f"{learner} takes only concepts with two values, and {name!r} has {size}. "
                "Use 'pc' or 'ges', which take categories."
            )
        if len(np.unique(column[column >= 0])) < 2:
            warn(f"{name!r} has fewer than two values among the labels, so no edge can be learned for it.")
    labelled = codes[:, (codes >= 0).any(axis=0)] >= 0
    codes = codes[labelled.any(axis=1) if learner == "pc" else labelled.all(axis=1)]
    if len(codes) < FEWEST_ROWS:
        hint = "" if learner == "pc" else " with every label. 'pc' also uses partly labelled rows"
        raise WhyboxError(
            f"Expected at least {FEWEST_ROWS} labelled rows to learn a graph from, got {len(codes)}{hint}. "
            "Label more rows, or give the graph."
        )
    return codes[rng.permutation(len(codes))[:MOST_FITTED]] if len(codes) > MOST_FITTED else codes


def _copies(names: list[str], codes: np.ndarray) -> np.ndarray:
    """Mark an edge to each concept that repeats another, from the one with more labels, and warn."""
    copies = np.zeros((len(names), len(names)), dtype=bool)
    for pair in combinations(np.argsort((codes < 0).sum(axis=0), kind="stable"), 2):
        one, other = codes[:, pair][(codes[:, pair] >= 0).all(axis=1)].T.astype(int)
        cells, *sizes = (
            len(np.unique(each)) for each in (one + other * (one.max(initial=0) + 1), one, other)
        )
        if len(one) >= FEWEST_ROWS and 1 < cells == min(sizes) and not copies[:, pair].any():
            copies[pair] = True
            warn(
                f"{names[pair[1]]!r} repeats {names[pair[0]]!r} in every row that has both labels, so it is "
                "joined to that concept alone. Drop one of the two."
            )
    return copies


def _varies(codes: np.ndarray) -> np.ndarray:
    return np.array([len(np.unique(column[column >= 0])) > 1 for column in codes.T])


def _learn(
    codes: np.ndarray, active: np.ndarray, learner: str, knowledge: Knowledge, rows: np.ndarray, seed: int
) -> np.ndarray:
    """The marks that GES, LiNGAM or NOTEARS finds in these rows."""
    marks, varied = np.zeros_like(knowledge.required), np.flatnonzero(active & _varies(codes[rows]))
    if len(varied) > 1 + (learner == "ges"):
        block, codes = np.ix_(varied, varied), codes[np.ix_(rows, varied)]
        match learner:
            case "ges":
                marks[block] = learners.ges(codes)
            case "lingam":
                marks[block] = learners.lingam(codes, seed)
            case _:
                marks[block] = notears(
                    codes, Knowledge(knowledge.required[block], knowledge.forbidden[block])
                )
    return marks
