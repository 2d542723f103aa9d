"""A module for each analysis or command, of the same name, whose `present` makes its result's document."""

from importlib import import_module

from artdump.core.result import Result
from artdump.render.document import Document


def document_of(name: str, result: Result) -> Document:
    document: Document = import_module(f"{__name__}.{name}").present(result)
    return document
