"""What these tests share."""

import textwrap

from npubolt.models.events import Stdout
from tests.paths import CASES

ADD = (CASES / "add.py").read_text()


def run(client, script, wait=120, **settings):
    """Submits a script, and by default waits for its result."""
    return client.submit(files={"main.py": textwrap.dedent(script)}, wait=wait, **settings)


def first_line(client, job):
    """Follows a running job until it has printed a line."""
    text = ""
    for event in client.events(job.id):
        text += event.data.text if isinstance(event.data, Stdout) else ""
        if "\n" in text:
            return text.partition("\n")[0]
    raise AssertionError(client.job(job.id))


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().split("\n"), 1) if text in line)
