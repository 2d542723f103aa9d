"""Type descriptors, such as `I` and `[Ljava/lang/String;`."""

import re

from artdump_parsers.model.value_types import ValueType

PRIMITIVE_BY_LETTER = {
    "Z": ValueType.BOOLEAN,
    "B": ValueType.BYTE,
    "C": ValueType.CHAR,
    "S": ValueType.SHORT,
    "I": ValueType.INT,
    "J": ValueType.LONG,
    "F": ValueType.FLOAT,
    "D": ValueType.DOUBLE,
}
_NAME_BY_LETTER = {letter: kind.java_name for letter, kind in PRIMITIVE_BY_LETTER.items()} | {"V": "void"}
# A JVM ends a lambda's name with a slash and a number, which Class.getName keeps.
_PACKAGE_SLASH = re.compile(r"/(?!(\d+|0x[0-9a-f]+)(\[\])*$)")


def source_name(descriptor: str) -> str | None:
    """As Java source spells it, `java.lang.String[]`; None if this is no descriptor."""
    element = descriptor.lstrip("[")
    brackets = "[]" * (len(descriptor) - len(element))
    if element.startswith("L") and element.endswith(";") and element != "L;":
        return _dotted(element[1:-1]) + brackets
    return _NAME_BY_LETTER[element] + brackets if element in _NAME_BY_LETTER else None


def class_name(internal: str) -> str:
    """The source name of a class that a VM names: an array by its descriptor, any other as `java/io/File`."""
    return (internal.startswith("[") and source_name(internal)) or _dotted(internal)


def _dotted(name: str) -> str:
    return _PACKAGE_SLASH.sub(".", name) if "$$Lambda" in name else name.replace("/", ".")


def value_type(descriptor: str) -> ValueType | None:
    """None if no field can have this type."""
    return ValueType.OBJECT if descriptor.startswith(("L", "[")) else PRIMITIVE_BY_LETTER.get(descriptor)


def descriptor_of(name: str) -> str:
    """The reverse of `source_name()`."""
    element = name.rstrip("[]")
    letters = {each: letter for letter, each in _NAME_BY_LETTER.items()}
    return "[" * name.count("[]") + letters.get(element, f"L{element.replace('.', '/')};")
