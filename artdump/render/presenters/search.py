"""The classes and strings that contain a text."""

from artdump.core.result import Result
from artdump.render.document import Block, Document, Noun, Section, Table, number, subject, to_class, words
from artdump.render.wording import size


def present(result: Result) -> Document:
    of_classes = [
        number("Instances", "instances"),
        number("Bytes", "shallow_bytes", size),
        subject("Class", "name").leading(lambda row: to_class(row["name"])),
    ]
    where = "class's name or string" if result.arguments["values"] else "class's name"
    blocks: list[Block] = [
        Table("Classes", result.classes, of_classes, noun=Noun("class", "classes"), is_open_ended=True),
        Table(
            "Strings",
            result.strings,
            [words("Id", "id"), subject("Text", "value")],
            noun=Noun("string"),
            is_open_ended=True,
        ),
        f"No {where} contains that." if result.classes.empty and result.strings.empty else "",
    ]
    return Document([Section("found", "Found", blocks)])
