"""A first run's second process, which compiles the kernels that the command will need."""

import json
import subprocess

import numpy as np
import pytest

from artdump.cli import first_run
from artdump.heap.census import _tally
from artdump_parsers.compute import progress
from artdump_parsers.compute.kernels import loading
from artdump_parsers.compute.kernels.arguments import example_of, signature_of
from sample_dumps.list_kernels import listing

EXPECTED = json.loads(first_run.EXPECTED_KERNELS.read_bytes())


def test_the_list_is_up_to_date():
    assert json.loads(listing()) == EXPECTED, "run `python -m sample_dumps.list_kernels`"


def test_an_example_has_the_signature_that_it_was_made_from():
    odd = np.zeros((3, 4)).T, np.zeros((4, 4))[::2, ::2], np.zeros(9)[::3], None, True
    for signature in [signature_of(odd), *(each[2] for each in EXPECTED["kernels"])]:
        assert json.dumps(signature_of(example_of(signature))) == json.dumps(signature)


@pytest.mark.parametrize("can_link", [True, False])
def test_what_was_compiled_ahead_is_not_compiled_again(monkeypatch, tmp_path, can_link):
    tally = [each for each in EXPECTED["kernels"] if each[1] == "_tally"]
    (tmp_path / "list.json").write_text(json.dumps({"kernels": tally, "commands": {"count": [0]}}))
    monkeypatch.setattr(first_run, "EXPECTED_KERNELS", tmp_path / "list.json")
    monkeypatch.setenv("ARTDUMP_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(loading, "_passes_self_test", lambda: can_link)
    loading._probe().remember(can_link)
    first_run.compile_expected("count")

    totals = np.zeros((3, 2), np.int64)
    arguments = np.array([2, 2], np.int32), np.array([1, 1], np.uint8), np.array([5, 6]), totals
    with progress.reported_to(lambda *_: pytest.fail("compiled again")):
        loading.runnable(_tally.__wrapped__, arguments)(*arguments)
    assert totals.tolist() == [[0, 0], [0, 0], [0, 11]]


def test_one_process_starts_at_the_first_miss_and_ends_with_the_command(monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr("artdump_parsers.compute.blocks.usable_cores", lambda: 2)
    monkeypatch.setattr(popen, "__init__", _noting(popen.__init__, started))
    with first_run.compiling_ahead("analyze"):
        with progress.stage("Reading"):
            assert not started
        for _ in range(2):
            with progress.stage(progress.COMPILING):
                assert len(started) == 1
    assert started[0].returncode is not None


def _noting(initialise, started):
    def note(process, *arguments, **options):
        initialise(process, *arguments, **options)
        started.append(process)

    return note
