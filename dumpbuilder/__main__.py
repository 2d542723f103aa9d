"""`python -m dumpbuilder phone OUT` writes a large dump for benchmarks."""

from pathlib import Path
from typing import Any

import click

from dumpbuilder.phone.build import PHONE_RELEASES, write_phone


@click.group()
def main() -> None:
    """Build heap dumps."""


@main.command(context_settings={"show_default": True})
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--objects", default=2_000_000, help="Real objects in all, class objects included.")
@click.option("--classes", default=30_000, help="Classes in all.")
@click.option("--seed", default=0, help="Seed of the app space.")
@click.option("--boot-seed", default=0, help="Seed of the image and zygote spaces.")
@click.option("--boot-objects", type=int, help="How many of the objects are in image and zygote.")
@click.option("--boot-classes", type=int, help="How many of the classes are in image and zygote.")
@click.option("--android", type=click.Choice(PHONE_RELEASES), default="14")
def phone(out: Path, **options: Any) -> None:
    """Write a dump shaped like that of an app on a phone."""
    try:
        write_phone(out, **options)
    except ValueError as error:
        raise click.UsageError(str(error)) from error


if __name__ == "__main__":
    main()
