"""Upgrades of a table's parts from format 2, by tag."""

import numpy as np
import pandas as pd

from whybox.io.frame_state import frame_from_state, frame_to_state
from whybox.storage.migrations.steps import Part, Upgrade, renamed

NO_EDITOR: Part = {
    "part": "row-editor",
    "constraints": {"part": "constraints"},
    "moves": [],
    "blocks": [],
    "examples": {"part": "frame", "rows": 0, "columns": []},
    "actionable": None,
}


def _frame(frame: pd.DataFrame) -> Part:
    return {"part": "frame"} | frame_to_state(frame)


def _editor(old: Part) -> Part:
    """Each move gets its own donors. They were shared, and a block's options were positions among them."""
    donors, moves, blocks = frame_from_state(old["donors"]), [], {}
    for move in old["moves"]:
        codes = np.repeat([0, 1], [len(each) for each in move["pools"]])
        columns = [name for block in move["blocks"] for name in block["columns"]]
        own = _frame(donors.iloc[np.concatenate(move["pools"])])
        moves.append(
            {"part": "move", "reader": move["condition"], "columns": columns, "donors": own, "codes": codes}
        )
        for block in move["blocks"]:
            options = donors[block["columns"]].dropna().drop_duplicates()
            blocks[block["columns"][0]] = {
                "part": "block",
                "options": _frame(options),
                "coarse": np.arange(len(options)),
            }
    examples = pd.DataFrame({name: each.mode().iloc[:1].reindex([0]) for name, each in donors.items()})
    return {
        "part": "row-editor",
        "constraints": old["constraints"] | {"ranges": old["domains"]},
        "moves": moves,
        "blocks": list(blocks.values()),
        "examples": _frame(examples),
        "actionable": None,
    }


def _with_levers(editor: Part, levers: Part) -> Part:
    """Advice kept its candidate values apart from the editor's."""
    given = [each | {"part": "block"} for each in levers["each"]]
    names = [str(column["name"]) for each in given for column in each["options"]["columns"]]
    blocks = given + [each for each in editor["blocks"] if each["options"]["columns"][0]["name"] not in names]
    examples = frame_from_state(levers["commonest"]).rename(columns=str)
    return editor | {"blocks": blocks, "examples": _frame(examples), "actionable": names}


def _label_move(old: Part, table: Part) -> Part:
    """A label's donors were numbers, with a code for each category."""
    names, cells = [str(each["name"]) for each in table["template"]["columns"]], {}
    for feature, values in zip(table["features"], old["values"].T, strict=True):
        if feature["kind"] == "category":
            values = pd.Series(values).map(dict(enumerate(feature["levels"])))
        if feature["kind"] not in ("time", "hour", "weekday"):
            cells[names[feature["column"]]] = values
    columns = [names[table["features"][at]["column"]] for at in old["features"]]
    return {
        "part": "move",
        "reader": None,
        "columns": columns,
        "donors": _frame(pd.DataFrame(cells)),
        "codes": old["codes"],
    }


def _one_set(fit: Part) -> Part:
    """A table's rules, the edits of its labels and what advice needs were three parts of a fit."""
    rules, edits, advice = (fit.pop(name, None) for name in ("rules", "edits", "groundwork"))
    fit["typical"], table = advice and advice["typical"], fit["encoding"].get("features")
    if not rules and not edits:
        return fit
    blank: list[Part | None] = [None] * len(fit["vocabulary"]["names"])
    rules = rules or {"rules": {"editor": NO_EDITOR}, "places": [], "induced": [], "declared": blank}
    editor, moves = rules["rules"]["editor"], list(blank)
    for place, move in zip(rules["places"], editor["moves"], strict=True):
        moves[place] = move
    for donors in edits["donors"] if edits else ():
        moves[donors["concept"]] = _label_move(donors, table)
    context = [
        str(table["template"]["columns"][table["features"][at]["column"]]["name"]) for at in fit["context"]
    ]
    constraints = editor["constraints"] | {"context": advice["context"] if advice else context}
    editor = _with_levers(editor, advice["levers"]) if advice else editor
    concepts = {
        "part": "table-concepts",
        "declared": rules["declared"],
        "editor": editor | {"moves": moves, "constraints": constraints},
        "induced": rules["induced"],
        "shifts": edits and edits["shifts"] | {"context": fit["context"]},
    }
    return fit | {"rules": concepts}


def _joined(old: Part) -> Part:
    members = zip([old["rules"], *old["phrases"]], [{"part": "whole-input"}, *old["columns"]], strict=True)
    homes = [
        {
            "part": "home",
            "concepts": each,
            "places": np.flatnonzero(old["owners"] == at).tolist(),
            "site": site,
        }
        for at, (each, site) in enumerate(members)
    ]
    return {"part": old["part"], "homes": homes}


UPGRADES: dict[str, Upgrade] = {
    "scm-fit": _one_set,
    "mined-rules": renamed(descriptions=None),
    "rules-and-phrases": _joined,
    "rule-editor": _editor,
}
