"""Commands that describe one heap."""

from typing import Any

import click

import artdump
from artdump.cli.options import (
    Loading,
    Output,
    collection_options,
    dump_argument,
    like_option,
    loading_options,
    output_options,
    retain_option,
)
from artdump.cli.status import Exit


@click.command(short_help="What a heap holds, and what class flags save and cost.")
@dump_argument
@collection_options
@loading_options
@output_options
def analyze(dump: str, collection: str | None, clear_soft: bool, loading: Loading, output: Output) -> Exit:
    """Say what kinds of object a heap holds, how many loads ART's class flags save its collector, and
    what the flags field costs in memory.

    DUMP is an HPROF file from Android or a JVM, a Perfetto trace, an ART image, or a folder of boot images.
    It may be compressed, in an archive (dumps.zip/app.hprof), or - for standard input.

    \b
    Examples:
      artdump analyze app.hprof
      artdump analyze app.hprof.gz --collection partial --format json
    """
    output.check([dump, *loading.files])
    result = loading.load(dump).analyze(collection=collection, clear_soft=clear_soft)
    from artdump.render.analyze import ANALYZE

    return output.emit(ANALYZE, result, dump)


@click.command(short_help="Instances, bytes and flags of each class.")
@dump_argument
@click.option("--retained", is_flag=True, help="Add what each class's instances retain, counting none twice.")
@click.option(
    "--by", type=click.Choice(["class", "package", "loader"]), default="class", help="What a row stands for."
)
@retain_option()
@like_option
@loading_options
@output_options
def classes(dump: str, by: str, loading: Loading, output: Output, **options: Any) -> Exit:
    """List the classes with their flags, their instances and those instances' bytes, the largest first.

    \b
    Examples:
      artdump classes app.hprof --limit 10
      artdump classes app.hprof --retained --by package
      artdump classes app.hprof --format csv -o classes.csv
    """
    output.check([dump, *loading.files])
    heap = loading.load(dump)
    from artdump.render.classes import TABLE_NAMES, classes_view

    tables = {TABLE_NAMES[by]: heap.classes(by=by, **options), "summary": heap.summary()}
    return output.emit(
        classes_view(by), artdump.Result(tables, complete=heap.complete, warnings=heap.warnings), dump
    )


@click.command(short_help="Price the flags field under other layouts, or a change of yours.")
@dump_argument
@click.option(
    "--class-bytes", default=0, metavar="N", help="Add N bytes to mirror::Class; negative to remove."
)
@click.option("--header-bytes", default=0, metavar="N", help="Add N bytes to every object's header.")
@loading_options
@output_options
def cost(dump: str, class_bytes: int, header_bytes: int, loading: Loading, output: Output) -> Exit:
    """Say what the flags field would cost this heap under each of ART's class layouts, or what a larger
    or smaller mirror::Class or object header would.

    \b
    Examples:
      artdump cost system/framework/arm64
      artdump cost app.hprof --class-bytes 8
      artdump cost app.hprof --header-bytes -4
    """
    output.check([dump, *loading.files])
    result = loading.load(dump).cost(class_bytes=class_bytes, header_bytes=header_bytes)
    from artdump.render.cost import cost_view

    return output.emit(cost_view(class_bytes, header_bytes), result, dump)
