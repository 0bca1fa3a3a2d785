"""The templates, and what every page shares."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mfarm.core.errors import InputError, counted
from mfarm.core.terminal import visible
from mfarm.core.version import __version__
from mfarm.report import formats


def render_page(template: str, *, script: str | None = None, **content: Any) -> str:
    """The page's policy lets the one `script` run, by its hash, and nothing else."""
    code = _environment().get_template(script).render() if script else ""
    allowed = f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'" if script else "'none'"
    return visible(
        _environment()
        .get_template(template)
        .render(content, version=__version__, script=code, scripts=allowed)
    )


def render_part(template: str, **content: Any) -> Markup:
    return Markup(_environment().get_template(template).render(content))


def check_page_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {path} should end in .html.")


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
    environment.globals["formats"] = formats
    environment.filters.update(
        capital=formats.capital,
        percent=formats.percent,
        decimal=formats.decimal,
        counted=counted,
        thousands="{:,}".format,
    )
    return environment
