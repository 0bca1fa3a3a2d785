"""Users' text in a terminal, a page or a figure: never markup, and never a control code."""

import re
from typing import Any

from rich.console import Console
from rich.text import Text

# Besides the control codes: the two that reverse a line, and what XML and UTF-8 cannot hold.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufffe\uffff]|\r(?!\n)")


def visible(text: str) -> str:
    r"""The text with each control code written out, such as \x1b. Tabs and line ends stay."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


class _PlainConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(visible(text).replace("\t", r"\t"), **options)


def plain_console(**options: Any) -> Console:
    """Writes control codes out before it measures a table, so that the columns stay straight."""
    return _PlainConsole(markup=False, highlight=False, emoji=False, **options)
