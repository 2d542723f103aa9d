"""The list of commands, and the one place where an error becomes a line and a status."""

from collections.abc import Sequence
from contextlib import suppress

import click

import artdump
from artdump.cli import (
    android_commands,
    capture_command,
    device_command,
    heap_commands,
    layout_command,
    replay_command,
    report_command,
    retention_commands,
)
from artdump.cli.failures import explain, require_room_to_start
from artdump.cli.first_run import compiling_ahead
from artdump.cli.input_watch import watching
from artdump.cli.progress_bars import progress_on_terminal
from artdump.cli.status import Exit, tell
from artdump.cli.table_commands import export, sql


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(artdump.__version__, prog_name="artdump", message="%(prog)s %(version)s")
def cli() -> None:
    """Read Android heap dumps: what they hold, and what ART's class flags save and cost.

    \b
    Example:
      artdump analyze app.hprof

    \b
    Exit status: 0 done, 1 a check failed, 2 wrong usage, 3 input unreadable,
    4 the result is partial.
    """
    require_room_to_start()
    context = click.get_current_context()
    context.with_resource(compiling_ahead(context.invoked_subcommand or ""))


cli.add_command(heap_commands.analyze)
cli.add_command(heap_commands.classes)
cli.add_command(heap_commands.cost)
cli.add_command(capture_command.capture)
cli.add_command(device_command.device)
cli.add_command(export)
cli.add_command(sql)
cli.add_command(layout_command.layout)
cli.add_command(replay_command.replay)
cli.add_command(report_command.report)
cli.add_command(retention_commands.objects)
cli.add_command(retention_commands.owners)
cli.add_command(retention_commands.path)
cli.add_command(retention_commands.show)
cli.add_command(retention_commands.diff)
cli.add_command(android_commands.leaks)
cli.add_command(android_commands.duplicates)
cli.add_command(android_commands.bitmaps)
cli.add_command(android_commands.check)


def run(arguments: Sequence[str] | None = None) -> int:
    try:
        with progress_on_terminal(), watching():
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
