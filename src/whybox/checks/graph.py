"""Do the labels bear out the graph? Predicted concepts depend on each other, so only labels can test it."""

import numpy as np

from whybox.engine.audit_record import FEWEST_INPUTS, AuditRecord, Check, Results
from whybox.maths.graph import concept_edges
from whybox.maths.independence import violated_independences
from whybox.outputs.numbers import listed

INDEPENDENCE = Check(
    "denied_independence", "graph-denied", "lower", 0.05, 0.1,
    "How strongly do {labels} relate two concepts that the graph keeps apart?",
    "The graph separates {about}, but {labels} show them related (up to {figure}, by Cramér's V).",
    "Correct the graph and fit again. Until then trust the direct effects, which need no graph.",
    share=False,
)  # fmt: skip
NOISE = Check(
    "exogenous_dependence", "dependent-noise", "lower", 0.15, None,
    "How correlated are any two concepts, beyond what the graph accounts for?",
    "{about} are correlated ({figure}) beyond what the graph accounts for.",
    "They may have a common cause. Add it as a concept or as context=, or join them by an edge.",
    share=False,
)  # fmt: skip


def graph(record: AuditRecord) -> Results:
    fit, query, names = record.fit, record.whole.query, record.names
    if not concept_edges(fit.graph):
        return
    linked = ~np.isin(np.arange(len(names)), fit.apart)
    labels, labelled = np.where(linked, query.labels, -1), (query.labels[:, linked] >= 0).all(axis=1)
    fair = labelled.sum() >= FEWEST_INPUTS and (not fit.selected or labelled.mean() > 0.95)
    own = violated_independences(fit.graph, names, labels, query.context) if fair else []
    # These inputs may have too few labels to show what the fit's did.
    found = own or fit.violated_independences
    if fair or not fit.selected:
        grave = [sorted(pair) for strength, *pair in found if strength > INDEPENDENCE.limit]
        about = listed([f"{names[one]!r} from {names[other]!r}" for one, other in grave] or [""])
        whose = "these labels" if fair and found == own else "the fit's labels"
        yield record.judge(INDEPENDENCE, found[0][0] if found else 0.0, about=about, labels=whose)
    # Concepts that an edge without a direction joins are known to go together.
    if (fair or fit.causal.soft) and all(each for *_, each in fit.graph.edges(data="oriented", default=True)):
        yield from _noise(record, labelled | fit.causal.soft, linked)


def _noise(record: AuditRecord, rows: np.ndarray, linked: np.ndarray) -> Results:
    """The largest correlation of two concepts' exogenous terms, given the context, less 3 standard errors."""
    query, names = record.whole.query, record.names
    noise, context = record.fit.causal.noise(query)[rows], np.c_[np.ones(rows.sum()), query.context[rows]]
    owner, value = np.nonzero(np.arange(1, noise.shape[2]) < (record.fit.vocabulary.sizes * linked)[:, None])
    noise = noise[:, owner, value + 1]
    noise -= context @ np.linalg.lstsq(context, noise)[0]
    noise /= np.linalg.norm(noise, axis=0) + 1e-6
    excess = np.abs(noise.T @ noise) - 3 * np.sqrt((noise**2).T @ noise**2)
    if (excess := excess.clip(0) * (owner[:, None] != owner)).size:
        one, other = owner[list(np.unravel_index(excess.argmax(), excess.shape))]
        yield record.judge(NOISE, excess.max(), about=f"{names[one]!r} and {names[other]!r}")
