"""Progress goes to whoever asked for the work, whichever thread does it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Barrier

from artdump_parsers.compute import progress
from artdump_parsers.compute.blocks import for_each_block, side_by_side


def test_each_of_two_callers_hears_only_of_its_own_work():
    both_listening = Barrier(2, timeout=30)

    def heard_by(name):
        heard = []

        def listen(label, _total):
            heard.append(label)
            return nullcontext(int)

        def report(*_block):
            with progress.stage(name):
                pass

        with progress.reported_to(listen):
            both_listening.wait()
            for_each_block(name, 3, report, block_length=1)
            side_by_side(report, report)
            both_listening.wait()
        report()
        return heard

    with ThreadPoolExecutor(2) as pool:
        # One stage around the blocks, three in them, and two side by side.
        assert list(pool.map(heard_by, "ab")) == [["a"] * 6, ["b"] * 6]
