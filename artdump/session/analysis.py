"""What an analysis is. The command, the SQL tables and the page's section all come from its declaration.

Nothing here imports NumPy or pandas, so that a command can start to read its dump while they load.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, ParamSpec, get_args

from artdump.core.arguments import one_of, whole_number
from artdump.session.schemas import Schema

if TYPE_CHECKING:
    import pandas as pd

    from artdump.core.batches import Batches
    from artdump.core.result import Result
    from artdump.session.session import Session

P = ParamSpec("P")


@dataclass(frozen=True)
class Option:
    """Describes a parameter, as in `Annotated[bool, Option("Add ...")]`."""

    help: str
    choices: Sequence[str] = ()
    least: int | None = None
    metavar: str | None = None
    flag: str | None = None
    """Where it is not the parameter's name."""
    is_repeated: bool = False
    is_argument: bool = False
    """Whether a command takes it without a flag, even where it may be left out."""
    is_offered: bool = True
    """False for one that only the page and SQL set."""
    is_file: bool = False
    """Whether it names a file that is read, which no output may then replace."""


class Parameter(NamedTuple):
    name: str
    type: type
    """bool, int, or str for all else."""
    default: Any
    is_required: bool
    option: Option

    @classmethod
    def of(cls, declared: inspect.Parameter) -> "Parameter":
        annotation, option = get_args(declared.annotation)
        kind = bool if annotation in (bool, bool | None) else int if annotation in (int, int | None) else str
        return cls(declared.name, kind, declared.default, declared.default is declared.empty, option)

    def checked(self, value: Any) -> Any:
        if value is None and self.default is None:
            return None
        if self.type is bool:
            return bool(value)
        if self.type is int:
            return whole_number(self.name, value, self.option.least)
        if self.option.choices:
            one_of(self.name, value, self.option.choices)
        return value


class Command(NamedTuple):
    summary: str
    """For the list of commands. The function's docstring is the command's own help."""
    examples: Sequence[str]
    """What follows `artdump NAME`."""


@dataclass(frozen=True, eq=False)
class Analysis(Generic[P]):
    function: Callable[Concatenate["Session", P], "Result"]
    tables: Sequence[Schema]
    command: Command | None
    on_page: Mapping[str, Any] | None
    """The arguments with which the page runs it; None if it has no section there."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        _session, *declared = inspect.signature(self.function).parameters.values()
        return {each.name: Parameter.of(each) for each in declared}

    def own_arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Of those that a caller has for several analyses."""
        return {name: value for name, value in arguments.items() if name in self.parameters}

    def __call__(self, session: "Session", /, *given: P.args, **named: P.kwargs) -> "Result":
        from artdump.core.result import Result, tables_of

        bound = inspect.signature(self.function).bind(session, *given, **named)
        bound.apply_defaults()
        arguments = {name: each.checked(bound.arguments[name]) for name, each in self.parameters.items()}
        function: Callable[..., Result] = self.function
        with session.watch.guarding():
            found = function(session, **arguments)
        tables = {
            name: partial(_guarded, session, table)
            if callable(table)
            else self._shown(name, table, arguments)
            for name, table in tables_of(found).items()
        }
        notices = [*found.notices, *session.watch.verify()]
        # A scanner or a generator would keep the result from being pickled.
        plain = {name: value for name, value in arguments.items() if isinstance(value, str | int | None)}
        return Result(tables, notices, main_table=found.main_table, arguments=plain)

    def _shown(self, name: str, table: "pd.DataFrame", arguments: Mapping[str, Any]) -> "pd.DataFrame":
        (declared,) = (each for each in self.tables if each.name == name)
        private = () if arguments.get("values") else declared.private_columns
        return table.assign(**{each: table[each].iloc[:0] for each in private}) if private else table


def _guarded(session: "Session", batches: "Batches") -> Iterator["pd.DataFrame"]:
    """Each batch reads the file when it is asked for, long after the analysis has returned."""
    with session.watch.guarding():
        remaining = batches()
    while True:
        with session.watch.guarding():
            batch = next(remaining, None)
        if batch is None:
            return
        yield batch


def analysis(
    *tables: Schema,
    command: Command | None = None,
    on_page: Mapping[str, Any] | None = None,
) -> Callable[[Callable[Concatenate["Session", P], "Result"]], Analysis[P]]:
    """Declares a function from a session to a result. Each parameter is annotated with an `Option`."""
    return lambda function: Analysis(function, tables, command, on_page)
