"""Inputs as JSON values. Each kind is read by the code that reads its files, and so gives the same answer."""

import binascii
from abc import ABC, abstractmethod
from base64 import b64decode, b64encode
from collections.abc import Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from types import NoneType
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from PIL import Image
from pydantic import WithJsonSchema

from whybox.errors import WhyboxError, encodable
from whybox.io.atomic import scratch_folder
from whybox.io.column_types import ColumnType
from whybox.io.roles import Rows
from whybox.io.tables import Table
from whybox.io.writing import plain
from whybox.workflows.jobs import Job, remembered_types, takes_tables

JSON_TYPES = {"number": "number", "integer": "number", "boolean": "boolean"}
AS_SENT: dict[str, set[type]] = {"float64": {float, int, NoneType}, "int64": {int}}
LARGEST = float(np.finfo(np.float32).max)


@dataclass
class Reader(ABC):
    explainer: Any
    job: Job
    most = 1000  # inputs in one request

    @staticmethod
    def of(explainer: Any, job: Job) -> "Reader":
        if takes_tables(explainer):
            return Records(explainer, job)
        return (Pictures if explainer._domain.files == "paths" else Arrays)(explainer, job)

    @property
    @abstractmethod
    def type(self) -> Any:
        """Of one input, for validation and for the OpenAPI description."""

    @abstractmethod
    def opened(self, inputs: list[Any]) -> AbstractContextManager[Rows]: ...

    @abstractmethod
    def written(self, X: Any) -> list[Any]:
        """Inputs as a request would send them."""

    def form(self, inputs: list[Any]) -> Hashable:
        """Inputs of one form are read together as they are apart."""
        return object()

    def novelty(self, X: Any, data: Any) -> str:
        """What these inputs hold that neither the fit nor the `data` has, and that a model may refuse."""
        return ""


@dataclass(frozen=True, kw_only=True)
class Sent(Table):
    """A table in memory. Its cells have types, as those of a Parquet file do."""

    records: list[dict[str, Any]]

    @property
    def names(self) -> list[str]:
        return list(self.records[0])

    def chunks(self, types: Mapping[str, ColumnType], rows: int) -> Iterator[pd.DataFrame]:
        yield pd.DataFrame({name: self._column(name, each) for name, each in types.items()})

    def _column(self, name: str, wanted: ColumnType) -> Any:
        """Cells that are as the fit's were need no reading, which would cost as much as an explanation."""
        cells, dtype = [each[name] for each in self.records], wanted.dtype
        held = set(map(type, cells))
        if not held.isdisjoint({list, dict}):
            raise WhyboxError(f"Expected a number, a text, true, false or null in {name!r}, got several.")
        with suppress(ValueError, OverflowError):
            if not self.options.na and wanted.kind == "text" and isinstance(dtype, pd.CategoricalDtype):
                return pd.Categorical.from_codes([*map(wanted.values.index, cells)], dtype=dtype)
            if not self.options.na and isinstance(dtype, np.dtype) and held <= AS_SENT.get(dtype.name, set()):
                return np.array(cells, dtype)
        try:
            column = pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):  # then they are read as text, as in a CSV
            column = pa.array([None if each is None else encodable(each) for each in cells])
        return self._read(
            name, pa.chunked_array([column]), wanted, pd.RangeIndex(len(cells)), None
        ).reset_index(drop=True)


class Records(Reader):
    """Rows as objects. A text may stand alone."""

    @cached_property
    def types(self) -> dict[Any, ColumnType]:
        return remembered_types(self.explainer, self.job.roles)

    @property
    def type(self) -> Any:
        if not (features := self.job.roles.features):
            return Annotated[str | dict[str, Any], WithJsonSchema({"type": "string"})]
        cells = {}
        for name in features:
            known = self.types.get(name, ColumnType("number"))
            examples = {"examples": plain(known.values)} if known.values else {}
            cells[str(name)] = {"type": [JSON_TYPES.get(known.kind, "string"), "null"], **examples}
        schema = {"type": "object", "properties": cells, "required": list(cells)}
        return Annotated[dict[str, Any], WithJsonSchema(schema)]

    def opened(self, inputs: list[Any]) -> AbstractContextManager[Rows]:
        roles = replace(self.job.roles, required=(), beside={})
        records = [{roles.text or "text": each} if isinstance(each, str) else each for each in inputs]
        for other in (each for each in records if each.keys() != records[0].keys()):
            name = min(other.keys() ^ records[0].keys())
            raise WhyboxError(f"Only some of the inputs have {name!r}. Give null for an empty cell.")
        table = Sent([], pa.schema([]), {}, self.job.options, records=records)
        return nullcontext(next(roles.read(table, self.types, None, len(records))))

    def written(self, X: Any) -> list[Any]:
        return plain(X.to_dict("records") if isinstance(X, pd.DataFrame) else list(X))

    def form(self, inputs: list[Any]) -> Hashable:
        cells = (pair for each in inputs if isinstance(each, dict) for pair in each.items())
        return frozenset((name, cell is None or isinstance(cell, str)) for name, cell in cells)

    def novelty(self, X: Any, data: Any) -> str:
        for name in self.job.roles.features:
            known, cells = self.types.get(name, ColumnType()), X[name]
            odd = cells.isna() & (not known.gaps and not data[name].hasnans)
            if known.values:
                odd |= cells.notna() & ~cells.isin([*known.values, *data[name].unique()])
            elif cells.dtype.kind in "iuf":
                odd |= cells.abs() > LARGEST
            for cell in plain(cells[odd].tolist()):
                return f"The column {name!r} has {'no value' if cell is None else repr(cell)[:60]}"
        return ""


class Pictures(Reader):
    """Image files in base64. No request names a path."""

    most = 32

    @property
    def type(self) -> Any:
        schema = {"type": "string", "contentEncoding": "base64", "description": "An image file."}
        return Annotated[str, WithJsonSchema(schema | {"examples": [_png(np.eye(8))]})]

    @contextmanager
    def opened(self, inputs: list[Any]) -> Iterator[Rows]:
        with scratch_folder() as folder:
            for at, each in enumerate(inputs):
                try:
                    content = b64decode("".join(each.rpartition("base64,")[2].split()), validate=True)
                except (binascii.Error, ValueError) as error:
                    raise WhyboxError(
                        f"Expected input {at} to be an image file in base64: {error}."
                    ) from None
                (folder / f"input {at:04}.png").write_bytes(content)  # the content tells the format
            try:
                images = self.explainer._domain.open(folder)
                _ = images.pixels  # decoded now, or a broken file would seem to be the model's failure
            except WhyboxError as error:
                raise WhyboxError(str(error).replace(f".png in {folder}", "")) from None
            yield Rows(images, {})

    def written(self, X: Any) -> list[Any]:
        images = self.explainer._domain.open(X)
        return [_png(images.picture(at)) for at in range(len(images))]


class Arrays(Reader):
    """Lists of numbers, nested as deeply as one input is."""

    @property
    def type(self) -> Any:
        return list[Any]

    def opened(self, inputs: list[Any]) -> AbstractContextManager[Rows]:
        try:
            return nullcontext(Rows(np.array(inputs, dtype=float), {}))
        except (TypeError, ValueError, OverflowError) as error:
            raise WhyboxError(f"Expected lists of numbers, all of one shape: {error}") from None

    def written(self, X: Any) -> list[Any]:
        return plain(np.asarray(X))


def _png(picture: np.ndarray) -> str:
    Image.fromarray((255 * picture).round().astype(np.uint8).squeeze()).save(file := BytesIO(), "png")
    return b64encode(file.getvalue()).decode()
