"""The command that takes the values out of a dump."""

import click

from artdump.cli.command import command, path_argument
from artdump.cli.loading import Loading, loading_options
from artdump.cli.output import tell_notices
from artdump.cli.status import Exit, tell
from artdump.core.outputs import check_replaceable


@command("A copy of a dump without its private values.", "app.hprof -o shareable.hprof")
@path_argument("dump")
@click.option("-o", "--output", metavar="FILE", required=True, type=click.Path(), help="Write to this file.")
@loading_options
def redact(dump: str, output: str, loading: Loading) -> Exit:
    """Write an HPROF dump with the same objects, references and stacks, but without strings, arrays'
    contents or values, except the few that sizes and leak rules need. An obfuscated app needs --mapping to
    keep those.
    """
    check_replaceable(output, [dump, *loading.files])
    heap = loading.load(dump)
    heap.redact(output)
    status = tell_notices(heap, dump)
    tell("note", f"wrote {output}. It still has the names of classes, fields and methods.")
    return status
