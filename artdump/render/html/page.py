"""A page as one HTML file that needs nothing else."""

import base64
import hashlib
import html
from collections.abc import Iterable
from functools import cache, partial
from importlib.resources import files

import jinja2

from artdump.core.version import VERSION
from artdump.render.document import Document, Medium, records_of, shown_in
from artdump.render.html.sites import Site
from artdump.render.html.tables import grid_of, plot_of, shown
from artdump.render.html.treemap import tiles_of
from artdump.render.wording import unbreakable, words_and_commands
from artdump_parsers.notices import Notice, Noticed, Severity, with_severity

_LONGEST_PARAGRAPH = 1500


class Page(str, Noticed):
    """HTML, with the notices that stand at its top."""

    def __repr__(self) -> str:
        return f"<Page of {len(self):,} characters{'' if self.complete else ', partial'}>"

    def _repr_html_(self) -> str:
        """For notebooks, whose own styles and scripts it must not meet."""
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 80vh; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self)}"></iframe>'


def as_page(
    document: Document, notices: Iterable[Notice], caution: str = "", site: Site | None = None
) -> Page:
    notices = tuple(notices)
    page = Page(
        _template().render(
            document=document,
            warnings=list(map(str, notices)),
            is_cut=bool(with_severity(notices, Severity.LOSS)),
            caution=caution,
            site=site or Site([each.anchor for each in document.sections]),
        )
    )
    page.notices = notices
    return page


@cache
def _template() -> jinja2.Template:
    assets = files(__package__) / "assets"
    template, style, script = (
        (assets / name).read_text("utf-8") for name in ("page.html.jinja", "page.css", "page.js")
    )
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
    # Nothing may be fetched, and no script but this may run. Bars and tiles have their sizes inline.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:;"
        " base-uri 'none'"
    )
    return environment.from_string(
        template, {"version": VERSION, "style": style, "script": script, "policy": policy}
    )
