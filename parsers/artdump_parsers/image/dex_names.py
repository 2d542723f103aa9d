"""Takes real names and field types from the dex files that an image was compiled from."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from artdump_parsers.compute.columns import Bools, Longs
from artdump_parsers.dex.library import DexFile, DexLibrary
from artdump_parsers.errors import InputError
from artdump_parsers.image.class_objects import ClassObjects
from artdump_parsers.image.dex_caches import DexCaches
from artdump_parsers.image.field_arrays import FieldRecords
from artdump_parsers.image.field_names import DeclaredFields
from artdump_parsers.limits import LimitError
from artdump_parsers.model.value_types import ValueType, width_table
from artdump_parsers.notices import Notice, loss, warning
from artdump_parsers.vm.members import REFERENCE_SIZE


@dataclass(frozen=True)
class DexNames:
    classes: dict[int, str] = field(default_factory=dict)
    """By row."""
    fields: list[DeclaredFields] = field(default_factory=list)
    statics: list[DeclaredFields] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def read_dex_names(
    library: DexLibrary, classes: ClassObjects, caches: DexCaches, fields: FieldRecords, statics: FieldRecords
) -> DexNames:
    """A damaged dex file costs its own names, and nothing else."""
    names, found_any = DexNames(), False
    for cache, location in enumerate(caches.locations):
        try:
            dex = library.find(location) if location else None
            if dex is None:
                continue
            if not _add_names(names, dex, classes, caches.of_classes == cache, fields, statics):
                cause = f"the dex file for {location} is of another build, so its names are not used"
                names.notices.append(warning("wrong_dex", cause))
            names.notices.extend(dex.losses)
        except LimitError:
            raise
        except InputError as error:
            names.notices.append(
                loss("file_left_out", f"the names in {PurePath(error.path).name} are not used: {error.cause}")
            )
        found_any = True
    if not found_any:
        cause = "--dex holds none of the dex files that these images were compiled from"
        names.notices.append(warning("wrong_dex", cause))
    return replace(names, notices=list(dict.fromkeys(names.notices)))


def _add_names(
    names: DexNames, dex: DexFile, classes: ClassObjects, is_from_it: Bools, *tables: FieldRecords
) -> bool:
    """All or none of them. False if the file does not fit the classes."""
    rows = np.flatnonzero(is_from_it)
    definitions, type_indexes = (
        classes.member(name)[rows] for name in ("dex_class_def_idx_", "dex_type_idx_")
    )
    selections = [(each, np.flatnonzero(is_from_it[each.owners])) for each in tables]
    if not _defines(dex, definitions, type_indexes) or not all(_declares(dex, *each) for each in selections):
        return False
    class_names = dex.type_names(type_indexes)
    fields, statics = (_declared(dex, *selection) for selection in selections)
    names.classes.update(zip(rows.tolist(), class_names, strict=True))
    names.fields.append(fields)
    names.statics.append(statics)
    return True


def _declared(dex: DexFile, records: FieldRecords, rows: Longs) -> DeclaredFields:
    indexes = records.dex_indexes[rows]
    return DeclaredFields(rows, dex.field_names(indexes), dex.field_types(indexes))


def _defines(dex: DexFile, definitions: Longs, type_indexes: Longs) -> bool:
    if (definitions >= len(dex.class_def_types)).any() or (type_indexes >= dex.type_count).any():
        return False
    return bool((dex.class_def_types[definitions] == type_indexes).all())


def _declares(dex: DexFile, records: FieldRecords, rows: Longs) -> bool:
    indexes = records.dex_indexes[rows]
    if (indexes >= dex.field_count).any():
        return False
    types = dex.field_types(indexes)
    widths = width_table(REFERENCE_SIZE)[types]
    fits = (widths > 0) & (widths <= records.widths[rows])
    return bool((fits & ((types == ValueType.OBJECT) == records.is_reference[rows])).all())
