"""`load()`. It needs no pandas until the file is read, so one core can import while another parses."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from artdump.core.arguments import path_list, whole_number
from artdump.flags.pointer_sizes import checked_pointer_size
from artdump_parsers.compute.importing import importing_meanwhile
from artdump_parsers.errors import AnyPath, InputError, cause_of
from artdump_parsers.formats import read_snapshot
from artdump_parsers.io.watching import Watch
from artdump_parsers.limits import Limits, applied
from artdump_parsers.mapping import read_mapping
from artdump_parsers.vm.releases import release_named

if TYPE_CHECKING:
    from artdump.api.heap import Heap


def load(
    path: AnyPath,
    *,
    process: int | str | None = None,
    snapshot: int | None = None,
    android: str | int | float | None = None,
    pointer_size: int | None = None,
    boot: AnyPath | None = None,
    dex: AnyPath | Iterable[AnyPath] = (),
    mapping: AnyPath | None = None,
    limits: Limits | None = None,
) -> "Heap":
    """Opens a heap dump, a Perfetto trace or an ART image, compressed or not.

    Args:
        path: The file. It is never changed. It is copied into scratch space, so it may change afterwards.
            Past 4 GiB, or without room, it is read in place and must stay as it is.
            A folder of images, or its boot.art, stands for the whole boot set. "-" is standard input, and
            "dumps.zip/app.hprof" one of the dumps in an archive.
        process: A pid or a name, for a trace that has several processes.
        snapshot: Which one to read, from 1, if the file holds several. By default, the last.
        android: Use this release's class layout and flag numbering, such as 14, "16-qpr2" or "2015".
        pointer_size: 4 or 8, where the dump does not show it or to see what the other would cost.
        boot: For an app image: its boot set, if that does not lie beside it. For a set: more of its files.
        dex: For images: jars, APKs, dex files or folders of them, from which to read names.
        mapping: The build's R8 or ProGuard mapping, to undo obfuscation.
        limits: To read an input that is past the default `Limits`, or to be stricter.

    Raises:
        InputError: The file cannot be read. One that can be read in part gives a heap whose
            `complete` is False.
        UsageError: An argument's value cannot be used.
    """
    release = None if android is None else release_named(android)
    pointer_size = checked_pointer_size(pointer_size)
    process = process if isinstance(process, str) else whole_number("a pid", process)
    watch = Watch()
    with watch.guarding():
        try:
            with importing_meanwhile("artdump.api.heap"), applied(limits):
                names = None if mapping is None else read_mapping(mapping)
                with watch.collecting():
                    found = read_snapshot(
                        path, whole_number("snapshot", snapshot), boot, path_list(dex), process
                    )
        except OSError as error:
            # Even to ask what kind of file a path names can fail, as where its folder may not be entered.
            if error.filename is None:
                raise
            raise InputError(error.filename, cause_of(error), "Check the path") from error
        watch.expects_growth = bool(found.losses)
        from artdump.api.heap import Heap
        from artdump.session.session import Session

        return Heap(Session(found, release, pointer_size, names, watch))
