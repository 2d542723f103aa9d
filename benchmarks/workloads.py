"""The dumps that benchmarks make for themselves. They are kept between runs."""

from pathlib import Path

import click

from dumpbuilder import write_phone

FOLDER = Path(__file__).parent / "work"


def phone_dump(objects: int, classes: int = 30_000) -> Path:
    path = FOLDER / f"phone-{objects}-{classes}.hprof"
    if not path.exists():
        click.echo(f"Building {path.name}", err=True)
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(".part")
        write_phone(draft, objects=objects, classes=classes)
        draft.rename(path)
    return path
