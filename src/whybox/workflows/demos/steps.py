"""The steps that the demos share."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whybox.errors import WhyboxError
from whybox.pretrained import Pretrained
from whybox.reporting import Report, report
from whybox.storage import save

UNSEEN = 200  # inputs that only the report sees
NEEDS = "fetch a model the first time (90 MB, or 1 GB for the judge), with the extra 'encoders'"
SHOWN = 3  # cases that are printed


def say(text: str) -> None:
    """Tell of progress. Results go to standard output."""
    print(text, file=sys.stderr)


def say_accuracy(model: Any, X: Any, labels: Any) -> None:
    say(f"It is right on {(model.predict(X) == labels).mean():.0%} of unseen inputs, and is now only called.")


def publish(explainer: Any, X: Any, stem: Path, title: str, **known: Any) -> Report:
    """Save the run, and its report on the unseen inputs `X`."""
    save(explainer, stem.with_suffix(".whybox"))
    page = report(explainer, X, title=title, **known)
    say(f"The report is {page.save(stem.with_suffix('.html'))}")
    return page


@contextmanager
def keeping_changed(folder: Path, names: list[str]) -> Iterator[None]:
    """Let a demo replace only what a demo wrote, which it knows by the digests in a hidden file."""

    def digests() -> dict[Path, str]:
        files = filter(Path.exists, (folder / name for name in names))
        return {each: hashlib.sha256(each.read_bytes()).hexdigest() for each in files}

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".whybox-demo").open("a+") as written:
        written.seek(0)
        own = written.read().split()
        for path in (path for path, digest in digests().items() if digest not in own):
            raise WhyboxError(f"{path} is not as a demo left it. Move it, or choose another folder with -o.")
        try:
            yield
        finally:
            print(*set(digests().values()).difference(own), file=written)


def can_run(demo: Any, needed: bool) -> bool:
    """Fetch the demo's pretrained model, if it has one. Without it a demo is left out, unless `needed`."""
    try:
        if hasattr(demo, "JUDGE"):
            Pretrained.find(demo.JUDGE, argument="the model's name")
        return not hasattr(demo, "ENCODER") or Pretrained.find(demo.ENCODER).model() is not None
    except WhyboxError as error:
        if needed:
            raise WhyboxError(f"This demo must {NEEDS}. {error}") from error
        say(f"This demo is left out. {error}")
        return False
