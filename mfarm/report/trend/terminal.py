"""A trend on one screen."""

from string import ascii_uppercase

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mfarm.analysis.gaps import Gap
from mfarm.analysis.trend.gaps import Followed, GapTrend
from mfarm.core.errors import counted
from mfarm.core.terminal import plain_console, visible
from mfarm.report.tables import terminal_table
from mfarm.report.trend import words

_MOST_LINES = 39  # and one for the files that were written
_MOST_AUDITS = _MOST_GAPS = 8
_LONGEST_LABEL, _LONGEST_TITLE, _WIDEST_FIGURES = 18, 220, 41


def print_trend(followed: Followed) -> None:
    console = plain_console()
    screens = (_screen(followed, gaps) for gaps in range(min(len(followed.gaps), _MOST_GAPS), 1, -1))
    console.print(next((each for each in screens if _fits(each, console)), _screen(followed, 1)))


def _fits(screen: Group, console: Console) -> bool:
    return len(console.render_lines(screen)) <= _MOST_LINES


def _screen(followed: Followed, gaps: int) -> Group:
    """With the worst `gaps` of the gaps, the first audit and the latest ones."""
    count = len(followed.checkups)
    places = [0, *range(max(1, count - _MOST_AUDITS + 1), count)]
    columns = _columns(followed.gaps[:gaps], places)
    parts: list[RenderableType] = [Text(_short(words.headline(followed), _LONGEST_TITLE), "bold")]
    parts += [words.latest_gate(followed), ""]
    for at, trend in enumerate(followed.gaps[:gaps]):
        sentences = [words.growth(trend), words.standing(trend)]
        if at >= len(columns):
            sentences.insert(0, f"Latest: {_cell(trend.gaps[-1])}.")
        parts.append(f"{ascii_uppercase[at]}  {_short(words.title(trend, followed), _LONGEST_TITLE)}")
        parts.append(Padding(" ".join(sentences), (0, 0, 0, 3), expand=False))
    parts += ["", _table(followed, places, columns), ""]
    left = [counted(len(followed.gaps) - gaps, "more gap")] * (len(followed.gaps) > gaps)
    left += [counted(count - len(places), "more audit")] * (count > len(places))
    growing = sum(trend.status == "growing" for trend in followed.gaps[gaps:])
    beyond = sum(trend.is_beyond for trend in followed.gaps[gaps:])
    rest = f"The page (--out DIR) has the plot{''.join(f', {each}' for each in left)} and every figure."
    if growing or beyond:
        rest += f" Of the gaps left to it: {growing} growing, {beyond} over the margin."
    return Group(*parts, " ".join(["Brackets hold 95% intervals.", *words.notes(followed), rest]))


def _table(followed: Followed, places: list[int], columns: list[list[str]]) -> Table:
    rows = []
    for at, *cells in zip(places, *columns, strict=True):
        checkup = followed.checkups[at]
        name = f"{at + 1} {_short(words.label(checkup), _LONGEST_LABEL)}"
        changed = "both" if checkup.model_changed and checkup.prompt_changed else words.changed(checkup)
        rows.append([name, words.GATES[checkup.gate.result], changed if checkup.audit.run else "", *cells])
    titles = ["Audit", "Gate", "Changed", *(f"Gap {letter}" for letter in ascii_uppercase[: len(columns)])]
    return terminal_table(titles, rows, words=(0, 1, 2))


def _columns(trends: list[GapTrend], places: list[int]) -> list[list[str]]:
    """The first two gaps, or only one if their figures are long."""
    columns = [[_cell(trend.gaps[at]) for at in places] for trend in trends[:2]]
    return columns if sum(max(map(len, cells)) for cells in columns) <= _WIDEST_FIGURES else columns[:1]


def _cell(gap: Gap | None) -> str:
    return "{} ({})".format(*words.figures(gap))


def _short(text: str, most: int) -> str:
    """On one line, and without its middle if it is long. The page has it whole."""
    text = " ".join(visible(text).split())
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"
