"""Commands that say who holds the memory."""

from typing import Any

import click

import artdump
from artdump.cli.options import (
    LEVELS,
    Loading,
    Output,
    dump_argument,
    like_option,
    loading_options,
    output_options,
    path_argument,
    retain_option,
    series_loading_options,
    space_option,
)
from artdump.cli.status import Exit


@click.command(short_help="The objects that retain the most.")
@dump_argument
@click.option(
    "--class",
    "class_name",
    metavar="NAME",
    help="Only this class and its subclasses: a full or simple name, or a pattern with *.",
)
@space_option
@click.option("--reachability", type=click.Choice(LEVELS), help="Only objects that are held this strongly.")
@retain_option()
@like_option
@loading_options
@output_options
def objects(dump: str, loading: Loading, output: Output, **options: Any) -> Exit:
    """List objects by their retained size: the bytes that would be freed with them.

    \b
    Examples:
      artdump objects app.hprof
      artdump objects app.hprof --class Bitmap --space app
      artdump objects app.hprof --like ahat --format csv -o objects.csv
    """
    output.check([dump, *loading.files])
    heap = loading.load(dump)
    tables = {
        "objects": heap.objects(limit=output.rows_needed, **options),
        "reachability": heap.reachability(like=options["like"]),
    }
    from artdump.render.objects import OBJECTS

    return output.emit(OBJECTS, artdump.Result(tables, complete=heap.complete, warnings=heap.warnings), dump)


@click.command(short_help="The field paths that hold the heap.")
@dump_argument
@retain_option()
@loading_options
@output_options
def owners(dump: str, retain: str, loading: Loading, output: Output) -> Exit:
    """Rank the field paths that hold the heap. What several paths hold is shown as shared by them.

    \b
    Examples:
      artdump owners app.hprof
      artdump owners app.hprof --mapping mapping.txt --limit 50
    """
    output.check([dump, *loading.files])
    heap = loading.load(dump)
    tables = {"owners": heap.owners(retain=retain), "reachability": heap.reachability()}
    from artdump.render.owners import OWNERS

    return output.emit(OWNERS, artdump.Result(tables, complete=heap.complete, warnings=heap.warnings), dump)


@click.command(short_help="Why an object, or a class's instances, are alive.")
@dump_argument
@click.argument("what")
@click.option(
    "--all", "all_", is_flag=True, help="Also list a smallest set of references that must all be cut."
)
@retain_option("strong", "The weakest references that --all has to cut.")
@loading_options
@output_options
def path(dump: str, what: str, all_: bool, retain: str, loading: Loading, output: Output) -> Exit:
    """Show the shortest strong path from a root to WHAT: an object's id, or a class, whose instances are
    grouped by path. For an object that has no strong path, the strongest is shown.

    \b
    Examples:
      artdump path app.hprof 0x12c00000
      artdump path app.hprof MainActivity --all
    """
    output.check([dump, *loading.files])
    result = loading.load(dump).path(what, all=all_, retain=retain)
    from artdump.render.paths import PATHS

    return output.emit(PATHS, result, dump)


@click.command(short_help="One object's fields, referrers and allocation stack.")
@dump_argument
@click.argument("id")
@loading_options
@output_options
def show(dump: str, id: str, loading: Loading, output: Output) -> Exit:
    """Show one object: its fields, statics or elements, its text if it is a string, who refers to it, and
    where it was allocated if the dump says. Strings may hold private data.

    \b
    Example:
      artdump show app.hprof 0x12c00000
    """
    output.check([dump, *loading.files])
    from artdump.render.show import SHOW

    is_for_reading = output.format_name in ("text", "markdown")
    limit = None if output.limit is None and not is_for_reading else 1 + (output.limit or SHOW.top_rows)
    return output.emit(SHOW, loading.load(dump).show(id, limit=limit), dump)


@click.command(short_help="What grew between dumps, and under whom.")
@path_argument("dumps", metavar="OLD NEW [NEWER...]", nargs=-1, required=True)
@retain_option()
@series_loading_options
@output_options
def diff(dumps: tuple[str, ...], retain: str, loading: Loading, output: Output) -> Exit:
    """Say what grew from OLD to NEW, by owner path and by class. Garbage is left out. With more dumps, what
    grows every time comes first.

    \b
    Examples:
      artdump diff before.hprof after.hprof
      artdump diff v1.hprof v2.hprof --mapping v1/mapping.txt --mapping v2/mapping.txt
      artdump diff run-*.hprof
    """
    output.check([*dumps, *loading.files])
    if len(dumps) < 2:
        raise click.UsageError("Name at least two dumps.")
    result = artdump.diff(loading.load_each(dumps), retain=retain)
    from artdump.render.diff import DIFF

    return output.emit(DIFF, result)
