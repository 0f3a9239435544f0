"""whybox what-if"""

from pathlib import Path
from typing import Annotated

from typer import Option

from whybox.cli.flags import Data, Delivery, Run, RunFlags, pairs


def what_if(
    run: Run,
    data: Data,
    changes: Annotated[list[str], Option("--set", metavar="CONCEPT=VALUE", help="Repeat it to set several.")],
    to: Delivery,
    flags: RunFlags,
    edits: Annotated[
        Path | None, Option(metavar="FOLDER", help="A new folder for the images that the edit changes.")
    ] = None,
) -> None:
    """Give the model's answer on each row, text or image, had its concepts been otherwise."""
    wanted = pairs(changes, "--set smokes=0")
    from whybox.cli.answering import answer
    from whybox.workflows.jobs import Question

    answer(run, data, Question.what_if(wanted), flags, to, edits)
