"""How the runs in format-1/ were made. They stand for users' files, so they are never made again."""

import json
from pathlib import Path

from product import toys

import whybox as wb
from whybox.storage import Run, write_run

FOLDER = Path(__file__).with_name("format-1")
CASES = {
    "named": (toys.risk, toys.loans(6, 5)[toys.FEATURES]),
    "discovered": (toys.read_bars, toys.bars(6, 5)),
}


def answers(name):
    """What a stored run says with its model and without."""
    model, X = CASES[name]
    found = {}
    for given in (model, None):
        explanations = wb.load(FOLDER / f"{name}.whybox", given).explain(X)
        concepts = explanations.concepts.to_dict("list")
        found[explanations.measured_on] = {
            "concepts": concepts,
            "after": explanations.after.round(5).tolist(),
        }
    return found


if __name__ == "__main__":
    FOLDER.mkdir()
    table = toys.loans(600, 0)
    box = wb.BlackBox(toys.risk, classes=["repaid", "default"])
    scm = wb.ConceptSCM(box, toys.GRAPH, threshold=0.4, n_bootstraps=4, random_state=0)
    wb.save(scm.fit(table[toys.FEATURES], table[toys.CONCEPTS]), FOLDER / "named.whybox")
    box = wb.BlackBox(toys.read_bars, classes=toys.BAR_CLASSES)
    state = wb.ConceptDiscovery(box, 2, steps=250, random_state=0).fit(toys.bars(300, 0)).to_state()
    for weights in (state["fitted"]["surrogate"], state["fitted"]["generator"]["weights"]):
        for array in weights.values():
            array[...] = (array * 64.0).round() / 64 + 0.0  # coarse weights zip to a fraction of the size
    write_run(FOLDER / "discovered.whybox", Run("ConceptDiscovery", state))
    (FOLDER / "answers.json").write_text(json.dumps({name: answers(name) for name in CASES}) + "\n")
