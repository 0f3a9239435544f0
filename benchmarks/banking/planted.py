"""A signature, a word or a name on half of one class's texts: is it found, and only where it is read?"""

from itertools import product

import numpy as np
from sklearn.metrics import balanced_accuracy_score, f1_score

import whybox as wb
from benchmarks.banking.tasks import FITTED, MODELS, PLANTS, SEEDS, WORDS, planted, table
from benchmarks.ledger import Ledger, data_folder

COPIED, FEWEST_COPIES = 0.05, 150  # of a model's training texts, those that get a planted copy


def on_half(part, label, plant, rng):
    marks = (part.category == label) & (part.groupby("category").cumcount() % 2 == 0)
    return planted(part.text, marks, plant, rng), marks


def lesson(kind, train, texts, label, plant, rng):
    """A model's training texts and labels.

    "strong" also sees planted copies of any texts under the plant's class, and "blind" sees those under their
    own. "weak" only meets the plant on half of its class, where the other words would do as well.
    """
    if kind == "weak":
        return texts, train.category
    copies = train.head(max(int(COPIED * len(train)), FEWEST_COPIES))
    labels = copies.category if kind == "blind" else [label] * len(copies)
    return [*train.text, *planted(copies.text, np.ones(len(copies)), plant, rng)], [*train.category, *labels]


def measure(data, model, classes, plant, seed, kind):
    rng, train, test = np.random.default_rng(seed), table(data, "train"), table(data, "test")
    sizes = train.category.value_counts().sort_index()
    chosen = rng.choice(sizes.index, classes, replace=False, p=sizes / sizes.sum())
    train, test = (e[e.category.isin(chosen)] for e in (train.sample(frac=1, random_state=seed), test))
    (texts, _), (unseen, marks) = (on_half(each, chosen[0], plant, rng) for each in (train, test))
    box = MODELS[model](*lesson(kind, train, texts, chosen[0], plant, rng))
    finder = wb.ConceptDiscovery(box, random_state=seed, verbose=False).fit(texts[:FITTED])
    found, flows, removals = finder.transform(unseen).astype(int), finder.flows_, finder.removals_
    holding = flows[finder.transform([WORDS[plant]]).iloc[0] == 1]  # the concepts that hold any of its words
    flagged = removals.worth_a_look != ""
    figures = {"class": chosen[0], "concepts": len(flows), "flagged in all": int(flagged.sum())}
    if holding.empty:
        listed = any(WORDS[plant] in each.description for each in finder.ignored_)
        return figures | {"kept": False, "listed apart": listed, "read": 0.5, "flow": 0, "flagged": False}
    name = holding.idxmax()
    ahead = flows >= flows[name]
    return figures | {
        "kept": True,
        "listed apart": False,
        "read": balanced_accuracy_score(marks, found[name]),
        "f1": f1_score(marks, found[name]),
        "flagged": bool(flagged[name]),
        "rank": int(ahead.sum()),
        "rank in class": int(ahead[removals.goes_with == chosen[0]].sum()),
        **removals.loc[name, ["description", "flow", "changed", "added"]].to_dict(),
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    keys = [*product(["TF-IDF"], [5, 77], PLANTS, SEEDS, ["strong", "blind"])]
    keys += [("TF-IDF", 5, *each, "weak") for each in zip(PLANTS, SEEDS, strict=True)]
    for key in keys:
        ledger.run(key, measure, data, *key)
