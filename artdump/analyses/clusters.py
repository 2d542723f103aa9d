"""Sorts dumps from the field by their causes. It takes many inputs, so it is no `Analysis`."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from artdump.android.findings import Finding, findings_table, leak_findings, owner_findings
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.inquiry import doubts_of, find_leaks
from artdump.batch.failures import Failure, failures_table, nothing_read
from artdump.batch.many import Batch
from artdump.batch.reading import Dump
from artdump.core.cache import Cache
from artdump.core.frames import text_column
from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.model import HeapModel
from artdump_parsers.notices import Notice


class Triaged(NamedTuple):
    findings: list[Finding]
    notices: list[Notice]


def triage_dump(dump: Dump) -> Triaged:
    """Runs in a worker."""
    android = AndroidHeap(FlaggedHeap(HeapModel(dump.snapshot), None, None), cache := Cache(), dump.mapping)
    leaks = find_leaks(android, (), ())
    findings = [*leak_findings(leaks), *owner_findings(android)[:1]]
    notices = [*android.notices, *(each.as_warning() for each in doubts_of(leaks))]
    # Else the heap would wait for Python to collect cycles.
    cache.clear()
    return Triaged(findings, notices)


def clusters_of(paths: Sequence[str], batch: Batch[Triaged]) -> Result:
    rows, failures, notices, files = [], list[Failure](), list(batch.notices), []
    for outcome in batch:
        if isinstance(outcome, Failure):
            failures.append(outcome)
            continue
        files.append(file := well_formed(outcome.job.label))
        rows += [(file, each) for each in outcome.value.findings]
        notices += [each.prefixed(f"{file}: ") for each in (*outcome.value.notices, *outcome.notices)]
    if not files:
        raise nothing_read(paths, failures)
    found = findings_table([each for _, each in rows]).assign(file=text_column(file for file, _ in rows))
    found = found.assign(weight=found.retained_bytes + found.retained_native_bytes).sort_values(
        "weight", ascending=False, kind="stable"
    )
    groups = found.groupby(["kind", "key"], sort=False)
    clusters = groups.head(1).set_index(["kind", "key"]).assign(dumps=groups.file.nunique()).reset_index()
    clusters = clusters.sort_values(["dumps", "weight"], ascending=False, kind="stable", ignore_index=True)
    clusters["cluster"] = clusters.index + 1
    members = found.merge(clusters[["kind", "key", "cluster"]]).sort_values(
        "cluster", kind="stable", ignore_index=True
    )
    amounts = ["id", "retained_bytes", "retained_native_bytes"]
    tables = {
        "clusters": clusters[["cluster", "kind", "subject", "dumps", "file", *amounts, "text", "key"]],
        "members": members[["cluster", "file", *amounts]],
        "inputs": pd.DataFrame({"file": text_column(files)}),
        "failures": failures_table(failures),
    }
    return Result(
        tables,
        [*(each.notice for each in failures), *notices, *batch.unused_mappings()],
        main_table="clusters",
    )
