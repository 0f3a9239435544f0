"""Mean effects and the graph, as the page lists them."""

import warnings
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import stdtrit

from whybox.engine.contrasts import picks
from whybox.engine.effects import quantile
from whybox.errors import WhyboxWarning
from whybox.maths.graph import SCORE
from whybox.maths.magnitudes import FEWEST_ROWS
from whybox.maths.sequential import MATTERS
from whybox.reporting.limits import MOST_ITEMS, MOST_LINES
from whybox.reporting.sample import Sample
from whybox.results.naming import effect_names
from whybox.structure.learning import learn_graph

MOST_IN_SUGGESTION = 10  # concepts: the tests grow with the fifth power of their number
FALSE_ALARMS = 0.025  # the chance that the finding names a probe if none has an effect, on each of two scales
TOO_FEW = {0: "no edit could set it", 1: "only one input could be edited"}

Effect = tuple[str, dict[str, Any]]
"""A table's subject, and one of its rows."""


def effect_tables(sample: Sample, effects: pd.DataFrame) -> list[dict[str, Any]]:
    """For each class, the concepts from the largest effect down. All tables share one scale."""
    explainer, output = sample.explainer, sample.output
    reliable = ~effects["concept"].isin(explainer.unreliable_) & (effects["inputs"] > 1)
    effects = effects.assign(name=effect_names(effects), size=effects["effect"].abs().where(reliable, -1))
    if "verdict" in effects:  # noise alone makes large effects, so those that are borne out come first
        sure = effects["verdict"].eq(MATTERS) & (effects["lower"] * effects["upper"] > 0)
        effects["drowned"] = ~sure & (effects["upper"] - effects["lower"] >= np.ptp(output.span))
        reliable &= ~effects["drowned"]
        effects["size"] = (effects["size"] + sure * effects["size"].max()).where(reliable, -1)
    reach = max(float(np.nan_to_num(effects.loc[reliable, ["lower", "upper"]].abs().max(axis=None))), 1e-9)
    strongest = effects.groupby("class", sort=False)["size"].max().nlargest(MOST_ITEMS).index
    tables = []
    for name in output.classes[output.shown] if len(output.shown) == 1 else strongest:
        own = effects[effects["class"] == name]
        direct = {(e["concept"], e["value"]): e for e in own[own["kind"] == "direct"].to_dict("records")}
        total = own[own["kind"] == "total"].nlargest(MOST_LINES, "size").to_dict("records")
        rows = [_effect(sample, each, direct.get((each["concept"], each["value"]), each)) for each in total]
        subject = output.subject(output.names.index(name))
        tables.append({"class": name, "subject": subject, "reach": reach, "rows": rows})
    return tables


def _effect(sample: Sample, total: dict[Any, Any], direct: dict[Any, Any]) -> dict[str, Any]:
    explainer, concept, parts = sample.explainer, total["concept"], ("effect", "lower", "upper")
    exchange = bool(picks(explainer._fit, sample.names.index(concept)))
    plain = exchange or explainer.concept_values_[concept] == [0, 1]
    noise = "too few calls to tell it from noise" if total.get("drowned") else None
    return {
        "name": f"{sample.label(concept)}: first place over second" if exchange else total["name"],
        "exchange": exchange,
        "verdict": total.get("verdict"),  # these two are of a model that samples
        "calls": total.get("calls"),
        "value": total["value"],
        "stretch": float(stretch(sample, total["inputs"]))
        if sample.engine.concepts.probes[sample.names.index(concept)]
        else 1,
        "concept": concept,
        "against": None if plain else explainer.references_[concept],
        "unreliable": explainer.unreliable_.get(concept, TOO_FEW.get(total["inputs"], noise)),
        "inputs": total["inputs"],
        "total": {part: total[part] for part in parts},
        "direct": {part: direct[part] for part in parts},
        "measured_on": total["measured_on"],
    }


def stretch(sample: Sample, inputs: Any) -> Any:
    """How much wider a probe's interval must be, to hold for all the values that were tried (Bonferroni)."""
    concepts = sample.engine.concepts
    tried = (concepts.settable - 1)[concepts.probes].sum()
    return stdtrit(np.maximum(inputs - 1, 1), 1 - FALSE_ALARMS / 2 / tried) / quantile(np.array(inputs))


def _is_clear(row: dict[str, Any], kind: str) -> bool:
    effect, lower, upper = row[kind].values()
    beyond = all((effect + row["stretch"] * (end - effect)) * effect > 0 for end in (lower, upper))
    return not row["unreliable"] and (
        beyond if row["verdict"] is None else row["verdict"] == MATTERS and lower * upper > 0
    )


def ranked(tables: list[dict[str, Any]], kind: str = "direct") -> list[Effect]:
    """The effects of this kind that can be told from zero, largest first."""
    clear = [(table["subject"], row) for table in tables for row in table["rows"] if _is_clear(row, kind)]
    return sorted(clear, key=lambda each: -abs(each[1][kind]["effect"]))


def graph(sample: Sample, order: list[int]) -> dict[str, Any]:
    """`order` lists every concept after its causes, and otherwise the weightiest first."""
    whole, names = sample.explainer.graph_, [sample.names[k] for k in order]
    edges = _edges(sample, whole)
    nodes = nx.lexicographical_topological_sort(whole.subgraph(names), key=names.index)
    suggested = [] if edges else _suggested(sample, names)
    return {"edges": edges, "order": list(map(sample.label, nodes)), "suggested": suggested}


def _edges(sample: Sample, graph: nx.DiGraph) -> list[dict[str, Any]]:
    return [
        {"cause": sample.label(cause), "effect": sample.label(effect), "oriented": True, **notes}
        for cause, effect, notes in graph.edges(data=True)
        if effect != SCORE
    ]


def _suggested(sample: Sample, names: list[str]) -> list[dict[str, Any]]:
    """The edges that PC finds among the weightiest concepts, if the explainer could be given them."""
    labels = pd.DataFrame(sample.engine.query.labels, columns=sample.names)[names[:MOST_IN_SUGGESTION]]
    labels = labels.where(labels >= 0)  # only labels and rules are evidence of an edge
    labels = labels.loc[:, (labels.count() >= FEWEST_ROWS) & (labels.nunique() > 1)]
    if labels.shape[1] < 2 or "direct" not in sample.engine.causal.kinds or sample.explainer._fit.selected:
        return []
    with warnings.catch_warnings(action="ignore", category=WhyboxWarning):
        return _edges(sample, learn_graph(labels, n_bootstraps=0, random_state=0))
