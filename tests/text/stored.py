"""How the runs in release-2/ were made. They stand for users' files, so are never made again.

Run as `python -m text.stored`, with tests/ and the source of commit a365f01 on the path.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb

FOLDER = Path(__file__).with_name("release-2")
encoder = HashingVectorizer(n_features=32).transform
AT = np.arange(90)
LABELS = pd.DataFrame({"rude": 1 * (AT % 3 == 0)})
TEXTS = [
    f"The waiter was rude to Jane Doe{at}. " * (at % 3 == 0)
    + ["We sat outside", "It was a cold night", "I paid by card", "We came late", "I ate alone"][at % 5]
    + [", and the film is not good.", ", and the film is good."][at % 2]
    + f" Table {at}."
    for at in AT.tolist()
]
TABLE = pd.DataFrame({"note": TEXTS, "wait": AT % 7})
LISTS = {"negated": ["not"]}


def model(inputs):
    texts = inputs["note"] if isinstance(inputs, pd.DataFrame) else inputs
    return expit([2.0 * ("rude" in each) + ("not" in each.split()) - 1 for each in texts])


def rewrite(texts, concept, value):
    return [f"{each} Rewritten." for each in texts]


if __name__ == "__main__":
    for name, inputs, concepts, editor in [
        ("lists", TEXTS, LISTS, None),
        ("clauses", TEXTS, [LISTS, LABELS], "builtin"),
        ("rewritten", TEXTS, [LISTS, LABELS], rewrite),
        ("table", TABLE, [LISTS, LABELS], None),
    ]:
        scm = wb.ConceptSCM(model, encoder=encoder, editor=editor, n_bootstraps=3, random_state=0)
        wb.save(scm.fit(inputs, concepts), FOLDER / f"{name}.whybox")
    for name, inputs in {"phrases": TEXTS, "table-phrases": TABLE}.items():
        finder = wb.ConceptDiscovery(model, encoder=encoder, random_state=0, verbose=False)
        wb.save(finder.fit(inputs), FOLDER / f"{name}.whybox")
