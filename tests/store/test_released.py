"""released/0003.tar.xz is a data folder that release 0.1.0 made, with what it answered about it: see record.py."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.app.harness import running_api
from tests.store.released.answers import differences, read


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("released") / "0003.tar.xz") as archive:
        archive.extractall(folder)
    with running_api(folder, database_url=None) as api:
        yield api, json.loads((folder / "answers.json").read_text())


def test_every_answer_is_as_it_was(opened):
    api, kept = opened
    answers = kept["answers"]
    assert {address.rpartition("/")[2] for address in answers} >= {
        *("passes", "diff", "memory", "timeline", "tunings", "accuracy", "bisection", "recording", "events", "shares"),
        *("junit.xml", "users", "members"),
    }
    changed = [line for address, old in answers.items() for line in differences(old, read(api.http, address), address)]
    # The release showed a test as passed although the sanitizer had found an error in it.
    corrected = ["tests 2 outcome: was 'passed', is 'failed'", "tests 2 message: was None, is 'test_double.py:6: out-"]
    unexpected = [line for line in changed if not any(words in line for words in corrected)]
    assert len(changed) == len(corrected) and not unexpected, "\n".join(changed)


def test_its_token_and_its_link_without_an_end_still_work(opened):
    api, kept = opened
    session = api.call(None, "GET", "/session", headers={"Authorization": f"Bearer {kept['token']}"}).json()
    assert (session["person"], session["projects"]) == ("dev", [{"name": "kernels", "role": "member"}])
    assert api.call(None, "GET", kept["link"]).json()["name"] == "第一"
