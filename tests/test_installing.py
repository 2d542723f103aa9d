"""The built package works outside the checkout, and writes nothing where it is installed."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def wheel(folder):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of its own, so that the files as they are now get tested, in a clone or not."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    repository = folder / "artdump.git"
    subprocess.run(["git", "init", "--quiet", "--bare", repository], check=True)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}", "-c", "commit.gpgsign=false"]
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["add", "--all"], [*author, "commit", "--quiet", "--message", "Test"]):
        subprocess.run([*git, *command], cwd=ROOT, check=True)
    return f"git+{repository.as_uri()}"


def contents(folder):
    return sorted(path for path in folder.rglob("*"))


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy(tmp_path, source):
    pytest.importorskip("pip", reason="needs pip")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, source(tmp_path)], check=True)
    assert {"artdump", "artdump_parsers"} == {path.parent.name for path in site.glob("*/py.typed")}
    shutil.copy(ROOT / "sample_dumps/phone.hprof.xz", tmp_path)
    installed = contents(site)

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=env,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            check=True,
        ).stdout

    folders = [site, *filter(Path.is_dir, installed)]
    for folder in folders:
        folder.chmod(stat.S_IRUSR | stat.S_IXUSR)
    try:
        assert (
            python(
                "-c", "import artdump, artdump_parsers; print(artdump.__file__, artdump_parsers.__file__)"
            ).count(str(site))
            == 2
        )
        assert "Leaks: 1." in python("-m", "artdump", "analyze", "phone.hprof.xz")
        python("-m", "artdump", "report", "phone.hprof.xz", "-o", "report.html")
        assert "GalleryActivity" in (tmp_path / "report.html").read_text("utf-8")
    finally:
        for folder in folders:
            folder.chmod(stat.S_IRWXU)
    # The superuser may write to a read-only folder, so see that nothing did.
    assert contents(site) == installed
