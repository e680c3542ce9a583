from pathlib import Path
from textwrap import dedent

import pytest

KERNELS = Path(__file__).parent / "inside" / "kernels.py"


@pytest.fixture(scope="session")
def run(client):
    """Submit files, given as indented text or as bytes, with the shared kernels.py beside them."""

    def run(files, **settings):
        files = {name: dedent(text).lstrip("\n") if isinstance(text, str) else text for name, text in files.items()}
        settings.setdefault("entry", next(iter(files)))
        return client.submit(files={"kernels.py": KERNELS.read_text()} | files, wait=120, **settings)

    return run


@pytest.fixture(scope="session")
def errors():
    def errors(job):
        return [(f.kind, f.file, f.line) for f in job.findings if f.severity == "error"]

    return errors
