"""The dumps that `capture` brought."""

import shlex
from pathlib import PurePath

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Document,
    Line,
    Section,
    Table,
    Trace,
    number,
    words,
)
from artdump.render.wording import (
    counted,
    rows_of,
    size,
)


def present(result: Result) -> Document:
    device, dumps = rows_of(result.device)[0], result.dumps
    cut = int((~dumps.whole).sum())
    missing = len(result.failures) - cut
    failed = f" {counted(cut, 'dump is', 'dumps are')} cut short." if cut else ""
    failed += f" {missing:,} more could not be dumped." if missing else ""
    # The processes of a trace share its file.
    files = dumps.drop_duplicates("file")
    dumped = (
        f"Dumped {counted(len(dumps), 'process', 'processes')} ({size(files['bytes'].sum())})"
        f" from {device.model or device.serial}, Android {device.android}.{failed}"
    )
    first = dumps.file.iloc[0]
    command, path = ("device", str(PurePath(first).parent)) if len(dumps) > 1 else ("analyze", first)
    columns = [number("Pid", "pid", str), number("Size", "bytes", size), words("File", "file")]
    if len(files) < len(dumps):
        columns[1] = words("Process", "process")
    if dumps.user.any():
        columns.insert(1, number("User", "user", str))
    blocks: list[Block] = [
        Table("", dumps, columns),
        Trace("Next:", [Line(f"artdump {command} {shlex.quote(path)}")]),
    ]
    why_partial = "some processes are left out" if missing else "some dumps are cut short"
    return Document([Section("dumps", "Dumps", blocks)], findings=[dumped], why_partial=why_partial)
