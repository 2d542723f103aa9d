"""The dumps that benchmarks make for themselves. They are kept between runs."""

from pathlib import Path
from typing import Any

import click

from dumpbuilder import write_phone
from dumpbuilder.perfetto import write_phone_trace

FOLDER = Path(__file__).parent / "work"


def phone_dump(objects: int, classes: int = 30_000) -> Path:
    return _built(f"phone-{objects}-{classes}.hprof", objects=objects, classes=classes)


def dump_and_trace(objects: int) -> tuple[Path, Path]:
    """One heap in both formats, of a release whose graphs name their spaces."""
    shape: dict[str, Any] = {"objects": objects, "android": "16"}
    return _built(f"phone-16-{objects}.hprof", **shape), _built(f"phone-16-{objects}.pftrace", **shape)


def device_dumps(processes: int) -> list[Path]:
    """Of two zygotes. Six different heaps stand for all the processes, since building one takes seconds."""
    shape: dict[str, Any] = {
        "objects": 700_000,
        "classes": 24_000,
        "boot_objects": 400_000,
        "boot_classes": 20_000,
    }
    heaps = [_built(f"process-{seed}.hprof", seed=seed, boot_seed=seed % 2, **shape) for seed in range(6)]
    paths = [FOLDER / "device" / f"{number:03}.hprof" for number in range(processes)]
    paths[0].parent.mkdir(exist_ok=True)
    for number, path in enumerate(paths):
        if not path.exists():
            path.hardlink_to(heaps[number % len(heaps)])
    return paths


def _built(name: str, **shape: Any) -> Path:
    path = FOLDER / name
    if not path.exists():
        click.echo(f"Building {name}", err=True)
        FOLDER.mkdir(exist_ok=True)
        write: Any = write_phone_trace if path.suffix == ".pftrace" else write_phone
        write(path.with_suffix(".part"), **shape).rename(path)
    return path
