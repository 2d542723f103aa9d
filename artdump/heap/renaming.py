"""Gives a snapshot's classes and fields the names that they had before obfuscation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from artdump.heap.class_names import looks_obfuscated
from artdump_parsers.mapping import MappedClass, MappedField, Mapping
from artdump_parsers.model.classes import ClassNames, Fields, Role
from artdump_parsers.model.names import Names
from artdump_parsers.model.snapshot import Frame, InputKind, Snapshot
from artdump_parsers.model.value_types import PRIMITIVE_BY_NAME, ValueType
from artdump_parsers.notices import Notice, warning
from artdump_parsers.plurals import counted

# A mapping of the right build describes nearly every class that it names, exactly.
_MOST_MISFITS = 0.1


class Renamed(NamedTuple):
    snapshot: Snapshot
    matched: int
    misfit: Notice | None
    """Why the mapping seems to be of another build."""


def renamed(snapshot: Snapshot, mapping: Mapping) -> Renamed:
    classes = snapshot.classes
    mapped = {row: mapping.classes[name] for row, name in enumerate(classes.names) if name in mapping.classes}
    found: dict[int, set[str]] = {row: set() for row in mapped}
    misfits: set[int] = set()
    fields, statics = (
        _renamed_fields(each, mapped, found, misfits) for each in (classes.fields, classes.statics)
    )
    if snapshot.origin.kind is InputKind.HPROF:
        # Other formats do not name every field.
        misfits |= {row for row, names in found.items() if mapped[row].fields.keys() - names}
    # The platform has a few short names of its own, such as sun.misc.VM.
    of_the_app = np.flatnonzero(
        np.isin(classes.loaders, classes.loaders[list(mapped)]) & (classes.loaders >= 0)
    )
    unmapped = tuple(
        row for row in of_the_app.tolist() if row not in mapped and looks_obfuscated(classes.names[row])
    )
    strangers = len(unmapped)

    names = ClassNames(_clear_name(mapping, name) for name in classes.names)
    clear = replace(snapshot, classes=replace(classes, names=names, fields=fields, statics=statics))
    misfit = None
    if not mapped:
        cause = f"{mapping.path} names no class in this dump, so it seems to belong to another app or build"
        misfit = warning("wrong_mapping", cause)
    elif len(misfits) + strangers > _MOST_MISFITS * (len(mapped) + strangers):
        misfit = warning(
            "wrong_mapping",
            f"{mapping.path} seems to belong to another build, so names may be wrong: it names"
            f" {counted(len(mapped), 'class', 'classes')} here, of which {len(misfits):,} have other fields,"
            f" and lacks {strangers:,} that look obfuscated",
        )
    origin = replace(
        clear.origin, is_mapped=misfit is None, mapped_classes=len(mapped), unmapped_classes=unmapped
    )
    return Renamed(replace(clear, origin=origin), len(mapped), misfit)


def with_mapping(snapshot: Snapshot, mapping: Mapping) -> Snapshot:
    clear, _, misfit = renamed(snapshot, mapping)
    return clear.with_notice(misfit) if misfit else clear


def with_fitting_mapping(snapshot: Snapshot, mappings: Sequence[Mapping]) -> tuple[Snapshot, str | None]:
    """Among many processes, a mapping is for one app alone. Also returns the path of the one that fits."""
    tried = [(renamed(snapshot, mapping), mapping.path) for mapping in mappings]
    fitting = [(each.matched, each.snapshot, path) for each, path in tried if each.misfit is None]
    return max(fitting, key=lambda each: each[0])[1:] if fitting else (snapshot, None)


def clear_frame(frame: Frame, mapping: Mapping | None) -> Frame:
    if mapping is None or frame.class_name not in mapping.classes:
        return frame
    class_name, method, line = mapping.classes[frame.class_name].frame(frame.method, frame.line)
    return Frame(class_name, method, frame.file, line)


def _clear_name(mapping: Mapping, name: str) -> str:
    element = name.rstrip("[]")
    return mapping.classes[element].name + name[len(element) :] if element in mapping.classes else name


def _renamed_fields(
    fields: Fields, mapped: dict[int, MappedClass], found: dict[int, set[str]], misfits: set[int]
) -> Fields:
    """Notes the obfuscated names that it meets in `found`, and classes whose types disagree in `misfits`."""
    is_mapped = np.zeros(len(fields.starts) - 1, np.bool_)
    is_mapped[list(mapped)] = True
    rows = np.flatnonzero(is_mapped[fields.owners] & (fields.roles == Role.DECLARED))
    # One obfuscated name stands for many clear ones, so those get rows of their own.
    names, name_rows = fields.names.to_list(), fields.name_rows.copy()
    for row, owner, value_type in zip(
        rows.tolist(), fields.owners[rows].tolist(), fields.types[rows].tolist(), strict=True
    ):
        obfuscated = names[name_rows[row]]
        found[owner].add(obfuscated)
        if candidates := mapped[owner].fields.get(obfuscated):
            fitting = [each for each in candidates if _may_have_type(each, value_type)]
            if not fitting:
                misfits.add(owner)
            name_rows[row] = len(names)
            names.append((fitting or candidates)[0].name)
    return replace(fields, names=Names.of(names), name_rows=name_rows)


def _may_have_type(field: MappedField, value_type: int) -> bool:
    declared = PRIMITIVE_BY_NAME.get(field.type, ValueType.OBJECT)
    # R8 turns an enum into an int where it can.
    return declared == value_type or (declared is ValueType.OBJECT and value_type == ValueType.INT)
