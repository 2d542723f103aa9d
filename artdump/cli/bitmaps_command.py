"""`bitmaps`, which can also save their pictures."""

import filecmp
from pathlib import Path

import click

import artdump
from artdump.analyses import waste
from artdump.cli.declared import command_for
from artdump.cli.status import tell
from artdump.core.atomic import as_one_step, draft_in, inherit_mode, replace, unwritable


def _save_pictures(heap: "artdump.Heap", result: "artdump.Result", save: Path | None) -> "artdump.Result":
    if save is None:
        return result
    from artdump.android.waste.bitmaps import undecodable

    ids, broken = result.bitmaps.dropna(subset="pixels").id, []
    try:
        if len(ids):
            save.mkdir(parents=True, exist_ok=True)
            with draft_in(save) as drafts:
                drafts.mkdir(mode=0o700)
                for id in ids:
                    if (picture := heap.picture(id)) is None:
                        broken.append(id)
                    else:
                        picture.convert("RGBA").save(drafts / f"{id}-{picture.width}x{picture.height}.png")
                _move_in(drafts, save)
    except OSError as error:
        raise unwritable(str(save), error) from error
    tell("note", f"saved {len(ids) - len(broken):,} of {len(result.bitmaps):,} bitmaps' pictures in {save}.")
    return artdump.Result(result, [*result.notices, undecodable(broken)]) if broken else result


def _move_in(drafts: Path, folder: Path) -> None:
    with as_one_step(folder):
        for earlier in folder.glob("0x*-*x*.png"):
            if not ((draft := drafts / earlier.name).exists() and filecmp.cmp(draft, earlier, shallow=False)):
                raise artdump.UsageError(
                    f"{earlier}: this is no picture of this dump. Choose another folder."
                )
        for draft in list(drafts.iterdir()):
            inherit_mode(draft, folder / draft.name, is_private=True)
            replace(draft, folder / draft.name)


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
