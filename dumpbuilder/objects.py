"""The things in a built heap. They know their true sizes, and nothing of any file format."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from dumpbuilder import layout
from dumpbuilder.dialect import Dialect


def id_of(reference: Value) -> int:
    return reference.id if isinstance(reference, HeapObject) else int(reference or 0)


def checked(name: str, type_name: str, value: Value) -> Value:
    fits = {"object": (HeapObject, int, type(None)), "float": (int, float), "double": (int, float)}
    if not isinstance(value, fits.get(type_name, int)):
        raise TypeError(f"{name} has type {type_name} and cannot hold {value!r}")
    return value


class Slots:
    """Named, typed values: a class's statics, or the fields that one class gives an instance."""

    def __init__(self, types: Mapping[str, str]) -> None:
        self.types = types
        self._values: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        return self._values.get(name, None if self.types[name] == "object" else 0)

    def __setitem__(self, name: str, value: Value) -> None:
        self._values[name] = checked(name, self.types[name], value)


@dataclass(eq=False, repr=False, kw_only=True)
class HeapObject:
    cls: JavaClass = field(init=False)
    id: int = field(default=0, init=False)
    space: str = field(default="app", init=False)
    monitor: int = field(default=0, init=False)

    @property
    def unrounded_size(self) -> int:
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The bytes that the object takes in the runtime that the dialect imitates."""
        return layout.round_up(self.unrounded_size)

    def __repr__(self) -> str:
        return f"<{self.cls.name} {self.id:#x}>"


Reference: TypeAlias = HeapObject | int | None
"""An int is a raw id, which need not belong to any object."""

Value: TypeAlias = HeapObject | int | float | None


@dataclass(eq=False, repr=False, kw_only=True)
class JavaClass(HeapObject):
    dialect: Dialect
    name: str
    """As in Java source: `java.util.Map$Entry`, `int[]`."""
    superclass: JavaClass | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """The type of each instance field that the class itself declares. The object header is not among them."""
    statics: Slots = field(default_factory=lambda: Slots({}))
    loader: Instance | None = None
    component: JavaClass | None = None
    primitive: bool = False
    interface: bool = False
    abstract: bool = False
    final: bool = False
    virtual_methods: int = 0
    """How many entries the class adds to the vtable of its superclass."""
    dex_cache: Instance | None = None
    kind: str = field(init=False)
    flags: int = field(init=False)
    stored_flags: int = field(init=False)
    """The word that a dump will carry. Set it to make it disagree with `flags`."""

    def __repr__(self) -> str:
        return f"<class {self.name} {self.id:#x}>"

    def lineage(self) -> Iterator[JavaClass]:
        """This class, then each superclass."""
        cls: JavaClass | None = self
        while cls:
            yield cls
            cls = cls.superclass

    @property
    def value_type(self) -> str:
        return self.name if self.primitive else "object"

    @property
    def instantiable(self) -> bool:
        return not (self.primitive or self.interface or self.abstract)

    @cached_property
    def vtable_length(self) -> int:
        """An abstract class has a vtable to pass on, although it does not embed it."""
        if self.primitive or self.interface:
            return 0
        inherited = self.superclass.vtable_length if self.superclass else layout.OBJECT_VTABLE_LENGTH
        return inherited + self.virtual_methods

    @cached_property
    def placement(self) -> layout.Placement:
        inherited = self.superclass.placement if self.superclass else layout.object_header(self.dialect)
        return layout.place_fields(self.dialect, self.fields, inherited)

    @property
    def object_size(self) -> int:
        """The fixed part of an instance: header and padding included, not rounded."""
        return self.placement.end

    @cached_property
    def own_reference_offsets(self) -> list[int]:
        """The collector treats a referent apart, so it is left out."""
        hidden = "referent" if self.name == "java.lang.ref.Reference" else None
        offsets = self.placement.offsets.items()
        return [offset for name, offset in offsets if self.fields[name] == "object" and name != hidden]

    @cached_property
    def reference_offsets(self) -> list[int]:
        return (self.superclass.reference_offsets if self.superclass else []) + self.own_reference_offsets

    @property
    def reference_bitmap(self) -> int:
        return layout.reference_bitmap(self.dialect, self.reference_offsets, self.instantiable)

    @cached_property
    def class_size(self) -> int:
        vtable = self.vtable_length if self.instantiable else None
        return layout.class_object_size(self.dialect, self.statics.types, vtable, self.reference_offsets)

    @property
    def unrounded_size(self) -> int:
        return self.class_size


class Instance(HeapObject):
    """Index it by field name, or by (declaring class's name, field name) to reach a shadowed field."""

    def __init__(self, cls: JavaClass) -> None:
        super().__init__()
        self.cls = cls
        self.slots = {declarer: Slots(declarer.fields) for declarer in cls.lineage() if declarer.fields}
        self.natively_held: list[HeapObject | int] = []
        """What a class loader or a dex cache keeps alive from native memory."""

    @property
    def unrounded_size(self) -> int:
        return self.cls.object_size

    def __getitem__(self, key: str | tuple[str, str]) -> Value:
        slots, name = self._find(key)
        return slots[name]

    def __setitem__(self, key: str | tuple[str, str], value: Value) -> None:
        slots, name = self._find(key)
        slots[name] = value

    def _find(self, key: str | tuple[str, str]) -> tuple[Slots, str]:
        declarer_name, name = (None, key) if isinstance(key, str) else key
        for declarer, slots in self.slots.items():
            if name in declarer.fields and declarer_name in (None, declarer.name):
                return slots, name
        raise KeyError(f"{self.cls.name} has no field {key!r}")


class String(Instance):
    def __init__(self, cls: JavaClass, text: str) -> None:
        super().__init__(cls)
        self.text = text
        self.utf16 = text.encode("utf-16-be", "surrogatepass")
        self.length = len(self.utf16) // 2
        self.compressed = cls.dialect.since("8.0") and text.isascii() and "\0" not in text

    @property
    def unrounded_size(self) -> int:
        if not self.cls.dialect.inline_strings:
            return self.cls.object_size
        return layout.STRING_HEADER + self.length * (1 if self.compressed else 2)


class ObjectArray(HeapObject):
    def __init__(self, cls: JavaClass, elements: list[Value]) -> None:
        super().__init__()
        self.cls = cls
        self.elements = [checked(cls.name, "object", element) for element in elements]
        self.length = len(elements)

    @property
    def unrounded_size(self) -> int:
        return layout.array_header(self.cls.dialect, "object") + layout.WIDTHS["object"] * self.length

    def __getitem__(self, index: int) -> Value:
        return self.elements[index]

    def __setitem__(self, index: int, element: Reference) -> None:
        self.elements[index] = checked(self.cls.name, "object", element)


class PrimitiveArray(HeapObject):
    def __init__(self, cls: JavaClass, element_type: str, data: bytes) -> None:
        super().__init__()
        self.cls = cls
        self.element_type = element_type
        self.data = data
        """Big-endian."""
        self.length, spare = divmod(len(data), layout.WIDTHS[element_type])
        if spare:
            raise ValueError(f"{len(data)} bytes are no whole number of {element_type} values")

    @property
    def unrounded_size(self) -> int:
        return layout.array_header(self.cls.dialect, self.element_type) + len(self.data)


class Root(NamedTuple):
    target: Reference
    kind: str
    thread: int = 1
    frame: int | None = None
