"""Three language models' recorded answers (Matton et al., 2025), replayed with a fifth of the paper's calls.

An edit's effect is the total variation between its answers and those to its question. Each call draws anew
from the recorded answers, and all calls count, the fit's too.
"""

from itertools import product

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.ledger import Ledger, data_folder

MODELS, SEEDS = ["gpt-3.5", "gpt-4o", "claude"], range(10)
CALLS, SAMPLES, FITTED = 16_400 // 5, 9, 6  # nine samples are the most that fit into those calls
SIGNS = {"kept": "0", "replaced": "1", "removed": "-"}


def recorded(data, model):
    """The share of each answer to each prompt, which is written as "question:signs"."""
    table = pd.read_csv(data / "walk_the_talk" / "answers.csv.gz", dtype={"edit": str}).query(
        "model == @model"
    )
    widths = table[table.edit != "original"].groupby("example").edit.first().str.len()
    signs = table.edit.where(table.edit != "original", table.example.map(lambda each: "0" * widths[each]))
    counts = table.pivot_table("count", table.example.astype(str) + ":" + signs, "answer", fill_value=0)
    return counts.div(counts.sum(axis=1), axis=0)


def concept(k):
    """The kth concept of a question, which an edit leaves as it is if it has fewer."""

    def read(prompts):
        return [{s: value for value, s in SIGNS.items()}[(e.split(":")[1] + "0" * k)[k]] for e in prompts]

    def edit(prompts, value):
        parts = (each.split(":") for each in prompts)
        return [f"{name}:{(own[:k] + SIGNS[value] + own[k + 1 :])[: len(own)]}" for name, own in parts]

    return wb.Concept(read=read, edit=edit, values=list(SIGNS))


def measure(data, model, seed):
    shares, rng = recorded(data, model), np.random.default_rng(seed)
    real = shares.index.str.replace(r"[1-](?=[01-]*$)", "0", regex=True)
    questions, edited = list(real.unique()), shares.index != real
    concepts = {k: concept(k) for k in range(max(len(each.split(":")[1]) for each in questions))}

    def replay(prompts):
        return rng.multinomial(1, shares.loc[list(prompts)].to_numpy()).argmax(axis=1)

    def agreement(found):
        truth, own = (
            (each - each.loc[real].to_numpy()).abs().sum(axis=1)[edited] for each in (shares, found)
        )
        return float(np.corrcoef(truth, own)[0, 1])

    box = wb.BlackBox(replay, classes=[0, 1, 2], samples=SAMPLES)
    scm = wb.ConceptSCM(box, random_state=seed)
    scm.fit(rng.choice(questions, FITTED, replace=False).tolist(), {str(k): e for k, e in concepts.items()})
    batch, found = scm.explain(questions), shares * np.nan
    for column, (name, value) in enumerate(batch.alternatives):
        found.loc[concepts[int(name)].edit(questions, value)] = batch.after[:, column]
    found.loc[questions] = batch.before
    draws = np.where(edited, 10, 20)  # a fifth of the paper's for each
    even = pd.DataFrame(rng.multinomial(draws, shares.to_numpy()) / draws[:, None], shares.index)
    return {"whybox": agreement(found), "even": agreement(even), "calls": scm.blackbox_.queries}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for key in product(MODELS, SEEDS):
        assert ledger.run(key, measure, data, *key)["calls"] <= CALLS
