"""Shows the library's progress on a terminal, and nothing anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from artdump_parsers.compute import progress

# Work that ends sooner than this would only flicker.
_SECONDS_BEFORE_A_BAR = 0.2


def progress_on_terminal() -> AbstractContextManager[None]:
    return progress.reported_to(_bar) if sys.stderr and sys.stderr.isatty() else nullcontext()


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[progress.Advance]:
    from tqdm import tqdm

    with tqdm(
        desc=label,
        total=total,
        leave=False,
        # Work of unknown length never updates its line, so that must be drawn at once.
        delay=_SECONDS_BEFORE_A_BAR if total else 0,
        bar_format="{desc} {percentage:3.0f}% |{bar:30}| {remaining} left" if total else "{desc}...",
    ) as bar:
        yield bar.update
