"""Writes a dump that can be attached to a bug report. It has a side effect, so it is no `Analysis`."""

import os

from artdump.android.safe_values import safe_values
from artdump.core.atomic import replacing
from artdump.core.outputs import check_replaceable
from artdump.session.session import Session
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.hprof.redaction import redacted
from artdump_parsers.model.snapshot import InputKind
from artdump_parsers.notices import is_complete


def redact(session: Session, path: AnyPath) -> None:
    heap = session.heap
    if heap.origin.kind is not InputKind.HPROF:
        raise UsageError(f"{heap.origin.path}: only an HPROF dump can be redacted, and this is none.")
    check_replaceable(os.fspath(path), [heap.origin.path])
    with replacing(os.fspath(path)) as file:
        with session.watch.guarding():
            file.writelines(
                redacted(heap.snapshot, safe_values(session.android), is_complete(session.notices))
            )
        session.watch.verify()
