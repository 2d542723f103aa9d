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
    failed = f" {len(result.failures):,} more could not be dumped." if len(result.failures) else ""
    dumped = (
        f"Dumped {counted(len(dumps), 'process', 'processes')} ({size(dumps['bytes'].sum())})"
        f" from {device.model or device.serial}, Android {device.android}.{failed}"
    )
    first = dumps.file.iloc[0]
    command, path = ("device", str(PurePath(first).parent)) if len(dumps) > 1 else ("analyze", first)
    columns = [number("Pid", "pid", str), number("Size", "bytes", size), words("File", "file")]
    blocks: list[Block] = [
        Table("", dumps, columns),
        Trace("Next:", [Line(f"artdump {command} {shlex.quote(path)}")]),
    ]
    return Document(
        [Section("dumps", "Dumps", blocks)], findings=[dumped], why_partial="some processes are left out"
    )
