"""Cuts a trace into one for each process, so that workers need not each unpack and walk the whole."""

from pathlib import Path
from typing import NamedTuple

from artdump_parsers.errors import InputError, cause_of
from artdump_parsers.io.opening import open_source
from artdump_parsers.notices import Notice
from artdump_parsers.perfetto.choice import choose_dump
from artdump_parsers.perfetto.outline import Outline
from artdump_parsers.perfetto.packets import CONTEXT_FIELDS
from artdump_parsers.perfetto.recognition import is_trace


class Split(NamedTuple):
    traces: dict[int, Path]
    """By pid. Each has its process's last whole dump."""
    losses: list[Notice]


def split_trace(path: Path, into: Path) -> Split:
    outline = Outline(open_source(path, is_trace))
    context = outline.packets.having(*CONTEXT_FIELDS).tolist()
    traces = {pid: into / f"{pid}.pftrace" for pid in outline.dumps}
    losses = list(outline.packets.losses)
    try:
        for pid, dumps in outline.dumps.items():
            number, passed_over = choose_dump(outline, pid, None)
            dump = dumps[number - 1]
            losses += passed_over
            with traces[pid].open("wb") as file:
                file.writelines(outline.packets.framed(row).data for row in sorted({*context, *dump.packets}))
    except OSError as error:
        cause = f"cannot unpack it into {into}: {cause_of(error)}"
        raise InputError(path, cause, "Free some space there, or set TMPDIR to another folder") from error
    return Split(traces, losses)
