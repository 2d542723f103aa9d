"""The command that compares dumps."""

import click

import artdump
from artdump.analyses.owners import owners
from artdump.cli.command import command, path_argument
from artdump.cli.declared import options_of
from artdump.cli.loading import Loading, series_loading_options
from artdump.cli.output import Output, output_options
from artdump.cli.status import Exit


@command(
    "What grew between dumps, and under whom.",
    "before.hprof after.hprof",
    "v1.hprof v2.hprof --mapping v1/mapping.txt --mapping v2/mapping.txt",
    "run-*.hprof",
)
@path_argument("dumps", metavar="OLD NEW [NEWER...]", nargs=-1, required=True)
@options_of(owners)
@series_loading_options
@output_options
def diff(dumps: tuple[str, ...], retain: str, loading: Loading, output: Output) -> Exit:
    """Say what grew from OLD to NEW, by owner path and by class. Garbage is left out. More dumps are put in
    order of their own times, and what keeps growing comes first.
    """
    output.check([*dumps, *loading.files])
    if len(dumps) < 2:
        raise click.UsageError("Name at least two dumps.")
    result = artdump.diff(loading.load_each(dumps), retain=retain)
    return output.emit("diff", result)
