"""Type descriptors, such as `I` and `[Ljava/lang/String;`."""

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


def source_name(descriptor: str) -> str | None:
    """As Java source spells it, `java.lang.String[]`; None if this is no descriptor."""
    element = descriptor.lstrip("[")
    brackets = "[]" * (len(descriptor) - len(element))
    if element.startswith("L") and element.endswith(";") and element != "L;":
        return element[1:-1].replace("/", ".") + brackets
    return _NAME_BY_LETTER[element] + brackets if element in _NAME_BY_LETTER else None


def value_type(descriptor: str) -> ValueType | None:
    """None if no field can have this type."""
    return ValueType.OBJECT if descriptor.startswith(("L", "[")) else PRIMITIVE_BY_LETTER.get(descriptor)
