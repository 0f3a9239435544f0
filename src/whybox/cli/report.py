"""whybox report"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from whybox.cli.flags import By, Data, EffectScale, NameFlags, Rows, Run, RunFlags, chosen_format
from whybox.errors import WhyboxError


def report(
    run: Run,
    data: Data,
    flags: RunFlags,
    names: NameFlags,
    output: Annotated[
        Path | None, Option("--output", "-o", help="An .html or .json file. Default: standard output.")
    ] = None,
    format: Annotated[str | None, Option(help="html or json. Default: as the output's name ends.")] = None,
    title: Annotated[str | None, Option(help="The report's heading.")] = None,
    rows: Rows = True,
    by: By = None,
    effect_scale: EffectScale = "probability",
) -> None:
    """Write the report: the finding, the audit, the concepts, cases and provenance."""
    format = chosen_format(output, format, ("html", "json"))
    if output is None and format == "html" and sys.stdout.isatty():
        raise WhyboxError("A page cannot be read in the terminal. Name a file, as in -o report.html.")
    from whybox.cli import finishing
    from whybox.cli.opening import open_run, sample
    from whybox.io.atomic import check_writable

    check_writable(output, run, data, *flags.inputs, names.words)
    words = finishing.words_of(names)
    explainer, job = open_run(run, flags, by, truth=True)
    found = sample(explainer, job, data)
    finishing.suggest_names(explainer, found.X, words)
    finishing.write_report(explainer, found, output, format, rows=rows, title=title, scale=effect_scale)
