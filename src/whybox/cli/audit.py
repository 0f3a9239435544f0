"""whybox audit"""

from typing import Annotated

from typer import Exit, Option

from whybox.cli.flags import Data, Output, Run, RunFlags, chosen_format


def audit(
    run: Run,
    data: Data,
    flags: RunFlags,
    output: Output = None,
    format: Annotated[str | None, Option(help="text or json. Default: as the output's name ends.")] = None,
) -> None:
    """Check the explanations against the model, on data that the fit has not seen. Exits 1 on a failure."""
    format = chosen_format(output, format, ("text", "json"))
    from whybox import checks
    from whybox.cli.opening import open_run, sample
    from whybox.io.atomic import check_writable
    from whybox.io.writing import json_text, text_output

    check_writable(output, run, data, *flags.inputs)
    explainer, job = open_run(run, flags)
    rows = sample(explainer, job, data)
    with text_output(output) as out:
        found = checks.audit(explainer, rows.X, **rows.known)
        print(json_text(found.to_dict()) if format == "json" else found, file=out)
    raise Exit(int(found.failed))
