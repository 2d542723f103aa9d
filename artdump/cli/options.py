"""Options that mean the same in every command."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import artdump
from artdump.cli import input_watch
from artdump.cli.destination import check_destination, write_text
from artdump.cli.limit_options import LIMIT_OPTIONS
from artdump.cli.status import Exit, tell
from artdump.cli.wildcards import expanded

if TYPE_CHECKING:
    from artdump.render.views import View

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
_FOR_EACH_DUMP = ("mapping", "process", "snapshot")
_PARTIAL_ADVICE = " The result is partial; use a whole copy if you can."


def _bundled(name: str, bundle: type, *options: Decorator) -> Decorator:
    """Adds options to a command, which receives them as one dataclass in its argument `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(**values: Any) -> Any:
            bundled = bundle(**{field.name: values.pop(field.name) for field in fields(bundle)})
            return command(**values, **{name: bundled})

        decorated: Command = call
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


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
        if len(self.mapping) == 1 < len(paths) and (self.mapping[0] == "-" or _is_pipe(self.mapping[0])):
            raise click.UsageError("A pipe can be read only once. Save the mapping to a file.")
        for place, path in enumerate(paths):
            options: dict[str, Any] = dict(vars(self))
            for name in _FOR_EACH_DUMP:
                options[name] = options[name][place % len(options[name])] if options[name] else None
            input_watch.watch(path)
            yield artdump.load(path, **options)


def _is_pipe(path: str) -> bool:
    return os.path.exists(path) and Path(path).is_fifo()  # noqa: PTH110


boot_option = click.option(
    "--boot",
    metavar="PATH",
    type=click.Path(),
    help="An app image's boot set, if it is not beside it; or the rest of a split set.",
)

android_option = click.option(
    "--android",
    metavar="RELEASE",
    help="Use this release's class layout and flag numbering: 5 to 16, 15-qpr2, 16-qpr2, or 2015 for"
    " the original. By default the dump's own, else 14.",
)
pointer_size_option = click.option(
    "--pointer-size",
    type=click.Choice([4, 8]),
    help="Bytes in a native pointer, where the dump does not show it.",
)
dex_option = click.option(
    "--dex",
    metavar="PATH",
    multiple=True,
    type=click.Path(),
    help="A jar, APK, dex file or folder of them, to name an image's classes. May be repeated.",
)
process_option = functools.partial(
    click.option, "--process", metavar="PID|NAME", help="Which process, if a Perfetto trace has several."
)
snapshot_option = click.option(
    "--snapshot",
    type=click.IntRange(min=1),
    metavar="N",
    multiple=True,
    help="Which snapshot, if the file has several. By default, the last.",
)


def mapping_option(repeated: str = "") -> Decorator:
    text = f"The build's R8 or ProGuard mapping. {repeated}"
    return click.option(
        "--mapping", metavar="FILE", multiple=True, type=click.Path(readable=False), help=text
    )


limits_options = _bundled("limits", artdump.Limits, *LIMIT_OPTIONS)
_LOADING = (
    android_option,
    pointer_size_option,
    boot_option,
    dex_option,
    process_option(multiple=True),
    snapshot_option,
    limits_options,
)
loading_options = _bundled("loading", Loading, mapping_option(), *_LOADING)
series_loading_options = _bundled(
    "loading", Loading, mapping_option("Give one for all dumps, or one for each in turn."), *_LOADING
)

LEVELS = ("strong", "soft", "finalizer", "weak", "phantom", "unreachable")
like_option = click.option(
    "--like",
    type=click.Choice(["ahat"]),
    help="Use that tool's objects, edges and sizes, to reconcile with it.",
)


def retain_option(
    default: str = "soft", text: str = "The weakest references that still hold an object."
) -> Decorator:
    return click.option(
        "--retain", type=click.Choice(LEVELS), default=default, help=f"{text} By default, {default}."
    )


@dataclass(frozen=True)
class Output:
    format_name: str
    path: str | None
    limit: int | None
    table: str | None

    @property
    def rows_needed(self) -> int | None:
        """For a table that is slow to make whole. One more than is shown tells that there are more."""
        from artdump.render.views import TOP_ROWS

        if self.format_name == "text" and self.table is None:
            return 1 + (TOP_ROWS if self.limit is None else self.limit)
        return TOP_ROWS if self.limit is None and self.format_name in ("text", "markdown") else self.limit

    def check(self, inputs: Sequence[str]) -> None:
        check_destination(self.path, inputs)

    def emit(
        self,
        view: "View",
        result: "artdump.Result",
        about: str | None = None,
        partial_advice: str = _PARTIAL_ADVICE,
    ) -> Exit:
        """Writes the result, and its warnings as being `about` a file. Returns the exit status."""
        from artdump.render.views import render
        from artdump.render.wording import ASCII_FALLBACKS

        if self.table is not None and self.table not in result:
            raise artdump.UsageError(f"there is no table {self.table!r}; choose from {', '.join(result)}.")
        tell_warnings(result, about, partial_advice)
        pieces = render(view, result, self.format_name, self.limit, self.table)
        write_text(self.path, pieces, ASCII_FALLBACKS if self.format_name == "text" else None)
        return Exit.DONE if result.complete else Exit.PARTIAL


def tell_warnings(
    result: "artdump.Result", about: str | None = None, partial_advice: str = _PARTIAL_ADVICE
) -> None:
    from artdump_parsers.io.streams import label_of

    input_watch.confirm(result.complete)
    has_doubts = any(each.startswith("cannot tell") for each in result.warnings)
    for position, warning in enumerate(result.warnings):
        is_explained = result.complete or position or has_doubts
        advice = "" if is_explained else partial_advice
        tell("warning", f"{label_of(about) + ': ' if about else ''}{warning}.{advice}")


def _format_option(*formats: str) -> Decorator:
    """The first is the default."""
    text = f"How to write the result. By default, {formats[0]}."
    return click.option("--format", "format_name", type=click.Choice(formats), default=formats[0], help=text)


def _output_options(*formats: str) -> Decorator:
    return _bundled(
        "output",
        Output,
        _format_option(*formats),
        click.option("-o", "--output", "path", metavar="FILE", type=click.Path(), help="Write to this file."),
        click.option(
            "--limit",
            type=click.IntRange(min=0),
            metavar="N",
            help="At most N rows of a table."
            " By default, JSON and CSV have all rows and other formats the top ones.",
        ),
        click.option("--table", metavar="NAME", help="Write only this table."),
    )


_FORMATS = ("text", "json", "csv", "markdown")
format_option = _format_option(*_FORMATS)
output_options = _output_options(*_FORMATS)
gate_output_options = _output_options("markdown", "junit", "text", "json", "csv")
space_option = click.option(
    "--space", type=click.Choice(["app", "zygote", "image"]), help="Only objects in this space."
)

# Nothing is checked here, so that a missing file is reported like any other unreadable one.
path_argument = functools.partial(click.argument, type=click.Path(readable=False), callback=expanded)
dump_argument = path_argument("dump")
paths_argument = path_argument("paths", metavar="PATH...", nargs=-1, required=True)


def collection_options(command: Command) -> Command:
    command = click.option(
        "--clear-soft", is_flag=True, help="Clear soft references, rather than keep their referents."
    )(command)
    return click.option(
        "--collection",
        type=click.Choice(["full", "partial", "everything"]),
        help="What to replay: full (the default) skips the boot image, partial skips the zygote too,"
        " everything (the default for ART images) skips nothing.",
    )(command)
