"""ArtField: a heap object in Android 5, native memory since."""

from construct import Int32ul

from artdump_parsers.vm.members import HeapReference, struct_of
from artdump_parsers.vm.mirror import OBJECT

ART_FIELD_6 = struct_of(
    (HeapReference, "declaring_class_"), (Int32ul, "access_flags_ field_dex_idx_ offset_")
)
ART_FIELD_5 = OBJECT + ART_FIELD_6
