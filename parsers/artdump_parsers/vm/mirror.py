"""The heap objects whose layout is the same in many releases."""

from construct import Int32sl, Int32ul, Struct

from artdump_parsers.vm.members import HeapReference

CLASS_POINTER = "klass_"

OBJECT = Struct(CLASS_POINTER / HeapReference, "monitor_" / Int32ul)

ARRAY = OBJECT + Struct("length_" / Int32sl)

STRING_WITH_ARRAY = OBJECT + Struct(
    "array_" / HeapReference, "count_" / Int32sl, "hash_code_" / Int32ul, "offset_" / Int32sl
)

STRING_INLINE = OBJECT + Struct("count_" / Int32sl, "hash_code_" / Int32ul)

REFERENCE = OBJECT + Struct(
    "pending_next_" / HeapReference,
    "queue_" / HeapReference,
    "queue_next_" / HeapReference,
    "referent_" / HeapReference,
)
