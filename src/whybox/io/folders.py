"""What a folder holds."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from whybox.errors import WhyboxError


def walk(folder: Path, skipped: Callable[[str], bool] = lambda name: name.startswith(".")) -> Iterator[Path]:
    """Every file and folder below `folder`, 2 before 10. Links are followed, unless they lead back up."""

    def below(parent: Path, above: set[Path]) -> Iterator[Path]:
        try:
            entries = sorted(parent.iterdir(), key=_by_number)
        except OSError as error:
            raise WhyboxError(f"Cannot read the folder {parent}: {error.strerror}.") from error
        for each in entries:
            if skipped(each.name):
                continue
            if not each.is_dir():
                yield each
            elif not any(place.is_relative_to(each.resolve()) for place in above):
                yield each
                yield from below(each, above | {each.resolve()})

    return below(folder, {folder.resolve()})


def _by_number(path: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(each) if at % 2 else each for at, each in enumerate(pieces)], path.name
