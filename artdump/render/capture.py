"""The report of `artdump capture`."""

import shlex
from pathlib import PurePath

from artdump.core.printable import printable
from artdump.core.result import Result
from artdump.render.views import View
from artdump.render.wording import counted, grid, label, paragraph, rows_of, size


def _findings(result: Result) -> list[str]:
    device, dumps = rows_of(result.device)[0], result.dumps
    failed = f" {len(result.failures):,} more could not be dumped." if len(result.failures) else ""
    return [
        f"Dumped {counted(len(dumps), 'process', 'processes')} ({size(dumps['bytes'].sum())})"
        f" from {printable(device.model or device.serial)}, Android {printable(device.android)}.{failed}"
    ]


def _text(result: Result, _limit: int) -> list[str]:
    dumps = rows_of(result.dumps)
    rows = [[str(dump.pid), size(dump.bytes), label(dump.file)] for dump in dumps]
    command, path = (
        ("device", str(PurePath(dumps[0].file).parent)) if dumps[1:] else ("analyze", dumps[0].file)
    )
    return [
        *map(paragraph, _findings(result)),
        grid(["Pid", "Size", "File"], rows, ">><"),
        f"Next: artdump {command} {printable(shlex.quote(path))}",
    ]


CAPTURE = View(_text, lead=_findings, csv_table="dumps", why_partial="some processes are left out")
