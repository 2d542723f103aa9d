"""The classes that every heap starts with, as each runtime declares them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from artdump_parsers.vm.members import HeapReference
from dumpbuilder.dialect import Dialect

_REFERENCE = "java.lang.ref.Reference"

_JAVA_SPELLINGS = {
    "ifields_": "iFields",
    "sfields_": "sFields",
    "iftable_": "ifTable",
    "imtable_": "imTable",
    "dex_class_def_idx_": "dexClassDefIndex",
    "dex_type_idx_": "dexTypeIndex",
}


class CoreClass(NamedTuple):
    name: str
    fields: Mapping[str, str] = {}
    statics: Mapping[str, str] = {}
    extends: str = "java.lang.Object"
    abstract: bool = False
    final: bool = False
    virtual_methods: int = 0


def typed(**names_by_type: str) -> dict[str, str]:
    """`typed(object="next prev", int="size")` declares three fields."""
    return {name: type_name for type_name, names in names_by_type.items() for name in names.split()}


def core_classes(dialect: Dialect) -> Iterator[CoreClass]:
    """Those below Object, each after its superclass. Vtable lengths are Android 16's."""
    serializable = typed(long="serialVersionUID")
    yield CoreClass("java.lang.Class", _class_fields(dialect), serializable, final=True, virtual_methods=83)
    string_statics = typed(object="CASE_INSENSITIVE_ORDER") | serializable
    yield CoreClass(
        "java.lang.String", _string_fields(dialect), string_statics, final=True, virtual_methods=70
    )
    yield CoreClass("java.lang.ClassLoader", _loader_fields(dialect), abstract=True, virtual_methods=32)
    if dialect.is_art:
        yield CoreClass("java.lang.DexCache", _dex_cache_fields(dialect), final=True)
    yield from _reference_classes(dialect)


def loader_classes(dialect: Dialect) -> list[CoreClass]:
    """The class of an application's loader, after its superclasses below ClassLoader."""
    if dialect.is_jvm:
        return [CoreClass("java.net.URLClassLoader", typed(object="ucp"), extends="java.lang.ClassLoader")]
    base = "dalvik.system.BaseDexClassLoader"
    return [
        CoreClass(base, typed(object="pathList"), extends="java.lang.ClassLoader", virtual_methods=5),
        CoreClass("dalvik.system.PathClassLoader", extends=base),
    ]


def _reference_classes(dialect: Dialect) -> Iterator[CoreClass]:
    links = "referent queue next discovered" if dialect.is_jvm else "pendingNext queue queueNext referent"
    switches = typed(boolean="disableIntrinsic slowPathEnabled") if dialect.is_art else {}
    yield CoreClass(_REFERENCE, typed(object=links), switches, abstract=True, virtual_methods=6)
    if dialect.is_jvm or dialect.since("7.0"):
        yield CoreClass(
            "java.lang.ref.SoftReference", typed(long="timestamp"), typed(long="clock"), _REFERENCE
        )
    else:
        yield CoreClass("java.lang.ref.SoftReference", extends=_REFERENCE)
    yield CoreClass("java.lang.ref.WeakReference", extends=_REFERENCE)
    yield CoreClass("java.lang.ref.PhantomReference", extends=_REFERENCE)
    if dialect.is_jvm:
        base = "java.lang.ref.FinalReference"
        yield CoreClass(base, extends=_REFERENCE)
        name, fields, statics = "java.lang.ref.Finalizer", "next prev", "queue unfinalized lock"
    else:
        base = _REFERENCE
        name, fields, statics = "java.lang.ref.FinalizerReference", "next prev zombie", "LIST_LOCK head queue"
    yield CoreClass(name, typed(object=fields), typed(object=statics), base, final=True)


def _class_fields(dialect: Dialect) -> dict[str, str]:
    if dialect.is_jvm:
        return typed(object="name module classLoader componentType", int="classRedefinedCount")
    if dialect.is_dalvik:
        return typed(object="name", boolean="dexIndicesInitialized", int="dexClassDefIndex dexTypeIndex")
    fields = {}
    for member in dialect.release.class_struct.subcons:
        if member.name not in ("klass_", "monitor_"):
            first, *rest = member.name.split("_")
            name = _JAVA_SPELLINGS.get(member.name, first + "".join(word.title() for word in rest))
            primitive = {2: "short", 4: "int", 8: "long"}[member.sizeof()]
            fields[name] = "object" if member.subcon is HeapReference else primitive
    return fields


def _string_fields(dialect: Dialect) -> dict[str, str]:
    if dialect.is_jvm:
        return typed(object="value", byte="coder", int="hash", boolean="hashIsZero")
    if not dialect.inline_strings:
        return typed(object="value", int="count hashCode offset")
    return typed(int="count hash" if dialect.since("7.0") else "count hashCode")


def _loader_fields(dialect: Dialect) -> dict[str, str]:
    if dialect.is_jvm:
        return typed(object="parent name classes packages")
    fields = typed(object="packages parent proxyCache" if dialect.is_art else "packages parent")
    if dialect.since("2015-before"):
        fields |= typed(long="classTable")
    if dialect.since("7.0"):
        fields |= typed(long="allocator")
    if dialect.since("15"):
        fields |= typed(object="name")
    return fields


def _dex_cache_fields(dialect: Dialect) -> dict[str, str]:
    arrays = ["resolvedFields", "resolvedMethods", "resolvedTypes", "strings"]
    if not dialect.since("7.0"):
        return typed(object=f"dex location {' '.join(arrays)}", long="dexFile")
    references = "location"
    if dialect.since("11"):
        references = "classLoader location"
    elif not dialect.since("8.0"):
        references = "dex location"
    fields = typed(object=references, long="dexFile")
    if dialect.since("8.0"):
        arrays.append("resolvedMethodTypes")
    if dialect.since("14"):
        pointers = ["resolvedCallSites", *arrays, *(f"{array}Array" for array in arrays)]
        return fields | dict.fromkeys(pointers, "long")
    if dialect.since("8.0"):
        arrays.append("resolvedCallSites")
    if dialect.since("10"):
        arrays.append("preResolvedStrings")
    return fields | dict.fromkeys(arrays, "long") | {f"num{a[0].upper()}{a[1:]}": "int" for a in arrays}
