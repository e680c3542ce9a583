"""A checkout's tests run as they are typed."""

import subprocess

FILES = {
    "python/lib/setup.py": "",
    "python/lib/lib/__init__.py": "def backend():\n    return __import__('lib.' + 'ascend', fromlist=['']).NAME",
    "python/lib/lib/ascend.py": "from ._version import NAME",
    "python/lib/lib/_version.py": "NAME = 'ascend'",
    ".gitignore": "_version.py",
    "pytest.ini": "[pytest]\npython_functions = check_*",
    "conf/a.txt": "cpu",
    "tests/conftest.py": "def pytest_addoption(parser):\n    parser.addoption('--ref')",
    "tests/ops/backends.py": """
from pathlib import Path
import lib

def check_backend(request):
    assert lib.backend() == "ascend"
    assert request.config.option.ref == next(Path(__file__).parents[2].glob("c*/*.txt")).read_text()

def check_other():
    assert False
""",
}


def test_a_pytest_command_runs_from_a_folder_of_the_checkout(client, tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for words in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path / "tests")
    job = client.submit(runner="pytest", args=["ops/backends.py", "-k", "not other", "--ref", "cpu"], wait=60)
    assert (job.status, len(job.tests)) == ("passed", 1), job.findings
