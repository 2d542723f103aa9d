"""What a graph shows of the runtime that wrote it. ART updates apart from Android, so only data counts."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import UNKNOWN, Bools, Ids
from artdump_parsers.model.classes import Classes, StatedKind
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.records import REGISTRY_SIZE
from artdump_parsers.perfetto.schema import BYTES_PER_ID
from artdump_parsers.vm.class_size import OBJECT_VTABLE_LENGTH, ClassGeometry
from artdump_parsers.vm.members import OBJECT_ALIGNMENT, POINTER_SIZES, REFERENCE_SIZE
from artdump_parsers.vm.releases import RELEASES, Release, releases_between


class Dialect(NamedTuple):
    releases: tuple[Release, ...]
    pointer_size: int | None


def addresses(graph: Graph) -> Ids:
    ids = graph.index.ids
    # Divided addresses would not all be multiples of the alignment.
    is_undivided = not graph.has_rich_types and not (ids % OBJECT_ALIGNMENT).any()
    return ids if is_undivided or int(ids[-1]) * BYTES_PER_ID >= 2**63 else ids * np.uint64(BYTES_PER_ID)


def read_dialect(graph: Graph, classes: Classes, kinds: np.ndarray) -> Dialect:
    """A primitive class is a bare mirror::Class, and an array class adds only Object's vtable."""
    sizes = classes.stored.class_sizes
    bare, of_arrays = (
        set(sizes[each].tolist()) - {UNKNOWN} for each in (classes.is_primitive, classes.is_array)
    )
    writers = releases_between("12") if graph.has_rich_types else [RELEASES["11"]]
    if graph.has_rich_types and of_arrays:
        # ART states a kind only for flag words that it expects, and scheme B gave arrays more bits.
        states_arrays = (kinds[classes.is_array] != StatedKind.UNKNOWN).any()
        writers = [each for each in writers if (each.flag_scheme == "A") == states_arrays]
    if REGISTRY_SIZE in graph.records.values:
        writers = [each for each in writers if each.name != "12"]
    releases = tuple(each for each in writers if each.sizeof("mirror::Class") in bare)
    fitting = [
        size for size in POINTER_SIZES if releases and _least_with_vtable(releases[0], size) in of_arrays
    ]
    return Dialect(releases, fitting[0] if len(fitting) == 1 else None)


def too_small_for_vtable(classes: Classes, dialect: Dialect) -> Bools:
    if not dialect.releases:
        return np.zeros(len(classes), np.bool_)
    least = _least_with_vtable(dialect.releases[0], dialect.pointer_size or min(POINTER_SIZES))
    sizes = classes.stored.class_sizes
    too_small: Bools = sizes < least + REFERENCE_SIZE * np.diff(classes.statics.starts)
    return too_small & np.not_equal(sizes, UNKNOWN)


def _least_with_vtable(release: Release, pointer_size: int) -> int:
    geometry = ClassGeometry(release, pointer_size)
    return geometry.vtable_offset + OBJECT_VTABLE_LENGTH * geometry.vtable_entry_size
