"""The gate for CI."""

from pathlib import Path

import click

from artdump.cli.command import INPUT_PATH, command, path_argument
from artdump.cli.loading import (
    Loading,
    series_loading_options,
)
from artdump.cli.output import Output, gate_output_options
from artdump.cli.status import Exit, tell

_DEFAULT_BUDGET = "artdump.toml"


@command(
    "A gate for CI: budgets, and no new leaks.",
    "app.hprof --update",
    "app.hprof --baseline main.hprof",
    "app.hprof --format junit -o heap.xml",
)
@path_argument("dump")
@click.option(
    "--budget",
    metavar="FILE",
    type=INPUT_PATH,
    help=f"The budgets and accepted leaks. By default {_DEFAULT_BUDGET}, if there is one.",
)
@click.option(
    "--baseline",
    metavar="DUMP",
    type=INPUT_PATH,
    help="An earlier dump, for budgets on growth.",
)
@click.option("--update", is_flag=True, help="Write the budget file from this dump, accepting its leaks.")
@series_loading_options
@gate_output_options
def check(
    dump: str, budget: str | None, baseline: str | None, update: bool, loading: Loading, output: Output
) -> Exit:
    """Hold a dump against a budget file, and fail on any leak that the file does not accept. The exit status
    is 0 if it passes, 1 if it fails, and 4 if the dump cannot tell. Of two mappings, the first is the
    baseline's.
    """
    if budget is None and (update or Path(_DEFAULT_BUDGET).exists()):
        budget = _DEFAULT_BUDGET
    dumps = [dump] if baseline is None else [baseline, dump]
    output.check([*dumps, *loading.files, *filter(None, [budget])])
    *earlier, heap = loading.load_each(dumps)
    result = heap.check(budget, baseline=next(iter(earlier), None), update=update)
    if update:
        tell("note", f"wrote {budget}.")
    status = output.emit("check", result, dump)
    return Exit.CHECK_FAILED if (result.checks.status == "failed").any() else status
