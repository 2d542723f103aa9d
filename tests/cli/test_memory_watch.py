"""A command gives up just before the kernel would kill it. The kernel's files are stand-ins."""

from threading import Event

import pytest

from artdump.cli.memory_watch import watch_memory

GIB = 1 << 30
VERSION_2 = "0::/job/step", "job", "memory.max", "anon {}\nfile 999999999\nshmem 0"
VERSION_1 = "4:memory:/elsewhere", "memory", "memory.limit_in_bytes", "total_rss {}\ntotal_shmem 0"


def gives_up(root, group, free=8, used=1, own=3, swap=0, swap_limit="max"):
    line, folder, limit, statistics = group
    files = {
        "proc/meminfo": f"MemTotal: {16 << 20}\nMemAvailable: {int(free * 2**20)}\nSwapFree: {swap << 20}",
        "proc/self/status": f"Name: python\nGroups:\nRssAnon: {int(own * 2**20)} kB",
        "proc/self/cgroup": line,
        "sys/fs/cgroup/job/step/memory.max": "max",
        "sys/fs/cgroup/job/memory.swap.max": swap_limit,
        f"sys/fs/cgroup/{folder}/{limit}": str(4 * GIB),
        f"sys/fs/cgroup/{folder}/memory.stat": statistics.format(int(used * GIB)),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    has_given_up = Event()
    watch_memory(has_given_up.set, root)
    return has_given_up


@pytest.mark.parametrize("group", [VERSION_2, VERSION_1])
@pytest.mark.parametrize("state", [{"free": 0.1}, {"used": 3.9}])
def test_it_gives_up_near_the_machines_limit_or_a_containers(tmp_path, group, state):
    assert gives_up(tmp_path, group, **state).wait(60)


def test_the_hosts_swap_is_no_help_to_a_container_that_may_not_use_it(tmp_path):
    assert gives_up(tmp_path, VERSION_2, used=3.9, swap=1, swap_limit="0").wait(60)


def test_it_gives_up_if_it_grows_into_the_last_of_the_memory(tmp_path):
    has_given_up = gives_up(tmp_path, VERSION_2, free=0.1, own=0.6)
    for tenths in range(7, 20):
        (tmp_path / "next").write_text(f"RssAnon: {(tenths << 20) // 10}")
        (tmp_path / "next").replace(tmp_path / "proc/self/status")
        has_given_up.wait(0.3)
    assert has_given_up.is_set()


@pytest.mark.parametrize("state", [{"used": 3.8}, {"used": 3.9, "own": 0.6}, {"free": 0.1, "swap": 1}])
def test_it_goes_on_with_room_or_swap_or_if_another_process_is_to_blame(tmp_path, state):
    assert not gives_up(tmp_path, VERSION_2, **state).wait(0.2)
    (tmp_path / "proc/meminfo").unlink()
