"""A prompt with fields. It is filled in one pass, so that braces in an input stay text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from whybox.errors import WhyboxError, absent, encodable
from whybox.io.frames import has_names, to_pandas

FIELD = r"\{([^\W\d][\w .-]*)\}"


class Template:
    """`{name}` is a field, and `{{` a brace. If the prompt has other single braces, all are left as typed."""

    def __init__(self, prompt: str) -> None:
        if not isinstance(prompt, str) or not re.search(FIELD, prompt):
            raise WhyboxError(f"Expected a prompt with a field, as in 'Review: {{text}}', got {prompt!r}.")
        if formatted := re.search(r"(?<!\{)\{\w+(![rsa]|:[^\s{}]+)\}", prompt):
            raise WhyboxError(f"Expected a plain field, got {formatted[0]}. Format that column beforehand.")
        escapes = r"\{\{|\}\}|"
        escaped = not {*"{}"} & {*re.sub(escapes + FIELD, "", prompt)}
        self.texts, self.slots, end = [""], list[str](), 0  # a text stands before and after each slot
        for found in re.finditer(escapes * escaped + FIELD, prompt):
            self.texts[-1] += prompt[end : found.start()] + ("" if found[1] else found[0][0])
            if found[1]:
                self.slots.append(found[1])
                self.texts.append("")
            end = found.end()
        self.texts[-1] += prompt[end:]
        self.fields = list(dict.fromkeys(self.slots))
        if not self.fields:
            raise WhyboxError(f"Expected a field in single braces, as in {{text}}, got {prompt!r}.")

    def cells(self, X: Any) -> list[tuple[str, ...]]:
        """For each input, the text in each slot. An empty cell gives none."""
        if has_names(X):
            frame = to_pandas(X)
        elif len(self.fields) == 1 and not isinstance(X, str) and all(map(pd.api.types.is_scalar, X)):
            frame = pd.DataFrame({self.fields[0]: np.array(list(X), dtype=object)})
        else:
            texts = ", or a list of texts" * (len(self.fields) == 1)
            raise WhyboxError(
                f"Expected a frame with the columns {self.fields}{texts}; got {type(X).__name__}."
            )
        for name in self.fields:
            if name not in frame:
                raise absent("column for the prompt's field", name, frame.columns)
        columns = (frame[name].astype(object).where(frame[name].notna(), "") for name in self.slots)
        return list(zip(*(map(encodable, each) for each in columns), strict=True))

    def filled(self, X: Any) -> list[str]:
        return ["".join(map(str.__add__, self.texts, [*cells, ""])) for cells in self.cells(X)]
