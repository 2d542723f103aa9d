"""A page as one HTML file that needs nothing else."""

import base64
import hashlib
import html
from collections.abc import Iterable
from functools import partial
from importlib.resources import files

import jinja2
from plotly.offline import get_plotlyjs

from artdump.core.version import VERSION
from artdump.render.document import Document, Medium, records_of, shown_in
from artdump.render.html.tables import grid_of, plot_of, shown
from artdump.render.html.treemap import tiles_of
from artdump.render.wording import unbreakable, words_and_commands
from artdump_parsers.notices import Notice, Noticed, is_complete

_LONGEST_PARAGRAPH = 1500


class Page(str, Noticed):
    """HTML, with the notices that stand at its top."""

    def __repr__(self) -> str:
        return f"<Page of {len(self):,} characters{'' if self.complete else ', partial'}>"

    def _repr_html_(self) -> str:
        """For notebooks, whose own styles and scripts it must not meet."""
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 80vh; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self)}"></iframe>'


def as_page(document: Document, notices: Iterable[Notice], caution: str = "") -> Page:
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
        shown=shown,
        on_page=partial(shown_in, Medium.PAGE),
        kind=lambda block: type(block).__name__,
        words_and_commands=lambda text: words_and_commands(unbreakable(shown(text, _LONGEST_PARAGRAPH))),
        records=records_of,
        grid=grid_of,
        plot=plot_of,
        tiles=tiles_of,
    )
    notices = tuple(notices)
    page = Page(
        environment.from_string(template).render(
            document=document,
            warnings=list(map(str, notices)),
            complete=is_complete(notices),
            caution=caution,
            version=VERSION,
            style=style,
            scripts=scripts,
            policy=_policy(scripts),
        )
    )
    page.notices = notices
    return page


def _policy(scripts: list[str]) -> str:
    """Nothing may be fetched, and no script but these may run. Plotly styles its elements inline."""
    hashes = (base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts)
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:;"
        " base-uri 'none'; form-action 'none'"
    )
