"""The part of a report about where another model relies on the concepts otherwise."""

from typing import Any

from whybox.explainer.comparison import Comparison, compared
from whybox.outputs import Output
from whybox.outputs.numbers import listed, percent
from whybox.plots.frames import effect_names
from whybox.reporting.choosing import sampled
from whybox.reporting.effects import on_scale, value_of
from whybox.reporting.panels import Panels

MOST_LINES = 30
MOST_CASES = 8
ROOM = 200  # views that share the page's budget, so that these take a small part of it


def summarise(
    explainer: Any, X: Any, known: dict[str, Any], other: Any, scale: str, rows: bool
) -> dict[str, Any]:
    X, known = sampled(explainer, X, known, explainer._domain.sample)
    found, output = compared(explainer, other, X, scale, known.get("concepts"), MOST_CASES), explainer._output
    frame = found.effects.assign(name=effect_names(found.effects), size=found.effects["difference"].abs())
    frame["differs"] = frame.index.isin(found.differing.index)
    frame = frame[frame["class"].isin(found.shown)].dropna(subset="difference")
    frame = frame.sort_values(["differs", "size"], ascending=False).drop_duplicates("name")
    lines = [
        {key: each[key] for key in ("name", "effect", "other", "differs")}
        | {"difference": {"effect": each["difference"], "lower": each["lower"], "upper": each["upper"]}}
        | {"subject": on_scale(output, output.names.index(each["class"]), scale)}
        for each in frame.head(MOST_LINES).to_dict("records")
    ]
    return {
        "model": found.model,
        "other": found.other,
        "inputs": found.rows,
        "bent": found.scale != "log-odds" and output.decimals is None,
        "agreement": found.agreement,
        "on_graph": found.on_graph,
        "concepts": lines,
        "cases": _cases(explainer, X, known, found) if rows else [],
        "finding": _sentence(
            [each for each in lines if each["differs"]], found, output, explainer._domain.noun
        ),
    }


def _sentence(differing: list[dict[str, Any]], found: Comparison, output: Output, noun: str) -> str:
    alike = f" They decide alike on {percent(found.agreement)} of the {noun}s." * (found.agreement >= 0)
    if not differing:
        return f"This model and the other rely on the concepts alike.{alike}"
    top, names = differing[0], [each["name"] for each in differing]
    names = names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"]
    effect, other = output.change(top["effect"]), output.change(top["other"])
    through = ", with what follows it in the graph" * found.on_graph
    whose = "Its effect" if len(names) == 1 else f"The effect of {top['name']}"
    return (
        f"This model and the other differ in how they rely on {listed(names)}. {whose} on {top['subject']} "
        f"is {effect} in this model, and {other} in the other{through}.{alike}"
    )


def _cases(explainer: Any, X: Any, known: dict[str, Any], found: Comparison) -> list[dict[str, Any]]:
    engine, output, cases = explainer._engine(X, **known), explainer._output, []
    drawing = Panels.of(engine, ROOM)
    for each in found.cases.to_dict("records"):
        name, position = each["concept"], each["position"]
        concept, code = (
            explainer.concept_names_.index(name),
            explainer.concept_values_[name].index(each["value"]),
        )
        panels = (
            drawing.pair(position, concept, code, "edited") if drawing and concept in drawing.drawn else []
        )
        cases.append(
            {
                key: each[key]
                for key in ("row", "concept", "edit", "before", "after", "other_before", "other_after")
            }
            | {key: value_of(explainer, name, each[key]) for key in ("now", "value")}
            | {"subject": output.subject(output.names.index(each["class"])), "panels": panels}
        )
    return cases
