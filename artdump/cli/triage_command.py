"""The first command to run, on one dump or on many."""

import click

import artdump
from artdump.batch.kinds import is_device
from artdump.cli.command import command, paths_argument
from artdump.cli.device_command import workers_options
from artdump.cli.loading import Loading, many_loading_options
from artdump.cli.output import Output, output_options
from artdump.cli.status import Exit


@command(
    "Start here: what fills the heap, in one dump or in many.",
    "app.hprof",
    "field-dumps/ --mapping v41/mapping.txt --mapping v42/mapping.txt",
)
@paths_argument
@click.option("--many", is_flag=True, help="Take PATH as many dumps, as an archive of them needs.")
@workers_options
@many_loading_options
@output_options
def triage(
    paths: tuple[str, ...],
    many: bool,
    workers: int | None,
    scheduler: str | None,
    loading: Loading,
    output: Output,
) -> Exit:
    """Say where a dump's memory piles up, and what leaks or is wasted, each with the command that tells more.
    Several dumps, or a folder, are clustered by leak and by biggest owner.
    """
    output.check([*paths, *loading.files])
    if many or scheduler or is_device(paths):
        result = artdump.triage(paths, workers=workers, scheduler=scheduler, **loading.for_many())
        return output.emit("clusters", result)
    return output.emit("triage", loading.load(paths[0]).triage(), paths[0])
