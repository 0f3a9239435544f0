"""How the runs in format-1/ were made. They stand for users' files, so they are never made again.

Run as `python -m releases.make_format_1`, with tests/ and the source of commit 4ff5f7c on the path. It
writes only the files that are missing.
"""

import gzip
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from releases import frozen
from releases.answers import CASES, FOLDER, answers, command_answers, load

import whybox as wb
from whybox import storage
from whybox.cli import main
from whybox.discovery import Recipe

GRAPH = [("job", "stretched"), ("stretched", "in_arrears")]
MOST_WEIGHTS = 12_000  # of one of the paper's layers


def scm(model, graph, **settings):
    return wb.ConceptSCM(model, graph, **{"n_bootstraps": 4, "random_state": 0} | settings)


def finder(model, *concepts, **settings):
    return wb.ConceptDiscovery(model, *concepts, verbose=False, random_state=0, **settings)


def frame():
    X, labels = frozen.orders(1500, 0)
    box = wb.BlackBox(frozen.fraud, classes=["fine", "fraud"])
    return scm(box, "pc", context=["age"], threshold=0.4, immutable=["size"]).fit(X, [labels, "member"])


def logged():
    """Only the alerts were labelled, and the rows are weighted and sampled."""
    X, labels = frozen.applications(1500, 0)
    scores = pd.Series(frozen.risk(X))
    fit = scm(None, GRAPH, max_rows=800).fit
    return fit(X, labels[scores > 0.4], scores=scores, sample_weight=1 + np.arange(1500) % 3)


def over_discovery():
    found = wb.load(FOLDER / "grey.whybox", frozen.read_strokes)
    return scm(frozen.read_strokes, [tuple(found.concept_names_[:2])]).fit(frozen.strokes(300, 1)[0], found)


def command(path):
    with tempfile.TemporaryDirectory() as folder:
        table, run = f"{folder}/loans.csv", f"{folder}/run.whybox"
        frozen.loans(600, 0).assign(score=lambda rows: frozen.risk(rows).round(6)).to_csv(table, index=False)
        flags = "--model releases.frozen:risk --id loan --scores score --concepts stretched,in_arrears,job"
        assert main(["distill", table, "-o", run, *flags.split(), "--immutable", "in_arrears"]) == 0
        assert main(["rename", run, "in_arrears=behind", "-o", str(path)]) == 0


LOANS, READINGS, STROKES = frozen.applications(600, 0), frozen.readings(600, 0), frozen.strokes(500, 0)
FITS = {
    "named": lambda: scm(wb.BlackBox(frozen.risk, classes=["repaid", "default"]), GRAPH, threshold=0.4).fit(
        *LOANS
    ),
    "discovered": lambda: finder(
        wb.BlackBox(frozen.read_bars, classes=["blank", "left", "top", "both"]), 2, steps=250
    ).fit(frozen.bars(300, 0)),
    "grey": lambda: finder(frozen.read_strokes, steps=300).fit(STROKES[0]).rename({"c0": "mark"}),
    "colour": lambda: finder(wb.BlackBox(frozen.redness, classes=["blue", "red"]), steps=200).fit(
        frozen.discs(150, 0)
    ),
    "nothing": lambda: finder(frozen.shrug).fit(STROKES[0][:60]),
    "custom": lambda: finder(
        frozen.read_strokes,
        recipe=replace(Recipe(), global_variants=4, shift=0.8, fold_global=True, mask_gain=5.0, steps=200),
        n_runs=2,
    ).fit(STROKES[0][:300]),
    "paper": lambda: finder(frozen.StrokeModule(), 2, recipe="paper", steps=6).fit(STROKES[0][:60]),
    "frame": frame,
    "array": lambda: scm(wb.BlackBox(frozen.grade, classes=["a", "b", "c"]), "pc").fit(*READINGS),
    "logged": logged,
    "hard": lambda: scm(frozen.verdict, [*GRAPH, ("stretched", wb.SCORE), ("in_arrears", wb.SCORE)]).fit(
        *LOANS
    ),
    "global": lambda: scm(frozen.grade, [("hot", "loud"), ("loud", "worn")], mechanism="global").fit(
        *READINGS
    ),
    "local": lambda: scm(frozen.risk, GRAPH, mechanism="local", independence=0.5, clamp=0.1).fit(*LOANS),
    "patches": lambda: scm(frozen.read_strokes, [("stroke", "mark")]).fit(
        *frozen.strokes(150, 0), holdout=0.3
    ),
    "encoder": lambda: scm(frozen.toxicity, [], encoder=frozen.letters).fit(*frozen.messages(300, 0)),
    "editor": lambda: scm(frozen.risk, GRAPH, editor=frozen.Clerk()).fit(*LOANS),
    "over-discovery": over_discovery,
}


def coarsen(state, step):
    """Round every large array of weights in place, so that it zips to a fraction of its size."""
    if isinstance(state, dict | list):
        for each in state.values() if isinstance(state, dict) else state:
            coarsen(each, step)
    elif isinstance(state, np.ndarray) and state.dtype.kind == "f" and state.size > 1000:
        if state.ndim == 4 and state.size > MOST_WEIGHTS:
            norm = np.linalg.norm(state)
            state[np.abs(state) < np.quantile(np.abs(state), 1 - MOST_WEIGHTS / state.size)] = 0
            state *= 2 * norm / np.linalg.norm(state)
        state[...] = (state / step).round() * step + 0.0


def write(name, path):
    if name == "command":
        return command(path)
    explainer = FITS[name]()
    state = explainer.to_state()
    coarsen(state["fitted"], {"nothing": 1 / 4, "patches": 1 / 256}.get(name, 1 / 16))
    return storage.write_run(path, storage.Run(type(explainer).__name__, state))


def record(name, path):
    found = {}
    for with_model in (True, False):
        found |= answers(load(path, CASES[name], with_model), CASES[name], with_model)
    if name == "command":
        with tempfile.TemporaryDirectory() as folder:
            found |= command_answers(path, Path(folder))
    return gzip.compress(json.dumps(found).encode(), mtime=0)


if __name__ == "__main__":
    assert storage.FORMAT == 1, "Only the first release writes format 1."
    for name in (*FITS, "command"):
        run, kept = FOLDER / f"{name}.whybox", FOLDER / f"{name}.json.gz"
        if not run.exists():
            write(name, run)
        if not kept.exists():
            kept.write_bytes(record(name, run))
