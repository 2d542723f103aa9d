"""Tries machine code in a second process, since a bad link or call aborts or crashes rather than raises.

That process has no Numba, whose symbols would hide a link that fails on a later run. It starts when first
needed, and serves until a trial fails or this process ends.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress

from artdump_parsers.compute.kernels import self_test
from artdump_parsers.compute.kernels.machine_code import LinkedKernel, MachineCode

_READY, _PASSED = b"ready\n", b"passed\n"
_MOST_SECONDS = 60

# By the parent's id, since a fork must not share the pipes.
_children: dict[int, subprocess.Popen[bytes]] = {}


def passes(code: MachineCode, is_probe: bool) -> bool | None:
    """Whether it links and, if it is the probe, runs right. None if no process could be started to tell."""
    verdict = None
    try:
        # The second is for a thread that cannot start.
        with suppress(OSError, RuntimeError):
            child = started_child()
            if child and child.stdin and _says(child, _READY):
                child.stdin.write(pickle.dumps((code, is_probe)))
                child.stdin.flush()
                verdict = _says(child, _PASSED)
    finally:
        if not verdict:
            _stop_child()
    return verdict


def started_child() -> subprocess.Popen[bytes] | None:
    """It does not wait for the child, which can then start up while the code to try is compiled."""
    child = _children.get(os.getpid())
    if child and child.poll() is None:
        return child
    _stop_child()
    if not sys.executable:
        return None
    child = _children[os.getpid()] = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        # Ctrl-C must not pass for a crash.
        start_new_session=True,
    )
    return child


def _says(child: subprocess.Popen[bytes], line: bytes) -> bool:
    deadline = threading.Timer(_MOST_SECONDS, child.kill)
    deadline.start()
    try:
        return line in (child.stdout or ())
    finally:
        deadline.cancel()


@atexit.register
def _stop_child() -> None:
    if child := _children.pop(os.getpid(), None):
        with suppress(OSError), child:
            child.kill()


def _serve() -> None:
    while True:
        os.write(sys.stdout.fileno(), _READY)
        code, is_probe = pickle.load(sys.stdin.buffer)
        linked = LinkedKernel("probe", code, self_test.probe_arguments())
        linked.abort_if_unresolved()
        if is_probe and not self_test.behaves_as_in_python(linked):
            return
        os.write(sys.stdout.fileno(), _PASSED)


if __name__ == "__main__":
    _serve()
