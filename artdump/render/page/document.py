"""A page as one HTML file that needs nothing else."""

import base64
import hashlib
import re
from importlib.resources import files

import jinja2
from plotly.offline import get_plotlyjs

from artdump.render.page.parts import Page, clipped

_COMMAND = re.compile(r"`((?:artdump|am) [\w -]+)`")
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=([KMG]i)?B\b)")


def as_html(page: Page, version: str) -> str:
    assets = files(__package__) / "assets"
    template, style, script = (
        (assets / name).read_text("utf-8") for name in ("page.html.jinja", "page.css", "page.js")
    )
    # A browser hashes a script after it has made all line ends alike.
    scripts = [get_plotlyjs().replace("\r\n", "\n"), script]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": (",", ":"),
        "default": vars,
    }
    environment.filters.update(
        clipped=clipped, prose_pieces=_prose_pieces, part=lambda block: type(block).__name__
    )
    return environment.from_string(template).render(
        page=page, version=version, style=style, scripts=scripts, policy=_policy(scripts)
    )


def _prose_pieces(text: str) -> list[str]:
    """Words and commands in turn. A number stays on the line of its unit."""
    return _COMMAND.split(_BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text))


def _policy(scripts: list[str]) -> str:
    """Nothing may be fetched, and no script but these may run. Plotly styles its elements inline."""
    hashes = (base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts)
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:;"
        " base-uri 'none'; form-action 'none'"
    )
