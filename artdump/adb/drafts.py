"""Gets a pulled file into its folder under a free name, with nobody else able to read it on the way."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from artdump.core.atomic import draft_in


@contextmanager
def private_draft(folder: Path) -> Iterator[Path]:
    """A name in a private folder, since `adb pull` makes its file anew, readable by all."""
    with draft_in(folder) as private:
        private.mkdir(mode=0o700)
        yield private / "pulled.part"


def keep(draft: Path, folder: Path, stem: str, suffix: str) -> Path:
    endings = ("" if number == 1 else f"-{number}" for number in count(1))
    names = (f"{stem}{ending}{suffix}" for ending in endings)
    # The folder may be copied to a system that ignores case.
    taken = {each.name.lower() for each in folder.iterdir()}
    # Some file systems have no modes.
    with suppress(OSError):
        draft.chmod(0o600)
    return draft.rename(folder / next(name for name in names if name.lower() not in taken))
