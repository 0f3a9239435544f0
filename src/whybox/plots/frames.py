"""Plot the frames that explainers return, and the audit."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whybox.errors import WhyboxError
from whybox.outputs import OUTPUTS
from whybox.outputs.numbers import MOST_LISTED, percent
from whybox.plots.charts import MOST_ROWS, Dots, dot_chart
from whybox.plots.responses import plot_responses
from whybox.results import Audit
from whybox.results.naming import concept_label, effect_names
from whybox.results.sentences import MOST_NAMED

KINDS = {"total": "total", "direct": "direct: the other concepts held"}
REMOVALS = {"changed": "class changed", "mended": "mended", "control": "control", "broken": "made wrong"}


def is_unbounded(effects: pd.DataFrame) -> pd.Series:
    """A concept that the data cannot support has an interval over the whole scale."""
    return ~((effects["lower"] > -1) | (effects["upper"] < 1)) & (effects["lower"] == -effects["upper"])


def by_class(frame: pd.DataFrame, column: str, most: int) -> dict[str, pd.DataFrame]:
    """The lines of the classes in which `column` is largest, by the class in words. Of two, the second."""
    kind, names = OUTPUTS[frame.attrs.get("answers_with", "classes")], frame["class"].unique().tolist()
    sizes = frame[column].abs().mask(is_unbounded(frame), 0).fillna(0).groupby(frame["class"]).max()
    shown = names[1:] if kind.exclusive and len(names) == 2 else sizes.nlargest(most).index
    return {f"{kind.noun} {name}".strip(): frame[frame["class"] == name] for name in shown}


def _largest(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """Indexed by name, the largest first. What has no reliable estimate says so, and has no figures."""
    unbounded, frame = is_unbounded(frame), frame.copy()
    frame.index = pd.Index(effect_names(frame) + np.where(unbounded, " (no reliable estimate)", ""))
    frame.loc[unbounded.to_numpy(), [column, "lower", "upper"]] = np.nan
    return frame.sort_values(column, key=lambda each: -each.abs(), kind="stable")


def _intervals(frame: pd.DataFrame, column: str, by: str, scale: str) -> Dots:
    """A series of `column` with its interval, for each value of the column `by`."""
    frame = _largest(frame, column)
    names, groups = frame.index.unique()[:MOST_ROWS], frame.groupby(by, dropna=False, observed=True)
    series = {
        KINDS[str(name)] if by == "kind" else str(name): own[[column, "lower", "upper"]].reindex(names)
        for name, own in groups
    }
    return Dots(list(names), series, scale, share=column == "share")


def plot_effects(effects: pd.DataFrame) -> Figure:
    """The total and the direct effects; or of groups, the total effect in each. Levels keep their order."""
    by, where = "group" if "group" in effects else "kind", " and the ".join(effects["measured_on"].unique())
    kept = effects[effects["kind"] != "direct"] if by == "group" else effects
    classes = by_class(kept, "effect", MOST_LISTED)
    if any(len(each) > 2 for each in effects.attrs.get("counts", {}).values()):
        title = f"Mean effect of each level against its reference, with its interval, on the {where}"
        shown = {name: _largest(own, "effect") for name, own in [*classes.items()][:MOST_NAMED]}
        shown = {name: own.assign(series=own["kind"].map(KINDS)) for name, own in shown.items()}
        return plot_responses(title, effects, shown)
    panels = (_intervals(own, "effect", by, f"effect on {name}") for name, own in classes.items())
    return dot_chart(f"Mean effect of each concept, with its interval, on the {where}", *panels)


def plot_gaps(gaps: pd.DataFrame) -> Figure:
    ((subject, own),) = by_class(gaps, "gap", 1).items()
    if (own := own.dropna(subset="share")).empty:
        raise WhyboxError("No gap between these groups can be told from chance, so no share is plotted.")
    title = f"Each concept's share of a group's gap from {own['against'].iloc[0]}"
    return dot_chart(title, _intervals(own, "share", "group", f"share of the gap in {subject}"))


def plot_comparison(frame: pd.DataFrame) -> Figure:
    ((subject, own),) = by_class(frame, "difference", 1).items()
    own = _largest(own, "difference").head(MOST_ROWS)
    series = {"this model": own["effect"], "the other": own["other"]}
    apart = {"their difference": own[["difference", "lower", "upper"]]}
    panel = Dots(list(own.index), series | apart, f"effect on {subject}")
    return dot_chart("Each concept's effect on two models", panel)


def plot_mistakes(frame: pd.DataFrame) -> Figure:
    own = frame.dropna(subset="effect").head(MOST_ROWS)
    names = effect_names(own) + ", on " + own["class"].astype(str) + np.where(own["blamed"], ": to blame", "")
    series = {"the model adds": own["effect"], "outcomes support": own[["supported", "lower", "upper"]]}
    return dot_chart("The model beside the true outcomes", Dots(list(names), series, "effect"))


def plot_shift(frame: pd.DataFrame) -> Figure:
    own = frame[frame["class"] == frame.attrs.get("class", frame["class"].iloc[-1])]
    own = own.drop(own.index[MOST_ROWS:-1])
    names, scale = [concept_label(frame, each) for each in own["concept"]], frame.attrs.get("subject", "")
    return dot_chart(
        "Each concept's part of the change", Dots(names, {"": own[["change", "lower", "upper"]]}, scale)
    )


def plot_attributions(frame: pd.DataFrame) -> Figure:
    means = frame.mean().nlargest(MOST_ROWS)
    figures = np.column_stack([means, frame[means.index].quantile([0.1, 0.9]).T])
    scale = "attribution: the mean, and the middle 80% of inputs. They do not add up to the score."
    names = [concept_label(frame, name) for name in means.index]
    return dot_chart("How far each concept can move the score", Dots(names, {"": figures}, scale))


def plot_concepts(frame: pd.DataFrame) -> Figure:
    shares: dict[str, float] = {}
    for column, values in frame.items():
        counts, name = values.value_counts(normalize=True).sort_index(), concept_label(frame, column)
        if len(counts) > MOST_ROWS // 2:
            raise WhyboxError(f"Expected concept values, as from transform; {name!r} has {len(counts)}.")
        is_binary = set(counts.index) <= {0, 1}
        shares |= {name: values.mean()} if is_binary else {f"{name} = {v}": s for v, s in counts.items()}
    panel = Dots(list(shares), {"": list(shares.values())}, "", share=True)
    return dot_chart(f"Share of the {len(frame):,} inputs that have each concept", panel)


def plot_removals(frame: pd.DataFrame, rows: int = 20) -> Figure:
    """`removals_`, in shares of the answers; or `mistakes`, in inputs."""
    own, share = frame.head(rows), "changed" in frame
    names = list((own.index if share else own["concept"]) + " [" + own["description"] + "]")
    series = {words: own[column] for column, words in REMOVALS.items() if column in own}
    return dot_chart("What removing each concept does", Dots(names, series, "inputs", share=share))


def plot_reasons(reasons: pd.DataFrame, rows: int = 4) -> Figure:
    number, scale, panels = (reasons["rank"] <= 1).cumsum(), "how far this alone moves the score", []
    for _, own in reasons[number <= rows].groupby(number):
        row, share = own["row"].iloc[0], own["unexplained"].iloc[0]
        heading = f"Row {row}" + f": {percent(share)} of the decision's margin is unexplained" * bool(share)
        panels.append(Dots(list(own["reason"]), {"": own["effect"]}, scale, heading))
    return dot_chart(f"Principal reasons, measured on the {reasons['measured_on'].iloc[0]}", *panels)


def plot_audit(audit: Audit) -> Figure:
    """A figure beyond the scale of shares is drawn at its end, and written in full beside its question."""
    names = [f"{check.question} {check.answer}: {check.verdict}" for check in audit.checks]
    series = {
        name: np.array([getattr(check, name) for check in audit.checks], float).clip(-0.05, 1.1)
        for name in ("figure", "baseline", "limit")
    }
    return dot_chart("The audit found a failure" if audit.failed else "The audit", Dots(names, series, ""))
