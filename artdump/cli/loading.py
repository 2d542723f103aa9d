"""The options that say how an input is read."""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import artdump
from artdump.cli.command import INPUT_PATH, Decorator, RareOption, bundled
from artdump.core.byte_sizes import parse_size
from artdump_parsers.compute.importing import importing_meanwhile
from artdump_parsers.errors import STANDARD_INPUT

_FOR_EACH_DUMP = ("mapping", "process", "snapshot")
_FOR_A_DEVICE = ("android", "pointer_size", "dex", "mapping", "limits")
_DEFAULT_LIMITS = artdump.Limits()


@dataclass(frozen=True)
class Loading:
    process: tuple[str, ...]
    snapshot: tuple[int, ...]
    android: str | None
    pointer_size: int | None
    boot: str | None
    dex: tuple[str, ...]
    mapping: tuple[str, ...]
    limits: artdump.Limits

    @property
    def files(self) -> list[str]:
        return [*self.mapping, *self.dex, *filter(None, [self.boot])]

    def load(self, path: str) -> "artdump.Heap":
        return next(self.load_each([path]))

    def load_each(self, paths: Sequence[str]) -> Iterator["artdump.Heap"]:
        for name in _FOR_EACH_DUMP:
            if len(getattr(self, name)) not in (0, 1, len(paths)):
                raise click.UsageError(f"Give --{name} once, or once for each dump.")
        if len(self.mapping) == 1 < len(paths) and (
            self.mapping[0] == STANDARD_INPUT or _is_pipe(self.mapping[0])
        ):
            raise click.UsageError("A pipe can be read only once. Save the mapping to a file.")
        for place, path in enumerate(paths):
            options: dict[str, Any] = dict(vars(self))
            for name in _FOR_EACH_DUMP:
                options[name] = options[name][place % len(options[name])] if options[name] else None
            yield _loaded(path, options)

    def for_a_device(self, **for_one_dump: object) -> dict[str, Any]:
        """The arguments of `analyze_device`. The keywords are the command's own options that it lacks."""
        return self._only(_FOR_A_DEVICE, "a device", for_one_dump)

    def for_many(self) -> dict[str, Any]:
        """The arguments of `triage`."""
        return self._only(["mapping", "limits"], "many dumps", {})

    def refuse_for_an_export(self, **for_one_dump: object) -> None:
        self._only(["limits"], "an export", for_one_dump)

    def _only(self, names: Sequence[str], what: str, others: dict[str, object]) -> dict[str, Any]:
        given = vars(self) | others
        if unused := next((name for name, value in given.items() if value and name not in names), None):
            raise click.UsageError(
                f"--{unused.replace('_', '-')} does not apply to {what}: it is for one dump."
            )
        return {name: given[name] for name in names}


def _loaded(path: str, options: dict[str, Any]) -> "artdump.Heap":
    # Its own imports come first, since two threads that import at once can deadlock.
    load = artdump.load
    with importing_meanwhile("artdump.render.formats"):
        return load(path, **options)


def _is_pipe(path: str) -> bool:
    return os.path.exists(path) and Path(path).is_fifo()  # noqa: PTH110


_rare_option = functools.partial(click.option, cls=RareOption, heading="Images, traces and layouts")
_limit_option = functools.partial(click.option, cls=RareOption, heading="Limits on the input")

boot_option = _rare_option(
    "--boot",
    metavar="PATH",
    type=INPUT_PATH,
    help="An app image's boot set, if it is not beside it; or the rest of a split set.",
)

android_option = _rare_option(
    "--android",
    metavar="RELEASE",
    help="Use this release's class layout and flag numbering: 5 to 16, 15-qpr2, 16-qpr2, or 2015 for"
    " the original. By default the dump's own, else 14.",
)
pointer_size_option = _rare_option(
    "--pointer-size",
    type=click.Choice([4, 8]),
    help="Bytes in a native pointer, where the dump does not show it.",
)
dex_option = _rare_option(
    "--dex",
    metavar="PATH",
    multiple=True,
    type=INPUT_PATH,
    help="A jar, APK, dex file or folder of them, to name an image's classes. May be repeated.",
)
process_option = functools.partial(
    _rare_option, "--process", metavar="PID|NAME", help="Which process, if a Perfetto trace has several."
)
snapshot_option = _rare_option(
    "--snapshot",
    type=click.IntRange(min=1),
    metavar="N",
    multiple=True,
    help="Which snapshot, if the file has several. By default, the last.",
)


def mapping_option(repeated: str = "") -> Decorator:
    text = f"The build's R8 or ProGuard mapping. {repeated}"
    return click.option("--mapping", metavar="FILE", multiple=True, type=INPUT_PATH, help=text)


def _size_limit(text: object) -> int:
    if size := parse_size(str(text)):
        return size
    raise ValueError(f"{text!r} is not a size such as 500M or 64G.")


def _count_limit(name: str, what: str) -> Decorator:
    default = getattr(_DEFAULT_LIMITS, name.replace("-", "_"))
    text = f"Refuse {what}. By default, {default:,}."
    return _limit_option(f"--{name}", type=click.IntRange(min=1), default=default, metavar="N", help=text)


limits_options = bundled(
    "limits",
    artdump.Limits,
    _limit_option(
        "--max-unpacked",
        type=_size_limit,
        default=_DEFAULT_LIMITS.max_unpacked,
        metavar="SIZE",
        help=f"Refuse a file that unpacks to more. By default, {_DEFAULT_LIMITS.max_unpacked >> 30}G.",
    ),
    _count_limit("max-objects", "more objects"),
    _count_limit("max-depth", "a deeper class hierarchy"),
    _count_limit("max-name-length", "longer names"),
)
_LOADING = (
    android_option,
    pointer_size_option,
    boot_option,
    dex_option,
    process_option(multiple=True),
    snapshot_option,
    limits_options,
)
loading_options = bundled("loading", Loading, mapping_option(), *_LOADING)
many_loading_options = bundled(
    "loading", Loading, mapping_option("For many dumps, give one for each build."), *_LOADING
)
series_loading_options = bundled(
    "loading", Loading, mapping_option("Give one for all dumps, or one for each in turn."), *_LOADING
)
