"""whybox demo"""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.errors import unknown

DEMOS = ("digits", "health", "lending", "shortcut")


def demo(
    name: Annotated[str, Argument(metavar="[digits|health|lending|shortcut]", help="Which demo.")] = "digits",
    output: Annotated[Path, Option("--output", "-o", help="The folder for its files.")] = Path("whybox-demo"),
) -> None:
    """Train a small model on data that comes with whybox, explain it, and write the report."""
    if name.lower() not in DEMOS:
        raise unknown("demo", name, DEMOS)
    output.mkdir(parents=True, exist_ok=True)
    import_module(f"whybox.workflows.demo_{name.lower()}").run(output)
