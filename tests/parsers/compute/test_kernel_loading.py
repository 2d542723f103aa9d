"""Linking only where it works, and a cache that is never stale and never in the way."""

import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from artdump_parsers.compute.kernels import fingerprint, self_test, store

PROGRAM = """
import json, sys
import numpy as np
from contextlib import nullcontext
from artdump_parsers.compute import progress
from artdump_parsers.compute.kernels import kernel, machine_code
from parts import BONUS, Pair, scaled

@kernel
def compute(values, pair: Pair):
    return scaled(values[pair.index]) + BONUS + pair.other

stages = []
with progress.reported_to(lambda label, _: nullcontext(stages.append(label))):
    try:
        result = compute(np.arange(10)[:4], Pair(index=5, other=0))
    except IndexError:
        result = "out of range"
(way,) = compute._by_signature.values()
print(json.dumps({
    "result": result,
    "compiled": len(stages),
    "linked": isinstance(way, machine_code.LinkedKernel),
    "tried": "artdump_parsers.compute.kernels.trial" in sys.modules,
    "numba": "numba" in sys.modules,
}))
"""

PARTS = """
from typing import NamedTuple
from artdump_parsers.compute.kernels import helper

BONUS = 1

class Pair(NamedTuple):
    index: int
    other: int

@helper
def scaled(value):
    return value * 10
"""

# Faults, which every process of a run gets through sitecustomize.
PATCHING = """
import ctypes, os, sys, time
from artdump_parsers.compute.kernels import loading, machine_code
from artdump_parsers.compute.kernels.machine_code import LinkedKernel
"""
LINK_ABORTS = "LinkedKernel.__init__ = lambda *_: os.abort()"
CALL_CRASHES = "LinkedKernel.__call__ = lambda *_: ctypes.string_at(0)"
CALL_HANGS = """
LinkedKernel.__call__ = lambda *_: time.sleep(1000)
if sys.orig_argv[-1] == "program.py":
    from artdump_parsers.compute.kernels import trial
    says = trial._says
    def impatient(child, line):
        trial._MOST_SECONDS = 60 if line == trial._READY else 0.1
        return says(child, line)
    trial._says = impatient
"""
ARGUMENT_IS_GARBLED = """
flattened = machine_code.flattened
machine_code.flattened = lambda arguments: [*flattened(arguments)[:-1], 0]
"""
OTHER_CONVENTION = """
from artdump_parsers.compute.kernels import compiler
compiler._llvm_type = lambda _: "i128"
"""
ONE_LINK_RAISES = """
link = LinkedKernel.__init__
def refuse(self, name, *rest):
    if name == "compute":
        raise LookupError(name)
    link(self, name, *rest)
LinkedKernel.__init__ = refuse
"""
ONE_SYMBOL_IS_MISSING = """
if sys.orig_argv[-1] == "program.py":
    from dataclasses import replace
    from llvmlite import binding as llvm
    from artdump_parsers.compute.kernels import compiler
    compile = compiler.machine_code
    def with_missing_symbol(function, *rest):
        code = compile(function, *rest)
        if function.__name__ != "compute":
            return code
        source = "declare void @nowhere() define void @kernel() { call void @nowhere() ret void }"
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        return replace(code, symbol="kernel", object_file=machine.emit_object(llvm.parse_assembly(source)))
    compiler.machine_code = with_missing_symbol
"""


@pytest.fixture
def compute(tmp_path):
    """Runs the program in a new process. It reads element 5 of a 4-element view of 10 numbers."""

    def compute(parts=PARTS, checked=False, cache="cache", fault="", program=PROGRAM, **variables):
        (tmp_path / "parts.py").write_text(parts)
        (tmp_path / "program.py").write_text(program)
        (tmp_path / "sitecustomize.py").write_text(fault and PATCHING + fault)
        env = (
            os.environ
            | variables
            | {
                "ARTDUMP_BOUNDS_CHECK": str(int(checked)),
                "ARTDUMP_CACHE_DIR": str(tmp_path / cache),
                "PYTHONDONTWRITEBYTECODE": "1",
                "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]),
            }
        )
        command = [sys.executable, "-W", "error", "program.py"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return SimpleNamespace(**json.loads(done.stdout))

    return compute


either_way = pytest.mark.parametrize("fault", ["", LINK_ABORTS], ids=["linked", "through Numba"])


def test_a_warm_run_needs_no_numba_and_no_trial(compute):
    assert vars(compute()) == {"result": 51, "compiled": 2, "linked": True, "tried": True, "numba": True}
    assert vars(compute()) == {"result": 51, "compiled": 0, "linked": True, "tried": False, "numba": False}


@either_way
def test_cached_code_is_never_stale(compute, fault):
    assert compute(fault=fault).result == 51
    assert compute(fault=fault, checked=True).result == "out of range"
    assert compute(PARTS.replace("BONUS = 1", "BONUS = 2"), fault=fault).result == 52
    assert compute(PARTS.replace("* 10", "* 20"), fault=fault).result == 101
    swapped = PARTS.replace("index: int\n    other: int", "other: int\n    index: int")
    assert compute(swapped, fault=fault).result == 51


@either_way
def test_an_unusable_cache_costs_only_time(compute, tmp_path, fault):
    unwritable = compute(cache="program.py/not-a-folder", fault=fault)
    assert (unwritable.result, unwritable.linked) == (51, not fault)
    compute(fault=fault)
    cached = list((tmp_path / "cache/kernels").iterdir())
    assert cached
    for path in cached:
        path.write_bytes(path.read_bytes()[:-1])
    assert vars(compute(fault=fault)) == vars(unwritable)


@pytest.mark.parametrize(
    "fault",
    [
        "LINK_ABORTS",
        "CALL_CRASHES",
        "CALL_HANGS",
        "ARGUMENT_IS_GARBLED",
        "OTHER_CONVENTION",
        "ONE_LINK_RAISES",
        "ONE_SYMBOL_IS_MISSING",
    ],
)
def test_a_fault_leaves_the_kernel_to_numba_and_is_remembered(compute, fault):
    first = compute(fault=globals()[fault])
    assert (first.result, first.linked) == (51, False)
    assert vars(compute()) == {"result": 51, "compiled": 0, "linked": False, "tried": False, "numba": True}
    if fault.startswith("ONE"):
        assert compute(PARTS.replace("BONUS = 1", "BONUS = 2")).linked


@pytest.mark.parametrize("fault", ["sys.executable = 'nowhere'", "'-m' in sys.orig_argv and os._exit(1)"])
def test_a_trial_that_cannot_start_is_no_verdict(compute, fault):
    first = compute(fault=fault)
    assert (first.result, first.linked) == (51, False)
    assert compute().linked


def test_numbas_code_that_cannot_be_restored_is_compiled(compute):
    compute(fault=LINK_ABORTS)
    again = compute(fault="from numba.core.compiler import CompileResult; del CompileResult._rebuild")
    assert (again.result, again.compiled) == (51, 1)


def test_closures_that_numba_compiled_in_different_runs_stay_apart(compute):
    program = """
from artdump_parsers.compute.kernels import kernel
def adding(amount):
    return kernel(lambda value: value + amount)
print('{{"result": %s}}' % [adding(each)(10) for each in {}])
"""
    compute(fault=LINK_ABORTS)
    for amounts in ([1], [2], [1, 2]):
        assert compute(program=program.format(amounts)).result == [10 + each for each in amounts]


def test_numba_can_be_switched_off(compute):
    assert compute(NUMBA_DISABLE_JIT="1").result == "out of range"


@pytest.mark.parametrize("part", ["numba_version", "host"])
def test_another_numba_or_host_has_its_own_code_and_self_test(compute, part):
    compute(fault=LINK_ABORTS)
    other = compute(fault=f"loading.{part} = lambda: 'another'")
    assert (other.compiled, other.linked) == (2, True)


def test_numbas_version_is_found_with_or_without_its_file(monkeypatch):
    import numba

    assert f'"{numba.__version__}"' in fingerprint.numba_version()
    monkeypatch.setattr(fingerprint, "find_spec", lambda _: None)
    assert fingerprint.numba_version.__wrapped__() == numba.__version__


def test_the_self_test_calls_the_c_library():
    from artdump_parsers.compute.kernels.compiler import machine_code

    code = machine_code(self_test.probe, self_test.probe_arguments(), checked=True)
    assert all(name in code.object_file for name in (b"memcpy\0", b"memmove\0", b"memset\0"))


def test_a_write_prunes_what_no_version_has_used_for_a_month(tmp_path, monkeypatch):
    monkeypatch.setenv("ARTDUMP_CACHE_DIR", str(tmp_path))
    used, recent, old, new = (store.entry_name("loop", version) for version in range(4))
    ages = {used: 31, recent: 29, old: 31, f"{old}.verdict": 31, f"{old}.7.part": 31, "notes.txt": 31}
    (tmp_path / "kernels").mkdir()
    for name, days in ages.items():
        path = tmp_path / "kernels" / name
        path.touch()
        os.utime(path, (time.time() - days * 86400,) * 2)
    store.read(used)
    store.write(new, True)
    assert {path.name for path in (tmp_path / "kernels").iterdir()} == {used, recent, new, "notes.txt"}
