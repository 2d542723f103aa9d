"""Whether paths are a device or one heap."""

import subprocess
import sys
import zipfile

import pytest

from artdump.batch.kinds import is_device

IMAGE, DUMP, DEX = b"art\n108\0", b"JAVA PROFILE 1.0.3\0", b"dex\n035\0"


def fill(folder, files):
    """A dict stands for a zip archive."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w") as archive:
                for member in content.items():
                    archive.writestr(*member)
        else:
            path.write_bytes(content)
    return str(folder)


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ({}, False),
        ({"core.jar": {"classes.dex": DEX}, "notes.txt": b"?"}, False),
        ({"jars.zip": {"classes.dex": DEX}}, False),
        ({".git/app.hprof": DUMP}, False),
        ({"app.hprof": DUMP}, True),
        ({"dumps/app.hprof": DUMP}, True),
        ({"dumps.zip": {"app.hprof": DUMP}}, True),
    ],
)
def test_a_boot_set_is_no_device_until_another_heap_lies_with_it(tmp_path, beside, expected):
    assert is_device([fill(tmp_path, {"boot.art": IMAGE} | beside)]) is expected


@pytest.mark.parametrize("files", [{}, {"app.hprof": DUMP}, {"framework/boot.art": IMAGE}])
def test_any_other_folder_is_a_device(tmp_path, files):
    assert is_device([fill(tmp_path, files)])


def test_files_are_a_device_if_there_are_several():
    assert [is_device(paths) for paths in ([], ["a"], ["-"], ["a", "b"])] == [False, False, False, True]


def test_a_file_costs_no_slow_import():
    script = "import sys; from artdump.batch.kinds import is_device; is_device(['a']); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numpy", "pandas", "loky"}.isdisjoint(imported)
