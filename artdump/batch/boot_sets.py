"""Joins the boot files of many folders into sets, and finds the set of each app image."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from artdump_parsers.errors import InputError
from artdump_parsers.image.boot_set import BootSet, boot_set
from artdump_parsers.image.files import ImageFile


def join_boot_sets(parts: Iterable[BootSet]) -> list[BootSet]:
    """A set's first file comes from the fullest of the parts that have it."""
    joined: list[BootSet] = []
    for part in sorted(
        parts, key=lambda each: (each.files[0].header.begin, -len(each.files), each.files[0].path)
    ):
        fits = False
        # An extension may fit several sets, if they differ only in another extension.
        for position, known in enumerate(joined):
            with suppress(InputError):
                joined[position] = boot_set([*known.files, *part.files])
                fits = True
        if not fits:
            joined.append(part)
    return joined


def boot_set_for(app: ImageFile, sets: Sequence[BootSet]) -> BootSet | None:
    """The best that fits. If none does, the closest, so that reading it says what is wrong."""

    def rank(candidate: BootSet) -> tuple[bool, ...]:
        first = candidate.files[0]
        is_beside = Path(first.path).parent == Path(app.path).parent
        try:
            needed = candidate.under(app)
        except InputError:
            has_version = first.header.version_name == app.header.version_name
            return False, has_version, first.header.pointer_size == app.header.pointer_size, is_beside
        return True, needed.vouches_for(app), not needed.gaps, is_beside

    return max(sets, key=rank, default=None)
