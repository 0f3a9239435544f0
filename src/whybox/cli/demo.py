"""whybox demo"""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.errors import WhyboxError, unknown

DEMOS = {
    "digits": "the strokes by which a classifier tells handwritten digits apart",
    "health": "what a risk model would say had a person's habits been others",
    "lending": "the reasons for declining a loan, and what would get it approved",
    "shortcut": "two equally accurate classifiers, one of which reads a mark",
    "photos": "a watermark that a classifier of pictures relies on",
    "text": "a signature that a classifier of reviews relies on, and what-ifs on their aspects",
}
FILES = {name: [f"{name}.whybox", f"{name}.html"] for name in DEMOS}
FILES["lending"] += ["lending.toml", "lending-reasons.csv", "lending-recourse.csv"]
FILES["shortcut"] = [f"shortcut-{name}.{end}" for name in ("mark", "shape") for end in ("whybox", "html")]
FILES["text"] += ["text-aspects.whybox", "text-aspects.html"]
PRETRAINED = ("photos", "text")  # these need the extra `encoders`, and fetch a model the first time


def demo(
    name: Annotated[str, Argument(metavar="[NAME]", help=f"{', '.join(DEMOS)}, or all.")] = "digits",
    output: Annotated[Path, Option("--output", "-o", help="The folder for its files.")] = Path("whybox-demo"),
) -> None:
    """Train a small model on data that comes with whybox, explain it, and write the report."""
    name = name.lower()
    if name not in (*DEMOS, "all"):
        raise unknown("demo", name, [*DEMOS, "all"])
    output.mkdir(parents=True, exist_ok=True)
    for each in DEMOS if name == "all" else [name]:
        module = import_module(f"whybox.workflows.demo_{each}")
        print(f"\n{each}: {DEMOS[each]}.", file=sys.stderr)
        if each in PRETRAINED and (why := _unavailable(module.ENCODER)):
            if name != "all":
                raise WhyboxError(why)
            print(f"This demo is left out. {why}", file=sys.stderr)
        else:
            with _keeping_changed(output, FILES[each]):
                module.run(output)
    if name == "digits":
        _list_others()


@contextmanager
def _keeping_changed(folder: Path, names: list[str]) -> Iterator[None]:
    """A demo replaces only what a demo wrote, which it knows by the digests that it adds to a hidden file."""

    def digests() -> dict[Path, str]:
        files = filter(Path.exists, (folder / name for name in names))
        return {each: hashlib.sha256(each.read_bytes()).hexdigest() for each in files}

    with (folder / ".whybox-demo").open("a+") as written:
        written.seek(0)
        own = written.read().split()
        for path in (path for path, digest in digests().items() if digest not in own):
            raise WhyboxError(f"{path} is not as a demo left it. Move it, or choose another folder with -o.")
        try:
            yield
        finally:
            print(*set(digests().values()).difference(own), file=written)


def _unavailable(encoder: str) -> str | None:
    from whybox.pretrained import Pretrained

    try:
        Pretrained.find(encoder).model()
    except WhyboxError as error:
        cause = "Could not fetch it. Run this again with a network"
        if isinstance(error.__cause__, ImportError):
            cause = "Install the extra that loads it, in whybox's folder: pip install '.[encoders]'"
        return f"It needs the pretrained model {encoder}, of about 90 MB. {cause}."
    return None


def _list_others() -> None:
    lines = [f"  whybox demo {name:9}{about}" for name, about in DEMOS.items() if name != "digits"]
    needs = "fetch a model of about 90 MB the first time"
    if find_spec("transformers") is None:
        needs += ", and need the extra 'encoders', which is not installed: pip install '.[encoders]'"
    print("\nThe other demos were not run:", *lines, f"The last two {needs}.", sep="\n", file=sys.stderr)
