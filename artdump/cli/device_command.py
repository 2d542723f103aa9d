"""The command for many dumps at once."""

from typing import Any

import click

import artdump
from artdump.analyses.analyze import loads
from artdump.analyses.cost import cost
from artdump.cli.command import INPUT_PATH, command, paths_argument, stacked
from artdump.cli.declared import options_of
from artdump.cli.loading import (
    android_option,
    dex_option,
    limits_options,
    mapping_option,
    pointer_size_option,
)
from artdump.cli.output import Output, output_options
from artdump.cli.status import Exit

workers_options = stacked(
    [
        click.option(
            "--workers",
            type=click.IntRange(min=1),
            metavar="N",
            help="Processes to use. By default, one a core.",
        ),
        click.option(
            "--scheduler",
            metavar="ADDRESS",
            help="Use this Dask cluster, whose workers must see the same files.",
        ),
    ]
)


@command(
    "Totals for a whole device, with what processes share counted once.",
    "dumps/",
    "new-build.zip --baseline old-build.zip",
    "dumps/ --table dirtied",
    "dumps/ --header-bytes -4",
    "lab/ --fleet --format csv",
)
@paths_argument
@click.option(
    "--baseline",
    metavar="PATH",
    multiple=True,
    type=INPUT_PATH,
    help="Another device or build to compare with. May be repeated.",
)
@click.option("--fleet", is_flag=True, help="Take each subfolder or archive in PATH as a device of its own.")
@options_of(loads)
@click.option(
    "--scanner",
    metavar="NAME|FILE.py",
    default="after",
    type=INPUT_PATH,
    help="Give this scanner's saving, not the class flags'. As in `artdump replay`; a file is run.",
)
@options_of(cost)
@click.option("--page-size", type=int, metavar="BYTES", help="4096 or 16384, where the dumps do not show it.")
@android_option
@pointer_size_option
@dex_option
@mapping_option("May be repeated; each process gets the one that fits it.")
@workers_options
@limits_options
@output_options
def device(paths: tuple[str, ...], output: Output, **options: Any) -> Exit:
    """Say where a device's Java heap goes and what the flags field costs it. Boot-image and zygote objects
    are in every dump but exist once, so they count once, and again on each page that a process wrote to.

    Each PATH is a folder, a zip or tar archive, a heap dump, a Perfetto trace or an ART image.
    """
    output.check([*paths, *options["baseline"], *options["mapping"], options["scanner"]])
    result = artdump.analyze_device(paths, **options)
    return output.emit("fleet" if options["fleet"] else "device", result)
