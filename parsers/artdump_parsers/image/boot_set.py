"""Checks from their headers that boot files belong together, and finds the room left by absent ones.

Files that were compiled together form a group: their images lie back to back, then their code in the
same order. A later group, or an app image, says where the groups below it end and what their checksum is.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby, pairwise
from operator import xor
from typing import NamedTuple

from artdump_parsers.compute.columns import round_up
from artdump_parsers.image.damage import mismatched
from artdump_parsers.image.files import ImageFile
from artdump_parsers.image.header import ALIGNMENTS, Header


class Gap(NamedTuple):
    """Addresses that absent files would fill."""

    begin: int | None
    """None where no file says."""
    end: int


class Identity(NamedTuple):
    """Equal for the boot sets of one build."""

    version: str
    pointer_size: int
    checksum: int


@dataclass(frozen=True)
class Group:
    files: tuple[ImageFile, ...]

    @property
    def leader(self) -> Header | None:
        first = self.files[0].header
        return first if first.leads_group else None

    @property
    def begin(self) -> int | None:
        return self.leader.begin if self.leader else self.files[0].header.boot_end or None

    @property
    def end(self) -> int | None:
        return self.leader.reservation_end if self.leader else None

    @property
    def components(self) -> int | None:
        """The jars that it was compiled from. Each has its own file, unless one file holds all."""
        return self.leader.fields.get("component_count") if self.leader else None

    def gaps(self) -> Iterator[Gap]:
        first, last = self.files[0].header, self.files[-1].header
        if not self.leader:
            yield Gap(self.begin, first.begin)
        for lower, upper in pairwise(file.header for file in self.files):
            if not _code_adjoins(lower, upper):
                yield Gap(_next_page(lower.end), upper.begin)
        if self.leader:
            images_end = self.leader.fields.oat_file_begin
            if not _adjoins(last.end, images_end) or not _adjoins(last.fields.oat_file_end, self.end):
                yield Gap(_next_page(last.end), images_end)


@dataclass(frozen=True)
class BootSet:
    groups: tuple[Group, ...]
    gaps: tuple[Gap, ...]

    @property
    def files(self) -> list[ImageFile]:
        """In order of address."""
        return [file for group in self.groups for file in group.files]

    @property
    def identity(self) -> Identity:
        """From Android 11, a whole set's checksum is the one by which its app images name it."""
        first = self.files[0].header
        return Identity(first.version_name, first.pointer_size, _checksum(self.groups))

    def under(self, app: ImageFile) -> "BootSet":
        """The part of the set that an app image was compiled against."""
        _check_same_runtime(self.files[0], app)
        groups = [group for group in self.groups if group.files[0].header.begin < app.header.boot_end]
        if not groups:
            raise _wrong_addresses(app, self.files[0])
        return BootSet(tuple(groups), (*_gaps_of(groups), *_gaps_below(app, groups)))

    def vouches_for(self, app: ImageFile) -> bool:
        """False if the app image names its set by a checksum, and a file that is part of that is absent."""
        return "boot_checksum" not in app.header.fields or _reaches(self.groups, app.header.boot_end)


def boot_set(files: Iterable[ImageFile]) -> BootSet:
    """Takes one file or more; of two copies of a file, the first. Raises InputError if they do not fit."""
    ordered: list[ImageFile] = []
    for file in sorted(files, key=lambda file: file.header.begin):
        if not ordered or ordered[-1].header != file.header:
            ordered.append(file)
    for lower, upper in pairwise(ordered):
        _check_same_runtime(lower, upper)
        _check_order(lower, upper)
    groups = [Group(tuple(run)) for _, run in groupby(ordered, lambda file: file.header.boot_end)]
    for group in groups:
        _check_group(group)
    return BootSet(tuple(groups), tuple(_gaps_of(groups)))


def _gaps_of(groups: Sequence[Group]) -> Iterator[Gap]:
    for position, group in enumerate(groups):
        if position or group.files[0].header.boot_end:
            yield from _gaps_below(group.files[0], groups[:position])
        yield from group.gaps()


def _gaps_below(file: ImageFile, groups: Sequence[Group]) -> list[Gap]:
    """Checks an extension or an app image against the groups that it needs."""
    header = file.header
    if not groups:
        return [Gap(header.fields.boot_image_begin, header.boot_end)]
    first, last = groups[0].files[0], groups[-1].files[-1]
    boot_begin = groups[0].begin if not first.header.boot_end else first.header.fields.boot_image_begin
    is_placed = last.header.end <= header.boot_end <= header.begin
    if not is_placed or boot_begin not in (None, header.fields.boot_image_begin):
        raise _wrong_addresses(file, first)
    if "boot_checksum" not in header.fields:
        if groups[0].leader and not _ends_at_boot_end(groups[0].leader, header):
            raise _wrong_addresses(file, first)
        return []

    end = groups[-1].end
    if header.leads_group:
        components = sum(group.components or 0 for group in groups)
        wanted = header.fields.boot_component_count
        if _reaches(groups, header.boot_end) or components >= wanted:
            _check_checksum(file, groups)
    if end is not None and end > header.boot_end:
        raise _wrong_addresses(file, first)
    return [Gap(end, header.boot_end)] if end is not None and end < header.boot_end else []


def _ends_at_boot_end(leader: Header, app: Header) -> bool:
    if leader.reservation_end is not None:
        # Android 10 counts the code in, up to the last byte in use.
        return bool(leader.fields.oat_file_begin < app.boot_end <= leader.reservation_end)
    has_same_code = app.fields.boot_oat_begin == leader.fields.oat_data_begin
    return has_same_code and _adjoins(app.boot_end, leader.fields.oat_file_begin)


def _reaches(groups: Sequence[Group], end: int) -> bool:
    """Whether the groups' first files are all there, and account for every address up to `end`."""
    if groups[0].files[0].header.boot_end:
        return False
    begins = [*(group.begin for group in groups[1:]), end]
    return [group.end for group in groups] == begins


def _checksum(groups: Sequence[Group]) -> int:
    firsts = (group.files[0].header.fields for group in groups)
    return int(reduce(xor, (fields.get("image_checksum", fields.oat_checksum) for fields in firsts)))


def _check_checksum(file: ImageFile, groups: Sequence[Group]) -> None:
    wanted, found = file.header.fields.boot_checksum, _checksum(groups)
    if wanted != found:
        what = f"it needs a boot set with checksum {wanted:08x}, and that of {groups[0].files[0].path}"
        raise mismatched(file.path, f"{what} has {found:08x}")


def _check_same_runtime(one: ImageFile, other: ImageFile) -> None:
    ours, theirs = other.header, one.header
    if ours.version_name != theirs.version_name:
        what = f"it has version {ours.version_name}, and {one.path} has {theirs.version_name}"
        raise mismatched(other.path, what)
    if ours.pointer_size != theirs.pointer_size:
        what = f"it is {8 * ours.pointer_size}-bit, and {one.path} is {8 * theirs.pointer_size}-bit"
        raise mismatched(other.path, what)


def _check_order(lower: ImageFile, upper: ImageFile) -> None:
    below, above = lower.header, upper.header
    if below.end > above.begin or below.fields.oat_file_end > above.fields.oat_file_begin:
        raise mismatched(upper.path, f"its addresses overlap those of {lower.path}")


def _check_group(group: Group) -> None:
    for lower, upper in pairwise(group.files):
        below, above = lower.header, upper.header
        # An absent file leaves room both among the images and among the code.
        has_room = _next_page(below.end) < above.begin
        fits = _adjoins(below.end, above.begin) if _code_adjoins(below, above) else has_room
        if above.leads_group or not fits:
            raise mismatched(upper.path, f"its addresses do not follow from those of {lower.path}")
    if group.leader:
        last = group.files[-1]
        code_end = last.header.fields.oat_file_end
        is_outside = last.header.end > group.leader.fields.oat_file_begin or code_end > (
            group.end or code_end
        )
        most_files = (group.components or len(group.files) + 1) - any(True for _ in group.gaps())
        if is_outside or len(group.files) > most_files:
            raise mismatched(last.path, f"it does not fit the room that {group.files[0].path} reserves")


def _wrong_addresses(file: ImageFile, boot: ImageFile) -> Exception:
    needed = f"{file.header.fields.boot_image_begin:#x} to {file.header.boot_end:#x}"
    return mismatched(file.path, f"it needs a boot set from {needed}, and that of {boot.path} lies otherwise")


def _code_adjoins(lower: Header, upper: Header) -> bool:
    return _next_page(lower.fields.oat_file_end) >= int(upper.fields.oat_file_begin)


def _adjoins(end: int, begin: int | None) -> bool:
    """Whether only padding can lie between them. The page size is the build's choice, and not recorded."""
    return begin is None or any(round_up(end, page) == begin for page in ALIGNMENTS)


def _next_page(address: int) -> int:
    return int(round_up(address, min(ALIGNMENTS)))
