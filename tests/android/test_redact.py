"""A redacted dump has no secret, and gives the same answers or none."""

import lzma
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

import artdump
from tests.cli.test_privacy import SECRET, secretive
from tests.parsers.hprof.test_real_dumps import find
from tests.reference import plain_reader
from tests.support.every_command import in_a_project, saved  # noqa: F401
from tests.support.framework import App

VISUALVM = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")
_COUNTER = """
class Counter { public static void main(String[] args) throws Exception {
    var heap = org.graalvm.visualvm.lib.jfluid.heap.HeapFactory.createHeap(new java.io.File(args[0]));
    heap.getBiggestObjectsByRetainedSize(1);
    System.out.println(heap.getSummary().getTotalLiveInstances() + " " + heap.getGCRoots().size());
} }
"""


def redacted(path):
    Path("redacted.hprof").unlink(missing_ok=True)
    artdump.load(path).redact("redacted.hprof")
    return artdump.load("redacted.hprof")


def test_no_secret_of_a_real_program_survives(cases):
    path = cases / "series/jvm-step-3.hprof.xz"
    texts = ["secret.example", "SECRET", "hunter2", "GET /feed", "sess-", "retries"]
    secrets = [text.encode(each) for text in texts for each in ("ascii", "utf-16-be", "utf-16-le")]
    secrets += [struct.pack(">q", 4111111111111111 + each) for each in range(150)]
    assert sum(each in lzma.decompress(path.read_bytes()) for each in secrets) > 155
    heap = redacted(path)
    assert [each for each in secrets if each in Path("redacted.hprof").read_bytes()] == []
    assert heap.instances("java.lang.String").hash.isna().all()
    assert "(redacted)" in set(heap.show("App$User").fields.value)


def test_nor_does_one_in_a_record_that_the_reader_skips(run):
    odd = b"".join(struct.pack(">BII", tag, 0, 15) + b"\x7f" * 8 + SECRET.encode() for tag in (0x01, 0x0A))
    assert run("redact", saved(secretive().to_bytes() + odd), "-o", "out.hprof").status == 0
    data = Path("out.hprof").read_bytes()
    assert (SECRET.encode() in data, SECRET.encode("utf-16-be") in data) == (False, False)
    assert len(plain_reader.read(data).records) > 20
    assert run("redact", "app.hprof", "-o", "app.hprof").status == 2


@pytest.mark.parametrize("name", ["dialer", "art16", "leak_service_binder"])
def test_real_dumps_give_the_same_answers(corpus, name):
    whole, heap = artdump.load(find(corpus, name)), redacted(find(corpus, name))
    for table in ("objects", "owners", "classes", "loads", "overhead"):
        assert getattr(heap, table)().equals(getattr(whole, table)()), table
    assert heap.leaks().causes.equals(whole.leaks().causes)
    assert (heap.complete, heap.duplicates().complete) == (True, False)


def test_every_case_of_a_leak_keeps_its_verdict(cases):
    for path in [*cases.glob("leaks/*.hprof.xz"), *cases.glob("gate/*.hprof.xz")]:
        theirs, ours = artdump.load(path).leaks(), redacted(path).leaks()
        assert (ours.complete, ours.causes.equals(theirs.causes)) == (theirs.complete, True), path.name


def test_a_rule_on_a_zeroed_field_cannot_tell():
    app = App()
    app.hold(app.new("app.Session", closed=True))
    Path("rules.toml").write_text(
        'version = 1\n[[rule]]\nname = "s"\nclass = "app.Session"\n'
        'when = [{ field = "closed", equals = true }]'
    )
    assert not redacted(saved(app.dump)).leaks(rules="rules.toml").complete


def test_a_partial_dump_stays_partial():
    assert not redacted(saved(secretive().to_bytes()[:-40])).complete


@pytest.mark.skipif(
    not (shutil.which("javac") and VISUALVM.exists()), reason="needs a JDK and Debian's visualvm"
)
@pytest.mark.parametrize("name", ["cases/series/jvm-step-3", "corpus/running-art/a14-cmc/child1"])
def test_visualvm_counts_as_many_objects(corpus, name):
    redacted(saved(lzma.decompress((corpus.parent / f"{name}.hprof.xz").read_bytes())))
    Path("Counter.java").write_text(_COUNTER)
    counts = [
        subprocess.run(
            ["java", "-cp", VISUALVM, "Counter.java", each], capture_output=True, check=True
        ).stdout
        for each in ("app.hprof", "redacted.hprof")
    ]
    assert counts[0] == counts[1] != b""
