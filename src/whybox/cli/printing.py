"""Frames of figures, as tables to read or as files for a program."""

from collections.abc import Mapping
from typing import TextIO

import pandas as pd

from whybox.io.writing import json_text, write_csv


def write_frames(frames: Mapping[str, pd.DataFrame], format: str, out: TextIO) -> None:
    """JSON has all the frames under their names, and CSV the first."""
    if format == "csv":
        write_csv(list(frames.values())[:1], out)
    else:
        print(json_text({name: frame.to_dict("records") for name, frame in frames.items()}), file=out)


def table(title: str, frame: pd.DataFrame, decimals: int | None) -> str:
    """With `decimals` as an `Output` gives them. A user's text cannot steer the terminal."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            places = 3 if decimals is None else max(decimals, 2)
            return "" if pd.isna(value) else f"{value:z,.{places}f}"
        return str(value) if str(value).isprintable() else repr(str(value))[1:-1]

    return f"{title}\n{frame.astype(object).map(cell).to_string(index=False)}\n"
