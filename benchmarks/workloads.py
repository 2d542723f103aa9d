"""The dumps that benchmarks make for themselves. They are kept between runs."""

from pathlib import Path
from typing import Any, NamedTuple

import click

from benchmarks.measure import output_of
from dumpbuilder import write_phone
from dumpbuilder.perfetto import write_phone_trace

FOLDER = Path(__file__).parent / "work"
_CLASSES = 30_000


def phone_dump(objects: int, classes: int = _CLASSES) -> Path:
    return _built(
        f"phone-{objects / 1e6:g}m{f'-{classes}' * (classes != _CLASSES)}.hprof",
        objects=objects,
        classes=classes,
    )


def leaky_phone_dumps() -> tuple[Path, Path]:
    """Of 2 and 20 million objects, with ten times the leaks in the second."""
    small, large = (
        _built(f"leaky-{each}m.hprof", objects=each * 10**6, leaks=each * 100) for each in (2, 20)
    )
    return small, large


class Workloads(NamedTuple):
    """The dumps that the targets are stated for."""

    tiny: Path
    easy: Path
    medium: Path
    large: Path
    """Of the same shape as `medium`, and ten times its size."""
    phone: Path
    large_phone: Path


def workloads(generator: Path | None, tiny: Path | None) -> Workloads:
    """Built phone dumps stand in for whatever is not given."""
    phone, large_phone = phone_dump(2_000_000), phone_dump(20_000_000)
    tiny = tiny or phone_dump(40_000, 3_500)
    if generator is None:
        return Workloads(tiny, phone_dump(2_000_000, 4_000), phone, large_phone, phone, large_phone)
    easy = _generated(generator, "easy-2m", 2, "-Xshare:off", "-Doff=chain,longlist,friend,reply,graph,misc")
    hard = _generated(generator, "hard-2m", 2), _generated(generator, "hard-20m", 20, "-Xmx6g")
    return Workloads(tiny, easy, *hard, phone, large_phone)


def _generated(generator: Path, name: str, millions: int, *options: str) -> Path:
    path, draft = FOLDER / f"{name}.hprof", FOLDER / f"{name}.part.hprof"
    if not path.exists():
        click.echo(f"Generating {path.name}", err=True)
        draft.unlink(missing_ok=True)
        output_of(["javac", "-d", FOLDER / "generator", generator])
        output_of(["java", *options, "-cp", FOLDER / "generator", generator.stem, str(millions), draft])
        draft.rename(path)
    return path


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
