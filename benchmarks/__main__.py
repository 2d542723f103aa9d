"""`python -m benchmarks --help`"""

import os
import platform
from pathlib import Path

import click
from tabulate import tabulate

from benchmarks.against import LINES, comparison_rows, executable_of
from benchmarks.cost_error import error_row
from benchmarks.measure import artdump, median_seconds, peak_bytes
from benchmarks.scaling import scaling_rows
from benchmarks.targets import RELEASE, bytes_an_object, seconds_rows, target_rows, time_all
from benchmarks.workloads import device_dumps, dump_and_trace, leaky_phone_dumps, workloads

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
runs_option = click.option("--runs", default=3, show_default=True, help="Timed runs of each command.")
generator_option = click.option(
    "--generator", type=_FILE, help="HeapGen.java, which makes the reference dumps with a JDK."
)
tiny_option = click.option("--tiny", type=_FILE, help="A small real dump, such as dialer.")


@click.group()
def benchmarks() -> None:
    """Time artdump's commands. Compare only figures from one run."""
    click.echo(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")


@benchmarks.command()
@generator_option
@tiny_option
@click.option("--peer", multiple=True, metavar="COMMAND", help="Another tool's command line; {} is the dump.")
@click.option("--scaling/--no-scaling", default=True, help="Also compare 2 and 20 million objects.")
@runs_option
def targets(
    generator: Path | None, tiny: Path | None, peer: tuple[str, ...], scaling: bool, runs: int
) -> None:
    """The speed targets, beside the release, and VisualVM if it is installed. Built dumps stand in."""
    dumps = workloads(generator, tiny)
    seconds = time_all(dumps, executable_of(RELEASE), peer, runs)
    _show([row.cells() for row in target_rows(dumps, seconds, bytes_an_object(dumps))])
    _show(seconds_rows(seconds))
    if scaling:
        _show(list(scaling_rows(dumps.tiny, *leaky_phone_dumps(), runs)))


@benchmarks.command()
@click.argument("other")
@click.argument("dumps", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--only", multiple=True, type=click.Choice(list(LINES)), help="A row to measure; by default all."
)
@generator_option
@tiny_option
@runs_option
def against(
    other: str,
    dumps: tuple[Path, ...],
    only: tuple[str, ...],
    generator: Path | None,
    tiny: Path | None,
    runs: int,
) -> None:
    """This artdump's time and memory over those of OTHER, an executable or a git revision.

    Without DUMPS, it uses those of `targets`.
    """
    executable = executable_of(other)
    for dump in dumps or dict.fromkeys(workloads(generator, tiny)):
        _show(comparison_rows(executable, dump, only or list(LINES), runs))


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


def _show_ratios(seconds: dict[str, float]) -> None:
    """To the first."""
    yardstick = next(iter(seconds.values()))
    _show(
        [
            {"": name, "seconds": f"{each:.2f}", "ratio": f"{each / yardstick:.2f}"}
            for name, each in seconds.items()
        ]
    )


def _show(rows: list[dict[str, str]]) -> None:
    click.echo(tabulate(rows, "keys", "pipe", disable_numparse=True) + "\n")


if __name__ == "__main__":
    benchmarks()
