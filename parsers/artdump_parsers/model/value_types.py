"""Java's value types."""

from enum import IntEnum

import numpy as np

from artdump_parsers.compute.columns import Longs


class ValueType(IntEnum):
    """The type of a field or an array element. The numbers are HPROF's."""

    OBJECT = 2
    BOOLEAN = 4
    CHAR = 5
    FLOAT = 6
    DOUBLE = 7
    BYTE = 8
    SHORT = 9
    INT = 10
    LONG = 11

    @property
    def java_name(self) -> str:
        return self.name.lower()


PRIMITIVE_WIDTHS = {
    ValueType.BOOLEAN: 1,
    ValueType.BYTE: 1,
    ValueType.CHAR: 2,
    ValueType.SHORT: 2,
    ValueType.FLOAT: 4,
    ValueType.INT: 4,
    ValueType.DOUBLE: 8,
    ValueType.LONG: 8,
}

PRIMITIVE_BY_NAME = {value_type.java_name: value_type for value_type in PRIMITIVE_WIDTHS}

PRIMITIVE_CLASS_NAMES = frozenset({*PRIMITIVE_BY_NAME, "void"})


def width_table(reference_width: int) -> Longs:
    """Bytes per value, indexed by any type byte; 0 where the byte is no type."""
    widths = np.zeros(256, np.int64)
    widths[list(PRIMITIVE_WIDTHS)] = list(PRIMITIVE_WIDTHS.values())
    widths[ValueType.OBJECT] = reference_width
    return widths
