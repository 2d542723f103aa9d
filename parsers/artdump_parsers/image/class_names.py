"""Names every class: really where the image or a dex file can, and otherwise by a stable identity."""

import numpy as np

from artdump_parsers.compute.columns import NULL, Bools
from artdump_parsers.image.class_objects import ClassObjects
from artdump_parsers.image.dex_caches import DexCaches
from artdump_parsers.image.strings import read_names
from artdump_parsers.model.classes import ClassNames
from artdump_parsers.model.descriptors import source_name
from artdump_parsers.model.made_up_names import name_by_address, name_by_number

_MOST_DIMENSIONS = 255


def stored_names(classes: ClassObjects) -> dict[int, str]:
    """By row, as `Class.getName` gives them. From Android 10, few classes have one."""
    strings = classes.memory.find(classes.member("name_"))
    rows = np.flatnonzero(strings >= 0)
    names = dict(zip(rows.tolist(), read_names(classes.memory, strings[rows]), strict=True))
    # An array's name tells its element's, whose own string may be in an absent file.
    for array in rows[classes.components[rows] >= 0].tolist():
        if names[array].startswith("[L"):
            names.setdefault(int(classes.components[array]), names[array][2:-1])
    return names


def name_classes(classes: ClassObjects, caches: DexCaches, known: dict[int, str]) -> tuple[ClassNames, Bools]:
    """The names, and which of them are made up. `known` has the real names that there are, by row."""
    labels, present = caches.labels(), len(classes.objects)
    identities = zip(caches.of_classes.tolist(), classes.member("dex_type_idx_").tolist(), strict=True)
    names = ClassNames(name_by_number(labels[cache], type_index) for cache, type_index in identities)
    names += [name_by_address(address) for address in classes.ids[present:].tolist()]
    for row, name in known.items():
        names[row] = name
    is_unnamed = np.ones(len(names), np.bool_)
    is_unnamed[list(known)] = False

    components, component_ids = classes.components, classes.member("component_type_")
    pending = np.flatnonzero(components != NULL)
    is_done = np.append(components == NULL, True)
    for _ in range(_MOST_DIMENSIONS):
        elements = np.where(components[pending] >= 0, components[pending], len(classes))
        is_ready = is_done[elements]
        for row, element in zip(pending[is_ready].tolist(), elements[is_ready].tolist(), strict=True):
            if element < present or element in known:
                names[row], is_unnamed[row] = f"{names[element]}[]", is_unnamed[element]
            else:
                stored = source_name(known.get(row, ""))
                names[row], is_unnamed[row] = stored or f"{name_by_address(component_ids[row])}[]", not stored
        is_done[pending[is_ready]] = True
        if not len(pending := pending[~is_ready]):
            break
    classes.require(is_done, f"is an array of more than {_MOST_DIMENSIONS} dimensions")
    return names, is_unnamed
