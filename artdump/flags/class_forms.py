"""What a class object may look like, given what the input shows of it.

Beyond its statics, a class's padding depends only on whether it embeds a vtable and on whether that
vtable's length is even or odd. So each class has one of three forms, and an input rules some out.
A heap graph hides the primitive statics too, so there each form comes with each shape that those may have.
"""

import numpy as np

from artdump.heap.model import HeapModel
from artdump.heap.shapes import instantiable_by_access_flags
from artdump_parsers.compute.columns import UNKNOWN, Bools, Floats, Longs, round_up
from artdump_parsers.model.classes import OBJECT
from artdump_parsers.vm.class_size import (
    OBJECT_VTABLE_LENGTH,
    ClassGeometry,
    FieldCounts,
    overflow_bitmap_words,
)
from artdump_parsers.vm.members import OBJECT_ALIGNMENT

# One row a form: no vtable, an even one, an odd one.
_HAS_VTABLE = np.array([[False], [True], [True]])
_PARITY = np.array([[0], [0], [1]])

# The chance that a class without instances is instantiable, where the input has no access flags.
# These are the shares in real boot images of Android 7 to 16, rounded.
_INSTANTIABLE_IF_PERHAPS_INTERFACE = 0.45
_INSTANTIABLE_IF_EXTENDED = 0.33
_INSTANTIABLE_OTHERWISE = 0.95


# A row for each way in which primitive statics can meet the padding: how many have 8, 4, 2 and 1 bytes.
# Any others differ from one of these by a multiple of 8 bytes, in every layout.
_NARROW_STATICS = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 0, 2), (1, 0, 2)]
_HIDDEN_STATICS = np.array([(wide, *narrow) for wide in (0, 1) for narrow in _NARROW_STATICS])
# Their shares in real boot images of Android 11 to 16, rounded.
_HIDDEN_CHANCES = np.array([0.78, 0.092, 0.059, 0.006, 0.003, 0.041, 0.01, 0.007, 0.001, 0.001])


def sizes_by_form(heap: HeapModel, geometry: ClassGeometry) -> Longs:
    """Indexed by form, then class. A longer vtable of the same form adds a multiple of 8 to these."""
    shapes = heap.shapes
    if heap.classes.graph is None:
        return geometry.class_sizes(_HAS_VTABLE, _PARITY, shapes.statics, shapes.reference_extents)
    # Classes differ in so few ways that each is worked out once.
    words = overflow_bitmap_words(geometry.release, shapes.reference_extents)
    _, rows, which = np.unique(
        words << 32 | shapes.statics.references, return_index=True, return_inverse=True
    )
    statics = FieldCounts(shapes.statics.references[rows], *_HIDDEN_STATICS.T[:, :, None, None])
    sizes = geometry.class_sizes(_HAS_VTABLE, _PARITY, statics, shapes.reference_extents[rows])
    return sizes.reshape(-1, len(rows)).take(which, axis=1)


def _for_each_shape(heap: HeapModel, by_form: np.ndarray) -> np.ndarray:
    return by_form if heap.classes.graph is None else np.tile(by_form, (len(_HIDDEN_STATICS), 1))


def _fitting_with_hidden_statics(heap: HeapModel, geometry: ClassGeometry) -> Bools:
    classes, entry = heap.classes, geometry.vtable_entry_size
    has_vtable = _for_each_shape(heap, _HAS_VTABLE)
    has_statics = np.repeat(_HIDDEN_STATICS.any(axis=1), len(_HAS_VTABLE))[:, None]
    # What is missing from a whole word decides no padding.
    rest = round_up(classes.stored.class_sizes, 4) - round_up(sizes_by_form(heap, geometry), 4)
    least = has_vtable * (OBJECT_VTABLE_LENGTH - 1) * entry
    steps = np.where(has_statics, OBJECT_ALIGNMENT, 2 * entry)
    fits: Bools = (rest >= least) & (rest & (steps - 1) == 0) & (has_vtable | has_statics | (rest == 0))
    return fits & ~(has_statics & (classes.is_array | classes.is_primitive | classes.named(OBJECT)))


def forms_fitting_stored_size(heap: HeapModel, geometry: ClassGeometry) -> Bools:
    """Indexed by form, then class. None fits where no size is stored."""
    if heap.classes.graph is not None:
        return _fitting_with_hidden_statics(heap, geometry)
    rest = heap.classes.stored.class_sizes - sizes_by_form(heap, geometry)
    is_whole_pairs = (rest >= 0) & (rest % (2 * geometry.vtable_entry_size) == 0)
    instantiable, is_sure = instantiable_by_access_flags(heap.classes)
    fits: Bools = np.where(_HAS_VTABLE, is_whole_pairs, rest == 0) & (
        ~is_sure | (instantiable == _HAS_VTABLE)
    )
    return fits


def count_fitting_known_vtable(heap: HeapModel, geometry: ClassGeometry) -> int:
    lengths, shapes = known_vtable_lengths(heap), heap.shapes
    sizes = geometry.class_sizes(lengths != UNKNOWN, lengths, shapes.statics, shapes.reference_extents)
    return int(((lengths != UNKNOWN) & (sizes == heap.classes.stored.class_sizes)).sum())


def known_vtable_lengths(heap: HeapModel) -> Longs:
    classes = heap.classes
    stored = classes.stored.vtable_lengths
    has_only_objects_methods = classes.is_array | classes.named(OBJECT)
    return np.where((stored == UNKNOWN) & has_only_objects_methods, OBJECT_VTABLE_LENGTH, stored)


def form_chances(heap: HeapModel, stored_under: ClassGeometry | None) -> Floats:
    """Indexed by form, then class; 0 for a form that is ruled out, and each class's add up to 1.

    `stored_under` is the geometry that the stored class sizes come from, if there are any.
    """
    instantiable = _chance_of_being_instantiable(heap)
    chances = np.where(_HAS_VTABLE, instantiable / 2, 1 - instantiable)
    lengths = known_vtable_lengths(heap)
    evidence = [_for_each_shape(heap, (lengths == UNKNOWN) | (_HAS_VTABLE & (lengths % 2 == _PARITY)))]
    if heap.classes.graph is not None:
        chances = (_HIDDEN_CHANCES[:, None, None] * chances).reshape(-1, len(heap.classes))
    if stored_under is not None:
        evidence.insert(0, forms_fitting_stored_size(heap, stored_under))
    for allowed in evidence:
        # Evidence that would leave a class no form at all is set aside.
        narrowed = chances * allowed
        chances = np.where(narrowed.any(axis=0), narrowed, chances)
    normalised: Floats = chances / chances.sum(axis=0)
    return normalised


def _chance_of_being_instantiable(heap: HeapModel) -> Floats:
    classes = heap.classes
    instantiable, is_sure = instantiable_by_access_flags(classes)
    is_extended = np.zeros(len(classes), np.bool_)
    is_extended[classes.superclasses[classes.superclasses >= 0]] = True
    depths = classes.hierarchy.sum(np.ones(len(classes), np.int64))
    may_be_interface = (depths <= 2) & (np.diff(classes.fields.starts) == 0)
    has_instances = heap.census.objects.sum(axis=1) > 0
    return np.select(
        [is_sure, has_instances, is_extended, may_be_interface],
        [instantiable, 1.0, _INSTANTIABLE_IF_EXTENDED, _INSTANTIABLE_IF_PERHAPS_INTERFACE],
        _INSTANTIABLE_OTHERWISE,
    )
