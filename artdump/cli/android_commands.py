"""Commands for leaks, waste and budgets."""

from pathlib import Path

import click

import artdump
from artdump.cli.options import (
    Loading,
    Output,
    dump_argument,
    gate_output_options,
    loading_options,
    output_options,
    series_loading_options,
    space_option,
)
from artdump.cli.status import Exit, tell
from artdump.core.atomic import replacing, unwritable
from artdump.core.watched_inputs import require_unchanged

_DEFAULT_BUDGET = "artdump.toml"


@click.command(short_help="Destroyed activities, fragments and more that are still held.")
@dump_argument
@click.option(
    "--expect-gone",
    metavar="CLASS",
    multiple=True,
    help="No instance of this class should be left. May be repeated.",
)
@click.option(
    "--rules",
    metavar="FILE",
    multiple=True,
    type=click.Path(readable=False),
    help="A TOML file with more rules. May be repeated.",
)
@loading_options
@output_options
def leaks(
    dump: str, expect_gone: tuple[str, ...], rules: tuple[str, ...], loading: Loading, output: Output
) -> Exit:
    """Find destroyed Activities, Fragments, Views, Services and ViewModels that are still strongly held,
    and objects that LeakCanary was watching, grouped by cause. To fail a build on them, use `check`.

    \b
    Examples:
      artdump leaks app.hprof
      artdump leaks app.hprof --expect-gone CheckoutPresenter --mapping mapping.txt
    """
    output.check([dump, *rules, *loading.files])
    result = loading.load(dump).leaks(expect_gone=expect_gone, rules=rules)
    from artdump.render.leaks import LEAKS

    return output.emit(LEAKS, result, dump)


@click.command(short_help="Repeated strings, arrays and bitmaps, and empty collections.")
@dump_argument
@space_option
@click.option("--values", is_flag=True, help="Include strings' contents, which may be private.")
@loading_options
@output_options
def duplicates(dump: str, space: str | None, values: bool, loading: Loading, output: Output) -> Exit:
    """Rank repeated strings, primitive arrays and bitmaps by the bytes that they waste, and list
    collections that are empty or mostly so.

    \b
    Example:
      artdump duplicates app.hprof --space app --values
    """
    output.check([dump, *loading.files])
    result = loading.load(dump).duplicates(space=space, values=values)
    from artdump.render.waste import DUPLICATES

    return output.emit(DUPLICATES, result, dump)


@click.command(short_help="Bitmaps with their sizes and owners, and their pictures.")
@dump_argument
@click.option(
    "--save",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the pictures there, as PNG files.",
)
@loading_options
@output_options
def bitmaps(dump: str, save: Path | None, loading: Loading, output: Output) -> Exit:
    """List the bitmaps with their dimensions, bytes and owners. A dump has their pixels before Android 8,
    and from Android 15 if it was taken with `am dumpheap -b png`.

    \b
    Example:
      artdump bitmaps app.hprof --save pictures
    """
    output.check([dump, *loading.files])
    heap = loading.load(dump)
    result = heap.bitmaps()
    if save is not None:
        _save_pictures(heap, result, save)
    from artdump.render.waste import BITMAPS

    return output.emit(BITMAPS, result, dump)


def _save_pictures(heap: "artdump.Heap", result: "artdump.Result", folder: Path) -> None:
    saved = 0
    for bitmap in result.bitmaps.dropna(subset="pixels").to_dict("records"):
        picture = heap.picture(bitmap["id"])
        if picture is None:
            result.warnings.append(f"the pixels of the bitmap {bitmap['id']} do not decode")
            continue
        require_unchanged(result.complete)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(str(folder), error) from error
        with replacing(str(folder / f"{bitmap['id']}-{picture.width}x{picture.height}.png")) as file:
            picture.convert("RGBA").save(file, "PNG")
        saved += 1
    tell("note", f"saved {saved:,} of {len(result.bitmaps):,} bitmaps' pictures in {folder}.")


@click.command(short_help="A gate for CI: budgets, and no new leaks.")
@dump_argument
@click.option(
    "--budget",
    metavar="FILE",
    type=click.Path(readable=False),
    help=f"The budgets and accepted leaks. By default {_DEFAULT_BUDGET}, if there is one.",
)
@click.option(
    "--baseline",
    metavar="DUMP",
    type=click.Path(readable=False),
    help="An earlier dump, for budgets on growth.",
)
@click.option("--update", is_flag=True, help="Write the budget file from this dump, accepting its leaks.")
@series_loading_options
@gate_output_options
def check(
    dump: str, budget: str | None, baseline: str | None, update: bool, loading: Loading, output: Output
) -> Exit:
    """Hold a dump against a budget file, and fail on any leak that the file does not accept. The exit status
    is 0 if it passes, 1 if it fails, and 4 if the dump cannot tell. Of two mappings, the first is the
    baseline's.

    \b
    Examples:
      artdump check app.hprof --update
      artdump check app.hprof --baseline main.hprof
      artdump check app.hprof --format junit -o heap.xml
    """
    if budget is None and (update or Path(_DEFAULT_BUDGET).exists()):
        budget = _DEFAULT_BUDGET
    dumps = [dump] if baseline is None else [baseline, dump]
    output.check([*dumps, *loading.files, *filter(None, [budget])])
    *earlier, heap = loading.load_each(dumps)
    result = heap.check(budget, baseline=next(iter(earlier), None), update=update)
    if update:
        tell("note", f"wrote {budget}.")
    from artdump.render.check import CHECK

    status = output.emit(CHECK, result, dump)
    return Exit.CHECK_FAILED if (result.checks.status == "failed").any() else status
