"""From flags to the model, the run and the data that they name."""

import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from whybox.blackbox import BlackBox, open_model
from whybox.cli.flags import FileFlags, ImageFlags, ModelFlags, NameFlags, RunFlags, file_of, listed, pairs
from whybox.domains.table.rules.files import read_expectations
from whybox.errors import WhyboxError
from whybox.io.atomic import check_writable
from whybox.io.column_types import TableOptions
from whybox.storage import read_run, restore
from whybox.workflows.jobs import Job, roles_in


def open_run(
    flags: RunFlags, output: Path | None, by: str | None = None, other_file: Any = None, truth: bool = False
) -> tuple[Any, Job]:
    """Return the explainer, and how to read its data. With `truth`, true classes are read too."""
    check_writable(output, flags.run, flags.data, flags.model.file, flags.columns.labels, other_file)
    run, columns = read_run(flags.run), flags.columns
    with redirect_stdout(sys.stderr):
        explainer = restore(flags.run, run.kind, run.state, **callables(flags.model, flags.images))
    roles = roles_in(run, explainer).naming(columns.id, listed(columns.scores), columns.text)
    roles = replace(roles, beside={"by": by} if by else {})
    job = Job(flags.data, roles, table_options(flags.files, roles.na))
    return explainer, job.with_labels(columns.labels, explainer, explainer.classes_ if truth else None)


def gate_of(path: Path | None, job: Job) -> dict[str, Any]:
    """Return the expectations in a file, or else those that the run was distilled with."""
    if path and not (stated := read_expectations(path)):
        raise WhyboxError(f'Expected a table [expect] in {path}, with lines such as gender = "no effect".')
    return stated if path else job.roles.gate


def callables(flags: ModelFlags, images: ImageFlags) -> dict[str, Any]:
    """Return the argument `model`, and `encoder` if it is given: a function, a name or a folder."""
    found: dict[str, Any] = {"model": black_box(flags, images) if flags.model else None}
    if flags.encoder:
        is_code = ":" in flags.encoder and not Path(flags.encoder).exists()
        found["encoder"] = _quietly(flags.encoder) if is_code else flags.encoder
    return found


def opener(flags: RunFlags) -> Callable[[], dict[str, Any]]:
    """Return what a worker calls to get the model and the encoder. It works in another folder."""
    model = replace(flags.model, model=_absolute(flags.model.model), encoder=_absolute(flags.model.encoder))
    return partial(callables, model, flags.images)


def black_box(flags: ModelFlags, images: ImageFlags, **overruling: Any) -> BlackBox:
    steps: dict[str, Any] = asdict(images) | {"resize": size_of(images.resize)}
    steps |= {"mean": _numbers("--mean", images.mean), "std": _numbers("--std", images.std)}
    return BlackBox(
        _quietly(str(flags.model), flags.trust),
        classes=listed(flags.classes) or None,
        output_kind=flags.output_kind and flags.output_kind.lower(),
        batch_size=flags.batch_size,
        samples=flags.samples,
        **steps | overruling,
    )


def words_of(flags: NameFlags) -> list[str] | None:
    """Return the names to suggest from: empty for the built-in list, and None if none is asked for."""
    from whybox.workflows.runs import read_words  # which imports the report

    return read_words(flags.words) if flags.words else [] if flags.suggest_names else None


def _quietly(source: str, trust: bool = False) -> Any:
    with redirect_stdout(sys.stderr):  # what a user's code prints is no result
        return open_model(source, trust=trust)


def _absolute(source: str | None) -> str | None:
    if source and (file := file_of(source)) and Path(file).exists():
        return str(Path(file).resolve()) + source.removeprefix(file)
    return source


def size_of(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d+)(?:\s*[xX×,]\s*(\d+))?\s*", text)
    if not found:
        raise WhyboxError(f"Expected --resize as 224 or 224x160 (height, width), got {text!r}.")
    return int(found[1]), int(found[2] or found[1])


def _numbers(flag: str, text: str | None) -> list[float] | None:
    try:
        return [float(each) for each in listed(text)] or None
    except ValueError as error:
        raise WhyboxError(f"Expected {flag} as 0.5 or 0.485,0.456,0.406, got {text!r}.") from error


def table_options(files: FileFlags, remembered_na: list[str] | None = None) -> TableOptions:
    types = pairs([each for text in files.types or [] for each in listed(text)], "--types postcode=text")
    na = [each for text in files.na for each in listed(text)] if files.na else remembered_na
    given: dict[str, Any] = {"types": types, "na": None if na is None else tuple(na)}
    return TableOptions(**asdict(files) | given)
