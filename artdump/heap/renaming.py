"""Gives a snapshot's classes and fields the names that they had before obfuscation."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from artdump.heap.class_names import looks_obfuscated, merged_name, split_name, top_level_name
from artdump_parsers.mapping import MappedClass, MappedField, Mapping
from artdump_parsers.model.classes import Classes, ClassNames, Fields, Role
from artdump_parsers.model.descriptors import PRIMITIVE_BY_LETTER
from artdump_parsers.model.names import Names
from artdump_parsers.model.snapshot import Frame, InputKind, Snapshot
from artdump_parsers.model.value_types import PRIMITIVE_BY_NAME, ValueType
from artdump_parsers.notices import Notice, warning
from artdump_parsers.plurals import counted

# A mapping of the right build describes nearly every class that it names, exactly.
_MOST_MISFITS = 0.1
_SOURCES = (".java", ".kt")


class Renamed(NamedTuple):
    snapshot: Snapshot
    matched: int
    faults: float
    """The share of classes that do not fit, or that it lacks."""
    misfit: Notice | None
    """Why the mapping seems to be of another build."""


def renamed(snapshot: Snapshot, mapping: Mapping) -> Renamed:
    classes = snapshot.classes
    named = {row: mapping.classes[name] for row, name in enumerate(classes.names) if name in mapping.classes}
    misfits = _misfits(snapshot, named)
    loaders = _own_loaders(classes, named, misfits)
    mapped = {row: each for row, each in named.items() if classes.loaders[row] in loaders}
    misfits &= mapped.keys()
    fields, statics = (_renamed_fields(each, mapped) for each in (classes.fields, classes.statics))
    # The platform has a few short names of its own, such as sun.misc.VM.
    of_the_app = np.flatnonzero(
        np.isin(classes.loaders, classes.loaders[list(mapped)]) & (classes.loaders >= 0)
    )
    unmapped = tuple(
        row for row in of_the_app.tolist() if row not in mapped and looks_obfuscated(classes.names[row])
    )
    strangers = len(unmapped)

    is_foreign = np.isin(classes.loaders, classes.loaders[list(named.keys() - mapped.keys())])
    names = ClassNames(
        name if foreign else _clear_name(mapping, name)
        for name, foreign in zip(classes.names, is_foreign.tolist(), strict=True)
    )
    clear = replace(snapshot, classes=replace(classes, names=names, fields=fields, statics=statics))
    misfit, file = None, PurePath(mapping.path).name
    if not mapped:
        cause = f"{file} names no class in this dump, so it seems to belong to another app or build"
        misfit = warning("wrong_mapping", cause)
    elif len(misfits) + strangers > _MOST_MISFITS * (len(mapped) + strangers):
        misfit = warning(
            "wrong_mapping",
            f"{file} seems to belong to another build, so names may be wrong: it names"
            f" {counted(len(mapped), 'class', 'classes')} here, of which {len(misfits):,} have other fields,"
            f" and lacks {strangers:,} that look obfuscated",
        )
    origin = replace(
        clear.origin, is_mapped=misfit is None, mapped_classes=len(mapped), unmapped_classes=unmapped
    )
    return Renamed(
        replace(clear, origin=origin),
        len(mapped),
        (len(misfits) + strangers) / max(1, len(mapped) + strangers),
        misfit,
    )


def with_mapping(snapshot: Snapshot, mapping: Mapping) -> Snapshot:
    clear, _, _, misfit = renamed(snapshot, mapping)
    return clear.with_notice(misfit) if misfit else clear


def with_fitting_mapping(snapshot: Snapshot, mappings: Sequence[Mapping]) -> tuple[Snapshot, str | None]:
    """Among many processes, a mapping is for one app alone. Also returns the path of the one that fits."""
    tried = [(renamed(snapshot, mapping), mapping.path) for mapping in mappings]
    # Two builds share most of their names, so a few misfits decide between them.
    fitting = [
        (each.matched * (1 - each.faults) ** 2, each.snapshot, path)
        for each, path in tried
        if each.misfit is None
    ]
    return max(fitting, key=lambda each: each[0])[1:] if fitting else (snapshot, None)


def clear_frame(frame: Frame, mapping: Mapping | None) -> Frame:
    if mapping is None or frame.class_name not in mapping.classes:
        return frame
    class_name, method, line = mapping.classes[frame.class_name].frame(frame.method, frame.line)
    known = mapping.by_clear_name.get(class_name)
    file = known and known.source_file
    if not file and not (frame.file.endswith(_SOURCES) and known is mapping.classes[frame.class_name]):
        # R8 leaves the note out where the file has the usual name.
        file = split_name(top_level_name(class_name))[1] + _SOURCES[0]
    return Frame(class_name, method, file or frame.file, line)


def _clear_name(mapping: Mapping, name: str) -> str:
    if (found := mapping.classes.get(element := name.rstrip("[]"))) is None:
        return name
    if element != name:
        return found.name + name[len(element) :]
    # The mapping does not say which `$r8$classId` is whose. What survives had its constructor inlined.
    return merged_name(found.name, set(found.merged_classes()) - mapping.surviving)


def _own_loaders(classes: Classes, named: dict[int, MappedClass], misfits: set[int]) -> set[int]:
    """The one that fits best, and those of the app's splits. WebView and Play services have an `a0` too."""
    by_loader = defaultdict(list)
    for row in named:
        by_loader[int(classes.loaders[row])].append(row)
    own, taken = set[int](), set[str]()
    unlisted = Counter(
        loader
        for row, loader in enumerate(classes.loaders.tolist())
        if loader in by_loader and loader >= 0 and row not in named and looks_obfuscated(classes.names[row])
    )

    def fit(loader: int) -> tuple[bool, int]:
        """An activity keeps its name, and so marks the app's own."""
        rows = by_loader[loader]
        has_kept_names = loader >= 0 and any(not looks_obfuscated(classes.names[row]) for row in rows)
        return has_kept_names, len(rows) - 2 * len(misfits.intersection(rows)) - unlisted[loader]

    for loader in sorted(by_loader, key=fit, reverse=True):
        rows, strangers = by_loader[loader], unlisted[loader]
        names = {classes.names[row] for row in rows}
        # Namesakes are another program's unless all of them fit, as when a dex file is loaded twice.
        allowed = _MOST_MISFITS * (len(rows) + strangers) * names.isdisjoint(taken)
        if not own or len(misfits.intersection(rows)) + strangers <= allowed:
            own.add(loader)
            taken |= names
    return own


def _misfits(snapshot: Snapshot, named: dict[int, MappedClass]) -> set[int]:
    """The classes whose fields are not as the mapping says."""
    misfits, lacking = set[int](), {row: set(each.fields) for row, each in named.items()}
    for fields in (snapshot.classes.fields, snapshot.classes.statics):
        for row, owner, name, candidates in _listed_fields(fields, named):
            lacking[owner].discard(name)
            if not any(_may_have_type(each, fields.types[row]) for each in candidates):
                misfits.add(owner)
    # Other formats do not name every field.
    names_all = snapshot.origin.kind is InputKind.HPROF
    return misfits | {row for row, names in lacking.items() if names and names_all}


def _listed_fields(
    fields: Fields, mapped: dict[int, MappedClass]
) -> Iterator[tuple[int, int, str, list[MappedField]]]:
    """Each one's row, class and obfuscated name, and what it may stand for."""
    rows = np.flatnonzero(np.isin(fields.owners, list(mapped)) & (fields.roles == Role.DECLARED))
    names = fields.names.take(fields.name_rows[rows]).to_list()
    for row, owner, name in zip(rows.tolist(), fields.owners[rows].tolist(), names, strict=True):
        if candidates := mapped[owner].fields.get(name):
            yield row, owner, name, candidates


def _renamed_fields(fields: Fields, mapped: dict[int, MappedClass]) -> Fields:
    # One obfuscated name stands for many clear ones, so those get rows of their own.
    names, name_rows, first_classes = (
        fields.names.to_list(),
        fields.name_rows.copy(),
        dict(fields.first_classes),
    )
    for row, owner, _, candidates in _listed_fields(fields, mapped):
        clear = next((each for each in candidates if _may_have_type(each, fields.types[row])), candidates[0])
        name_rows[row] = len(names)
        names.append(clear.name)
        if clear.first_class not in ("", mapped[owner].name):
            first_classes[row] = clear.first_class
    return replace(fields, names=Names.of(names), name_rows=name_rows, first_classes=first_classes)


def _may_have_type(field: MappedField, value_type: int) -> bool:
    if field.residual_type:
        return bool(PRIMITIVE_BY_LETTER.get(field.residual_type, ValueType.OBJECT) == value_type)
    declared = PRIMITIVE_BY_NAME.get(field.type, ValueType.OBJECT)
    # R8 turns an enum into an int where it can, and before version 2.2 of the format it does not say so.
    return bool(declared == value_type or (declared is ValueType.OBJECT and value_type == ValueType.INT))
