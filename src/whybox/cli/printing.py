"""Frames of figures, as tables to read or as files for a program."""

from typing import Any, TextIO

import pandas as pd

from whybox.io.writing import json_text, printable, write_csv
from whybox.outputs import Output
from whybox.results.sentences import labelled

TITLES = {
    "effects": "Mean effects, with 90% intervals:",
    "gaps": "Each concept's share of the gap in mean score, if the gap is clear:",
    "mistakes": "The model's effect, and that which outcomes support, with its 90% interval:",
    "slices": "Where it errs most, whatever the cause, in the half of the inputs that confirmed it:",
    "shift": "Each concept's part of the change, with its 90% interval, and its old and new rate:",
}


def write_effects(frames: dict[str, pd.DataFrame], output: Output, format: str, out: TextIO) -> None:
    if format != "text":
        _write_frames(frames, format, out)
        return
    for name, frame in frames.items():
        shown = frame[frame["class"].isin([output.names[at] for at in output.shown])]
        shown = shown.drop(columns=["gap_lower", "gap_upper", "closed"], errors="ignore")
        print(_table(TITLES[name], shown.fillna({"group": "(empty)"}), output), file=out)


def write_comparison(both: Any, output: Output, rows: bool, format: str, out: TextIO) -> None:
    cases = both.cases.drop(columns="position")[: None if rows else 0]
    if format != "text":
        _write_frames({"effects": both.effects, "cases": cases}, format, out)
        return
    names = ", ".join(map(repr, both.differing["concept"]))
    verdict = f"rely differently on {names}" if names else "show no clear difference in any concept"
    alike = f" They decide alike on {both.agreement:.1%} of {both.rows:,} inputs." * (both.agreement >= 0)
    graph = " That counts what follows in the run's graph." * both.on_graph
    print(f"The two models {verdict}.{graph}{alike}\n", file=out)
    title = "Effects on the run's model and on the other, with the 90% interval of their difference:"
    print(_table(title, both.effects[both.effects["class"].isin(both.shown)], output), file=out)
    if len(cases):
        print(_table("The edits on which they differ most:", cases, output), file=out)


def write_findings(name: str, frame: pd.DataFrame, output: Output, format: str, out: TextIO) -> None:
    """The result of `mistakes` or `shift`, with the sentences and the slices in its `attrs`."""
    slices = pd.DataFrame(frame.attrs.get("slices", []))
    if format == "json":
        print(json_text({name: frame.to_dict("records")} | frame.attrs), file=out)
    elif format == "csv":
        write_csv([frame], out)
    else:
        unseen = [each for each in frame.attrs.get("unseen", ()) if each not in frame.attrs["finding"]]
        print(*map(printable, frame.attrs["finding"] + unseen), "", sep="\n", file=out)
        shown = frame[frame["class"] == frame.attrs["class"]] if "class" in frame.attrs else frame
        shown = shown.fillna({"value": "", "class": ""})
        shown = shown.assign(concept=[labelled(e, frame.attrs["descriptions"]) for e in shown["concept"]])
        print(
            _table(TITLES[name], shown.drop(columns=["description", "sentence"], errors="ignore"), output),
            file=out,
        )
        if len(slices):
            print(_table(TITLES["slices"], slices, output), file=out)


def _write_frames(frames: dict[str, pd.DataFrame], format: str, out: TextIO) -> None:
    """JSON has all the frames under their names, and CSV the first."""
    if format == "csv":
        write_csv(list(frames.values())[:1], out)
    else:
        print(json_text({name: frame.to_dict("records") for name, frame in frames.items()}), file=out)


def _table(title: str, frame: pd.DataFrame, output: Output) -> str:
    places = 3 if output.decimals is None else max(output.decimals, 2)

    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:z,.{places}f}"
        return printable(str(value))

    return f"{title}\n{frame.astype(object).map(cell).to_string(index=False)}\n"
