"""The command that writes one page to explore and share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import artdump
from artdump.cli.destination import check_destination, write_text
from artdump.cli.options import (
    Loading,
    collection_options,
    paths_argument,
    series_loading_options,
    tell_warnings,
)
from artdump.cli.status import Exit

if TYPE_CHECKING:
    from artdump.render.page.parts import Page


@click.command(short_help="One HTML page to explore and share.")
@paths_argument
@click.option("-o", "--output", metavar="FILE", required=True, type=click.Path(), help="Write to this file.")
@click.option(
    "--baseline",
    metavar="PATH",
    multiple=True,
    type=click.Path(readable=False),
    help="An earlier dump or device to compare with. May be repeated for a device.",
)
@click.option("--device", is_flag=True, help="Take PATH as a device, as an archive of dumps needs.")
@click.option("--values", is_flag=True, help="Include strings' contents and pictures, which may be private.")
@collection_options
@series_loading_options
def report(
    paths: tuple[str, ...],
    output: str,
    baseline: tuple[str, ...],
    device: bool,
    values: bool,
    loading: Loading,
    **replay: Any,
) -> Exit:
    """Write a single page that opens offline: the findings, class flags, owners, leaks, duplicates, bitmaps
    and classes. Several paths, or a folder of dumps, are a device. Of two mappings for a dump, the first is
    the baseline's.

    \b
    Examples:
      artdump report app.hprof -o report.html
      artdump report after.hprof --baseline before.hprof -o growth.html
      artdump report dumps/ -o device.html
    """
    check_destination(output, [*paths, *baseline, *loading.files])
    about = None
    if device or max(len(paths), len(baseline)) > 1 or any(map(_is_folder_of_dumps, [*paths, *baseline])):
        page = _device_page(paths, baseline, values, loading, replay)
    else:
        page = _heap_page(paths[0], baseline, values, loading, replay)
        # A diff's warnings name their files themselves.
        about = None if baseline else paths[0]
    from artdump.render.page.document import as_html

    tell_warnings(artdump.Result({}, complete=page.complete, warnings=page.warnings), about)
    write_text(output, [as_html(page, artdump.__version__)])
    return Exit.DONE if page.complete else Exit.PARTIAL


def _is_folder_of_dumps(path: str) -> bool:
    """Any folder but a boot set, which has images at its top and no other heap anywhere."""
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where it may not look.
        return False
    from artdump_parsers.formats import is_dump
    from artdump_parsers.io.archives import is_archive
    from artdump_parsers.io.opening import peek
    from artdump_parsers.io.signatures import IMAGE_MAGIC

    has_images = False
    for folder, _, names in os.walk(path):
        for name in names:
            head = peek(Path(folder, name)) or b""
            if head.startswith(IMAGE_MAGIC):
                has_images |= folder == path
            # A boot set's jars are archives too.
            elif is_dump(head) or (is_archive(head) and not name.endswith((".jar", ".apk"))):
                return True
    return not has_images


def _heap_page(
    path: str, baseline: tuple[str, ...], values: bool, loading: Loading, replay: dict[str, Any]
) -> "Page":
    *earlier, heap = loading.load_each([*baseline, path])
    # Popped, so that the baseline is freed as soon as it has been summed up.
    diff = artdump.diff(earlier.pop() if earlier else heap for _ in range(2)) if baseline else None
    from artdump.render.page.heap_page import HeapResults, heap_page
    from artdump_parsers.compute.blocks import side_by_side
    from artdump_parsers.compute.importing import importing_meanwhile

    def findings() -> "tuple[artdump.Result, ...]":
        return heap.analyze(**replay), heap.duplicates(values=values), heap.leaks()

    # Each has long stretches that only one core can work on.
    with importing_meanwhile("artdump.render.page.document"):
        retention, found = side_by_side(
            lambda: side_by_side(heap.owners, lambda: heap.classes(retained=True)), findings
        )
    (owners, classes), (analysis, duplicates, leaks) = retention, found
    results = HeapResults(
        analysis=analysis,
        owners=owners,
        classes=classes,
        leaks=leaks,
        duplicates=duplicates,
        # Alone, since decoding a picture changes the whole process's warning filters.
        bitmaps=heap.bitmaps(),
        diff=diff,
        picture_of=heap.picture if values else None,
    )
    return heap_page(results)


def _device_page(
    paths: tuple[str, ...], baseline: tuple[str, ...], values: bool, loading: Loading, replay: dict[str, Any]
) -> "Page":
    for_one_dump = {
        "--values": values,
        "--process": loading.process,
        "--snapshot": loading.snapshot,
        "--boot": loading.boot,
    }
    if misplaced := next((name for name, value in for_one_dump.items() if value), None):
        raise click.UsageError(f"{misplaced} is for one dump, and this is a device.")
    result = artdump.analyze_device(
        paths,
        baseline=baseline,
        android=loading.android,
        pointer_size=loading.pointer_size,
        dex=loading.dex,
        mapping=loading.mapping,
        limits=loading.limits,
        **replay,
    )
    from artdump.render.page.device_page import device_page

    return device_page(result, paths)
