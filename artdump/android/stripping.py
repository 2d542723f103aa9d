"""What a sanitiser leaves: of a text its length, and of a primitive field nothing."""

from collections.abc import Sequence

import numpy as np

from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.compute.columns import UNKNOWN, Bools, Integers, Longs
from artdump_parsers.model.classes import STRING, THREAD
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.notices import warning

ZEROED = warning("contents_removed", "the dump's primitive fields were zeroed", "use the original dump")
_SAMPLED = 64
_COUNTED = (("java.util.ArrayList", "elementData"), ("java.util.HashMap", "table"))


def has_zeroed_fields(values: Values) -> bool:
    """Whether some lists and maps have elements, but none has a size and no thread a priority."""
    sizes = []
    for class_name, field in _COUNTED:
        objects = values.instances_of(class_name)[:_SAMPLED]
        arrays = values.references(objects, class_name, field).tolist()
        found = values.numbers(
            objects[[bool((values.elements(each) >= 0).any()) for each in arrays]], class_name, "size"
        )
        sizes += found.values[found.is_known].tolist()
    return (
        bool(sizes)
        and not any(sizes)
        and not values.numbers(values.instances_of(THREAD), THREAD, "priority").values.any()
    )


def is_blanked(text: str | None) -> bool:
    """Sanitisers fill a text with a character of the user's choice."""
    return text is None or (len(set(text)) == 1 and (len(text) > 2 or not text.isalnum()))


def can_compare(heap: HeapModel, values: Values, strings: Integers, others: Sequence[str]) -> Bools:
    """Whether it is known if each string is one of `others`. Its length is often enough to tell it is not."""
    is_legible = np.array([text == "" or not is_blanked(text) for text in values.texts(strings)], np.bool_)
    lengths = _lengths(heap, values, strings)
    theirs = [len(each.encode("utf-16-le", "surrogatepass")) // 2 for each in others]
    can_tell: Bools = is_legible | ((lengths != UNKNOWN) & ~np.isin(lengths, theirs))
    return can_tell


def _lengths(heap: HeapModel, values: Values, strings: Integers) -> Longs:
    found, is_wide = values.characters(strings)
    lengths = found.sizes // np.where(is_wide | (found.types == ValueType.CHAR), 2, 1)
    is_inline = heap.classes.slot_counts[heap.objects.classes[np.maximum(strings, 0)]] == 0
    has_array = (found.types != 0) & (is_inline | (values.references(strings, STRING, "value") >= 0))
    # Old strings may share an array, of which each uses a part.
    offsets, counts = (values.numbers(strings, STRING, name) for name in ("offset", "count"))
    lengths = np.where(
        has_array & values.is_instance(strings, STRING) & heap.origin.has_values, lengths, UNKNOWN
    )
    return np.where(offsets.is_known & counts.is_known, counts.values, lengths)
