"""`python -m benchmarks --help`"""

import json
import os
import platform
import shlex
import shutil
import sys
from pathlib import Path

import click
from tabulate import tabulate

from benchmarks.cost_error import error_row
from benchmarks.measure import Command, artdump, median_seconds, output_of, peak_bytes
from benchmarks.visualvm import visualvm_seconds
from benchmarks.workloads import device_dumps, dump_and_trace, phone_dump

runs_option = click.option("--runs", default=5, show_default=True, help="Timed runs of each command.")


@click.group()
def benchmarks() -> None:
    """Time artdump's commands. Compare only figures from one run."""
    click.echo(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")


@benchmarks.command()
@click.argument("dumps", nargs=-1, type=click.Path(exists=True, path_type=Path))
@runs_option
def analyze(dumps: tuple[Path, ...], runs: int) -> None:
    """`analyze` beside `md5sum`, on DUMPS or on built phone dumps of 2 and 20 million objects."""
    rows = []
    for dump in dumps or (phone_dump(2_000_000), phone_dump(20_000_000)):
        objects = _objects_in(dump)
        seconds = median_seconds({"md5sum": _md5sum(dump), "analyze": artdump("analyze", dump)}, runs)
        rows.append(
            {
                "dump": dump.name,
                "objects": f"{objects:,}",
                "MB": f"{dump.stat().st_size / 1e6:,.0f}",
                "md5sum, s": f"{seconds['md5sum']:.2f}",
                "analyze, s": f"{seconds['analyze']:.2f}",
                "ratio": f"{seconds['analyze'] / seconds['md5sum']:.2f}",
                "bytes an object": f"{peak_bytes(artdump('analyze', dump)) / objects:,.0f}",
            }
        )
    _show(rows)


@benchmarks.command()
@click.argument("boot_set", type=click.Path(exists=True, path_type=Path))
@click.argument("small_dump", type=click.Path(exists=True, path_type=Path))
@runs_option
def image(boot_set: Path, small_dump: Path, runs: int) -> None:
    """`analyze` of a boot image set beside that of a small HPROF dump, which is nearly all start-up."""
    seconds = median_seconds({path.name: artdump("analyze", path) for path in (small_dump, boot_set)}, runs)
    _show_ratios(seconds)


@benchmarks.command()
@click.argument("boot_sets", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def cost_error(boot_sets: tuple[Path, ...]) -> None:
    """The error of the field's expected cost, when BOOT_SETS are made to hide what HPROF files hide."""
    _show([error_row(path) for path in boot_sets])


@benchmarks.command()
@runs_option
def trace(runs: int) -> None:
    """`analyze` of one built heap of 2 million objects, as HPROF and as a Perfetto trace."""
    commands = {path.name: artdump("analyze", path) for path in dump_and_trace(2_000_000)}
    _show_ratios(median_seconds(commands, runs))
    _show([{"": name, "peak MB": f"{peak_bytes(each) / 1e6:,.0f}"} for name, each in commands.items()])


@benchmarks.command()
@runs_option
def device(runs: int) -> None:
    """`device` on 60 built dumps with one worker and with two, and its memory beside that for 6."""
    dumps = device_dumps(60)
    commands = {f"--workers {count}": artdump("device", *dumps, "--workers", str(count)) for count in (2, 1)}
    _show_ratios(median_seconds(commands, runs))
    peaks = {count: peak_bytes(artdump("device", *dumps[:count], "--workers", "2")) for count in (6, 60)}
    _show(
        [
            {
                "dumps": str(count),
                "peak MB, with workers": f"{peak / 1e6:,.0f}",
                "ratio": f"{peak / peaks[6]:.2f}",
            }
            for count, peak in peaks.items()
        ]
    )


@benchmarks.command()
@click.argument("dumps", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--peer", multiple=True, metavar="COMMAND", help="Another tool's command line; {} is the dump.")
@click.option("--visualvm", is_flag=True, help="Also time VisualVM's heap library, once, on the first dump.")
@runs_option
def objects(dumps: tuple[Path, ...], peer: tuple[str, ...], visualvm: bool, runs: int) -> None:
    """`objects --limit 25` on DUMPS, or on a built phone dump, beside other tools' retained sizes."""
    dumps = dumps or (phone_dump(2_000_000),)
    commands = {dump.name: artdump("objects", dump, "--limit", "25") for dump in dumps}
    peers = {each: [word.replace("{}", str(dumps[0])) for word in shlex.split(each)] for each in peer}
    seconds = median_seconds(commands | peers, runs)
    if visualvm:
        seconds[f"VisualVM, {dumps[0].name}"] = visualvm_seconds("retained", dumps[0])
    _show_ratios(seconds)
    _show(
        [
            {
                "dump": dump.name,
                "bytes an object": f"{peak_bytes(commands[dump.name]) / _objects_in(dump):,.0f}",
            }
            for dump in dumps
        ]
    )


def _show_ratios(seconds: dict[str, float]) -> None:
    """To the first."""
    yardstick = next(iter(seconds.values()))
    _show(
        [
            {"": name, "seconds": f"{each:.2f}", "ratio": f"{each / yardstick:.2f}"}
            for name, each in seconds.items()
        ]
    )


def _objects_in(path: Path) -> int:
    document = json.loads(output_of(artdump("classes", path, "--format", "json", "--table", "summary")))
    return int(document["tables"]["summary"][0]["objects"])


def _md5sum(path: Path) -> Command:
    if program := shutil.which("md5sum") or shutil.which("md5"):
        return [program, path]
    return [
        sys.executable,
        "-c",
        "import hashlib, sys; hashlib.file_digest(open(sys.argv[1], 'rb'), 'md5')",
        path,
    ]


def _show(rows: list[dict[str, str]]) -> None:
    click.echo(tabulate(rows, "keys", "pipe", disable_numparse=True) + "\n")


if __name__ == "__main__":
    benchmarks()
