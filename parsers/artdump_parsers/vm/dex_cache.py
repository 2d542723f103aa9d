"""mirror::DexCache in each of its layouts."""

from construct import Int32ul

from artdump_parsers.vm.members import HeapReference, WidePointer, struct_of
from artdump_parsers.vm.mirror import OBJECT


def _lengths(arrays: str) -> str:
    return " ".join(f"num_{name}" for name in arrays.split())


_ARRAYS_5 = "resolved_fields_ resolved_methods_ resolved_types_ strings_"
_ARRAYS_8 = "resolved_fields_ resolved_method_types_ resolved_methods_ resolved_types_ strings_"
_CALL_SITES = "resolved_call_sites_"
_PRERESOLVED = "preresolved_strings_"

DEX_CACHE_5 = OBJECT + struct_of((HeapReference, f"dex_ location_ {_ARRAYS_5}"), (WidePointer, "dex_file_"))

DEX_CACHE_7 = OBJECT + struct_of(
    (HeapReference, "dex_ location_"), (WidePointer, f"dex_file_ {_ARRAYS_5}"), (Int32ul, _lengths(_ARRAYS_5))
)

# Here and in the next layout, the first length by name fills the gap ahead of the pointers.
DEX_CACHE_8 = OBJECT + struct_of(
    (HeapReference, "location_"),
    (Int32ul, _lengths(_CALL_SITES)),
    (WidePointer, f"dex_file_ {_CALL_SITES} {_ARRAYS_8}"),
    (Int32ul, _lengths(_ARRAYS_8)),
)

DEX_CACHE_10 = OBJECT + struct_of(
    (HeapReference, "location_"),
    (Int32ul, _lengths(_PRERESOLVED)),
    (WidePointer, f"dex_file_ {_PRERESOLVED} {_CALL_SITES} {_ARRAYS_8}"),
    (Int32ul, _lengths(f"{_CALL_SITES} {_ARRAYS_8}")),
)

DEX_CACHE_11 = OBJECT + struct_of(
    (HeapReference, "class_loader_ location_"),
    (WidePointer, f"dex_file_ {_PRERESOLVED} {_CALL_SITES} {_ARRAYS_8}"),
    (Int32ul, _lengths(f"{_PRERESOLVED} {_CALL_SITES} {_ARRAYS_8}")),
)

DEX_CACHE_14 = OBJECT + struct_of(
    (HeapReference, "class_loader_ location_"),
    (WidePointer, f"dex_file_ {_CALL_SITES}"),
    *((WidePointer, f"{name} {name}array_") for name in _ARRAYS_8.split()),
)
