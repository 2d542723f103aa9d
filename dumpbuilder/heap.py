"""A heap under construction: classes, objects and roots, in no file format."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from dumpbuilder.addresses import Addresses
from dumpbuilder.core_classes import CoreClass, core_classes, loader_classes
from dumpbuilder.dialect import Dialect
from dumpbuilder.flags import flags_of, kind_of
from dumpbuilder.layout import PRIMITIVES, WIDTHS
from dumpbuilder.objects import (
    HeapObject,
    Instance,
    JavaClass,
    ObjectArray,
    PrimitiveArray,
    Reference,
    Root,
    Slots,
    String,
    Value,
)

ROOT_KINDS = (
    "unknown",
    "jni_global",
    "jni_local",
    "java_frame",
    "native_stack",
    "sticky_class",
    "thread_block",
    "monitor_used",
    "thread_object",
    "interned_string",
    "finalizing",
    "debugger",
    "reference_cleanup",
    "vm_internal",
    "jni_monitor",
    "unreachable",
)
"""The last is Android's label for garbage, which is written like a root."""

_Placed = TypeVar("_Placed", bound=HeapObject)


class Heap:
    """Every method that makes an object takes its `space`, and an `id` to use in place of the next address.

    Where `define`, `new` and `array` take a value, a `str` stands for a new string in the same space.
    """

    def __init__(
        self,
        android: str = "14",
        *,
        pointer_size: int = 8,
        id_size: int | None = None,
        boot_space: str = "image",
    ) -> None:
        self.dialect = Dialect(android, pointer_size)
        self.id_size = id_size or (8 if self.dialect.is_jvm else 4)
        self.boot_space = self.dialect.nearest_space(boot_space)
        self.addresses = Addresses(self.dialect, self.id_size)
        self.objects: list[HeapObject] = []
        """Everything made so far, in order, classes included."""
        self.classes: dict[str, JavaClass] = {}
        """Of classes that share a name, the first."""
        self._by_loader: dict[tuple[Instance | None, str], JavaClass] = {}
        self._roots: list[Root] = []
        self._class_roots: list[Root] = []
        self._boot()

    def define(
        self,
        name: str,
        fields: Mapping[str, str] | None = None,
        statics: Mapping[str, Value | str | tuple[str, Value]] | None = None,
        *,
        extends: JavaClass | str | None = None,
        loader: Instance | None = None,
        space: str = "app",
        interface: bool = False,
        abstract: bool = False,
        final: bool = False,
        virtual_methods: int = 0,
        stored_flags: int | None = None,
        rooted: bool = True,
        id: int | None = None,
    ) -> JavaClass:
        """A static is a reference, or a (type, value) pair. `rooted=False` withholds the runtime's root."""
        typed = {key: s if isinstance(s, tuple) else ("object", s) for key, s in (statics or {}).items()}
        static_types = {key: type_name for key, (type_name, _) in typed.items()}
        if unknown := {*(fields or {}).values(), *static_types.values()} - WIDTHS.keys():
            raise ValueError(f"unknown types {sorted(unknown)}; choose from {', '.join(WIDTHS)}")
        cls = JavaClass(
            dialect=self.dialect,
            name=name,
            superclass=self.class_named(extends or "java.lang.Object"),
            fields=dict(fields or {}),
            statics=Slots(static_types),
            loader=loader,
            interface=interface,
            abstract=abstract,
            final=final,
            virtual_methods=virtual_methods,
        )
        self._link(cls, space, id, rooted)
        if stored_flags is not None:
            cls.stored_flags = stored_flags
        for key, (_, value) in typed.items():
            cls.statics[key] = self._value(value, space)
        return cls

    def class_named(self, name: JavaClass | str) -> JavaClass:
        """An array class is made on first use."""
        if isinstance(name, JavaClass):
            return name
        if name.endswith("[]"):
            return self.array_class(name.removesuffix("[]"))
        return self.classes[name]

    def array_class(self, component: JavaClass | str) -> JavaClass:
        element = self.class_named(component)
        name = f"{element.name}[]"
        if known := self._by_loader.get((element.loader, name)):
            return known
        cls = JavaClass(
            dialect=self.dialect,
            name=name,
            superclass=self.classes["java.lang.Object"],
            loader=element.loader,
            component=element,
            final=True,
        )
        return self._link(cls, element.space)

    def new(
        self, cls: JavaClass | str, /, *, space: str = "app", id: int | None = None, **values: Value | str
    ) -> Instance:
        """Fields that are not given are null or zero. Set one named `space` or `id` by indexing."""
        instance = self._place(Instance(self.class_named(cls)), space, id)
        for name, value in values.items():
            instance[name] = self._value(value, space)
        return instance

    def string(self, text: str, *, space: str = "app", id: int | None = None) -> String:
        """Before Android 6 and on HotSpot this makes two objects: the array is the string's `value`."""
        string = self._place(String(self.classes["java.lang.String"], text), space, id)
        if self.dialect.is_jvm:
            wide = any(ord(character) > 0xFF for character in text)
            data = text.encode("utf-16-le", "surrogatepass") if wide else text.encode("latin-1")
            string["coder"] = int(wide)
            string["value"] = self.array("byte", data, space=space)
            return string
        string["count"] = string.length
        if not self.dialect.inline_strings:
            string["value"] = self.array("char", string.utf16, space=space)
        return string

    def array(
        self,
        element_type: JavaClass | str,
        contents: int | bytes | Sequence[Value | str],
        *,
        space: str = "app",
        id: int | None = None,
    ) -> ObjectArray | PrimitiveArray:
        """`contents` is a length, the elements, or the big-endian bytes of primitive elements."""
        element = self.class_named(element_type)
        if element.primitive:
            data = _primitive_data(element.name, contents)
            return self._place(PrimitiveArray(self.array_class(element), element.name, data), space, id)
        return self.object_array(element, contents, space=space, id=id)

    def object_array(
        self,
        element_type: JavaClass | str,
        contents: int | Sequence[Value | str],
        *,
        space: str = "app",
        id: int | None = None,
    ) -> ObjectArray:
        given = [None] * contents if isinstance(contents, int) else contents
        elements = [self._value(element, space) for element in given]
        return self._place(ObjectArray(self.array_class(element_type), elements), space, id)

    def loader(self, *, parent: Reference = None, space: str = "app", id: int | None = None) -> Instance:
        """An application's class loader. Nothing holds it yet, except the classes that it will define."""
        classes = [self.classes.get(c.name) or self._define_core(c) for c in loader_classes(self.dialect)]
        return self.new(classes[-1], parent=parent, space=space, id=id)

    def dex_cache(
        self, holds: Iterable[HeapObject | int] = (), *, space: str = "app", id: int | None = None
    ) -> Instance:
        """`holds` are its resolved strings and types."""
        cache = self.new("java.lang.DexCache", space=space, id=id)
        if self.dialect.since("7.0"):
            cache.natively_held.extend(holds)
        else:
            cache["strings"] = self.object_array("java.lang.Object", list(holds), space=space)
        return cache

    def root(
        self, target: Reference, kind: str = "jni_global", *, thread: int = 1, frame: int | None = None
    ) -> None:
        if kind not in ROOT_KINDS:
            raise ValueError(f"unknown root kind {kind!r}; choose from {', '.join(ROOT_KINDS)}")
        self._roots.append(Root(target, kind, thread, frame))

    @property
    def roots(self) -> list[Root]:
        """Those asked for, then those that the runtime gives to classes."""
        return self._roots + self._class_roots

    def _boot(self) -> None:
        self._link(JavaClass(dialect=self.dialect, name="java.lang.Object"), self.boot_space)
        for core in core_classes(self.dialect):
            self._define_core(core)
        for cls in self.objects:
            cls.cls = self.classes["java.lang.Class"]
        for name in (*PRIMITIVES, "void"):
            self._link(
                JavaClass(dialect=self.dialect, name=name, primitive=True, final=True), self.boot_space
            )
        for name in (*PRIMITIVES, "java.lang.Object"):
            self.array_class(name)

    def _define_core(self, core: CoreClass) -> JavaClass:
        return self.define(
            core.name,
            core.fields,
            {name: None if kind == "object" else (kind, 0) for name, kind in core.statics.items()},
            extends=core.extends,
            space=self.boot_space,
            abstract=core.abstract,
            final=core.final,
            virtual_methods=core.virtual_methods,
        )

    def _link(self, cls: JavaClass, space: str, id: int | None = None, rooted: bool = True) -> JavaClass:
        if (cls.loader, cls.name) in self._by_loader:
            raise ValueError(f"{cls.name} is already defined by this loader")
        self._by_loader[cls.loader, cls.name] = cls
        self.classes.setdefault(cls.name, cls)
        cls.cls = self.classes.get("java.lang.Class", cls)
        cls.kind = kind_of(cls)
        cls.flags = cls.stored_flags = flags_of(cls)
        self._place(cls, space, id)
        if rooted:
            self._keep_alive(cls)
        return cls

    def _keep_alive(self, cls: JavaClass) -> None:
        if self.dialect.is_jvm and cls.component:
            return  # HotSpot's dumps show nothing that holds an array class.
        if cls.loader and self.dialect.is_jvm:
            self._list_in_hotspot_loader(cls, cls.loader)
        elif cls.loader and self.dialect.since("2015-before"):
            cls.loader.natively_held.append(cls)
        else:
            is_mirror_only = self.dialect.is_jvm and cls.primitive
            self._class_roots.append(Root(cls, "jni_global" if is_mirror_only else "sticky_class"))

    def _list_in_hotspot_loader(self, cls: JavaClass, loader: Instance) -> None:
        """The real `classes` is a list. A bare array stands in for it, to leave java.util to the caller."""
        table = loader["classes"]
        if not isinstance(table, ObjectArray) or None not in table.elements:
            listed = table.elements if isinstance(table, ObjectArray) else []
            table = self.object_array("java.lang.Object", listed + [None] * max(len(listed), 10))
            loader["classes"] = table
        table[table.elements.index(None)] = cls

    def _place(self, new: _Placed, space: str, id: int | None) -> _Placed:
        new.space = self.dialect.nearest_space(space)
        if id is None:
            pointer_free = isinstance(new, PrimitiveArray | String)
            new.id = self.addresses.allocate(new.space, new.size, pointer_free=pointer_free)
        else:
            new.id = self.addresses.claim(id, new.size)
        self.objects.append(new)
        return new

    def _value(self, value: Value | str, space: str) -> Value:
        return self.string(value, space=space) if isinstance(value, str) else value


def _primitive_data(element_type: str, contents: int | bytes | Sequence[Value | str]) -> bytes:
    width = WIDTHS[element_type]
    if isinstance(contents, int):
        return bytes(contents * width)
    if isinstance(contents, bytes):
        return contents
    if element_type in ("float", "double"):
        return np.array(contents, f">f{width}").tobytes()
    # Wrapping lets a caller write 0xFF for a byte as well as -1.
    return bytes((np.array(contents, object) % (1 << 8 * width)).astype(f">u{width}"))
