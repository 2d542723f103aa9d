"""The command that compares two scanners."""

import click

from artdump.cli.options import (
    Loading,
    Output,
    collection_options,
    dump_argument,
    loading_options,
    output_options,
)
from artdump.cli.status import Exit


@click.command(short_help="Compare two ways of marking: loads, cache misses and time.")
@dump_argument
@click.option(
    "--scanner",
    metavar="NAME|FILE.py",
    default="after",
    help="The scanner to try: before or after the class flags, today, or a Python file that sets `scanner`."
    " The file is run. By default, after.",
)
@click.option(
    "--baseline",
    metavar="NAME|FILE.py",
    help="What to compare it with. By default, before for after, and after for any other.",
)
@click.option(
    "--build",
    type=click.Choice(["release", "debug", "no-inline"]),
    default="release",
    help="Which accessors are inlined, and whether assertions load. By default, release.",
)
@click.option(
    "--cache",
    "caches",
    metavar="CACHE",
    multiple=True,
    default=["small", "big"],
    help="A core to simulate: small, big, none, or the L1's and L2's sizes and ways as 32K:4,512K:8."
    " May be repeated. By default, small and big.",
)
@click.option("--time", is_flag=True, help="Also run before and after as compiled code, and time them.")
@click.option(
    "--rounds", type=int, metavar="N", help="How often to time each. By default, for about 5 seconds."
)
@collection_options
@loading_options
@output_options
def replay(
    dump: str,
    scanner: str,
    baseline: str | None,
    build: str,
    caches: tuple[str, ...],
    time: bool,
    rounds: int | None,
    collection: str | None,
    clear_soft: bool,
    loading: Loading,
    output: Output,
) -> Exit:
    """Mark a heap with two scanners, and compare their loads, their cache misses and their time.

    A scanner is how the collector finds an object's references. Write your own in a few lines of Python,
    with artdump.scanners.

    \b
    Examples:
      artdump replay app.hprof --time
      artdump replay app.hprof --build debug --cache 32K:4,1M:16
      artdump replay app.hprof --scanner examples/scanners/no_push.py
    """
    output.check(
        [dump, *loading.files, *(each for each in (scanner, baseline) if each and each.endswith(".py"))]
    )
    result = loading.load(dump).replay(
        scanner=scanner,
        baseline=baseline,
        build=build,
        caches=caches,
        time=time,
        rounds=rounds,
        collection=collection,
        clear_soft=clear_soft,
    )
    from artdump.render.replay import REPLAY

    return output.emit(REPLAY, result, dump)
