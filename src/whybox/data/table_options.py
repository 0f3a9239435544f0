"""What a table's file cannot say about itself."""

import codecs
from dataclasses import dataclass

from whybox.data.columns import find
from whybox.errors import WhyboxError


@dataclass(frozen=True)
class TableOptions:
    decimal: str = "."
    thousands: str | None = None
    encoding: str = "utf-8"
    date_format: str | None = None
    sheet: str | None = None
    text: bool | tuple[str, ...] = False  # all columns, or these, stay as they were typed
    words: tuple[str, ...] = ()  # these are text even if this file has only digits in them
    shares: tuple[str, ...] = ()  # in these, 12% is 0.12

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

    def keeps_text(self, column: str) -> bool:
        return self.text if isinstance(self.text, bool) else find(column, self.text) is not None

    def is_share(self, column: str) -> bool:
        return find(column, self.shares) is not None

    def is_words(self, column: str) -> bool:
        return find(column, self.words) is not None
