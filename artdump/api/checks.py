"""`check()`."""

import os
from collections.abc import Iterable

from artdump.analyses.check import check as check_sessions
from artdump.android.gate.baselines import is_summary
from artdump.api.heap import Heap
from artdump.api.loading import load
from artdump.core.result import Result
from artdump.session.session import Session
from artdump_parsers.errors import AnyPath, UsageError

Dumps = Heap | AnyPath | Iterable[Heap | AnyPath]


def check(
    dumps: Dumps,
    budget: AnyPath | None = None,
    *,
    baseline: Dumps = (),
    update: bool = False,
    save_baseline: AnyPath | None = None,
) -> Result:
    """As `Heap.check()`, for the dumps of several test scenarios and one budget file.

    Args:
        baseline: One earlier dump for all, or one for each; or a summary that `save_baseline` wrote.
        save_baseline: Also write a summary of these dumps to this JSON file.
    """
    if not (sessions := list(map(_session_of, _listed(dumps)))):
        raise UsageError("name at least one dump.")
    if save_baseline is not None and not is_summary(save_baseline):
        raise UsageError(f"{os.fspath(save_baseline)}: a baseline's name must end in .json.")
    earlier = [
        each if not isinstance(each, Heap) and is_summary(each) else _session_of(each)
        for each in _listed(baseline)
    ]
    return check_sessions(sessions, earlier, budget, update, save_baseline)


def _listed(dumps: Dumps) -> list[Heap | AnyPath]:
    return [dumps] if isinstance(dumps, Heap | str | os.PathLike) else list(dumps)


def _session_of(dump: Heap | AnyPath) -> Session:
    return (dump if isinstance(dump, Heap) else load(dump))._session
