"""ArtMethod: a heap object in Android 5, native memory since. It alone depends on the pointer size."""

from dataclasses import dataclass

from construct import Int16ul, Int32ul, Padding, Struct

from artdump_parsers.vm.members import HeapReference, NativePointer, WidePointer, struct_of
from artdump_parsers.vm.mirror import OBJECT


@dataclass(frozen=True)
class MethodLayout:
    head: Struct
    pointers: str = ""
    """The members of `ptr_sized_fields_`, which follows the head, aligned to the pointer size."""

    def struct(self, pointer_size: int) -> Struct:
        gap = -self.head.sizeof() % pointer_size
        padding = Struct(Padding(gap)) if gap else Struct()
        return self.head + padding + struct_of((NativePointer[pointer_size], self.pointers))


_DECLARER = (HeapReference, "declaring_class_")
_DEX_CACHE_ARRAYS = "dex_cache_resolved_methods_ dex_cache_resolved_types_"
_WORDS_5 = (Int32ul, "access_flags_ dex_code_item_offset_ dex_method_index_ method_index_")
_INTERPRETER = "entry_point_from_interpreter_"
_JNI = "entry_point_from_jni_"
_CODE = "entry_point_from_quick_compiled_code_"
# From Android 10 an abstract method keeps `imt_index_` in the place of `hotness_count_`.
_HALF_WORDS = (Int16ul, "method_index_ hotness_count_")

_HEAD_6 = struct_of(_DECLARER, (HeapReference, _DEX_CACHE_ARRAYS), _WORDS_5)
_HEAD_7 = struct_of(
    _DECLARER, (Int32ul, "access_flags_ dex_code_item_offset_ dex_method_index_"), _HALF_WORDS
)
_HEAD_12 = struct_of(_DECLARER, (Int32ul, "access_flags_ dex_method_index_"), _HALF_WORDS)

# Both as shipped, without the entry point of the optional portable compiler.
ART_METHOD_5_0 = MethodLayout(
    OBJECT
    + struct_of(
        _DECLARER,
        (HeapReference, f"{_DEX_CACHE_ARRAYS} dex_cache_strings_"),
        (WidePointer, f"{_INTERPRETER} {_JNI} {_CODE} gc_map_"),
        _WORDS_5,
    )
)
ART_METHOD_5_1 = MethodLayout(OBJECT + _HEAD_6, f"{_INTERPRETER} {_JNI} {_CODE}")

ART_METHOD_6 = MethodLayout(_HEAD_6, f"{_INTERPRETER} {_JNI} {_CODE}")
ART_METHOD_2015 = MethodLayout(_HEAD_6, f"{_JNI} {_CODE}")
ART_METHOD_7 = MethodLayout(_HEAD_7, f"{_DEX_CACHE_ARRAYS} {_JNI} {_CODE}")
ART_METHOD_8 = MethodLayout(_HEAD_7, f"dex_cache_resolved_methods_ data_ {_CODE}")
ART_METHOD_9 = MethodLayout(_HEAD_7, f"data_ {_CODE}")
ART_METHOD_12 = MethodLayout(_HEAD_12, f"data_ {_CODE}")
