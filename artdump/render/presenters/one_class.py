"""The classes of one name, from the rows that `classes` has for them."""

from artdump.core.result import Result
from artdump.render.document import Block, Document, Links, Row, Section, records_of, to_class, to_object
from artdump.render.presenters.flag_parts import kind_words
from artdump.render.wording import counted, flag_word, java_and_native, joined, label, size

_MOST_NAMESAKES = 10


def present(result: Result) -> Document:
    rows = records_of(result.classes.head(_MOST_NAMESAKES))
    return Document([Section("class", "Class", [block for row in rows for block in _blocks(row)])])


def _blocks(row: Row) -> list[Block]:
    retained = java_and_native(row["retained_bytes"], row["retained_native_bytes"])
    return [
        joined(
            f"It has {counted(row['instances'], 'instance')} of {size(row['shallow_bytes'])} in all,"
            f" retaining {retained}.",
            f"It is in the {label(row['space'])} space, and its loader is {label(row['loader'])}.",
        ),
        f"{kind_words(row)} Its flags are {flag_word(row['flags'])}.",
        Links(
            {
                "Its statics": to_object(row["id"]),
                f"Superclass {row['superclass']}": to_class(row["superclass"]),
                "Its loader": to_object(row["loader_id"]),
            }
        ),
    ]
