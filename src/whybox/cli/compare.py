"""whybox compare"""

from dataclasses import replace
from typing import Annotated

from typer import Option

from whybox.cli.flags import Data, EffectScale, Output, Rows, Run, RunFlags, chosen_format, file_of
from whybox.errors import WhyboxError


def compare(
    run: Run,
    data: Data,
    other: Annotated[str, Option(metavar="MODEL", help="The second model, named as for --model.")],
    flags: RunFlags,
    other_classes: Annotated[str | None, Option(metavar="A,B", help="Its classes, in its order.")] = None,
    other_output_kind: Annotated[str | None, Option(help="What it returns, as for --output-kind.")] = None,
    effect_scale: EffectScale = "probability",
    output: Output = None,
    format: Annotated[
        str | None,
        Option(help="text, csv, json, or html for the report. Default: as the output's name ends."),
    ] = None,
    rows: Rows = True,
) -> None:
    """Put the same edits to the run's model and to another, and say where they rely on different concepts."""
    format = chosen_format(output, format, ("text", "csv", "json", "html"))
    if flags.model.model is None:
        raise WhyboxError("compare asks both models. Give the run's own with --model.")
    from whybox.blackbox import BlackBox
    from whybox.cli import finishing, opening, printing
    from whybox.explainer.comparison import compared
    from whybox.io.atomic import check_writable
    from whybox.io.columns import find
    from whybox.io.writing import text_output

    check_writable(output, run, data, *flags.inputs, file_of(other))
    explainer, job = opening.open_run(run, flags)
    named = replace(flags.model, model=other, classes=other_classes, output_kind=other_output_kind)
    box = opening.black_box(named, flags.images)
    assert box is not None
    box = BlackBox(box.model, **box.settings | explainer.blackbox_.preprocessing.settings)
    if features := job.roles.features:
        new = [name for name in box.columns or () if find(name, features) is None]
        job = replace(job, roles=replace(job.roles, features=[*features, *new]))
    found = opening.sample(explainer, job, data)
    if format == "html":
        finishing.write_report(explainer, found, output, format, rows=rows, other=box, scale=effect_scale)
        return
    with text_output(output) as out:
        both = compared(explainer, box, found.X, effect_scale, found.known.get("concepts"))
        cases = both.cases.drop(columns="position")[: None if rows else 0]
        if format != "text":
            printing.write_frames({"effects": both.effects, "cases": cases}, format, out)
            return
        names, decimals = ", ".join(map(repr, both.differing["concept"])), explainer._output.decimals
        verdict = f"rely differently on {names}" if names else "show no clear difference in any concept"
        alike = f" They decide alike on {both.agreement:.1%} of {both.rows:,} inputs." * (both.agreement >= 0)
        graph = " That counts what follows in the run's graph." * both.on_graph
        print(f"The two models {verdict}.{graph}{alike}\n", file=out)
        title = "Effects on the run's model and on the other, with the 90% interval of their difference:"
        print(printing.table(title, both.effects[both.effects["class"].isin(both.shown)], decimals), file=out)
        if len(cases):
            print(printing.table("The edits on which they differ most:", cases, decimals), file=out)
