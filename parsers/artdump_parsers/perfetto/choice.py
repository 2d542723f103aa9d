"""Picks one process's dump from a trace."""

from artdump_parsers.errors import UsageError
from artdump_parsers.perfetto.outline import Dump, Outline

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


def choose_snapshot(path: str, dumps: list[Dump], wanted: int | None) -> int:
    """Its number, from 1: by default that of the last whole one."""
    if wanted is None:
        return max((number for number, dump in enumerate(dumps, 1) if dump.is_whole), default=len(dumps))
    if not 1 <= wanted <= len(dumps):
        raise UsageError(f"{path}: there is no snapshot {wanted}; choose from 1 to {len(dumps)}.")
    return wanted


def passed_over(title: str, dumps: list[Dump], number: int) -> list[str]:
    """A loss, since a heap that grew is the likeliest to have filled the trace's buffer."""
    return [f"the newest heap graph of {title} is incomplete, so an older one is used"] * (
        number < len(dumps)
    )
