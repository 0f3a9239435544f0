"""Does the audit pass sound fits and catch planted faults, and is a withheld concept proposed?"""

import numpy as np
from sklearn.metrics import balanced_accuracy_score

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.scm.planted import MAIN_WORLDS

CODES = {"leak": "leakage", "wrong graph": "graph-denied", "drift": "drift"}


def fitted(world, concepts, graph, seed, **settings):
    return wb.ConceptSCM(world.model, graph, random_state=seed, **settings).fit(world.X, concepts)


def verdict(scm, X, labels, code=None):
    findings = wb.audit(scm, X, labels).findings
    failures = [each.code for each in findings if each.severity == "failure"]
    named = {"caught": code in failures, "named": any(each.code == code for each in findings)}
    return {"failures": failures} | (named if code else {})


def measure(seed):
    """Each seed gives a sound fit. The first five also give one of each fault, and a withheld concept."""
    world = wb.samples.planted(MAIN_WORLDS[seed % 3], n_rows=4000, n_test=1000, random_state=100 + seed)
    X, labels, rng = world.X_test, world.concepts_test, np.random.default_rng(seed)
    sound = fitted(world, world.concepts, world.graph, seed)
    figures = {"sound": verdict(sound, X, labels)}
    if seed >= 5:
        return figures
    name = "abcde"[seed]
    kept, rest = world.concepts.drop(columns=name), [edge for edge in world.graph if name not in edge]
    # With a concept withheld and a light concept loss, the soft concepts must carry the rest of the score.
    leaky = fitted(world, kept, rest, seed, mechanism="global", concept_weight=0.1)
    figures["leak"] = verdict(leaky, X, labels[kept.columns], CODES["leak"])
    dropped = rng.integers(len(world.graph))
    wrong = fitted(world, world.concepts, world.graph[:dropped] + world.graph[dropped + 1 :], seed)
    figures["wrong graph"] = verdict(wrong, X, labels, CODES["wrong graph"])
    column = rng.choice(X.columns)
    figures["drift"] = verdict(
        sound, X.assign(**{column: X[column] + X[column].std()}), labels, CODES["drift"]
    )
    first = wb.propose(fitted(world, kept, rest, seed), world.X, kept)[0]
    accuracy = balanced_accuracy_score(world.concepts[name], first.values)
    proposal = {"rule": first.description, "accuracy": max(accuracy, 1 - accuracy), "gain": first.gain}
    return figures | {"proposal": proposal}


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for seed in range(10):
        ledger.run([seed], measure, seed)
