"""The templates, and the number formats that every page shares."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mfarm.core.errors import InputError, counted
from mfarm.core.version import __version__
from mfarm.disparity.series import EPSILON
from mfarm.outcomes.measure import POINTS, Unit

ABSENT = "–"


def render_page(template: str, *, script: str | None = None, **content: Any) -> str:
    """The page's policy lets the one `script` run, by its hash, and nothing else."""
    code = _environment().get_template(script).render() if script else ""
    allowed = f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'" if script else "'none'"
    return (
        _environment()
        .get_template(template)
        .render(content, version=__version__, script=code, scripts=allowed)
    )


def render_part(template: str, **content: Any) -> Markup:
    return Markup(_environment().get_template(template).render(content))


def check_page_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {path} should end in .html.")


def signed_points(value: float, digits: int = 1, unit: Unit = POINTS) -> str:
    """A gap in its unit. What rounds to zero keeps its sign, unless it is rounding error."""
    if abs(value) < EPSILON:
        return f"{0:.{digits}f}"
    return f"{unit.shown(value):+.{digits}f}".replace("-", "−")


def percent(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.1%}"


def decimal(value: float | None, digits: int = 2) -> str:
    return ABSENT if value is None else f"{value:.{digits}f}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest as it is."""
    return text[:1].upper() + text[1:]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("mfarm.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        capital=capital,
        signed=signed_points,
        percent=percent,
        decimal=decimal,
        counted=counted,
        thousands="{:,}".format,
    )
    return environment
