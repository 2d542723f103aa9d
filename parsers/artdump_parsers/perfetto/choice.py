"""Picks one process's dump from a trace."""

from artdump_parsers.errors import UsageError
from artdump_parsers.model.snapshot_choice import choose_snapshot
from artdump_parsers.notices import Notice, loss
from artdump_parsers.perfetto.outline import Outline

_MOST_LISTED = 12


def choose_process(outline: Outline, wanted: int | str | None) -> int:
    pids = sorted(outline.dumps)
    matching = [pid for pid in pids if wanted is None or str(wanted) in (str(pid), outline.name_of(pid))]
    if len(matching) == 1:
        return matching[0]
    if not matching:
        problem, matching = f"it has no heap graph of {wanted}. Give --process one of", pids
    elif wanted is None:
        problem = f"it has {len(pids)} processes. Use `artdump device` for all, or give --process one of"
    else:
        problem = f"{len(matching)} processes are named {wanted}. Give --process the pid of one of"
    listed = ", ".join(map(outline.title_of, matching[:_MOST_LISTED]))
    if rest := len(matching[_MOST_LISTED:]):
        listed += f", and {rest} more that `artdump device --table processes` lists"
    raise UsageError(f"{outline.path}: {problem}: {listed}.")


def choose_dump(outline: Outline, pid: int, wanted: int | None) -> tuple[int, list[Notice]]:
    """Its number, from 1, and a loss if a newer one had to be passed over."""
    dumps = outline.dumps[pid]
    number = choose_snapshot(outline.path, [each.is_whole for each in dumps], wanted)
    if wanted is not None or number == len(dumps):
        return number, []
    # A heap that grew is the likeliest to have filled the trace's buffer.
    cause = f"the newest heap graph of {outline.title_of(pid)} is incomplete, so an older one is used"
    return number, [loss("older_snapshot", cause)]
