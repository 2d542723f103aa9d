"""The gate for CI."""

import time
from contextlib import suppress

import click

import artdump
from artdump.cli.command import INPUT_PATH, command, path_argument
from artdump.cli.loading import Loading, series_loading_options
from artdump.cli.output import Output, gate_output_options, tell_notices
from artdump.cli.status import Exit, tell

_DEFAULT_BUDGET = "artdump.toml"


@command(
    "A gate for CI: budgets, and no new leaks.",
    "app.hprof --update",
    "login.hprof checkout.hprof --baseline main.json",
    "app.hprof --format junit -o heap.xml",
)
@path_argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@click.option(
    "--budget",
    metavar="FILE",
    type=INPUT_PATH,
    help=f"The budgets and accepted leaks. By default {_DEFAULT_BUDGET}, in this folder or one above it.",
)
@click.option(
    "--baseline",
    "baselines",
    metavar="FILE",
    type=INPUT_PATH,
    multiple=True,
    help="For budgets on growth: an earlier dump, one for each dump, or a summary from --save-baseline.",
)
@click.option(
    "--save-baseline", metavar="FILE.json", help="Also write a summary of these dumps, without values."
)
@click.option("--update", is_flag=True, help="Write the budget file from these dumps, accepting their leaks.")
@series_loading_options
@gate_output_options
def check(
    dumps: tuple[str, ...],
    budget: str | None,
    baselines: tuple[str, ...],
    save_baseline: str | None,
    update: bool,
    loading: Loading,
    output: Output,
) -> Exit:
    """Hold the dumps of some test scenarios against a budget file, and fail on any leak that the file does
    not accept. The exit status is 0 if they pass, 1 if one fails, and 4 if one cannot tell. Of several
    mappings, the first are the baselines'.
    """
    from artdump.android.gate.baselines import is_summary
    from artdump.android.gate.budgets import nearest_file, read_budgets
    from artdump.render.junit import as_junit, error_as_junit

    began = time.monotonic()
    budget = budget or nearest_file(_DEFAULT_BUDGET) or (_DEFAULT_BUDGET if update else None)
    output.check([*dumps, *baselines, *loading.files, *filter(None, [budget, save_baseline])])
    if budget:
        # A faulty file is reported below, where JUnit gets its error case.
        named = list[str]()
        with suppress(artdump.ArtdumpError):
            named = read_budgets(budget).files
        output.check(named)
    earlier = [each for each in baselines if not is_summary(each)]
    try:
        heaps = list(loading.load_each([*earlier, *dumps]))
        result = artdump.check(
            heaps[len(earlier) :],
            budget,
            baseline=[*heaps[: len(earlier)], *filter(is_summary, baselines)],
            update=update,
            save_baseline=save_baseline,
        )
    except (artdump.ArtdumpError, click.UsageError, MemoryError) as error:
        # Else the file of an earlier run that passed would be published.
        if output.format_name == "junit":
            output.write(error_as_junit(str(error), time.monotonic() - began))
        raise
    if update:
        tell("note", f"wrote {budget}.")
    about = dumps[0] if len(dumps) == 1 else None
    if output.format_name == "junit":
        status = tell_notices(result, about)
        output.write(as_junit(result, time.monotonic() - began))
    else:
        status = output.emit("check", result, about)
    return Exit.CHECK_FAILED if (result.checks.status == "failed").any() else status
