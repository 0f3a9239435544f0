"""whybox demo"""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.errors import unknown

DEMOS = {
    "digits": "the strokes by which a classifier tells handwritten digits apart",
    "health": "what a risk model would say had a person's habits been others",
    "lending": "the reasons for declining a loan, and what would get it approved",
    "shortcut": "two equally accurate classifiers, one of which reads a mark",
    "validate": "a credit model's errors, their cause, its cure, and a gate for CI",
    "photos": "a watermark that a classifier of pictures relies on",
    "text": "a signature that a classifier of reviews relies on, and what-ifs on their aspects",
    "judge": "the biases of a small language model that judges pairs of reviews",
}
FILES = {name: [f"{name}.whybox", f"{name}.html"] for name in DEMOS}
FILES["lending"] += ["lending.toml", "lending-reasons.csv", "lending-recourse.csv"]
FILES["shortcut"] = [f"shortcut-{name}.{end}" for name in ("mark", "shape") for end in ("whybox", "html")]
FILES["text"] += ["text-aspects.whybox", "text-aspects.html"]


def demo(
    name: Annotated[str, Argument(metavar="[NAME]", help=f"{', '.join(DEMOS)}, or all.")] = "digits",
    output: Annotated[Path, Option("--output", "-o", help="The folder for its files.")] = Path("whybox-demo"),
) -> None:
    """Explain a small model on data that comes with whybox, and write the report."""
    name = name.lower()
    if name not in (*DEMOS, "all"):
        raise unknown("demo", name, [*DEMOS, "all"])
    from whybox.workflows.demos import steps

    for each in DEMOS if name == "all" else [name]:
        module = import_module(f"whybox.workflows.demos.{each}")
        steps.say(f"\n{each}: {DEMOS[each]}.")
        if steps.can_run(module, needed=name != "all"):
            with steps.keeping_changed(output, FILES[each]):
                module.run(output)
    if name == "digits":
        others = "".join(f"\n  whybox demo {each:9}{about}" for each, about in DEMOS.items() if each != name)
        steps.say(f"\nThe other demos were not run:{others}\nThe last three each {steps.NEEDS}.")
