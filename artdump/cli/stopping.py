"""Ctrl-C and its kin unwind the stack, so that workers are stopped and drafts removed."""

import _thread
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]
_SECONDS_BETWEEN_REMINDERS = 0.05
_SECONDS_TO_CLEAN_UP = 3
_KILLED_BY_SIGNAL = 128


class _Stop(SystemExit):
    pass


class _Stopper:
    def __init__(self) -> None:
        self.status: int | None = None
        self.is_working = True
        self._since = 0.0
        self._is_reminder = False

    def handle(self, number: int, _frame: object) -> None:
        was_reminder, self._is_reminder = self._is_reminder, False
        if self.status is None:
            self.status, self._since = _KILLED_BY_SIGNAL + number, time.monotonic()
            # A library that is stopped halfway, as in an import, may report that as a fault of its own.
            sys.unraisablehook = sys.excepthook = _say_nothing
            _thread.start_new_thread(self._remind, (number,))
        elif not was_reminder and time.monotonic() - self._since > _SECONDS_TO_CLEAN_UP:
            os._exit(self.status)
        if self.is_working and not _is_unwinding():
            raise _Stop(self.status)

    def _remind(self, number: int) -> None:
        """Python drops an exception that is raised in a finalizer or a callback, so it is raised again."""
        while True:
            time.sleep(_SECONDS_BETWEEN_REMINDERS)
            if not self.is_working:
                return
            self._is_reminder = True
            _thread.interrupt_main(signal.Signals(number))


def _say_nothing(*_: Any) -> None:
    pass


def _is_unwinding() -> bool:
    error = sys.exception()
    while error is not None and not isinstance(error, _Stop):
        error = error.__context__
    return error is not None


def until_stopped(work: Callable[[], int]) -> int:
    """Its exit status, or the one that a shell gives for the signal."""
    stopper = _Stopper()
    try:
        try:
            for number in _SIGNALS:
                # As `nohup` and a shell's background jobs ask.
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, stopper.handle)
            status = work()
        finally:
            stopper.is_working = False
    except BaseException:
        if stopper.status is None:
            raise
    return stopper.status or status
