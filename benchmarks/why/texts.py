"""How few words must go to turn DistilBERT, and whether people rewrote them, beside SHAP and LIME."""

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.why.peers import lime_text, shap_text, without_words
from benchmarks.why.tasks import (
    DISTILBERT,
    LONGEST,
    DistilBert,
    arguments,
    pointed,
    reviews,
    rewritten,
    timed,
)

SHORT = 3  # times as many short reviews are taken as longer ones, on which the peers are slow
TIMED = 2


def removed_by(ranking, box, text):
    """How many words must go, down the ranking; None if half of them do not turn it."""
    ranks, own = np.argsort(np.argsort(-ranking, kind="stable")), box.predict_proba([text]).argmax()
    counts = range(1, len(ranks) // 2 + 1)
    return next(
        (n for n in counts if box.predict_proba([without_words(text, ranks < n)]).argmax() != own), None
    )


def measure(box, text, rewrite, cache):
    why, changed = wb.why(box, text), rewritten(text, rewrite)
    gone = pointed(text, why.place)
    figures = {"length": len(gone), "counts": why.counts, "named": int(gone.sum()), "sentence": why.sentence}
    figures["whybox"] = [why.queries, int(gone.sum()) if why.turned else None, int(changed[gone].sum())]
    for name, rank in (("SHAP", shap_text), ("LIME", lime_text)):
        ranking, queries = rank(box, text, cache)
        top = np.argsort(-ranking, kind="stable")[: gone.sum()]
        figures[name] = [queries, removed_by(ranking, box, text), int(changed[top].sum())]
    return figures


if __name__ == "__main__":
    (data, cache, count), ledger = arguments(__doc__, 8), Ledger(__file__)
    box = DistilBert(cache)
    longer = [pair for pair in reviews(data, longest=np.inf) if len(pair[0].split()) > LONGEST]
    for length, pairs in (("short", reviews(data)[: SHORT * count]), ("longer", longer[:count])):
        for at, pair in enumerate(pairs):
            ledger.run((length, at), measure, box, *pair, cache)
    for at, (text, _) in enumerate(reviews(data)[:TIMED]):
        ledger.run(("time", at), timed, "text-classification", DISTILBERT, text)
