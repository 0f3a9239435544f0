"""What --concepts names: a file of rules and constraints, columns of labels, or both."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from whybox.cli.flags import listed
from whybox.concepts.rules.declared import Concept, Constraints
from whybox.concepts.rules.files import read_toml
from whybox.concepts.rules.language import Expression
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
        given, concepts = self.constraints or Constraints(), self.rules.values()
        texts = [*(each.rule for each in concepts if each.rule), *given.derived.values(), *given.require]
        groups = [*(Expression(text).columns for text in texts), *(each.change or () for each in concepts)]
        groups += [list(given.derived), *given.one_hot, given.fixed, given.only_up, given.only_down]
        return list(dict.fromkeys(name for group in groups for name in group))

    def beside(self, labels: pd.DataFrame | None, text: str | None = None) -> list[object]:
        """The `concepts` of a fit. In a table, lists of words are looked for in the column `text`."""
        rules = {
            name: replace(each, change=[text]) if text and each.words and not each.change else each
            for name, each in self.rules.items()
        }
        return [each for each in (rules or None, labels) if each is not None]
