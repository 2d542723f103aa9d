"""Serves the explorer to the one user who started it."""

import asyncio
import html
import secrets
import socket
import traceback
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from artdump.render.document import Document, Target, merged
from artdump.render.html.page import as_page
from artdump.render.html.sites import Site
from artdump.render.presenters import document_of
from artdump.render.wording import sentence
from artdump.server.views import HOME, VIEWS, Arguments, Explorer, title_of
from artdump_parsers.compute import progress
from artdump_parsers.compute.blocks import until_abandoned
from artdump_parsers.errors import ArtdumpError, UsageError, cause_of
from artdump_parsers.notices import Severity

_HOST = "127.0.0.1"
_SECONDS_BEFORE_PROGRESS = 0.4
_SECONDS_BETWEEN_LOOKS = 0.1
_LONGEST_REQUEST = 1 << 20
_MOST_PAGES = 10_000
_PROGRESS = '<p class="progress" role="status"><progress aria-label="Progress"></progress> {}…</p>'
# A page's own policy cannot forbid frames.
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _LiveSite(Site):
    is_live = True

    def __init__(self, explorer: Explorer, token: str, view: str, arguments: Arguments) -> None:
        self._explorer, self.token, self.view, self.arguments = explorer, token, view, arguments
        page = arguments.get("page", "")
        self.page = min(int(page), _MOST_PAGES) if page.isascii() and page.isdigit() and len(page) < 10 else 0
        self.name, self.menu = explorer.name, explorer.menu
        self.home = self.address(Target(""))

    def address(self, target: Target | None) -> str | None:
        return (
            target
            and f"/{target.view}?{urlencode({**target.arguments, 'token': self.token}, errors='replace')}"
        )

    def has_object(self, id: str) -> bool:
        return self._explorer.has_object(id)

    def page_of(self, listed: str) -> int:
        return self.page * (self.arguments.get("list") == listed)

    def turned(self, listed: str, pages: int) -> str | None:
        turned = {"list": listed, "page": self.page_of(listed) + pages}
        return f"{self.address(Target(self.view, {**self.arguments, **turned}))}#turned"

    def blank_page(self, *sentences: str) -> str:
        return as_page(
            Document([], title=title_of(self.view, self.arguments), findings=sentences), (), site=self
        )

    def whole_page(self) -> tuple[int, str]:
        """With its HTTP status. The menu's pages are kept."""
        is_of_menu = self.arguments.keys() <= {"token"}
        try:
            return 200, self._explorer.pages.get(
                self.view, self._rendered
            ) if is_of_menu else self._rendered()
        except ArtdumpError as error:
            cause = str(error).removeprefix(f"{self._explorer.path}: ")
            return 400, self.blank_page(cause if cause.endswith("?") else sentence(cause.removesuffix(".")))
        except MemoryError:
            return 500, self.blank_page("There is not enough memory for this view.")

    def _rendered(self) -> str:
        parts = self._explorer.parts(self.view, self.arguments, self.page)
        notices = dict.fromkeys(each for _, result in parts for each in result.notices)
        tells_doubts = VIEWS[self.view].tells_doubts
        shown = (each for each in notices if each.severity is not Severity.DOUBT or not tells_doubts)
        documents = [document_of(*each) for each in parts]
        # The later parts of other views are asides, whose findings would crowd out the first's.
        leading = merged(
            documents if self.view == HOME else documents[:1], title_of(self.view, self.arguments)
        )
        document = replace(leading, sections=[section for each in documents for section in each.sections])
        return as_page(document, shown, site=self)


class _Job:
    """A page in the making. Its thread is a daemon, so that Ctrl-C need not wait for it."""

    def __init__(self, site: _LiveSite) -> None:
        self.stage, self._site, self.outcome = "Working", site, Future[tuple[int, str]]()
        self._abandoned = Event()
        Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        try:
            with progress.reported_to(self._listen):
                self.outcome.set_result(until_abandoned(self._abandoned, self._site.whole_page))
        except Exception as error:
            if not self._abandoned.is_set():
                traceback.print_exception(error)
            self.outcome.set_result((500, self._site.blank_page("This view failed. The terminal says why.")))

    @contextmanager
    def _listen(self, label: str, _total: int | None) -> Iterator[progress.Advance]:
        self.stage = label
        yield int

    async def is_done_within(self, seconds: float) -> bool:
        done, _ = await asyncio.wait([asyncio.wrap_future(self.outcome)], timeout=seconds)
        return bool(done)

    async def with_progress(self) -> AsyncIterator[str]:
        """The menu at once, then a line for each stage, which the page hides when it arrives."""
        yield self._site.blank_page().partition("<main>")[0]
        shown = None
        try:
            while not await self.is_done_within(_SECONDS_BETWEEN_LOOKS):
                # Only a write shows that the reader has left.
                yield " " if shown == (shown := self.stage) else _PROGRESS.format(html.escape(shown))
        finally:
            # A query may never end. Other work is kept, and serves the next view.
            if self._site.view == "sql":
                self._abandoned.set()
        yield "".join(self.outcome.result()[1].partition("<main>")[1:])


def application(explorer: Explorer, token: str, port: int) -> Starlette:
    hosts = {f"{name}:{port}" for name in (_HOST, "localhost")}

    async def respond(request: Request) -> Response:
        # Another name for this address may be a foreign site's. Cookies would reach every local port.
        host, given = request.headers.get("host"), request.query_params.get("token", "")
        is_own = host in hosts and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        if not is_own or not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            return PlainTextResponse("Open the address that `artdump explore` printed.", 403, _HEADERS)
        if (view := request.path_params["view"] or HOME) not in VIEWS:
            return PlainTextResponse("There is no such view.", 404, _HEADERS)
        # Those with a tilde are the state of the page's tables.
        arguments = {name: each for name, each in request.query_params.items() if not name.startswith("~")}
        job = _Job(_LiveSite(explorer, token, view, arguments))
        if not await job.is_done_within(_SECONDS_BEFORE_PROGRESS):
            return StreamingResponse(job.with_progress(), headers=_HEADERS, media_type="text/html")
        status, page = job.outcome.result()
        return HTMLResponse(page, status, _HEADERS)

    return Starlette(routes=[Route("/{view:path}", respond)])


class Server:
    """It listens at once, so that a port that is taken is known before a dump is read."""

    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server((_HOST, port))
        except OSError as error:
            raise UsageError(
                f"cannot listen on port {port}: {cause_of(error).partition(' (')[0]}. Choose another."
            ) from error
        self._token, self._port = secrets.token_urlsafe(24), self._socket.getsockname()[1]
        self.address = f"http://{_HOST}:{self._port}/?token={self._token}"

    def close(self) -> None:
        self._socket.close()

    def serve(self, explorer: Explorer) -> None:
        """Until Ctrl-C."""
        config = uvicorn.Config(
            application(explorer, self._token, self._port),
            log_level="error",
            access_log=False,
            lifespan="off",
            proxy_headers=False,
            ws="none",
            h11_max_incomplete_event_size=_LONGEST_REQUEST,
        )

        def work_ahead() -> None:
            # A view that fails here says so when it is asked for.
            with suppress(ArtdumpError, MemoryError):
                explorer.work_ahead(lambda each: _LiveSite(explorer, self._token, *each).whole_page())

        Thread(target=work_ahead, daemon=True).start()
        # In a thread of its own, uvicorn leaves the signals to the command.
        serving = Thread(target=uvicorn.Server(config).run, args=[[self._socket]], daemon=True)
        serving.start()
        while serving.is_alive():
            serving.join(_SECONDS_BETWEEN_LOOKS)
