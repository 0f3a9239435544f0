"""The gaps in score between groups, and the concepts that carry them."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.explainer.base import scale_name
from whybox.explainer.gaps import CARRIES
from whybox.explainer.subsets import sampled
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.outputs import Output
from whybox.outputs.numbers import listed, percent
from whybox.reporting.finding import where, with_interval
from whybox.reporting.limits import MOST_ITEMS
from whybox.results.naming import effect_names
from whybox.results.sentences import MOST_NAMED

SAMPLES = 5  # times the inputs that one mean needs, since they are split among the groups


def summarise(
    explainer: Any, X: Any, known: dict[str, Any], by: Any, scale: str, rows: bool
) -> dict[str, Any]:
    """A group of a few inputs gets no gap, which would be mostly chance. Without `rows` it is not named."""
    X, known = sampled(explainer, X, known | {"by": by}, SAMPLES * explainer._domain.sample)
    frame, output = explainer.gaps(X, scale=scale, **known), explainer._output
    name, sizes = frame.attrs["by"], {_named(group): count for group, count in frame.attrs["sizes"].items()}
    large = [group for group, count in sizes.items() if count >= FEWEST_NAMED]
    frame["name"], pair = effect_names(frame), ["group", "against"]
    frame[pair] = frame[pair].astype(object).map(_named)
    frame = frame[frame["class"].isin(output.classes[output.shown]) & frame[pair].isin(large).all(axis=1)]
    gaps = [_gap(output, own, scale) for _, own in frame.groupby(["group", "class"], sort=False)]
    # The gap that is surely the widest leads, and not the one that chance has widened most.
    gaps.sort(key=lambda e: (not e["clear"], -min(abs(e["gap"]["lower"]), abs(e["gap"]["upper"]))))
    return {
        "by": name,
        "sizes": [{"group": group, "inputs": sizes[group]} for group in (sizes if rows else large)],
        "left_out": len(sizes) - len(large),
        "gaps": gaps[:MOST_ITEMS],
        "finding": _sentence(gaps, name, output),
    }


def _named(group: Any) -> str:
    return "(empty)" if pd.isna(group) else str(group)


def _gap(output: Output, own: pd.DataFrame, scale: str) -> dict[str, Any]:
    first, widest = own.iloc[0], output.scale(scale_name(scale))[1]
    lower, upper = np.clip([first["gap_lower"], first["gap_upper"]], -widest, widest)
    lines = own[["name", "rate", "rate_against", "share", "lower", "upper"]].head(MOST_ITEMS)
    return {
        "group": first["group"],
        "against": first["against"],
        "subject": output.on_scale(first["class"], scale_name(scale)),
        "gap": {"effect": first["gap"], "lower": lower, "upper": upper},
        "clear": bool(own["share"].notna().any()),
        "measured_on": " and the ".join(sorted(own["measured_on"].unique())),
        "concepts": lines.to_dict("records"),
    }


def _sentence(gaps: list[dict[str, Any]], by: Any, output: Output) -> str:
    among = "the groups" if by is None else f"the groups of {by}"
    if not gaps:
        return f"Of {among}, no two have {FEWEST_NAMED} inputs or more, so no gap is given."
    if not (gap := gaps[0])["clear"]:
        return f"Between {among}, no gap in the model's score can be told from chance."
    size, lower, upper = gap["gap"].values()
    opening = (
        f"Between {among}, {gap['subject']} is {with_interval(output, size, lower, upper)} "
        f"{'higher' if size > 0 else 'lower'} for {gap['group']} than for {gap['against']}."
    )
    carriers = [e for e in gap["concepts"] if e["lower"] > 0 and e["share"] >= CARRIES][:MOST_NAMED]
    if not carriers:
        return f"{opening} No concept was found to carry a tenth of that gap or more."
    shares = listed([f"{each['name']} ({percent(each['share'])} of it)" for each in carriers])
    return f"{opening} The gap is carried by {shares}, measured {where(gap['measured_on'])}."
