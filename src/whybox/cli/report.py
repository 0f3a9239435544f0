"""whybox report"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from whybox.cli.flags import Data, Rows, Run, RunFlags, chosen_format
from whybox.errors import WhyboxError


def report(
    run: Run,
    data: Data,
    flags: RunFlags,
    output: Annotated[
        Path | None, Option("--output", "-o", help="An .html or .json file. Default: standard output.")
    ] = None,
    format: Annotated[str | None, Option(help="html or json. Default: as the output's name ends.")] = None,
    title: Annotated[str | None, Option(help="The report's heading.")] = None,
    rows: Rows = True,
) -> None:
    """Write the report: the finding, the audit, the concepts, cases and provenance."""
    format = chosen_format(output, format, ("html", "json"))
    if output is None and format == "html" and sys.stdout.isatty():
        raise WhyboxError("A page cannot be read in the terminal. Name a file, as in -o report.html.")
    from whybox import reporting
    from whybox.cli.opening import open_run, sample
    from whybox.data.atomic import check_writable, is_stream
    from whybox.data.writing import text_output

    check_writable(output, run, data, *flags.inputs)
    explainer, job = open_run(run, flags)
    found = sample(explainer, job, data)
    with text_output(output) as out:
        made = reporting.report(explainer, found.X, **found.known, rows=rows, title=title)
        out.write(made.to_json() if format == "json" else made.to_html())
    if output:
        print("\n".join(made.finding), file=sys.stderr if is_stream(output) else sys.stdout)
