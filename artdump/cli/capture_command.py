"""The command that gets dumps from a device."""

from typing import Any

import click

import artdump
from artdump.adb.choices import BITMAP_FORMATS
from artdump.cli.command import command
from artdump.cli.output import Output, format_option
from artdump.cli.status import Exit


@command(
    "Dump an app, or every Java process, from a device.",
    "com.example.app",
    "--perfetto com.example.app",
    "--all -o dumps && artdump device dumps",
)
@click.argument("processes", metavar="[PROCESS]...", nargs=-1)
@click.option("--all", is_flag=True, help="Dump every Java process. Most need a userdebug or eng build.")
@click.option(
    "--perfetto",
    is_flag=True,
    help="Record heap graphs instead, from Android 11. A profileable release build will do.",
)
@click.option(
    "--user", type=int, metavar="N", help="Only this user's or profile's processes. By default, all."
)
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="FOLDER",
    default=".",
    type=click.Path(file_okay=False),
    help="Where the dumps go. By default, here.",
)
@click.option("-s", "--serial", metavar="SERIAL", help="Which device, if several are connected.")
@click.option("--gc/--no-gc", default=True, help="Whether to collect garbage first. By default, yes.")
@click.option(
    "--bitmaps", type=click.Choice(BITMAP_FORMATS), help="Include bitmaps' pictures, from Android 15."
)
@click.option("--timeout", default=120.0, metavar="SECONDS", help="For each dump. By default, 120.")
@format_option
def capture(format_name: str, **options: Any) -> Exit:
    """Dump the Java heaps of running processes with adb, check that each file is whole, and leave nothing
    on the device. Names and build facts are saved beside the dumps, for `artdump device`.

    PROCESS is a name, such as com.example.app or com.example.app:remote, or a pid.
    """
    result = artdump.capture(**options)
    return Output(format_name).emit("capture", result)
