"""Objects as a person reads them: a string's or a builder's text, a box's value, an enum's name."""

from typing import Any

import numpy as np

from artdump.heap.decoding import LATIN_1, UTF_16_BE, UTF_16_LE, decoded
from artdump.heap.model import HeapModel
from artdump.heap.values import Values, as_numbers
from artdump_parsers.compute.columns import UNKNOWN, Integers
from artdump_parsers.model.value_types import ValueType

BUILDER = "java.lang.AbstractStringBuilder"
ENUM = "java.lang.Enum"
_BOXES = [
    f"java.lang.{each}"
    for each in ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"]
]
_BOXES += [f"java.util.concurrent.atomic.Atomic{each}" for each in ("Boolean", "Integer", "Long")]


def as_text(numbers: np.ndarray, value_type: int) -> Any:
    if value_type == ValueType.BOOLEAN:
        return np.where(numbers != 0, "true", "false")
    return (
        list(map(ascii, map(chr, numbers.tolist()))) if value_type == ValueType.CHAR else numbers.astype(str)
    )


def readable(heap: HeapModel, values: Values, objects: Integers, most_bytes: int) -> np.ndarray:
    """A text or None for each. A byte array's is the hex of its first `most_bytes`."""
    texts = np.array(values.texts(objects), object)
    if len(rows := np.flatnonzero(values.is_instance(objects, ENUM))):
        texts[rows] = values.texts(values.references(objects[rows], ENUM, "name"))
    for name in _BOXES if values.is_instance(objects, *_BOXES).any() else ():
        bits, is_known = values.bits(objects, name, "value")
        if is_known.any():
            value_type = heap.classes.fields.types[heap.classes.declared_fields(name, "value")[0]]
            texts[is_known] = as_text(
                as_numbers(bits[is_known], value_type), ValueType.BOOLEAN if "Boolean" in name else value_type
            )
    if len(rows := np.flatnonzero(values.is_instance(objects, BUILDER))):
        texts[rows] = _built_texts(heap, values, objects[rows])
    if most_bytes and len(rows := np.flatnonzero(values.is_instance(objects, "byte[]"))):
        data, starts, sizes, _, _ = heap.snapshot.contents.payloads(objects[rows])
        texts[rows] = [
            None
            if start == UNKNOWN
            else data[start : start + min(size, most_bytes)].tobytes().hex(" ") + " ..." * (size > most_bytes)
            for start, size in zip(starts.tolist(), sizes.tolist(), strict=True)
        ]
    return texts


def _built_texts(heap: HeapModel, values: Values, builders: Integers) -> list[str | None]:
    arrays, counts = values.references(builders, BUILDER, "value"), values.numbers(builders, BUILDER, "count")
    found = heap.snapshot.contents.payloads(np.maximum(arrays, 0))
    is_chars, is_wide = found.types == ValueType.CHAR, values.numbers(builders, BUILDER, "coder").values == 1
    sizes = np.clip(counts.values * (1 + (is_chars | is_wide)), 0, found.sizes)
    encodings = np.select([is_chars & found.big_endian, is_chars | is_wide], [UTF_16_BE, UTF_16_LE], LATIN_1)
    return decoded(
        found.data, np.where((arrays >= 0) & counts.is_known, found.starts, UNKNOWN), sizes, encodings
    )
