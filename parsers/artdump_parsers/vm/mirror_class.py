"""mirror::Class in each of its layouts. Members are ordered as ART's class linker orders Java fields."""

from construct import Construct, Int16ul, Int32ul, Struct

from artdump_parsers.vm.members import HeapReference, WidePointer, struct_of
from artdump_parsers.vm.mirror import OBJECT

FLAGS_MEMBER = "class_flags_"


def _layout(*groups: tuple[Construct, str]) -> Struct:
    return OBJECT + struct_of(*groups)


_IDENTITY = "class_size_ clinit_thread_id_ dex_class_def_idx_ dex_type_idx_"
_REFERENCE_COUNTS = "num_reference_instance_fields_ num_reference_static_fields_"
_INSTANCE_SHAPE = "primitive_type_ reference_instance_offsets_"
_METHOD_OFFSETS = (Int16ul, "copied_methods_offset_ virtual_methods_offset_")

_WORDS_5 = (
    Int32ul,
    f"access_flags_ {_IDENTITY} {_REFERENCE_COUNTS} object_size_ {_INSTANCE_SHAPE}"
    " reference_static_offsets_ status_",
)
_LAST_REFERENCES_5 = "name_ sfields_ super_class_ verify_error_class_ virtual_methods_ vtable_"

CLASS_5_0 = _layout(
    (HeapReference, "class_loader_ component_type_ dex_cache_ direct_methods_ ifields_ iftable_ imtable_"),
    (HeapReference, _LAST_REFERENCES_5),
    _WORDS_5,
)

CLASS_5_1 = _layout(
    (HeapReference, "class_loader_ component_type_ dex_cache_ dex_cache_strings_ direct_methods_"),
    (HeapReference, f"ifields_ iftable_ {_LAST_REFERENCES_5}"),
    _WORDS_5,
)

# The access flags fill the gap ahead of the first 8-byte member.
_HEAD_2015 = (
    (HeapReference, "class_loader_ component_type_ dex_cache_ dex_cache_strings_ iftable_ name_"),
    (HeapReference, "super_class_ verify_error_class_ vtable_"),
    (Int32ul, "access_flags_"),
    (WidePointer, "direct_methods_ ifields_ sfields_ virtual_methods_"),
)
_WORDS_2015 = f"{_IDENTITY} {_REFERENCE_COUNTS} object_size_ {_INSTANCE_SHAPE} status_"

CLASS_6 = _layout(
    *_HEAD_2015,
    (Int32ul, f"{_IDENTITY} num_direct_methods_ num_instance_fields_ {_REFERENCE_COUNTS}"),
    (Int32ul, f"num_static_fields_ num_virtual_methods_ object_size_ {_INSTANCE_SHAPE} status_"),
)

# The parent of ART commit 52a7f5caeb, and that commit, which added the flags.
CLASS_BEFORE_FLAGS = _layout(*_HEAD_2015, (Int32ul, _WORDS_2015))
CLASS_WITH_FLAGS = _layout(*_HEAD_2015, (Int32ul, f"{FLAGS_MEMBER} {_WORDS_2015}"))

CLASS_7 = _layout(
    (HeapReference, "annotation_type_ class_loader_ component_type_ dex_cache_ iftable_ name_"),
    (HeapReference, "super_class_ verify_error_ vtable_"),
    (Int32ul, "access_flags_"),
    (WidePointer, "dex_cache_strings_ ifields_ methods_ sfields_"),
    (Int32ul, f"{FLAGS_MEMBER} {_WORDS_2015}"),
    _METHOD_OFFSETS,
)

_REFERENCES_8 = (
    HeapReference,
    "class_loader_ component_type_ dex_cache_ ext_data_ iftable_ name_ super_class_ vtable_",
)
_WORDS_8 = (
    Int32ul,
    f"access_flags_ {FLAGS_MEMBER} {_IDENTITY} {_REFERENCE_COUNTS} object_size_"
    f" object_size_alloc_fast_path_ {_INSTANCE_SHAPE} status_",
)

CLASS_8 = _layout(_REFERENCES_8, (WidePointer, "ifields_ methods_ sfields_"), _WORDS_8, _METHOD_OFFSETS)
CLASS_16 = _layout(_REFERENCES_8, (WidePointer, "fields_ methods_"), _WORDS_8, _METHOD_OFFSETS)
CLASS_16_QPR2 = _layout(_REFERENCES_8, (WidePointer, "fields_ methods_"), _WORDS_8)
