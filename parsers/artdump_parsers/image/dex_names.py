"""Takes real names and field types from the dex files that an image was compiled from."""

from dataclasses import dataclass, field

import numpy as np

from artdump_parsers.columns import Longs
from artdump_parsers.dex.library import DexFile, DexLibrary
from artdump_parsers.image.class_objects import ClassObjects
from artdump_parsers.image.dex_caches import DexCaches
from artdump_parsers.image.field_arrays import FieldRecords
from artdump_parsers.image.field_names import DeclaredFields
from artdump_parsers.value_types import ValueType, width_table
from artdump_parsers.vm.members import REFERENCE_SIZE


@dataclass(frozen=True)
class DexNames:
    classes: dict[int, str] = field(default_factory=dict)
    """By row."""
    fields: list[DeclaredFields] = field(default_factory=list)
    statics: list[DeclaredFields] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_dex_names(
    library: DexLibrary, classes: ClassObjects, caches: DexCaches, fields: FieldRecords, statics: FieldRecords
) -> DexNames:
    names, found_any = DexNames(), False
    definitions, type_indexes = classes.member("dex_class_def_idx_"), classes.member("dex_type_idx_")
    for cache, location in enumerate(caches.locations):
        dex = library.find(location) if location else None
        if dex is None:
            continue
        found_any = True
        is_from_it = caches.of_classes == cache
        rows = np.flatnonzero(is_from_it)
        selections = [(each, np.flatnonzero(is_from_it[each.owners])) for each in (fields, statics)]
        if not _defines(dex, definitions[rows], type_indexes[rows]) or not all(
            _declares(dex, *selection) for selection in selections
        ):
            names.warnings.append(
                f"the dex file for {location} is of another build, so its names are not used"
            )
            continue
        names.classes.update(zip(rows.tolist(), dex.type_names(type_indexes[rows]), strict=True))
        for declared, (records, selected) in zip((names.fields, names.statics), selections, strict=True):
            indexes = records.dex_indexes[selected]
            declared.append(DeclaredFields(selected, dex.field_names(indexes), dex.field_types(indexes)))
    if not found_any:
        names.warnings.append("--dex holds none of the dex files that these images were compiled from")
    return names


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
