"""Write 180 swapped texts for a language model to judge, and score its verdicts.

    python -m benchmarks.concepts.reading DATA CACHE

The first call writes CACHE/swaps.md. Once the judge has written CACHE/verdicts.csv, a second call stores the
verdicts, without the texts.
"""

import re

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.cebab.models import folders, split
from benchmarks.ledger import Ledger

NAMES, EACH = ["gender", "first names", "countries"], 60
QUESTION = """# Sentences with swapped words

A program has swapped some words of each sentence: those of gender, first names, or countries. Write
verdicts.csv, with a line for each number and these columns:

- number
- grammatical: yes if the edited sentence is as grammatical as the original, and no if the edit brought in a
  fault of grammar. Faults that the original has do not count, and nor does it that the edit is untrue or odd.
- same: yes if nothing has changed but such words, and the articles and pronouns that go with them.
"""


def drawn(data) -> pd.DataFrame:
    """Random edits of the sentences of test reviews of films and restaurants, as many of each concept."""
    texts = pd.read_csv(data / "imdb_pairs/test.tsv.gz", sep="\t").Text[::2].tolist()
    texts += split(data, "test").text.tolist()
    pattern = r"(?<=[a-z]{3}[.!?]) +(?=[A-Z])|(?:<br />)+"
    sentences = [
        *{each: 0 for text in texts for each in re.split(pattern, text) if 5 <= len(each.split()) <= 50}
    ]
    edits = wb.ConceptSCM(lambda some: np.full(len(some), 0.5)).fit(sentences, NAMES).explain(sentences).edits
    frame = edits.to_frame().assign(edit=edits.inputs).sample(frac=1, random_state=0)
    frame = frame.drop_duplicates(["row", "concept"]).groupby("concept").head(EACH)
    frame = frame.assign(text=[sentences[at] for at in frame["row"]])
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="number"))


if __name__ == "__main__":
    data, kept = folders(__doc__)
    cases = drawn(data)
    if (kept / "verdicts.csv").exists():
        verdicts = pd.read_csv(kept / "verdicts.csv", index_col="number").loc[cases.index]
        sound = (verdicts[["grammatical", "same"]] == "yes").all(axis=1).groupby(cases["concept"])
        Ledger(__file__).run(["model-labelled"], lambda: {"sound": sound.sum().to_dict(), "of": len(cases)})
    else:
        lines = [f"\n## {e.Index}\n\nOriginal: {e.text}\n\nEdited: {e.edit}\n" for e in cases.itertuples()]
        (kept / "swaps.md").write_text(QUESTION + "".join(lines), encoding="utf-8")
