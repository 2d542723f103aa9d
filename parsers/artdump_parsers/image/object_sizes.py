"""Reads the arrays' lengths, and checks that each object has the room that its class asks for."""

import numpy as np

from artdump_parsers.compute.columns import Counts, round_up
from artdump_parsers.image.class_objects import ClassObjects
from artdump_parsers.image.field_arrays import fixed_instance_sizes
from artdump_parsers.model.classes import NOT_AN_ARRAY
from artdump_parsers.model.value_types import width_table
from artdump_parsers.notices import Notice, warning
from artdump_parsers.vm.members import OBJECT_ALIGNMENT, REFERENCE_SIZE


def array_lengths(classes: ClassObjects) -> Counts:
    """For every object; 0 unless it is an array."""
    memory = classes.memory
    arrays = np.flatnonzero((classes.element_types != NOT_AN_ARRAY)[classes.of_objects])
    lengths = np.zeros(len(memory.sizes), np.uint32)
    lengths[arrays] = memory.member(arrays, "mirror::Array", "length_")
    return lengths


def check_sizes(classes: ClassObjects, lengths: Counts) -> list[Notice]:
    """Refuses an object that overlaps the next, and warns of those that leave room unused."""
    memory, of_objects = classes.memory, classes.of_objects
    widths = width_table(REFERENCE_SIZE)[classes.element_types]
    is_array = widths > 0
    fixed = classes.hierarchy.max(fixed_instance_sizes(classes))
    fixed[is_array] = classes.release.array_data_offset(widths[is_array])
    spare = memory.sizes - round_up(fixed[of_objects] + widths[of_objects] * lengths, OBJECT_ALIGNMENT)
    memory.require(spare >= 0, None, "overlaps the next")
    is_sized = is_array | (classes.padded(classes.member("object_size_"), 0) > 0)
    count = np.count_nonzero(is_sized[of_objects] & (spare > 0))
    cause = f"{count:,} objects take more room than their classes say; a file may be damaged"
    return [warning("oversized_objects", cause)] if count else []
