"""A quick run of the fuzzer on each format, and proof that it notices what it is there to notice."""

import os
import signal
import sys
import warnings
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

if sys.platform != "linux":
    pytest.skip("the fuzzer needs Linux's limits on a process", allow_module_level=True)

import fuzzing.campaign
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.errors import InputError
from fuzzing.__main__ import main
from fuzzing.anatomy import Anatomy
from fuzzing.campaign import FORMATS, run_campaign
from fuzzing.cases import Specimen, make_case
from fuzzing.supervisor import GOOD_ENDS, Allowance, supervise


@pytest.mark.parametrize("name", FORMATS)
def test_mutants_end_in_a_result_or_our_own_error(name):
    outcomes = list(run_campaign(FORMATS[name](), seed=0, numbers=range(100), analyse_every=50))
    assert [each for each in outcomes if each.end not in GOOD_ENDS] == []
    ends = Counter(each.end for each in outcomes)
    assert ends.total() == 100
    # Mutants that were all refused, or all harmless, would show nothing.
    assert 0 < ends["refused"] < 75
    assert ends["partial"] > 5 or name == "mapping"


def test_a_case_depends_on_its_seed_and_number_alone():
    specimens = FORMATS["mapping"]()
    forwards = [make_case(specimens, 1, number).data for number in range(30)]
    assert [make_case(FORMATS["mapping"](), 1, number).data for number in range(29, -1, -1)] == forwards[::-1]
    assert len({*forwards, *(make_case(specimens, 2, number).data for number in range(30))}) > 55


@kernel
def read_past_the_end(values):
    return values[len(values)]


def spin():
    while True:
        pass


def refuse(cause=None):
    raise InputError("file", "it is damaged", "Copy it again") from cause


def test_each_kind_of_fault_is_caught_and_the_run_goes_on():
    with pytest.raises(IndexError):
        read_past_the_end(np.zeros(3))
    planted = [
        (lambda: True, "whole", ""),
        (lambda: os.kill(os.getpid(), signal.SIGSEGV), "crash", "SIGSEGV"),
        (lambda: False, "partial", ""),
        (spin, "hang", "time"),
        (refuse, "refused", "it is damaged"),
        (lambda: {}["key"], "exception", "KeyError at tools/test_fuzzing.py"),
        (lambda: warnings.warn("overflow", RuntimeWarning, stacklevel=1), "exception", "RuntimeWarning"),
        (lambda: read_past_the_end(np.zeros(3)), "exception", "IndexError"),
        (lambda: np.empty(2 << 30, np.uint8), "memory", "MemoryError"),
        (lambda: refuse(MemoryError()), "memory", "InputError"),
        (lambda: os._exit(0), "crash", "exit status 0"),
    ]
    outcomes = supervise(lambda number: planted[number][0](), range(len(planted)), Allowance(cpu_seconds=0.5))
    for number, (outcome, (_, end, words)) in enumerate(zip(outcomes, planted, strict=True)):
        assert (outcome.number, outcome.end) == (number, end)
        assert words in outcome.detail


def test_the_command_names_and_keeps_a_case_that_fails(monkeypatch, tmp_path):
    sound = bytes(range(64))
    specimen = Specimen("toy", "toy.bin", Anatomy(sound), lambda path, _: path.read_bytes()[63] == 63)
    monkeypatch.setitem(fuzzing.campaign.FORMATS, "dex", lambda: [lambda: specimen])
    short = [each for each in range(5, 45) if len(make_case([lambda: specimen], 3, each).data) < len(sound)]

    result = CliRunner().invoke(main, ["dex", "--seed=3", "--first=5", "--count=40", f"--keep={tmp_path}"])
    assert result.exit_code == 1
    assert f"case {short[0]}: exception: IndexError" in result.output
    assert f" {len(short)} faults" in result.output
    assert {each.parent.name for each in tmp_path.glob("*/toy.bin")} == {f"dex-3-{each}" for each in short}
