"""The part of a report about the gaps in score between groups, and the concepts that carry them."""

from typing import Any

import pandas as pd

from whybox.domains.table.cells import FEWEST_NAMED
from whybox.outputs import Output
from whybox.outputs.numbers import listed, percent
from whybox.reporting.choosing import sampled
from whybox.reporting.effects import on_scale, where, with_interval

MOST_GAPS = 12
MOST_CONCEPTS = 12
SAMPLES = 5  # times the inputs that one mean needs, since they are split among the groups
CARRIES = 0.1  # a smaller share of a gap is not worth a sentence


def summarise(
    explainer: Any, X: Any, known: dict[str, Any], by: Any, scale: str, rows: bool
) -> dict[str, Any]:
    X, known = sampled(explainer, X, known | {"by": by}, SAMPLES * explainer._domain.sample)
    frame, output = explainer.gaps(X, scale=scale, **known), explainer._output
    name, sizes = frame.attrs["by"], {_named(group): count for group, count in frame.attrs["sizes"].items()}
    shown = {group: count for group, count in sizes.items() if rows or count >= FEWEST_NAMED}
    frame = frame.assign(group=frame["group"].map(_named), against=frame["against"].map(_named))
    frame = frame[
        frame["class"].isin(output.classes[output.shown])
        & frame[["group", "against"]].isin(list(shown)).all(axis=1)
    ]
    gaps = [
        _gap(explainer, own, scale) for _, own in frame.groupby(["group", "class"], sort=False, dropna=False)
    ]
    # The gap of a few inputs is seldom the one that was asked about, however large it is.
    gaps.sort(
        key=lambda each: (sizes[each["group"]] < FEWEST_NAMED, not each["clear"], -abs(each["gap"]["effect"]))
    )
    leading = gaps[0] if gaps and sizes[gaps[0]["group"]] >= FEWEST_NAMED else None
    return {
        "by": name,
        "sizes": [{"group": group, "inputs": count} for group, count in shown.items()],
        "left_out": len(sizes) - len(shown),
        "gaps": gaps[:MOST_GAPS],
        "finding": _sentence(leading, name, output),
    }


def _named(group: Any) -> str:
    return "(empty)" if pd.isna(group) else str(group)


def _gap(explainer: Any, own: pd.DataFrame, scale: str) -> dict[str, Any]:
    first, output = own.iloc[0], explainer._output
    lines = [
        {
            "name": each["concept"]
            + ("" if explainer.concept_values_[each["concept"]] == [0, 1] else f" = {each['value']}"),
            **{key: each[key] for key in ("rate", "rate_against", "share", "lower", "upper")},
        }
        for each in own.head(MOST_CONCEPTS).to_dict("records")
    ]
    return {
        "group": first["group"],
        "against": first["against"],
        "subject": on_scale(output, output.names.index(first["class"]), scale),
        "gap": {"effect": first["gap"], "lower": first["gap_lower"], "upper": first["gap_upper"]},
        "clear": bool(own["share"].notna().any()),
        "measured_on": " and the ".join(sorted(own["measured_on"].unique())),
        "concepts": lines,
    }


def _sentence(gap: dict[str, Any] | None, by: Any, output: Output) -> str:
    among = "the groups" if by is None else f"the groups of {by}"
    if gap is None:
        return f"Of {among}, no two have {FEWEST_NAMED} inputs or more, so no gap is given."
    if not gap["clear"]:
        return f"Between {among}, no gap in the model's score can be told from chance."
    size, lower, upper = gap["gap"].values()
    opening = (
        f"Between {among}, {gap['subject']} is {with_interval(output, size, lower, upper)} "
        f"{'higher' if size > 0 else 'lower'} for {gap['group']} than for {gap['against']}."
    )
    carriers = [each for each in gap["concepts"] if each["lower"] > 0 and each["share"] >= CARRIES][:3]
    if not carriers:
        return f"{opening} No concept was found to carry a tenth of that gap or more."
    shares = listed([f"{each['name']} ({percent(each['share'])} of it)" for each in carriers])
    return f"{opening} The gap is carried by {shares}, measured {where(gap['measured_on'])}."
