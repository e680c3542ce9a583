"""The manual's backup, of a service that is running one job and deleting another."""

import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

from store.settings import Settings
from store.store import Store
from tests.paths import ROOT
from tests.store.samples import expire_leases, submit
from tests.support.servers import program
from tests.support.service import SERVER

MANUAL = (ROOT / "docs/team.md").read_text()


def test_a_backup_opens_whole_and_its_running_job_starts_again(postgres, tmp_path):
    def opened(database_url, folder):
        return closing(
            Store(Settings(data_dir=tmp_path, database_url=database_url, artifact_url=str(tmp_path / folder)))
        )

    old, new = postgres.new_database(), postgres.new_database()
    with opened(old, "artifacts") as store:
        store.migrate()
        ended, running = submit(store), submit(store)
        attempt = store.queue.claim()
        attempt.add_artifacts({"result": b"kept"})
        attempt.finish("passed")
        assert store.queue.claim().job_id == running
        before = store.jobs.get(ended), store.results.artifacts(ended)
        environment = {
            "PATH": f"{Path(program('postgres')).parent}:{Path(SERVER).parent}:{os.environ['PATH']}",
            "NPUBOLT_DATA_DIR": str(tmp_path),
            "NPUBOLT_DATABASE_URL": old,
            "NPUBOLT_ARTIFACT_URL": str(tmp_path / "artifacts"),
        }
        [(dump, copy)] = re.findall(r"```sh\n(npubolt-server backup start\npg_dump.*?\n)(.*?)```", MANUAL, re.S)
        subprocess.run(["sh", "-ec", dump], cwd=tmp_path, env=environment, check=True)
        store.jobs.delete(ended)
        restore = f"psql --quiet --set ON_ERROR_STOP=1 --file npubolt.sql {new}"
        subprocess.run(["sh", "-ec", copy + restore], cwd=tmp_path, env=environment, check=True)

    with opened(new, "npubolt-artifacts") as store:
        store.migrate()
        assert (store.jobs.get(ended), store.results.artifacts(ended)) == before
        assert b"".join(store.results.open_artifact(ended, "result")[1]) == b"kept"
        expire_leases(store)
        assert store.queue.sweep() == 1
        later = submit(store)
        assert [store.queue.claim().job_id for _ in range(2)] == [running, later]
