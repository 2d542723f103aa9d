"""`Heap.report()`."""

import pytest

import artdump
from tests.support import SAMPLE
from tests.support.built_device import process


def test_it_is_the_commands_page(run, tmp_path):
    page = artdump.load(SAMPLE).report(tmp_path / "library.html")
    assert run("report", SAMPLE, "-o", tmp_path / "command.html").status == 0
    assert {page.encode()} == {each.read_bytes() for each in tmp_path.iterdir()}
    assert (page.complete, page.notices, len(repr(page)) < 80) == (True, (), True)


def test_it_carries_the_notices_of_both_heaps_once(load):
    whole = process("app", nodes=500).to_bytes()
    page = load(whole[:-9]).report(baseline=load(whole[:-2000]))
    assert (page.complete, [each.code for each in page.notices]) == (False, ["cut_off", "cut_off"])
    assert "<script" not in page._repr_html_()


def test_it_never_replaces_a_dump(tmp_path):
    path = process("app", nodes=5).write(tmp_path / "app.hprof")
    before = path.read_bytes()
    with pytest.raises(artdump.UsageError, match="never replaces"):
        artdump.load(path).report(path)
    assert path.read_bytes() == before
