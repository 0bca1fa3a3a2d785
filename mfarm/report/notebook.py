"""How a result shows in a notebook."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from mfarm.core.terminal import visible


def notebook_html(headline: str, facts: Iterable[tuple[str, str]], table: pd.DataFrame | None = None) -> str:
    """The classes keep a notebook from reading users' dollar signs as maths."""
    rows = "".join(f"<p><b>{escape(name)}</b><br>{escape(text)}</p>" for name, text in facts if text)
    shown = (
        ""
        if table is None or table.empty
        else table.to_html(index=False, na_rep="", float_format="{:.3g}".format)
    )
    words = f'<div style="white-space: pre-wrap"><h4>{escape(headline)}</h4>{rows}</div>'
    return visible(f'<div class="tex2jax_ignore mathjax_ignore">{words}{shown}</div>')
