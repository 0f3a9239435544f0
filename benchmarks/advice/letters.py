"""Write letters for a language model to judge, and score its verdicts.

    python -m benchmarks.advice.letters DATA

The first call writes benchmarks/cache/letters/letters.md: 20 letters from each table's default discovery with
its data dictionary, and 20 without, shuffled. Once the judge has written verdicts.csv beside it, a second
call stores the verdicts.
"""

from itertools import product

import pandas as pd

from benchmarks.advice.tasks import NAMES, letters
from benchmarks.ledger import ROOT, Ledger, data_folder

FOLDER = ROOT / "benchmarks/cache/letters"
COUNT = 20  # after as many others, on which the wording was developed
QUESTION = """# Letters

Each letter tells someone why a model gave an adverse answer. Judge each by itself, as its reader would. Write
verdicts.csv, with a line for each number and these columns:

- number
- clear: yes if you can tell, on one reading, what counted against the case; otherwise no.
- specific: yes if the reasons name facts of this case, and could not be sent to just anyone; otherwise no.
"""


def write(data):
    cases = [
        {"table": name, "dictionary": worded, "letter": each["sentence"]}
        for name, worded in product(NAMES, (True, False))
        for each in letters(data, name, 2 * COUNT, worded)[-COUNT:]
    ]
    cases = pd.DataFrame(cases).sample(frac=1, random_state=0, ignore_index=True).rename_axis("number")
    FOLDER.mkdir(parents=True, exist_ok=True)
    cases.to_csv(FOLDER / "key.csv")
    text = "".join(f"\n## {each.Index}\n\n{each.letter}\n" for each in cases.itertuples())
    (FOLDER / "letters.md").write_text(QUESTION + text, encoding="utf-8")


def scored(own):
    return {"letters": len(own), "good": int(((own["clear"] == "yes") & (own.specific == "yes")).sum())}


if __name__ == "__main__":
    data = data_folder(__doc__)
    if (FOLDER / "verdicts.csv").exists():
        cases = pd.read_csv(FOLDER / "key.csv").merge(pd.read_csv(FOLDER / "verdicts.csv"), on="number")
        ledger = Ledger(__file__)
        for key, own in cases.groupby(["table", "dictionary"]):
            ledger.run((*key, "model-labelled"), scored, own)
    else:
        write(data)
