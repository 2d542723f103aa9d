"""The tables that describe ART's C++ types: in a named release, or in the one that wrote a heap."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from artdump.core.frames import text_column
from artdump.core.result import Result
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.compute.columns import Longs
from artdump_parsers.errors import UsageError
from artdump_parsers.model.classes import CLASS_LOADER, DEX_CACHE, Classes, Role
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.notices import Notice
from artdump_parsers.vm.members import DEFAULT_POINTER_SIZE, POINTER_SIZES, Member
from artdump_parsers.vm.mirror_class import FLAGS_MEMBER
from artdump_parsers.vm.releases import ASSUMED_RELEASE, TYPE_NAMES, Release, release_named, type_named

ReleaseName = str | int | float
ReleaseNames = ReleaseName | Sequence[ReleaseName] | None
Tables = dict[str, pd.DataFrame]

_MOST_SIDES = 2
_JAVA_NAMES = {
    "mirror::DexCache": DEX_CACHE,
    "mirror::ClassLoader": CLASS_LOADER,
    "ArtMethod": "java.lang.reflect.ArtMethod",
}


class _Side(NamedTuple):
    """A release to show."""

    release: Release
    source: str
    """`requested`, `default`, `detected` or `assumed`."""
    fitting: tuple[Release, ...] = ()
    """If detected: all that the data fits, oldest first."""


class _Pointers(NamedTuple):
    size: int
    source: str


def layout_result(tables: Tables, notices: Iterable[Notice] = ()) -> Result:
    is_one_type = tables["types"]["name"].nunique() == 1
    return Result(tables, notices, main_table="fields" if is_one_type else "types")


def release_tables(type_name: str | None, android: ReleaseNames, pointer_size: int | None) -> Tables:
    sides = _requested(android) or [_Side(ASSUMED_RELEASE, "default")]
    return _tables(type_name, sides, _pointers(pointer_size, None, "default"))


def heap_tables(
    flagged: FlaggedHeap, type_name: str | None, android: ReleaseNames, pointer_size: int | None
) -> Tables:
    """The heap's own release comes first. Where it shows none, a requested one takes its place."""
    layout, heap = flagged.layout, flagged.heap
    sides = _requested(android)
    if not sides and layout.source == "requested":
        sides = [_Side(layout.release, "requested")]
    # Releases from before the flags are known to the parser alone.
    if candidates := layout.own.releases or heap.origin.releases:
        fitting = _narrowed(heap.classes, candidates)
        sides = _with_detected(fitting, sides)
    own_size = layout.own.pointer_size
    if pointer_size is None and layout.pointer_size != own_size:
        pointer_size = layout.pointer_size
    pointers = _pointers(pointer_size, own_size, "assumed")
    return _tables(type_name, sides or [_Side(layout.release, "assumed")], pointers)


def _requested(android: ReleaseNames) -> list[_Side]:
    names = [android] if isinstance(android, ReleaseName) else android or []
    return [_Side(release, "requested") for release in dict.fromkeys(map(release_named, names))]


def _with_detected(fitting: tuple[Release, ...], requested: list[_Side]) -> list[_Side]:
    own = fitting[-1]
    return [_Side(own, "detected", fitting), *(side for side in requested if side.release is not own)]


def _pointers(requested: int | None, detected: int | None, otherwise: str) -> _Pointers:
    if requested not in (None, *POINTER_SIZES):
        raise UsageError(f"the pointer size must be 4 or 8, not {requested!r}.")
    if requested is not None:
        return _Pointers(requested, "requested")
    return _Pointers(detected, "detected") if detected else _Pointers(DEFAULT_POINTER_SIZE, otherwise)


def _narrowed(classes: Classes, releases: tuple[Release, ...]) -> tuple[Release, ...]:
    """mirror::Class leaves several releases open; the Java classes behind the other types rule some out."""

    def keep(type_name: str, per_class: Longs, expected: Callable[[Release], Iterable[int]]) -> None:
        nonlocal releases
        seen = set(per_class[classes.named(_JAVA_NAMES[type_name]) & classes.is_present].tolist())
        # What fits none of them, such as an absent class, decides nothing.
        releases = tuple(each for each in releases if seen.intersection(expected(each))) or releases

    def keep_by_size(type_name: str) -> None:
        keep(
            type_name,
            classes.instance_sizes,
            lambda release: [release.sizeof(type_name, size) for size in POINTER_SIZES],
        )

    for type_name in _JAVA_NAMES:
        keep_by_size(type_name)
    fields, loader = classes.fields, "mirror::ClassLoader"
    # Its fourth reference took the place of padding, and left its size as it was.
    references = fields.count((fields.roles == Role.DECLARED) & (fields.types == ValueType.OBJECT))
    keep(loader, references, lambda release: [len(release.reference_members(loader))])
    return releases


def _tables(type_name: str | None, sides: list[_Side], pointers: _Pointers) -> Tables:
    if len(sides) > _MOST_SIDES:
        raise UsageError("only two layouts can be set side by side, and a dump's own counts as one.")
    names = TYPE_NAMES if type_name is None else (type_named(type_name),)
    return {
        "releases": _releases_table(sides, pointers),
        "types": _types_table(names, sides, pointers.size),
        "fields": _fields_table(names, sides, pointers.size),
    }


def _releases_table(sides: list[_Side], pointers: _Pointers) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "release": text_column(side.release.name for side in sides),
            "title": text_column(side.release.title for side in sides),
            "source": text_column(side.source for side in sides),
            "oldest_fit": text_column(side.fitting[0].name if side.fitting else None for side in sides),
            "pointer_size": pointers.size,
            "pointer_source": text_column(pointers.source for _ in sides),
        }
    )


def _types_table(names: Sequence[str], sides: list[_Side], pointer_size: int) -> pd.DataFrame:
    rows = [(name, side) for name in names for side in sides]

    def is_ambiguous(name: str, side: _Side) -> bool:
        return len({tuple(release.members(name, pointer_size)) for release in side.fitting}) > 1

    return pd.DataFrame(
        {
            "name": text_column(name for name, _ in rows),
            "size": [side.release.sizeof(name, pointer_size) for name, side in rows],
            "release": text_column(side.release.name for _, side in rows),
            "pointer_size": pointer_size,
            "memory": text_column(
                "heap" if side.release.is_heap_object(name) else "native" for name, side in rows
            ),
            "ambiguous": [is_ambiguous(name, side) for name, side in rows],
        }
    )


def _fields_table(names: Sequence[str], sides: list[_Side], pointer_size: int) -> pd.DataFrame:
    rows: list[tuple[str, Release, Member, str | None]] = []
    for name in names:
        layouts = [side.release.members(name, pointer_size) for side in sides]
        changes = _changes(layouts[0], layouts[-1])
        for side, members in zip(sides, layouts, strict=True):
            rows += [(name, side.release, member, changes[member.name]) for member in members]
    types, releases, all_members, all_changes = zip(*rows, strict=True)
    return pd.DataFrame(
        {
            "type": text_column(types),
            "release": text_column(release.name for release in releases),
            "offset": [member.offset for member in all_members],
            "size": [member.size for member in all_members],
            "kind": text_column(member.kind.value for member in all_members),
            "name": text_column(member.name for member in all_members),
            "is_flags": [member.name == FLAGS_MEMBER for member in all_members],
            "change": text_column(all_changes),
        }
    )


def _changes(first: list[Member], second: list[Member]) -> dict[str | None, str | None]:
    """By member name. No type has two gaps, so padding needs no name to be told apart."""
    before, after = ({member.name: member for member in members} for members in (first, second))

    def change(old: Member | None, new: Member | None) -> str | None:
        if old is None or new is None:
            return "added" if old is None else "removed"
        if (old.size, old.kind) != (new.size, new.kind):
            return "retyped"
        return None if old.offset == new.offset else "moved"

    return {name: change(before.get(name), after.get(name)) for name in before | after}
