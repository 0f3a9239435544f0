"""whybox rename"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.cli.flags import Run, pairs


def rename(
    run: Run,
    names: Annotated[list[str], Argument(metavar="OLD=NEW...", help="For instance 'c0=top stroke'.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Default: change RUN itself.")] = None,
) -> None:
    """Give concepts names of your own."""
    mapping = pairs(names, "'c0=top stroke'")
    from whybox.storage import Run as Stored
    from whybox.storage import read_run, restore, write_run
    from whybox.workflows.jobs import roles_in

    stored = read_run(run)
    explainer = restore(run, stored.kind, stored.state)
    # The data's columns keep their names, so the run remembers which column each concept came from.
    roles = roles_in(stored, explainer).renamed(mapping)
    explainer.rename(mapping)
    write_run(output or run, Stored(stored.kind, explainer.to_state(), roles.to_state()))
    print(f"Concepts: {', '.join(explainer.concept_names_)}")
