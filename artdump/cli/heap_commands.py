"""Commands that describe one heap."""

import click

import artdump
from artdump.cli.options import (
    Loading,
    Output,
    collection_options,
    dump_argument,
    loading_options,
    output_options,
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

    DUMP is an HPROF file from Android or a JVM, compressed or not.

    \b
    Examples:
      artdump analyze app.hprof
      artdump analyze app.hprof.gz --collection partial --format json
    """
    output.check([dump])
    result = loading.load(dump).analyze(collection=collection, clear_soft=clear_soft)
    from artdump.report.analyze import ANALYZE

    return output.emit(ANALYZE, result, dump)


@click.command(short_help="Instances, bytes and flags of each class.")
@dump_argument
@loading_options
@output_options
def classes(dump: str, loading: Loading, output: Output) -> Exit:
    """List the classes with their flags, their instances and those instances' bytes, the largest first.

    \b
    Examples:
      artdump classes app.hprof --limit 10
      artdump classes app.hprof --format csv -o classes.csv
    """
    output.check([dump])
    heap = loading.load(dump)
    tables = {"classes": heap.classes(), "summary": heap.summary()}
    from artdump.report.classes import CLASSES

    return output.emit(CLASSES, artdump.Result(tables, complete=heap.complete, warnings=heap.warnings), dump)
