"""Workers that die, on this machine and in a Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import artdump
from tests.support.built_device import process

pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


def wait_for(find, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


@pytest.fixture
def device(tmp_path):
    """Six dumps, and a pipe among them on which a worker waits until the test has acted."""
    for number in range(6):
        process(nodes=number).write(tmp_path / f"p{number}.hprof")
    os.mkfifo(tmp_path / "p3-slow.hprof")
    return tmp_path


def reader_of(pipe, candidates):
    """Opens the pipe for writing once a worker reads it, and finds that worker."""
    writer = pipe.open("wb")

    def holds_it(each):
        folder = f"/proc/{each.pid}/fd"
        return any(os.path.realpath(f"{folder}/{fd}") == str(pipe) for fd in os.listdir(folder))  # noqa: PTH208

    return writer, wait_for(lambda: next(filter(holds_it, candidates()), None))


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")  # noqa: PTH112
class TestDeath:
    def test_a_local_worker_takes_only_its_own_dump_with_it(self, device):
        with ThreadPoolExecutor() as background:
            running = background.submit(artdump.analyze_device, device, workers=2)
            writer, worker = reader_of(device / "p3-slow.hprof", psutil.Process().children)
            worker.kill()
            writer.close()
            result = running.result()
        assert not result.complete
        assert result.failures.file.tolist() == [str(device / "p3-slow.hprof")]
        assert "worker died" in result.failures.error[0]
        assert len(result.processes) == 6

    @pytest.mark.parametrize(
        ("name", "status"), [("SIGTERM", 143), ("SIGKILL", -9), ("SIGINT", 130), ("SIGHUP", 129)]
    )
    def test_nothing_outlives_the_command(self, device, tmp_path_factory, name, status):
        scratch, pipe = tmp_path_factory.mktemp("scratch"), device / "p3-slow.hprof"
        with psutil.Popen(
            [sys.executable, "-m", "artdump", "device", pipe],
            env=os.environ | {"TMPDIR": str(scratch)},
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: [
                signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)
            ],
        ) as command:
            # The worker has only just started, so it is still importing.
            wait_for(lambda: any("popen_loky" in " ".join(each.cmdline()) for each in command.children()))
            (os.killpg if name in ("SIGINT", "SIGHUP") else os.kill)(command.pid, signal.Signals[name])
            # Every child holds the pipe, so it ends only once they all have.
            _, errors = command.communicate(timeout=90)
        assert (command.returncode, list(scratch.iterdir())) == (status, [])
        assert name == "SIGKILL" or not errors.strip()

    def test_a_cluster_gives_the_dump_to_another_worker(self, device, cluster):
        address, workers = cluster
        pipe = device / "p3-slow.hprof"
        with ThreadPoolExecutor() as background:
            running = background.submit(artdump.analyze_device, device, scheduler=address)
            writer, worker = reader_of(pipe, lambda: workers)
            process(nodes=9).write(device / ".whole").replace(pipe)
            worker.kill()
            writer.close()
            result = running.result()
        assert len(result.processes) == 7
        assert result == artdump.analyze_device(device, workers=1)


@pytest.fixture
def cluster(tmp_path_factory):
    pytest.importorskip("distributed", reason="needs the dask extra")
    folder = tmp_path_factory.mktemp("cluster")
    contact, started = folder / "scheduler.json", []

    def start(*arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *loopback, "--scheduler-file", contact]
        started.append(psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return started[-1]

    try:
        start("scheduler", "--port", "0")
        text = wait_for(
            lambda: contact.exists() and contact.read_text().strip().endswith("}") and contact.read_text()
        )
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        yield json.loads(text)["address"], workers
    finally:
        for each in started:
            if each.poll() is None:
                each.kill()
            each.wait()


def test_a_scheduler_that_is_not_there(run, tmp_path, monkeypatch):
    pytest.importorskip("distributed", reason="needs the dask extra")
    import socket

    monkeypatch.setattr("artdump.batch.workers._SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        done = run("device", tmp_path, "--scheduler", f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
    assert (done.status, len(done.err.splitlines())) == (2, 1)
    assert "no Dask scheduler answers" in done.err


def test_an_adaptive_cluster_starts_its_workers_for_us(tmp_path):
    from distributed import LocalCluster

    process("app", nodes=2).write(tmp_path / "app.hprof")
    with LocalCluster(
        n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        result = artdump.analyze_device(tmp_path, scheduler=cluster.scheduler_address)
    assert result.processes.name.tolist() == ["app"]
