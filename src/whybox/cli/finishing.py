"""What both fitting commands do before and after the fit."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from whybox.data.atomic import check_writable, is_stream
from whybox.data.roles import Roles, Rows
from whybox.errors import WhyboxError
from whybox.reporting import report
from whybox.storage import Run, kind_of, write_run


def prepare(output: Path, *inputs: Any) -> Path:
    """Check that the run and its report can be written, and return where the fit keeps its progress."""
    check_writable(output, *inputs)
    if output.suffix.lower() == ".html":
        raise WhyboxError(f"-o names the run, and the report goes beside it. Try {output.stem}.whybox.")
    if is_stream(output) and output.absolute().is_relative_to("/dev"):
        raise WhyboxError(f"The report goes beside the run, so {output} will not do. Name a file with -o.")
    for beside in (output.with_suffix(".html"), *_checkpoints(output)):
        check_writable(beside, *inputs)
    return output.with_name(f"{output.name}.checkpoint")


def _checkpoints(output: Path) -> list[Path]:
    return [each for each in output.parent.iterdir() if each.name.startswith(f"{output.name}.checkpoint")]


def finish(explainer: Any, output: Path, held_out: Rows, rows: bool, roles: Roles | None = None) -> None:
    """The run is saved first, so that a failure in the report cannot lose the fit."""
    write_run(output, Run(kind_of(explainer), explainer.to_state(), roles.to_state() if roles else None))
    for checkpoint in _checkpoints(output):
        checkpoint.unlink()
    print(f"Saved the run to {output}. Auditing it.", file=sys.stderr)
    with redirect_stdout(sys.stderr):
        made = report(explainer, held_out.X, **held_out.known, rows=rows)
    made.save(output.with_suffix(".html"))
    print("\n".join(made.finding))
    print(f"Report: {output.with_suffix('.html')}")
