"""Flags that several commands share."""

import csv
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from whybox.errors import WhyboxError

CLOSED_PIPE = 141  # as a shell reports SIGPIPE

Run = Annotated[Path, Argument(metavar="RUN", help="A run, from discover or distill.")]
Output = Annotated[Path | None, Option("--output", "-o", help="A file to write. Default: standard output.")]
Seed = Annotated[int, Option(help="One seed gives one result.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")]
Rows = Annotated[bool, Option(help="--no-rows keeps single rows and images out of the report.")]


_model, _images, _tables = (partial(Option, rich_help_panel=each) for each in ("Model", "Images", "Tables"))


def format_flag(formats: str) -> Any:
    return Option(help=f"{formats}. Default: as the output's name ends.")


@dataclass(frozen=True)
class ModelFlags:
    model: Annotated[str | None, _model(help="A file, file.py:name, or a Hugging Face name.")] = None
    trust: Annotated[bool, _model("--trust", help="Open files that can run code.")] = False
    classes: Annotated[str | None, _model(help="Class names in the model's order.", metavar="A,B")] = None
    output_kind: Annotated[str | None, _model(help="logits, labels, quantity, multilabel and so on.")] = None
    batch_size: Annotated[int | None, _model(help="The most inputs in one call.")] = None
    samples: Annotated[int | None, _model(help="If the model samples: calls about one edit.")] = None
    encoder: Annotated[str | None, _model(help="A pretrained model that reads texts or photographs.")] = None

    @property
    def file(self) -> str | None:
        return file_of(self.model)


@dataclass(frozen=True)
class ImageFlags:
    resize: Annotated[str | None, _images(help="The model's input size.", metavar="SIDE|HxW")] = None
    scale: Annotated[float | None, _images(help="Divide pixels by this: 255 gives 0 to 1.")] = None
    mean: Annotated[str | None, _images(help="Then subtract this.", metavar="M|R,G,B")] = None
    std: Annotated[str | None, _images(help="Then divide by this.", metavar="S|R,G,B")] = None
    layout: Annotated[str | None, _images(help="NCHW, NHWC, NHW or flat.")] = None
    channels: Annotated[int | None, _images(help="1 or 3, if the model's differ from the images'.")] = None


@dataclass(frozen=True)
class ColumnFlags:
    id: Annotated[str | None, _tables(help="The column that names each row.", metavar="COLUMN")] = None
    labels: Annotated[
        Path | None,
        _tables(help="A table of concept labels or true classes, joined by --id.", metavar="FILE|COLUMN"),
    ] = None
    scores: Annotated[
        str | None, _tables(help="Logged scores: one column, or one for each class.", metavar="COLUMN")
    ] = None
    text: Annotated[
        str | None, _tables(help="The model's texts, alone unless it has --features.", metavar="COLUMN")
    ] = None


@dataclass(frozen=True)
class NameFlags:
    suggest_names: Annotated[bool, _images("--suggest-names", help="Name each part.")] = False
    words: Annotated[Path | None, _images(help="Names to suggest from, one a line.", metavar="FILE")] = None


@dataclass(frozen=True)
class FileFlags:
    decimal: Annotated[str, _tables(help="The decimal mark: a point or a comma.")] = "."
    thousands: Annotated[str | None, _tables(help="The mark between thousands.")] = None
    encoding: Annotated[str, _tables(help="For instance cp1252 or utf-16.")] = "utf-8"
    date_format: Annotated[str | None, _tables(help="For instance %d/%m/%Y.")] = None
    sheet: Annotated[str | None, _tables(help="A workbook's sheet. Default: the largest.")] = None
    types: Annotated[
        list[str] | None,
        _tables(help="text, number, integer, boolean, date, duration or category.", metavar="COLUMN=TYPE,…"),
    ] = None
    na: Annotated[list[str] | None, _tables(help="What stands for an empty cell.", metavar="A,B")] = None


@dataclass(frozen=True)
class RunFlags:
    """All that a command needs to open a run and data for it."""

    run: Run
    data: Annotated[Path, Argument(metavar="DATA", help="A table, an array or images, like the fit's.")]
    model: ModelFlags
    images: ImageFlags
    columns: ColumnFlags
    files: FileFlags


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as flags, and hand the command the dataclasses."""

    def flatten(function: Any) -> Iterator[inspect.Parameter]:
        for each in inspect.signature(function).parameters.values():
            grouped = is_dataclass(each.annotation)
            yield from flatten(each.annotation) if grouped else [each.replace(kind=each.KEYWORD_ONLY)]

    def call(function: Any, given: dict[str, Any]) -> Any:
        own = inspect.signature(function).parameters.values()
        return function(
            *(call(e.annotation, given) if is_dataclass(e.annotation) else given[e.name] for e in own)
        )

    @wraps(command)
    def flat(**given: Any) -> None:
        try:
            call(command, given)
        except BrokenPipeError:  # Typer would exit with 1, which here means that an audit failed
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise Exit(CLOSED_PIPE) from None

    vars(flat)["__signature__"] = inspect.Signature(list(flatten(command)))
    flat.__annotations__ = {each.name: each.annotation for each in flatten(command)}
    return flat


def file_of(source: str | None) -> str | None:
    """A model's file, without the name that follows file.py."""
    return source and re.sub(r"(?<=\.py):[\w.]+$", "", source)


def pairs(texts: list[str], example: str) -> dict[str, str]:
    """NAME=VALUE arguments. A name may itself start with an equals sign."""
    found: dict[str, str] = {}
    for text in texts:
        parts = re.fullmatch(r"(.+?)(?<![<>])=(.+)", text.strip(), re.DOTALL)
        if not parts or parts[1].strip() in found:
            raise WhyboxError(f"Expected each name once, with a value, as in {example}; got {text!r}.")
        found[parts[1].strip()] = parts[2].strip()
    return found


def listed(text: str | None) -> list[str]:
    """Split at commas, but not within double quotes."""
    rows = csv.reader((text or "").splitlines(), skipinitialspace=True)
    return [each.strip() for row in rows for each in row if each.strip()]
