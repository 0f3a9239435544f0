"""What a table's file cannot say about itself."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from whybox.errors import WhyboxError, absent
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names


@dataclass(frozen=True)
class TableOptions:
    decimal: str = "."
    thousands: str | None = None
    encoding: str = "utf-8"
    date_format: str | None = None
    sheet: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)  # from a column's name to its type's
    na: tuple[str, ...] | None = None  # what stands for an empty cell, in place of NA, null and the like
    prose: str | None = None  # the column of texts, if there is one

    def __post_init__(self) -> None:
        if self.decimal not in (".", ",") or self.thousands not in {None, ".", ",", " ", "'"} - {
            self.decimal
        }:
            raise WhyboxError(
                "Expected --decimal to be '.' or ',', and --thousands to be the other, a space or an "
                f"apostrophe; got {self.decimal!r} and {self.thousands!r}."
            )
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError as error:
            raise WhyboxError(f"Unknown --encoding {self.encoding!r}. Try cp1252 or utf-16.") from error
        if not isinstance(self.types, Mapping):
            raise WhyboxError(f"Expected types such as {{'postcode': 'text'}}, got {self.types!r}.")
        for name in self.types.values():
            ColumnType.named(name)

    def stated(self, columns: Iterable[str], elsewhere: Iterable[str] | None = ()) -> dict[str, ColumnType]:
        """The types that the user gave, under the file's own names.

        A name that is neither among `columns` nor `elsewhere` is an error, unless that is None.
        """
        held, others, stated = Names(columns), Names(elsewhere or ()), {}
        for name, kind in self.types.items():
            if (column := held.find(name)) is not None:
                stated[column] = ColumnType.named(kind)
            elif elsewhere is not None and others.find(name) is None:
                raise absent("column for --types named", name, held.exact)
        return stated
