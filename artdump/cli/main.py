"""The list of commands, and the one place where an error becomes a line and a status."""

from collections.abc import Sequence
from contextlib import suppress

import click

import artdump
from artdump.analyses.listing import ANALYSES
from artdump.cli.bitmaps_command import bitmaps
from artdump.cli.capture_command import capture
from artdump.cli.check_command import check
from artdump.cli.declared import command_for
from artdump.cli.device_command import device
from artdump.cli.diff_command import diff
from artdump.cli.failures import explain, require_room_to_start
from artdump.cli.first_run import compiling_ahead
from artdump.cli.layout_command import layout
from artdump.cli.progress_bars import progress_on_terminal
from artdump.cli.redact_command import redact
from artdump.cli.replay_command import replay
from artdump.cli.report_command import report
from artdump.cli.server_commands import explore, mcp
from artdump.cli.status import Exit, tell
from artdump.cli.table_commands import export, sql
from artdump.cli.triage_command import triage
from artdump_parsers.io.watching import Watch


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(artdump.__version__, prog_name="artdump", message="%(prog)s %(version)s")
def cli() -> None:
    """Read Android heap dumps: what they hold, and what ART's class flags save and cost.

    \b
    Examples:
      artdump analyze app.hprof
      artdump triage app.hprof

    \b
    Exit status: 0 done, 1 a check failed, 2 wrong usage, 3 input unreadable,
    4 the result is partial.
    """
    require_room_to_start()
    context = click.get_current_context()
    context.with_resource(compiling_ahead(context.invoked_subcommand or ""))


_HAND_WRITTEN = (
    bitmaps,
    capture,
    check,
    device,
    diff,
    explore,
    export,
    layout,
    mcp,
    redact,
    replay,
    report,
    sql,
    triage,
)
cli.commands.update({name: command_for(each) for name, each in ANALYSES.items() if each.command})
cli.commands.update({str(each.name): each for each in _HAND_WRITTEN})


def run(arguments: Sequence[str] | None = None, watch: Watch | None = None) -> int:
    """A command maps its dumps where they lie, which is faster than the library's copy."""
    try:
        with progress_on_terminal(), (watch or Watch(may_end_process=True)).collecting():
            status = cli.main(arguments, "artdump", standalone_mode=False, windows_expand_args=False)
            return int(status or Exit.DONE)
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(OSError):
            error.show()
        return Exit.USAGE
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "artdump"
        tell("error", f"{' '.join(error.format_message().split())} See '{command} --help'.")
        return Exit.USAGE
    except artdump.UsageError as error:
        tell("error", str(error))
        return Exit.USAGE
    except artdump.InputError as error:
        tell("error", str(error))
        return Exit.UNREADABLE
    except (click.Abort, KeyboardInterrupt):
        return Exit.INTERRUPTED
    except Exception as error:
        if (explanation := explain(error)) is None:
            raise
        tell("error", explanation)
        return Exit.UNREADABLE
