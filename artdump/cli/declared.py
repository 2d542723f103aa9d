"""Makes a command of an analysis's declaration."""

from collections.abc import Callable
from typing import Any

import click

import artdump
from artdump.cli.command import INPUT_PATH, Decorator, command, path_argument, stacked
from artdump.cli.loading import Loading, loading_options
from artdump.cli.output import Output, output_options
from artdump.cli.status import Exit
from artdump.core.arguments import path_list
from artdump.session.analysis import Analysis, Parameter

_ROWS = "limit"
"""An analysis that takes this makes only as many rows as the output will show."""


def command_for(
    analysis: Analysis[Any], *more_options: Decorator, then: Callable[..., "artdump.Result"] | None = None
) -> click.Command:
    """`then` takes the heap, the result and the values of `more_options`, and returns what to show."""

    def run(dump: str, loading: Loading, output: Output, **values: Any) -> Exit:
        arguments = analysis.own_arguments(values | {_ROWS: output.rows_needed})
        files = (
            path_list(arguments[name]) for name, each in analysis.parameters.items() if each.option.is_file
        )
        output.check([dump, *loading.files, *(file for each in files for file in each)])
        heap = loading.load(dump)
        result = heap.run(analysis.name, **arguments)
        if then:
            result = then(heap, result, **{name: values[name] for name in values.keys() - arguments.keys()})
        return output.emit(analysis.name, result, dump)

    assert analysis.command is not None
    run.__name__, run.__doc__ = analysis.name, analysis.function.__doc__
    options = [path_argument("dump"), options_of(analysis), *more_options, loading_options, output_options]
    return command(analysis.command.summary, *analysis.command.examples)(stacked(options)(run))


def options_of(analysis: Analysis[Any]) -> Decorator:
    """Also for a hand-written command that passes the same values on."""
    return stacked(
        [
            _option(each)
            for name, each in analysis.parameters.items()
            if name != _ROWS and each.option.is_offered
        ]
    )


def _option(parameter: Parameter) -> Decorator:
    option, default = parameter.option, parameter.default
    if parameter.is_required or option.is_argument:
        return click.argument(parameter.name, required=parameter.is_required)
    flag = option.flag or f"--{parameter.name.replace('_', '-')}"
    if parameter.type is bool:
        return click.option(flag, parameter.name, is_flag=True, default=default, help=option.help)
    usual = " and ".join(default) if option.is_repeated else default
    text = (
        option.help + " May be repeated." * option.is_repeated + (f" By default, {usual}." if usual else "")
    )
    return click.option(
        flag,
        parameter.name,
        type=click.Choice(option.choices)
        if option.choices
        else INPUT_PATH
        if option.is_file
        else parameter.type,
        default=default,
        multiple=option.is_repeated,
        metavar=option.metavar or ("N" if parameter.type is int else None),
        help=text,
    )
