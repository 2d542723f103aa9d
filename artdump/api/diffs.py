"""`diff()`."""

from collections.abc import Iterable

from artdump.analyses.diff import diff as diff_sessions
from artdump.api.heap import Heap
from artdump.api.loading import load
from artdump.core.result import Result
from artdump.session.session import Session
from artdump_parsers.errors import AnyPath
from artdump_parsers.limits import Limits


def diff(dumps: Iterable[Heap | AnyPath], *, retain: str = "soft", limits: Limits | None = None) -> Result:
    """What grew from the first dump to the last: tables `owners`, `classes`, `dumps` and `series`.

    Args:
        dumps: Heaps or paths, read one at a time. Over two are put in order of their own times.
        retain: As for `Heap.objects()`. What is not held is left out.
        limits: As for `load()`.
    """

    def session_of(dump: Heap | AnyPath) -> Session:
        return (dump if isinstance(dump, Heap) else load(dump, limits=limits))._session

    # Unlike a generator's variable, `map` keeps no heap alive while it reads the next.
    return diff_sessions(map(session_of, [dumps] if isinstance(dumps, str) else dumps), retain)
