import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Before any kernel is compiled, and inherited by every subprocess.
os.environ["ARTDUMP_BOUNDS_CHECK"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as a failure.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("ARTDUMP_CORPUS")
    if not folder:
        pytest.skip("set ARTDUMP_CORPUS to the folder of real dumps")
    assert Path(folder).is_dir(), f"ARTDUMP_CORPUS is not a folder: {folder}"
    return Path(folder)


@pytest.fixture(scope="session")
def cases(corpus):
    """Small inputs that were once answered wrongly, beside the corpus."""
    return corpus.parent / "cases"


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(capsys):
    """Runs the command in this process."""
    from artdump.cli.main import run as run_command

    def run(*arguments):
        status = run_command([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def load(tmp_path):
    """Opens a built dump, or bytes, through the real parser."""
    import artdump

    paths = (tmp_path / f"{number}.hprof" for number in range(10**6))

    def load(dump, **options):
        path = next(paths)
        path.write_bytes(dump if isinstance(dump, bytes) else dump.to_bytes())
        return artdump.load(path, **options)

    return load
