"""The commands that stay running: the explorer, and tools for an assistant."""

from contextlib import closing
from contextvars import Context
from importlib.util import find_spec
from threading import Thread

import click

import artdump
from artdump.cli.command import command, path_argument
from artdump.cli.loading import Loading, loading_options, series_loading_options
from artdump.cli.status import Exit, tell
from artdump_parsers.errors import STANDARD_INPUT


@command(
    "Explore a dump object by object, in the browser.", "app.hprof", "before.hprof after.hprof --no-browser"
)
@path_argument("paths", metavar="[OLD] PATH", nargs=-1, required=True)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any that is free.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@series_loading_options
def explore(paths: tuple[str, ...], port: int, no_browser: bool, loading: Loading) -> Exit:
    """Serve a dump, or two for a diff, as a web app on this machine, until Ctrl-C. It shows values,
    so only the printed address opens it.
    """
    if len(paths) > 2:
        raise click.UsageError("Name one dump, or two for a diff.")
    import webbrowser

    from artdump.server.web import Server

    with closing(Server(port)) as server:
        # Outside the command's watch, a heap has its own copy of the file, and so outlives a change to it.
        *earlier, heap = Context().run(list, loading.load_each(paths))
        from artdump.server.views import Explorer

        click.echo(server.address)
        tell("note", "serving until Ctrl-C.")
        if not no_browser:
            # A browser in the terminal would not return before it is closed.
            Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve(Explorer(heap, earlier[0] if earlier else None))
    return Exit.DONE


@command("Offer the analyses to an assistant, as MCP tools.", "app.hprof", "--values")
@path_argument("dump", required=False)
@click.option("--values", is_flag=True, help="Let answers have strings and values, which may be private.")
@loading_options
def mcp(dump: str | None, values: bool, loading: Loading) -> Exit:
    """Serve Model Context Protocol tools on standard input and output. Without DUMP, each call names one."""
    if find_spec("mcp") is None:
        raise artdump.UsageError("this needs the extra `mcp`. Install it with: pip install -e '.[mcp]'")
    if STANDARD_INPUT in (dump, *loading.files):
        raise artdump.UsageError("the protocol has standard input. Name a file.")
    from artdump.server.tools import Tools, serve

    serve(Tools(lambda path: Context().run(loading.load, path), dump, values))
    return Exit.DONE
