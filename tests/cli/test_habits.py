"""Pipes, odd paths, signals, full disks, files that change, and two runs at once."""

import errno
import gc
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import artdump
from artdump.batch.mappings import readable_by_workers
from artdump.core import atomic
from artdump.flags import tables as flag_tables
from artdump_parsers.formats import read_snapshot
from dumpbuilder import Dump
from tests.device.test_device_sharing import survey
from tests.heap.test_mapping import MAPPING, obfuscated
from tests.parsers.io.test_archives import tarred, zipped
from tests.parsers.test_limits import capped, linux_only
from tests.support.built_device import process

COMMAND = [sys.executable, "-m", "artdump"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, terminals or signals")
DATA = process(nodes=5).to_bytes()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "app.hprof").write_bytes(DATA)
    return tmp_path / "app.hprof"


@contextmanager
def pipe_of(data, is_blocking=True):
    reading, writing = os.pipe()

    def write():
        with os.fdopen(writing, "wb") as stream:
            stream.write(data)

    os.set_blocking(reading, is_blocking)
    writer = threading.Timer(0 if is_blocking else 0.1, write)
    writer.start()
    with os.fdopen(reading, encoding="ascii") as stream:
        yield stream
    writer.join()


@pytest.fixture
def piped(run, monkeypatch):
    def piped(data, *arguments, is_blocking=True):
        with pipe_of(data, is_blocking) as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            return run(*arguments)

    return piped


def instances(done, name="android.util.Node", column="instances"):
    return sum(row[column] for row in done.json["tables"]["classes"] if row["name"] == name)


@posix_only
class TestPipes:
    @pytest.mark.parametrize(
        "data", [DATA, gzip.compress(DATA), zipped({"a": DATA}), gzip.compress(tarred({"a": DATA}))], ids=len
    )
    def test_a_dump_on_standard_input(self, piped, data):
        assert instances(piped(data, "classes", "-", "--format", "json")) == 5

    def test_a_pipe_that_does_not_block(self, piped):
        assert instances(piped(DATA, "classes", "-", "--format", "json", is_blocking=False)) == 5

    def test_a_cut_stream_is_partial(self, piped):
        done = piped(DATA[:-5], "classes", "-")
        assert (done.status, done.err.startswith("artdump: warning: standard input: ")) == (4, True)

    def test_standard_input_is_read_from_where_it_stands(self, run, path, monkeypatch):
        path.write_bytes(b"\0\1\2" + DATA)
        with path.open(encoding="ascii") as stream:
            stream.buffer.read(3)
            monkeypatch.setattr(sys, "stdin", stream)
            assert instances(run("classes", "-", "--format", "json")) == 5

    def test_a_diff_of_two_pipes(self, piped):
        with pipe_of(gzip.compress(process(nodes=8).to_bytes())) as newer:
            done = piped(DATA, "diff", "-", f"/dev/fd/{newer.fileno()}", "--format", "json")
        assert instances(done, column="instances_delta") == 3

    def test_a_mapping_on_standard_input(self, piped, tmp_path):
        dump = obfuscated().write(tmp_path / "app.hprof")
        done = piped(MAPPING.encode(), "classes", dump, "--mapping", "-", "--format", "json")
        assert instances(done, "com.example.Café") == 2

    def test_a_device_on_standard_input(self, monkeypatch):
        with pipe_of(gzip.compress(tarred({"a": DATA, "b": process().to_bytes()}))) as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            assert survey("-").processes.file.tolist() == ["standard input/a", "standard input/b"]

    def test_a_piped_mapping_lasts_for_every_worker(self):
        with pipe_of(MAPPING.encode()) as stream:
            name = f"/dev/fd/{stream.fileno()}"
            with readable_by_workers([name]) as (mapping,):
                assert (mapping.read().path, list(mapping.read().classes)) == (name, ["a.a", "a.b"])
        assert not Path(mapping.path).exists()

    @pytest.mark.parametrize(
        "line", ["diff - -", "classes - --mapping -", "sql - -", "diff a b --mapping -", "export - - -o x"]
    )
    def test_a_pipe_is_not_asked_for_twice(self, run, line):
        done = run(*line.split())
        assert (done.status, "only once" in done.err) == (2, True)

    @pytest.mark.parametrize("command", ["analyze", "device"])
    def test_a_terminal_is_not_waited_for(self, run, monkeypatch, command):
        ours, theirs = os.openpty()
        with os.fdopen(ours, "wb"), os.fdopen(theirs, encoding="ascii") as terminal:
            monkeypatch.setattr(sys, "stdin", terminal)
            done = run(command, "-")
        assert (done.status, "standard input is a terminal" in done.err) == (2, True)


def test_each_process_of_a_device_gets_the_mapping_that_fits_it(run, tmp_path):
    (tmp_path / "dumps").mkdir()
    obfuscated().write(tmp_path / "dumps" / "app.hprof")
    process("other").write(tmp_path / "dumps" / "other.hprof")
    fitting, stranger = tmp_path / "app.txt", tmp_path / "stranger.txt"
    fitting.write_text(MAPPING, "utf-8")
    stranger.write_text("com.other.Thing -> z.z:\n", "utf-8")
    mappings = ("--mapping", stranger, "--mapping", fitting)
    done = run("device", tmp_path / "dumps", *mappings, "--workers", 1, "--format", "json")
    used = {row["name"]: row["mapping"] for row in done.json["tables"]["processes"]}
    assert used == {"app": str(fitting), "other": None}
    assert "com.example.Cache" in {row["name"] for row in done.json["tables"]["classes"]}
    assert f"{stranger.name} fits no process" in done.err


@pytest.mark.parametrize(
    "name",
    [
        "my dümp 転送 [1] 50%",
        pytest.param(os.fsdecode(b"caf\xe9") if os.name == "posix" else "", marks=linux_only),
    ],
    ids=["unicode", "undecodable"],
)
def test_odd_paths(run, tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    dump, out = folder / f"{name}.hprof", folder / name
    dump.write_bytes(DATA)
    for line in (["analyze", dump], ["diff", dump, dump], ["check", dump, "--format", "junit"]):
        assert run(*line, "-o", out).status == run(*line).status == 0
    assert run("report", dump, "-o", out).status == 0
    assert run("export", dump, "-o", folder / "tables", "--format", "csv", "--table", "summary").status == 0
    assert survey(folder / dump.name).complete
    assert run("analyze", folder / "absent").status == 3


def test_a_name_that_no_file_can_have(run):
    for name in ("x" * 5000, "a\0b"):
        with pytest.raises(artdump.InputError):
            artdump.load(name)
    assert run("device", "x" * 5000 + "/y").status == 3


def test_windows_wildcards_are_expanded_in_paths_alone(run, tmp_path, monkeypatch):
    monkeypatch.setattr("artdump.cli.wildcards.SHELL_EXPANDS", False)
    for number in (2, 1):
        process(nodes=number).write(tmp_path / f"[run]-{number}.hprof")
    assert instances(run("diff", tmp_path / "[run]-*", "--format", "json"), column="instances_delta") == 1
    assert instances(run("classes", tmp_path / "*2.hprof", "--format", "json")) == 2
    assert "matches 2 files" in run("classes", tmp_path / "*.hprof").err


class TestOutput:
    @pytest.mark.parametrize(("format_name", "shown"), [("csv", "app.Ü転\n"), ("text", "app.Ü\\u8ee2\r\n")])
    def test_a_windows_pipe(self, run, tmp_path, monkeypatch, format_name, shown):
        dump = Dump()
        dump.root(dump.new(dump.define("app.Ü転")))
        query = "SELECT name FROM classes WHERE name LIKE 'app%'"
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n"))
        assert run("sql", dump.write(tmp_path / "app"), query, "--format", format_name).status == 0
        assert shown.encode("utf-8" if format_name == "csv" else "cp1252") in sys.stdout.buffer.getvalue()

    @linux_only
    def test_a_full_device(self, run, path, monkeypatch):
        assert "no space left" in run("classes", path, "-o", "/dev/full").err
        with Path("/dev/full").open("w", encoding="utf-8") as full:
            monkeypatch.setattr(sys, "stdout", full)
            done = run("classes", path)
        assert (done.status, "standard output: cannot write it: no space left" in done.err) == (2, True)

    @linux_only
    def test_a_disk_that_fills_up_keeps_the_earlier_output(self, run, path, tmp_path):
        lines = [
            ["classes", "-o", "out"],
            ["report", "-o", "out"],
            ["export", "-o", "tables", "--format=csv"],
        ]
        lines = [[name, str(path), flag, str(tmp_path / out), *rest] for name, flag, out, *rest in lines]
        assert [run(*line).status for line in lines] == [0] * 3
        before = {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")}
        script = f"from artdump.cli.main import run; print(*map(run, {lines}))"
        done = capped(["-B", "-c", script], tmp_path, FSIZE=1000)
        assert (done.stdout, done.stderr.count("file too large")) == ("2 2 2\n", 3)
        assert {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")} == before

    def test_closed_standard_output_is_refused(self, run, path, monkeypatch):
        monkeypatch.setattr(sys, "stdout", None)
        assert run("classes", path).status == 2
        assert run("classes", path, "-o", path.with_name("out")).status == 0

    @posix_only
    @pytest.mark.parametrize("how", ["closed", "without a reader"])
    def test_a_lost_standard_error_costs_neither_result_nor_status(self, path, how):
        path.write_bytes(DATA[:-5])
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run(
            [*COMMAND, "classes", path, "--format", "json"],
            stdout=subprocess.PIPE,
            stderr=writing,
            preexec_fn=(lambda: os.close(2)) if how == "closed" else None,
            check=False,
        )
        os.close(writing)
        assert (done.returncode, json.loads(done.stdout)["complete"]) == (4, False)

    @posix_only
    def test_a_redirection_is_written_to_and_not_replaced(self, run, path):
        with path.with_name("log").open("ab", buffering=0) as log:
            log.write(b"earlier\n")
            run("classes", path, "--format", "csv", "-o", f"/dev/fd/{log.fileno()}")
        assert path.with_name("log").read_bytes().startswith(b"earlier\nid,name")

    def test_a_tar_of_dumps_is_never_replaced(self, run, path):
        path.write_bytes(tarred({"a": DATA}))
        assert run("classes", path / "a", "-o", path).status == 2


class TestTwoRuns:
    def test_one_file(self, tmp_path):
        with atomic.replacing(str(tmp_path / "out")) as first:
            first.write(b"first")
            with atomic.replacing(str(tmp_path / "out")) as second:
                second.write(b"second")
        assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"first"]

    def test_one_export_folder_never_holds_a_mixture(self, load, tmp_path, monkeypatch):
        folder, heaps = tmp_path / "tables", [load(process(nodes=number)) for number in (1, 2)]
        replace, both = atomic.replace, threading.Barrier(2)

        def in_turns(draft, target):
            # Without the lock the two would meet here, after each had cleared the folder.
            try:
                both.wait(0.3)
                met.append(target)
            except threading.BrokenBarrierError:
                pass
            replace(draft, target)

        met = []
        monkeypatch.setattr(atomic, "replace", in_turns)
        with ThreadPoolExecutor() as pool:
            names = (["summary", "spaces"], ["spaces", "summary"])
            list(
                pool.map(lambda heap, tables: heap.export(folder, format="csv", tables=tables), heaps, names)
            )
        assert not met
        assert sorted(each.stem for each in folder.glob("*.csv")) in map(sorted, names)
        assert len(list(folder.iterdir())) == 3

    def test_a_signal_waits_for_the_step_to_end(self, tmp_path):
        steps = []

        def step():
            with atomic.as_one_step(tmp_path):
                signal.raise_signal(signal.SIGINT)
                steps.append("finished")

        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            step()
        signal.signal(signal.SIGINT, previous)
        assert (steps, list(tmp_path.iterdir())) == (["finished"], [])


@posix_only
class TestSignals:
    def stopped(self, script, *arguments):
        def as_in_a_terminal():
            for number in (signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)

        command = [sys.executable, "-c", f"import os, signal, sys, time\n{script}", *arguments]
        done = subprocess.run(
            command, capture_output=True, preexec_fn=as_in_a_terminal, timeout=100, check=False
        )
        return done.returncode, done.stdout + done.stderr

    @pytest.mark.parametrize(
        ("module", "name"), [("click", "SIGINT"), ("numpy._core._exceptions", "SIGTERM")]
    )
    def test_during_an_import(self, path, module, name):
        script = f"""if True:
            sys.addaudithook(lambda event, about: event == "import" and about[0] == {module!r}
                and signal.raise_signal(signal.{name}))
            import artdump.__main__
        """
        assert self.stopped(script, "analyze", path) == (128 + signal.Signals[name], b"")

    @pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
    def test_a_stop_that_is_swallowed_comes_again_and_lets_the_cleaning_finish(self, tmp_path, name):
        script = f"""if True:
            from artdump.core import atomic
            from artdump.cli.stopping import until_stopped
            class Finalized:
                def __del__(self):
                    signal.raise_signal(signal.{name})
            def work():
                with atomic.replacing(sys.argv[1]):
                    try:
                        Finalized()
                        while True:
                            time.sleep(0.01)
                    finally:
                        signal.raise_signal(signal.{name})
                        time.sleep(0.12)
                        print("cleaned")
            sys.exit(until_stopped(work))
        """
        assert self.stopped(script, tmp_path / "out") == (128 + signal.Signals[name], b"cleaned\n")
        assert list(tmp_path.iterdir()) == []

    def test_nohup_is_obeyed(self):
        script = """if True:
            from artdump.cli.stopping import until_stopped
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            sys.exit(until_stopped(lambda: signal.raise_signal(signal.SIGHUP) or 4))
        """
        assert self.stopped(script) == (4, b"")

    def test_a_dump_that_shrinks_under_an_export(self, path):
        script = """if True:
            from artdump.retention import graph_tables
            batches = graph_tables.reference_batches
            def shrinking(view, names):
                os.truncate(sys.argv[2], 0)
                yield from batches(view, names)
            graph_tables.reference_batches = shrinking
            import artdump.__main__
        """
        status, said = self.stopped(
            script, "export", path, "-o", path.parent, "--format=csv", "--table=references"
        )
        assert (status, said.count(b"\n"), b"app.hprof: it shrank" in said) == (3, 1, True)
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("kept", "status", "said"),
    [(-5, 4, "it is still growing"), (None, 3, "it changed while it was being read")],
)
def test_a_dump_that_is_written_to_meanwhile(run, path, monkeypatch, kept, status, said):
    path.write_bytes(DATA[:kept])
    summary_table = flag_tables.summary_table

    def while_it_grows(flagged):
        with path.open("ab") as file:
            file.write(DATA[-5:])
        return summary_table(flagged)

    monkeypatch.setattr(flag_tables, "summary_table", while_it_grows)
    done = run("classes", path)
    assert (done.status, said in done.err, bool(done.out)) == (status, True, status == 4)


@pytest.mark.parametrize("line", ["export --format csv --table roots -o", "check --update --budget"])
def test_nothing_is_saved_from_a_dump_that_is_rewritten_meanwhile(run, path, monkeypatch, line):
    load = artdump.load

    def then_rewritten(*arguments, **options):
        heap = load(*arguments, **options)
        os.utime(path, (0, 0))
        return heap

    monkeypatch.setattr(artdump, "load", then_rewritten)
    done = run(*line.split(), path.parent / "saved", path)
    assert (done.status, done.err.count("\n"), "it changed while" in done.err) == (3, 1, True)
    assert list(path.parent.iterdir()) == [path]


def test_a_file_that_cannot_be_mapped_is_copied(load, monkeypatch):
    def refuse(_file):
        raise OSError(errno.ENODEV, "No such device")

    monkeypatch.setattr("artdump_parsers.io.streams.mapped", refuse)
    assert load(DATA).classes().set_index("name").instances["android.util.Node"] == 5


@linux_only
@pytest.mark.parametrize("length", [40, -5, None], ids=["refused", "partial", "whole"])
def test_a_dump_is_let_go_at_once_since_windows_cannot_rename_a_mapped_file(path, length):
    path.write_bytes(DATA[:length])
    gc.disable()
    try:
        with suppress(artdump.InputError):
            read_snapshot(path)
        assert str(path) not in Path("/proc/self/maps").read_text("utf-8")
    finally:
        gc.enable()
