"""Write 100 random edits of test reviews for a language model to judge, and score its verdicts.

    python -m benchmarks.cebab.reading DATA CACHE

The first call writes CACHE/edits.md, which does not tell what each edit was meant to do. Once the judge has
written CACHE/verdicts.csv, a second call stores the verdicts, without the reviews' text.
"""

import pandas as pd

from benchmarks.cebab.counterfactuals import SEEDS, Study
from benchmarks.cebab.models import ASPECTS, folders
from benchmarks.ledger import Ledger

COUNT = 100
QUESTION = f"""# Edited restaurant reviews

Each review was edited by a program. Write verdicts.csv, with a line for each number and these columns:

- number
- grammatical: yes if the edited review reads as grammatically as the original does, and no if the edit
  brought in a fault of grammar or a broken sentence. Faults that the original has do not count.
- {", ".join(f"{each}_before" for each in ASPECTS)}: what the original says of that aspect, on the
  whole: good, bad or unmentioned.
- {", ".join(f"{each}_after" for each in ASPECTS)}: the same for the edited review.
"""


def drawn(study: Study) -> pd.DataFrame:
    """Pairs with whybox's own edit, by the fits of each seed in turn."""
    pairs = study.pairs.sample(COUNT, random_state=0).set_axis(pd.RangeIndex(1, COUNT + 1, name="number"))
    own = [study.what_ifs(study.fit("tfidf", None, seed), pairs[seed :: len(SEEDS)])[1] for seed in SEEDS]
    return pairs.assign(edit=pd.concat(own))


def write(study: Study) -> None:
    pairs = drawn(study)
    pairs[["aspect", "old", "new"]].to_csv(study.kept / "meant.csv")
    cases = [
        f"\n## {each.Index}\n\nOriginal: {each.text}\n\nEdited: {each.edit}\n" for each in pairs.itertuples()
    ]
    (study.kept / "edits.md").write_text(QUESTION + "".join(cases), encoding="utf-8")


def scored(case: pd.Series) -> dict:
    kept = all(case[f"{each}_before"] == case[f"{each}_after"] for each in ASPECTS if each != case.aspect)
    verdict = {"grammatical": case.grammatical == "yes", "set": case[f"{case.aspect}_after"] == case.new}
    return {"aspect": case.aspect, "old": case.old, "new": case.new} | verdict | {"kept": kept}


if __name__ == "__main__":
    data, kept = folders(__doc__)
    if (kept / "verdicts.csv").exists():
        cases = pd.read_csv(kept / "meant.csv").merge(pd.read_csv(kept / "verdicts.csv"), on="number")
        Ledger(__file__).run(
            ["model-labelled"], lambda: {"edits": [scored(row) for _, row in cases.iterrows()]}
        )
    else:
        write(Study(data, kept))
