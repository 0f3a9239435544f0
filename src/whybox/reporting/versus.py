"""Where another model relies on the concepts otherwise."""

from typing import Any

import numpy as np

from whybox.explainer.comparison import Comparison, compared
from whybox.outputs.numbers import few, percent
from whybox.reporting.embedding import Embedder
from whybox.reporting.limits import EXAMPLES, MOST_LINES
from whybox.reporting.sample import Sample
from whybox.results.naming import effect_names


def summarise(sample: Sample, other: Any, scale: str) -> dict[str, Any]:
    found = compared(sample.explainer, other, sample.X, scale, sample.known.get("concepts"), EXAMPLES)
    frame = found.effects.assign(name=effect_names(found.effects), size=found.effects["difference"].abs())
    frame["differs"] = frame.index.isin(found.differing.index)
    frame = frame[frame["class"].isin(found.shown)].dropna(subset="difference")
    frame = frame.sort_values(["differs", "size"], ascending=False).drop_duplicates("name")
    lines = [
        {key: each[key] for key in ("name", "effect", "other", "differs")}
        | {"difference": {"effect": each["difference"], "lower": each["lower"], "upper": each["upper"]}}
        | {"subject": sample.output.on_scale(each["class"], found.scale)}
        for each in frame.head(MOST_LINES).to_dict("records")
    ]
    return {
        "model": found.model,
        "other": found.other,
        "inputs": found.rows,
        "bent": found.scale != "log-odds" and sample.output.decimals is None,
        "agreement": found.agreement,
        "on_graph": found.on_graph,
        "concepts": lines,
        "cases": [_case(sample, each) for each in found.cases.to_dict("records") if sample.rows],
        "finding": _sentence(sample, [each for each in lines if each["differs"]], found),
    }


def _sentence(sample: Sample, differing: list[dict[str, Any]], found: Comparison) -> str:
    alike = f" They decide alike on {percent(found.agreement)} of the {sample.noun}s."
    alike *= found.agreement >= 0
    if not differing:
        return f"This model and the other rely on the concepts alike.{alike}"
    top, names = differing[0], [each["name"] for each in differing]
    effect, other = sample.output.change(top["effect"]), sample.output.change(top["other"])
    through = ", with what follows it in the graph" * found.on_graph
    whose = "Its effect" if len(names) == 1 else f"The effect of {top['name']}"
    return (
        f"This model and the other differ in how they rely on {few(names)}. {whose} on {top['subject']} "
        f"is {effect} in this model, and {other} in the other{through}.{alike}"
    )


def _case(sample: Sample, case: dict[Any, Any]) -> dict[str, Any]:
    """The edit is drawn unless words state it. The table beside it has both models' answers."""
    k, row = sample.names.index(case["concept"]), np.array([case["position"]])
    code, real = sample.values[k].index(case["value"]), sample.engine.query.inputs.take(row)
    views = [] if case["edit"] else [*real.render({}), *sample.edited(row, k, code).render({}, real)]
    shown = zip(map(Embedder(), views), ("as it is", "edited"), strict=False)
    keys = ("row", "concept", "edit", "before", "after", "other_before", "other_after")
    return {key: case[key] for key in keys} | {
        "setting": sample.setting(k, code),
        "subject": sample.output.on_scale(case["class"], "probability"),
        "panels": [panel | {"label": label} for panel, label in shown],
    }
