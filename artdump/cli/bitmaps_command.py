"""`bitmaps`, which can also save their pictures."""

from pathlib import Path

import click

import artdump
from artdump.analyses import waste
from artdump.cli.declared import command_for
from artdump.cli.status import tell
from artdump.core.atomic import replacing, unwritable


def _save_pictures(heap: "artdump.Heap", result: "artdump.Result", save: Path | None) -> "artdump.Result":
    if save is None:
        return result
    from artdump.android.waste.bitmaps import undecodable

    ids, broken = result.bitmaps.dropna(subset="pixels").id, []
    for id in ids:
        if (picture := heap.picture(id)) is None:
            broken.append(id)
            continue
        try:
            save.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(str(save), error) from error
        with replacing(str(save / f"{id}-{picture.width}x{picture.height}.png")) as file:
            picture.convert("RGBA").save(file, "PNG")
    tell("note", f"saved {len(ids) - len(broken):,} of {len(result.bitmaps):,} bitmaps' pictures in {save}.")
    return artdump.Result(result, [*result.notices, undecodable(broken)]) if broken else result


bitmaps = command_for(
    waste.bitmaps,
    click.option(
        "--save",
        metavar="FOLDER",
        type=click.Path(file_okay=False, path_type=Path),
        help="Save the pictures there, as PNG files.",
    ),
    then=_save_pictures,
)
