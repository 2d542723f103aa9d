"""`replay`, which can also save the scanners that it suggests."""

from pathlib import Path

import click

import artdump
from artdump.analyses import replay as declared
from artdump.cli.declared import command_for
from artdump.cli.status import tell
from artdump.core.atomic import replacing, unwritable


def _save_scanners(_heap: "artdump.Heap", result: "artdump.Result", save: Path | None) -> "artdump.Result":
    if save is None:
        return result
    if "suggestions" not in result:
        raise artdump.UsageError("--save is for the scanners of --suggest; ask for that too.")
    sources = {
        save / f"{idea}.py": source.encode()
        for idea, source in result.suggestions[["idea", "source"]].to_numpy()
    }
    try:
        save.mkdir(parents=True, exist_ok=True)
        # They are there to be edited.
        kept = [path for path, source in sources.items() if path.exists() and path.read_bytes() != source]
    except OSError as error:
        raise unwritable(str(save), error) from error
    for path in sources.keys() - kept:
        with replacing(str(path)) as file:
            file.write(sources[path])
    others = f" Kept {', '.join(path.name for path in kept)}, which had other contents." * bool(kept)
    tell("note", f"saved {len(sources) - len(kept)} of {len(sources)} scanners in {save}.{others}")
    return result


replay = command_for(
    declared.replay,
    click.option(
        "--save",
        metavar="FOLDER",
        type=click.Path(file_okay=False, path_type=Path),
        help="Save the scanners of --suggest there, as files to start from.",
    ),
    then=_save_scanners,
)
