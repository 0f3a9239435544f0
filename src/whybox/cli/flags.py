"""Flags that several commands share."""

import csv
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from whybox.errors import WhyboxError, unknown

CLOSED_PIPE = 141  # as a shell reports SIGPIPE

Run = Annotated[Path, Argument(metavar="RUN", help="A run, from discover or distill.")]
Data = Annotated[Path, Argument(metavar="DATA", help="A table, texts in a table, or images, like the fit's.")]
NewRun = Annotated[Path, Option("--output", "-o", help="The run to write. Its report is written beside it.")]
Output = Annotated[Path | None, Option("--output", "-o", help="A file to write. Default: standard output.")]
Format = Annotated[str | None, Option(help="text, csv, json or parquet. Default: as the output's name ends.")]
Seed = Annotated[int, Option(help="One seed gives one result.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")]
Features = Annotated[
    str | None, Option(metavar="A,B", help="The model's inputs. Default: those it names, or all others.")
]
Ignore = Annotated[str | None, Option(metavar="A,B", help="Not inputs: the outcome, for one.")]
Rows = Annotated[bool, Option(help="--no-rows keeps single rows and images out of the report.")]
By = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Groups to set side by side. For images: folder, or a column of --labels."),
]
EffectScale = Annotated[str, Option(help="probability, log-odds or threshold.")]


def _flag(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


@dataclass(frozen=True)
class ModelFlags:
    model: Annotated[
        str | None,
        _flag("Model", "file.py:name, module:name, a Hugging Face name or folder, or a file such as ONNX."),
    ] = None
    trust: Annotated[
        bool, _flag("Model", "Open pickle, joblib or torch files, which run code.", "--trust")
    ] = False
    classes: Annotated[str | None, _flag("Model", "Class names in the model's order.", metavar="A,B")] = None
    output_kind: Annotated[
        str | None, _flag("Model", "If not probabilities: logits, quantity, multilabel and so on.")
    ] = None
    batch_size: Annotated[int | None, _flag("Model", "The most inputs in one call.")] = None
    encoder: Annotated[
        str | None,
        _flag("Model", "What reads photographs or texts: a pretrained model, its folder, or file.py:name."),
    ] = None

    @property
    def file(self) -> str | None:
        return file_of(self.model)


@dataclass(frozen=True)
class ImageFlags:
    resize: Annotated[str | None, _flag("Images", "The model's input size.", metavar="SIDE|HxW")] = None
    scale: Annotated[float | None, _flag("Images", "Divide pixels by this: 255 gives 0 to 1.")] = None
    mean: Annotated[str | None, _flag("Images", "Then subtract this.", metavar="M|R,G,B")] = None
    std: Annotated[str | None, _flag("Images", "Then divide by this.", metavar="S|R,G,B")] = None
    layout: Annotated[str | None, _flag("Images", "NCHW, NHWC, NHW or flat.")] = None
    channels: Annotated[int | None, _flag("Images", "1 or 3, if the model's differ from the images'.")] = None


@dataclass(frozen=True)
class ColumnFlags:
    id: Annotated[str | None, _flag("Tables", "The column that names each row.", metavar="COLUMN")] = None
    labels: Annotated[
        Path | None,
        _flag(
            "Tables",
            "A second table of concept labels, joined by --id. For a discovery, the true classes: such a "
            "table, or a column.",
            metavar="FILE|COLUMN",
        ),
    ] = None
    scores: Annotated[
        str | None, _flag("Tables", "Logged scores: one column, or one for each class.", metavar="COLUMN")
    ] = None
    text: Annotated[
        str | None,
        _flag(
            "Tables", "The model reads this column's text, alone unless it has --features.", metavar="COLUMN"
        ),
    ] = None


@dataclass(frozen=True)
class NameFlags:
    suggest_names: Annotated[
        bool, _flag("Images", "Have an image-text model suggest a name for each part.", "--suggest-names")
    ] = False
    words: Annotated[
        Path | None, _flag("Images", "The names to suggest from, one on each line.", metavar="FILE")
    ] = None


@dataclass(frozen=True)
class FileFlags:
    decimal: Annotated[str, _flag("Tables", "The decimal mark: a point or a comma.")] = "."
    thousands: Annotated[str | None, _flag("Tables", "The mark between thousands.")] = None
    encoding: Annotated[str, _flag("Tables", "For instance cp1252 or utf-16.")] = "utf-8"
    date_format: Annotated[str | None, _flag("Tables", "For instance %d/%m/%Y.")] = None
    sheet: Annotated[str | None, _flag("Tables", "A workbook's sheet. Default: the largest.")] = None
    types: Annotated[
        list[str] | None,
        _flag(
            "Tables", "text, number, integer, boolean, date, duration or category.", metavar="COLUMN=TYPE,…"
        ),
    ] = None
    na: Annotated[
        list[str] | None,
        _flag("Tables", "What stands for an empty cell, in place of NA, null and the like.", metavar="A,B"),
    ] = None


@dataclass(frozen=True)
class RunFlags:
    """All that a command needs to open a run and data for it."""

    model: ModelFlags
    images: ImageFlags
    columns: ColumnFlags
    files: FileFlags

    @property
    def inputs(self) -> tuple[str | Path | None, ...]:
        """The files that these flags name."""
        return self.model.file, self.columns.labels


@dataclass(frozen=True)
class Delivery:
    output: Output = None
    format: Format = None
    scheduler: Scheduler = None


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


def chosen_format(output: Path | None, given: str | None, formats: tuple[str, ...]) -> str:
    """The one given, or the one that the output's name ends in, or else the first."""
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    chosen = (given or {"txt": "text", "htm": "html"}.get(suffix, suffix) or formats[0]).lower()
    if chosen not in formats:
        raise unknown("format", chosen, formats)
    return chosen


def listed(text: str | None) -> list[str]:
    """Split at commas, but not within double quotes."""
    rows = csv.reader((text or "").splitlines(), skipinitialspace=True)
    return [each.strip() for row in rows for each in row if each.strip()]
