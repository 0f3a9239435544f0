"""Results as HTML tables, for notebooks."""

from html import escape

import pandas as pd


def html_table(frame: pd.DataFrame, *sentences: str) -> str:
    """The sentences, then the frame with its cells uncut. All of it is escaped."""
    most = pd.get_option("display.max_rows")
    with pd.option_context("display.max_colwidth", None):
        table = frame.to_html(index=False, max_rows=most, float_format="{:.3g}".format, justify="left")
    # Without these classes a notebook reads what lies between two dollar signs as a formula.
    lines = "".join(f"<p>{escape(each)}</p>" for each in sentences)
    return f'<div class="tex2jax_ignore mathjax_ignore">{lines}{table}</div>'
