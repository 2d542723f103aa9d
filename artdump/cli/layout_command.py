"""The command that describes ART's own types."""

import click

import artdump
from artdump.cli.command import INPUT_PATH, command
from artdump.cli.loading import boot_option, limits_options, process_option
from artdump.cli.output import Output, output_options
from artdump.cli.status import Exit


@command(
    "Sizes and offsets of ART's own types, by release.",
    "mirror::Class --android 14",
    "class --android 2015-before --android 2015",
    "--dump app.hprof",
)
@click.argument("type_name", metavar="[TYPE]", required=False)
@click.option(
    "--android",
    metavar="RELEASE",
    multiple=True,
    help="5 to 16, 15-qpr2, 16-qpr2, or 2015-before and 2015 around the commit that added the flags."
    " Twice, or with --dump, to compare. By default 14.",
)
@click.option("--dump", metavar="FILE", type=INPUT_PATH, help="Detect the release from this heap dump.")
@boot_option
@process_option()
@click.option(
    "--pointer-size",
    type=click.Choice([4, 8]),
    help="Bytes in a native pointer; only ArtMethod depends on it. By default the dump's own, else 8.",
)
@limits_options
@output_options
def layout(
    type_name: str | None,
    android: tuple[str, ...],
    dump: str | None,
    boot: str | None,
    process: str | None,
    pointer_size: int | None,
    limits: artdump.Limits,
    output: Output,
) -> Exit:
    """Show the size of one of ART's C++ types and its members' offsets, or with no TYPE the sizes of all.

    TYPE is Object, Class, String, Array, Reference, ClassLoader, DexCache, ArtField or ArtMethod, in any
    case, with or without "mirror::". A layout is short, so all its rows are shown unless --limit is given.
    """
    output.check([] if dump is None else [dump])
    # Also with a dump, so that a mistyped name is refused before the dump is read.
    result = artdump.layout(type_name, android=android, pointer_size=pointer_size)
    if dump is not None:
        result = artdump.load(dump, boot=boot, process=process, limits=limits).layout(
            type_name, android=android, pointer_size=pointer_size
        )
    return output.emit("layout", result, dump)
