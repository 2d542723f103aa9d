"""The building blocks of the runtime's types. All are little-endian."""

from construct import FormatField

# Distinct objects, so that a member's kind can be told from its declaration.
HeapReference = FormatField("<", "L")
"""A compressed reference to a heap object: 4 bytes whatever the pointer size."""

WidePointer = FormatField("<", "Q")
"""A native pointer kept in a heap object: 8 bytes whatever the pointer size."""

REFERENCE_SIZE: int = HeapReference.sizeof()
OBJECT_ALIGNMENT = 8
POINTER_SIZES = (4, 8)
