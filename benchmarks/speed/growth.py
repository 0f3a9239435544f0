"""How the time of a fit and of an explanation grows with the rows and with the concepts."""

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.speed.measuring import Counted, timed, wide_world


def measure(rows, concepts):
    X, labels, graph, model = wide_world(rows, concepts)
    counted = Counted(model)
    scm = wb.ConceptSCM(counted, graph, random_state=0)
    figures = {"fit": timed(lambda: scm.fit(X, labels), counted)}
    alone, scores = wb.ConceptSCM.from_state(scm.to_state()), model.predict_proba(X)
    figures["on the model"] = timed(lambda: scm.explain(X), counted)
    return figures | {"on the surrogate": timed(lambda: alone.explain(X, scores=scores))}


if __name__ == "__main__":
    ledger = Ledger(__file__)
    wb.ConceptSCM(graph=[]).fit(*wide_world(200)[:2], scores=[0.2, 0.8] * 100)  # imports are no part of a fit
    for case in ((10_000, 10), (10_000, 40), (100_000, 10)):
        ledger.run(case, measure, *case)
