"""mirror::ClassLoader in each of its layouts."""

from construct import Padding, Struct

from artdump_parsers.vm.members import REFERENCE_SIZE, HeapReference, WidePointer, struct_of
from artdump_parsers.vm.mirror import OBJECT

_REFERENCES = struct_of((HeapReference, "packages_ parent_ proxyCache_"))
_PADDING = Struct(Padding(REFERENCE_SIZE))
_POINTERS = struct_of((WidePointer, "allocator_ class_table_"))

CLASS_LOADER_5 = OBJECT + _REFERENCES
CLASS_LOADER_2015 = OBJECT + _REFERENCES + _PADDING + Struct("class_table_" / WidePointer)
CLASS_LOADER_7 = OBJECT + _REFERENCES + _PADDING + _POINTERS
# Since June 2023, so late updates of Android 14 have it too.
CLASS_LOADER_15 = OBJECT + Struct("name_" / HeapReference) + _REFERENCES + _POINTERS
