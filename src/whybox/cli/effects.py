"""whybox effects"""

from typing import Annotated

from typer import Option

from whybox.cli.flags import By, Data, EffectScale, Output, Run, RunFlags, chosen_format


def effects(
    run: Run,
    data: Data,
    flags: RunFlags,
    by: By = None,
    effect_scale: EffectScale = "probability",
    output: Output = None,
    format: Annotated[
        str | None, Option(help="text, csv or json. Default: as the output's name ends.")
    ] = None,
) -> None:
    """Give each concept's mean effect; with --by, for each group, and its share of the gap between them."""
    format = chosen_format(output, format, ("text", "csv", "json"))
    from whybox.cli.opening import open_run, sample
    from whybox.cli.printing import table, write_frames
    from whybox.io.atomic import check_writable
    from whybox.io.writing import text_output

    check_writable(output, run, data, *flags.inputs)
    explainer, job = open_run(run, flags, by)
    rows, kind = sample(explainer, job, data), explainer._output
    with text_output(output) as out:
        frames = {"effects": explainer.effects(rows.X, effect_scale, **rows.known)}
        if len(frames["effects"].attrs.get("sizes", ())) > 1 and format != "csv":
            frames["gaps"] = explainer.gaps(rows.X, scale=effect_scale, **rows.known)
        if format != "text":
            write_frames(frames, format, out)
            return
        titles = {
            "effects": "Mean effects, with 90% intervals:",
            "gaps": "Each concept's share of the gap in mean score, if the gap is clear:",
        }
        for name, frame in frames.items():
            shown = frame[frame["class"].isin([kind.names[at] for at in kind.shown])]
            shown = shown.drop(columns=["gap_lower", "gap_upper", "closed"], errors="ignore")
            print(table(titles[name], shown.fillna({"group": "(empty)"}), kind.decimals), file=out)
