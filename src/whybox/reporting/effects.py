"""Mean effects as the page lists them, and as its finding words them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whybox.explainer.base import scale_name
from whybox.outputs import Output
from whybox.outputs.numbers import counted
from whybox.plots.frames import effect_names
from whybox.results import BLACK_BOX

MOST_CLASSES = 12
MOST_EFFECTS = 80
MOST_AT_A_GLANCE = 5

Effect = tuple[str, dict[str, Any]]
"""A table's subject, and one of its rows."""


def effect_tables(scm: Any, effects: pd.DataFrame, about: Mapping[str, str]) -> list[dict[str, Any]]:
    """For each class, the concepts from the largest effect down. All tables share one scale."""
    reliable = ~effects["concept"].isin(scm.unreliable_) & effects["effect"].notna()
    effects = effects.assign(name=effect_names(effects), reliable=reliable)
    effects["name"] += effects["concept"].map(lambda name: f" [{about[name]}]" if name in about else "")
    effects["size"] = effects["effect"].abs().where(effects["reliable"], -1)
    ends = effects.loc[effects["reliable"], ["lower", "upper"]]
    reach = max(float(np.nan_to_num(ends.abs().max(axis=None))), 1e-9)
    strongest = effects.groupby("class", sort=False)["size"].max().nlargest(MOST_CLASSES).index
    tables, output = [], scm._output
    for name in scm.classes_[output.shown] if len(output.shown) == 1 else strongest:
        own = effects[effects["class"] == name]
        direct = {
            (each["concept"], each["value"]): each for each in own[own["kind"] == "direct"].to_dict("records")
        }
        total = own[own["kind"] == "total"].nlargest(MOST_EFFECTS, "size").to_dict("records")
        rows = [_effect(scm, each, direct.get((each["concept"], each["value"]))) for each in total]
        tables.append(
            {"class": name, "subject": output.subject(output.names.index(name)), "reach": reach, "rows": rows}
        )
    return tables


def _effect(scm: Any, total: dict[Any, Any], direct: dict[Any, Any] | None) -> dict[str, Any]:
    concept, parts = total["concept"], ("effect", "lower", "upper")
    return {
        "name": total["name"],
        "concept": concept,
        "against": None if scm.concept_values_[concept] == [0, 1] else scm.references_[concept],
        "unreliable": scm.unreliable_.get(concept, None if total["inputs"] else "no edit could set it"),
        "inputs": total["inputs"],
        "total": {part: total[part] for part in parts},
        "direct": {part: (direct or total)[part] for part in parts},
        "measured_on": total["measured_on"],
    }


def ranked(tables: list[dict[str, Any]], kind: str = "direct") -> list[Effect]:
    """The effects of this kind that can be told from zero, largest first."""
    clear = [
        (table["subject"], row)
        for table in tables
        for row in table["rows"]
        if not row["unreliable"] and row[kind]["lower"] * row[kind]["upper"] > 0
    ]
    return sorted(clear, key=lambda each: -abs(each[1][kind]["effect"]))


def largest_effects(clear: list[Effect], output: Output, outdone: bool, noun: str) -> str:
    """The finding, which rests on no graph. The concepts are `outdone` if something else weighs more."""
    if not clear:
        return "No concept has an effect on the model that can be told from zero."
    subject, top = clear[0]
    effect, lower, upper = top["direct"].values()
    against = "" if top["against"] is None else f" (against {top['against']})"
    others = [row for name, row in clear[1:] if name == subject][:2]
    following = " and ".join(f"{row['name']} ({output.change(row['direct']['effect'])})" for row in others)
    return (
        f"{'Of the concepts, the largest effect is that of' if outdone else 'The model relies most on'} "
        f"{top['name']}{against}: on average over {counted(top['inputs'], noun)}, it "
        f"{'raises' if effect > 0 else 'lowers'} {subject} by {with_interval(output, effect, lower, upper)}, "
        f"measured {where(top['measured_on'])}."
    ) + (f" Next come{'s' * (len(others) == 1)} {following}." if others and not outdone else "")


def through_the_graph(tables: list[dict[str, Any]], output: Output, source: str) -> list[str]:
    """A sentence about the largest total effect that differs from the direct one by over a tenth."""
    graph = "the graph that was given" if source == "given" else "a graph that was learned and not confirmed"
    for subject, row in ranked(tables, "total"):
        total, direct = (output.change(row[kind]["effect"]) for kind in ("total", "direct"))
        if total != direct and not math.isclose(row["total"]["effect"], row["direct"]["effect"], rel_tol=0.1):
            return [
                f"If other concepts follow as in {graph}, the effect of {row['name']} on {subject} is "
                f"{total}, and not {direct}."
            ]
    return []


def at_a_glance(clear: list[Effect], columns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The largest effects, of concepts and of the columns outside them alike."""
    lines = [(row["name"], "", subject, row["direct"]["effect"]) for subject, row in clear]
    lines += [
        (each["column"], f"{each['side']}; not a concept", each["subject"], each["effect"])
        for each in columns
    ]
    frame = pd.DataFrame(lines, columns=["name", "note", "subject", "effect"])
    frame = frame.sort_values("effect", key=lambda each: -each.abs(), kind="stable").drop_duplicates("name")
    return [dict(zip(frame, line, strict=True)) for line in frame.head(MOST_AT_A_GLANCE).to_numpy()]


def with_interval(output: Output, size: float, lower: float, upper: float) -> str:
    """For instance "0.16 (0.15 to 0.18)", whatever the sign. Ends that are written alike are left out."""
    low, high = (output.change(each, sign=False) for each in sorted((abs(lower), abs(upper))))
    return output.change(size, sign=False) + f" ({low} to {high})" * (low != high)


def where(measured_on: str) -> str:
    return "on the black box" if measured_on == BLACK_BOX else "on a surrogate, not on the model itself"


def on_scale(output: Output, column: int, scale: str) -> str:
    """What an effect on this scale is an effect on."""
    name = output.names[column]
    words = {"log-odds": f"the log-odds of {name}", "threshold": f"the share that is given {name}"}
    return words.get(scale_name(scale), output.subject(column))


def value_of(explainer: Any, concept: str, value: Any) -> Any:
    """A concept's value for a reader, who is never shown 0 and 1 for no and yes."""
    return ("no", "yes")[int(value)] if explainer.concept_values_[concept] == [0, 1] else value
