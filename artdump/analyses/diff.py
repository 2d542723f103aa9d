"""What grew from one heap to the next. It takes several sessions, so it is no `Analysis`."""

from collections.abc import Iterable

from artdump.core.arguments import one_of
from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump.retention.diff import diff_tables, digest, in_order_of_time
from artdump.retention.levels import LEVEL_NAMES, Level
from artdump.session.session import Session
from artdump_parsers.errors import UsageError


def diff(sessions: Iterable[Session], retain: str) -> Result:
    weakest, digests, notices = Level(one_of("retain", retain, LEVEL_NAMES)), [], []
    for session in sessions:
        file = well_formed(session.heap.origin.path)
        with session.watch.guarding():
            digests.append(digest(session.android.ownership(weakest), session.android.owners(weakest), file))
        notices += [
            each.prefixed(f"{file}: ")
            for each in (*session.notices, *digests[-1].notices, *session.watch.verify())
        ]
        # So that this one is freed before the next is read.
        del session
    if len(digests) < 2:
        raise UsageError("a diff needs at least two dumps.")
    # Two may be of two builds, whichever was dumped first.
    digests = in_order_of_time(digests) if len(digests) > 2 else digests
    return Result(diff_tables(digests), notices, main_table="owners")
