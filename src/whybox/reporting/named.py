"""The part of a report about concepts that the user named."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.asking.alignment import aligned, label_frame
from whybox.data.frames import row_count, take
from whybox.graph import SCORE
from whybox.outputs import Output
from whybox.outputs.numbers import counted, listed, percent, signed
from whybox.plots.frames import effect_names
from whybox.plots.graphs import plot_graph
from whybox.reporting.embedding import drawing
from whybox.reporting.named_cases import named_cases
from whybox.reporting.uncovered import uncovered
from whybox.results import BLACK_BOX, Audit

MOST_ROWS = 3000  # the mean effects' intervals hardly narrow beyond this
MOST_IMAGES = 400
MOST_CLASSES = 12
MOST_EFFECTS = 80
MOST_EDGES_DRAWN = 150


def summarise(scm: Any, X: Any, known: dict[str, Any], audit: Audit, rows: bool) -> dict[str, Any]:
    X, known = _sample(scm, scm._modality.load(X), known)
    effects, values = scm.effects(X, **known), scm.transform(X, **known)
    attributions = scm.attributions(X, **known).mean()
    tables = effect_tables(scm, effects)
    edges = [{"cause": c, "effect": e, **notes} for c, e, notes in scm.graph_.edges(data=True) if e != SCORE]
    small = scm.graph_.number_of_edges() <= MOST_EDGES_DRAWN
    columns = scm.locate(X, **known) if scm._fit.encoding.own_columns else {}
    sizes = [abs(row["total"]["effect"]) for each in tables for row in each["rows"] if not row["unreliable"]]
    return {
        "kind": "named",
        "classes": scm.classes_,
        "inputs": counted(len(values), "row"),
        "measured_on": " and the ".join(sorted(effects["measured_on"].unique())),
        "finding": _finding(scm, tables, audit),
        **uncovered(scm, X, known, scm.constraints_, max(sizes, default=0.0)),
        "notes": scm.notes_,
        "constraints": scm.constraints_.sentences,
        "threshold": scm._output.threshold,
        "effects": tables,
        "concepts": [
            {
                "name": name,
                "shares": values[name].value_counts(normalize=True).sort_index().to_dict(),
                "binary": scm.concept_values_[name] == [0, 1],
                "attribution": attributions[name],
                "flow": scm.flows_[name],
                "unreliable": scm.unreliable_.get(name),
                "columns": [str(each) for each in columns[name]] if columns else None,
                **_definition(scm, name),
            }
            for name in attributions.sort_values(ascending=False, kind="stable").index
        ],
        "graph": {"edges": edges}
        | (drawing(plot_graph(scm.graph_, effects)) if small else {"picture": None}),
        **(named_cases(scm, X, scm.explain(X, **known)) if rows else {"cases": []}),
    }


def _definition(scm: Any, name: str) -> dict[str, Any]:
    concept, table, place = scm.rules_.get(name), scm._fit.rules, scm.concept_names_.index(name)
    return {
        "rule": concept and concept.rule,
        "from_labels": bool(concept) and place in table.induced,
        "group": bool(concept) and place in table.places and concept.rule is None,
    }


def _sample(scm: Any, X: Any, known: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    most = MOST_IMAGES if len(getattr(X, "shape", ())) > 2 else MOST_ROWS
    if row_count(X) <= most:
        return X, known
    kept = np.sort(np.random.default_rng(0).permutation(row_count(X))[:most])
    some = {}
    if "concepts" in known:
        some["concepts"] = label_frame(known["concepts"], X, scm.concept_names_).iloc[kept]
    if "scores" in known:
        scores = known["scores"]
        some["scores"] = take(aligned(scores, X, "scores") if hasattr(scores, "iloc") else scores, kept)
    return take(X, kept), some


def effect_tables(scm: Any, effects: pd.DataFrame) -> list[dict[str, Any]]:
    """For each class, the concepts from the largest effect down. All tables share one scale."""
    effects = effects.assign(name=effect_names(effects), reliable=~effects["concept"].isin(scm.unreliable_))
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
        "against": None if scm.concept_values_[concept] == [0, 1] else scm.references_[concept],
        "unreliable": scm.unreliable_.get(concept),
        "total": {part: total[part] for part in parts},
        "direct": direct and {part: direct[part] for part in parts},
        "measured_on": total["measured_on"],
    }


def _finding(scm: Any, tables: list[dict[str, Any]], audit: Audit) -> list[str]:
    clear = [
        (table["subject"], row)
        for table in tables
        for row in table["rows"]
        if not row["unreliable"] and row["total"]["lower"] * row["total"]["upper"] > 0
    ]
    clear.sort(key=lambda each: -abs(each[1]["total"]["effect"]))
    finding = [
        largest_effects(clear, scm._output)
        if clear
        else "No concept has an effect on the model that can be told from zero."
    ]
    completeness = audit.figures.get("completeness", np.nan)
    completeness = completeness if np.isfinite(completeness) else scm.completeness_
    if np.isfinite(completeness):
        share = max(float(completeness), 0)
        rest = f"; the other {percent(1 - share)} comes from things that they do not cover" * (share < 0.995)
        if np.size(scm.context):
            together = audit.figures.get("completeness_with_context")
            context = listed([str(each) for each in np.atleast_1d(scm.context)])
            rest = f" beyond {context}" + (
                f"; with those, {percent(together)} is explained" if together else ""
            )
        finding.append(
            f"The concepts account for {percent(share)} of the variation in the model's score{rest}."
        )
    return finding


def largest_effects(clear: list[tuple[str, dict[str, Any]]], output: Output) -> str:
    subject, top = clear[0]
    effect, lower, upper = top["total"].values()
    low, high = sorted((abs(lower), abs(upper)))
    against = "" if top["against"] is None else f" (against {top['against']})"
    others = [row for name, row in clear[1:] if name == subject][:2]
    following = " and ".join(
        f"{row['name']} ({signed(row['total']['effect'], output.decimals)})" for row in others
    )
    where = (
        "on the black box" if top["measured_on"] == BLACK_BOX else "on a surrogate, not on the model itself"
    )
    return (
        f"The concept that moves the model most is {top['name']}{against}: on average it "
        f"{'raises' if effect > 0 else 'lowers'} {subject} "
        f"by {output.number(abs(effect))} ({output.number(low)} to {output.number(high)}), measured {where}."
    ) + (f" Next come{'s' * (len(others) == 1)} {following}." if others else "")
