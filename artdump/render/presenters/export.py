"""The files that `export` wrote."""

from artdump.core.result import Result
from artdump.render.document import Document, Section, Table, number, words
from artdump.render.wording import counted, size


def present(result: Result) -> Document:
    files = result["files"]
    columns = [words("File", "file"), number("Rows", "rows"), number("Size", "bytes", size)]
    wrote = (
        f"Wrote {counted(len(files), 'table')} ({size(files.bytes.sum())}) to {result.arguments['folder']}."
    )
    return Document([Section("files", "Files", [Table("", files, columns)])], findings=[wrote])
