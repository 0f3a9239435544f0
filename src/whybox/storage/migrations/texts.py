"""Upgrades of the parts for texts from format 2, by tag.

Format 2 kept lists of words among the clause concepts, and lent any real clause to an edit. It does not tell
where in a text words stand, so they are added near the start.
"""

import numpy as np

from whybox.domains.text.phrases.wording import listed
from whybox.domains.text.privacy import RECURRING, Commonplace
from whybox.storage.migrations.steps import Part, Upgrade

EXACT_LOGIT = 20.0


def _fit(fit: Part) -> Part:
    return fit | {"homes": [each for home in fit.get("homes", []) for each in _split(home)]}


def _split(home: Part) -> list[Part]:
    """Return one home for the labelled concepts, and one for the lists of words."""
    outer = home["concepts"]
    rewritten = outer["part"] == "rewritten"
    old = outer["reader"] if rewritten else outer
    if old["part"] != "clauses":
        return [home]
    is_list, homes = np.array([bool(each) for each in old["reader"]["words"]]), []
    for make, marks in ((_clauses, ~is_list), (_lists, is_list)):
        if own := np.flatnonzero(marks).tolist():
            concepts = make(old, own)
            if rewritten:
                vocabulary = outer["vocabulary"] | _taken(outer["vocabulary"], own, "names", "values")
                concepts = outer | {"reader": concepts, "vocabulary": vocabulary}
            homes.append(home | {"concepts": concepts} | _taken(home, own, "places"))
    return homes


def _taken(part: Part, own: list[int], *names: str) -> Part:
    return {name: [part[name][k] for k in own] for name in names}


def _lists(old: Part, own: list[int]) -> Part:
    members, count = [old["reader"]["words"][k] for k in own], len(own)
    phrases = {
        "part": "phrases",
        "descriptions": [listed(each) for each in members],
        "members": members,
        "wordings": [each[:1] for each in members],
        "frames": [[] for _ in own],
        "others": [],
        "templates": [],
        "unless": [[] for _ in own],
    }
    return {
        "part": "matched",
        "found": phrases,
        "owners": np.c_[np.arange(count), np.ones(count, int)],
        "otherwise": np.zeros(count, int),
        "table": np.tile(EXACT_LOGIT * np.eye(2), (count, 1, 1)),
        "unlabelled": np.ones(count, bool),
    }


def _clauses(old: Part, own: list[int]) -> Part:
    from whybox.domains.text.clauses.donors import FLAWED  # which imports torch

    reader = {name: each for name, each in old["reader"].items() if name != "words"}
    reader |= {name: reader[name][own] for name in ("sizes", "absent", "scale", "bias")}
    reader["weights"] = reader["weights"][:, own]
    # A word that only one text had was a flaw, so those of a clause without flaws were in two.
    lent = [
        pair for k in own for e in old["donors"][k] for pair in zip(e["strings"], e["clarity"], strict=True)
    ]
    known = Commonplace([each for each, clarity in lent for _ in range(1 + (clarity > FLAWED))], RECURRING)
    return old | {
        "reader": reader,
        "donors": [[_screened(each, known) for each in old["donors"][k]] for k in own],
        "contrasting": old["contrasting"][own],
        "positions": [{"part": "text-position"} for _ in own],
    }


def _screened(donors: Part, known: Commonplace) -> Part:
    """Cut what is particular to one text out of each clause. A cut one stays only if too few others do."""
    from whybox.domains.text.clauses.donors import FEWEST_KEPT

    strings = donors["strings"]
    parts = [known.part_of(each) for each in strings]
    kept = [at for at, each in enumerate(parts) if each == strings[at]]
    cut = {each: at for at, each in enumerate(parts) if each and each not in strings}
    kept += list(cut.values())[: max(FEWEST_KEPT - len(kept), 0)]
    arrays = {name: donors[name][kept] for name in ("vectors", "clarity")}
    return donors | arrays | {"strings": [parts[at] for at in kept]}


UPGRADES: dict[str, Upgrade] = {"scm-fit": _fit}
