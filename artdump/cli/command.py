"""What all commands share: help in sections, with examples, and options that arrive as one object."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import click

from artdump.cli.wildcards import expanded

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


class RareOption(click.Option):
    """One that most runs do not need. Help lists it after the everyday ones, under its own heading."""

    def __init__(self, *declarations: Any, heading: str, **settings: Any) -> None:
        super().__init__(*declarations, **settings)
        self.heading = heading


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, Options=[])
        for each in self.get_params(ctx):
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx)):
                sections[each.heading if isinstance(each, RareOption) else "Options"].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def command(summary: str, *examples: str) -> Callable[[Function], click.Command]:
    """Named after the function, whose docstring is its help. An example is what follows `artdump NAME`."""

    def decorate(function: Function) -> click.Command:
        lines = "".join(f"\n  artdump {function.__name__} {each}" for each in examples)
        # The backspace keeps click from wrapping the lines.
        text = f"{inspect.getdoc(function)}\n\n\b\nExample{'s' * (len(examples) > 1)}:{lines}"
        return click.command(function.__name__, _Command, short_help=summary, help=text)(function)

    return decorate


def stacked(options: Sequence[Decorator]) -> Decorator:
    """Help lists them in this order."""
    return lambda function: functools.reduce(lambda inner, option: option(inner), reversed(options), function)


def bundled(name: str, bundle: type, *options: Decorator) -> Decorator:
    """Adds options to a command, which receives them as one dataclass in its argument `name`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(**values: Any) -> Any:
            together = bundle(**{field.name: values.pop(field.name) for field in fields(bundle)})
            return function(**values, **{name: together})

        return stacked(options)(call)

    return decorate


# Nothing is checked here, so that a missing file is reported like any other unreadable one.
INPUT_PATH = click.Path(readable=False)
path_argument = functools.partial(click.argument, type=INPUT_PATH, callback=expanded)
paths_argument = path_argument("paths", metavar="PATH...", nargs=-1, required=True)
