"""The command that writes one page to explore and share."""

from dataclasses import replace
from typing import Any

import click

import artdump
from artdump.analyses.analyze import loads
from artdump.batch.kinds import is_device
from artdump.cli.command import INPUT_PATH, command, paths_argument
from artdump.cli.declared import options_of
from artdump.cli.destination import check_destination, write_text
from artdump.cli.loading import Loading, series_loading_options
from artdump.cli.output import tell_notices
from artdump.cli.status import Exit
from artdump_parsers.limits import applied


@command(
    "One HTML page to explore and share.",
    "app.hprof -o report.html",
    "after.hprof --baseline before.hprof -o growth.html",
    "dumps/ -o device.html",
)
@paths_argument
@click.option("-o", "--output", metavar="FILE", required=True, type=click.Path(), help="Write to this file.")
@click.option(
    "--baseline",
    metavar="PATH",
    multiple=True,
    type=INPUT_PATH,
    help="An earlier dump or device to compare with. May be repeated for a device.",
)
@click.option("--device", is_flag=True, help="Take PATH as a device, as an archive of dumps needs.")
@click.option("--values", is_flag=True, help="Include strings' contents and pictures, which may be private.")
@options_of(loads)
@series_loading_options
def report(
    paths: tuple[str, ...],
    output: str,
    baseline: tuple[str, ...],
    device: bool,
    values: bool,
    loading: Loading,
    **replayed: Any,
) -> Exit:
    """Write a single page that opens offline: the findings, class flags, owners, leaks, duplicates, bitmaps
    and classes. Several paths, or a folder of dumps, are a device, or a series if they are of one process.
    Of two mappings for a dump, the first is the baseline's.
    """
    check_destination(output, [*paths, *baseline, *loading.files])
    series = []
    if is_device(paths) and not (device or baseline):
        from artdump.batch.series import series_in

        with applied(loading.limits):
            series = series_in(paths)
    if series:
        *others, last = series
        heap = replace(loading, mapping=loading.mapping[-1:]).load(last)
        earlier_ones = replace(loading, mapping=loading.mapping[:-1] or loading.mapping).load_each(others)
        page, about = heap.report(baseline=earlier_ones, values=values, **replayed), None
    elif device or is_device(paths) or is_device(baseline):
        result = artdump.analyze_device(
            paths,
            baseline=baseline,
            **loading.for_a_device(values=values),
            **replayed,
        )
        from artdump.render.pages import device_page

        page, about = device_page(result, paths), None
    else:
        *earlier, heap = loading.load_each([*baseline, *paths])
        # Popped, so that the baseline is freed as soon as it has been summed up.
        page = heap.report(
            baseline=earlier.pop() if earlier else None,
            values=values,
            **replayed,
        )
        # With a baseline, the notices name their files themselves.
        about = None if baseline else paths[0]
    status = tell_notices(page, about)
    write_text(output, [page], is_private=values)
    return status
