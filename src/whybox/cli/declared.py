"""What --concepts names: a file of rules and constraints, columns of labels, or both."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from whybox.cli.flags import listed
from whybox.core.declared import Concept, Constraints, columns_named
from whybox.domains.table.rules.files import read_toml
from whybox.errors import WhyboxError


@dataclass(frozen=True)
class Declared:
    labels: list[str]
    file: str | None = None
    rules: dict[str, Concept] = field(default_factory=dict)
    constraints: Constraints | None = None

    @classmethod
    def among(cls, text: str | None) -> Self:
        # A path may hold a comma.
        items = [text] if text and text.lower().endswith(".toml") and Path(text).is_file() else listed(text)
        files = [each for each in items if each.lower().endswith(".toml")]
        if len(files) > 1:
            raise WhyboxError(f"Expected one file of concepts, got {files}. Join them.")
        labels = [each for each in items if each not in files]
        return cls(labels, files[0], *read_toml(files[0])) if files else cls(labels)

    @property
    def columns(self) -> list[str]:
        """Those that the file speaks of."""
        return columns_named(self.rules.values(), self.constraints)

    def beside(self, labels: pd.DataFrame | None, text: str | None = None) -> list[object]:
        """The `concepts` of a fit. In a table, lists of words are looked for in the column `text`."""
        rules = {
            name: replace(each, change=[text]) if text and each.words and not each.change else each
            for name, each in self.rules.items()
        }
        return [each for each in (rules or None, labels) if each is not None]
