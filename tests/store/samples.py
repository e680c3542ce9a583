"""Small jobs and compilations for tests that play the worker."""

from sqlalchemy import update

from npubolt.models.request import JobSettings
from npubolt.models.result import Compilation, Pass, PassDump, SourceLine
from store.tables import JobRow


def submit(store, files=None, person="admin", key=None, **settings):
    return store.jobs.submit(JobSettings(entry="add.py", **settings), files or {"add.py": b"print(1)\n"}, person, key)


def dump(ir):
    return PassDump(ir=ir, sources=[SourceLine(file="add.py", line=1)], lines=[[0]])


def add_compilation(attempt, kernel="add", **arguments):
    """Three passes, of which the last changes nothing."""
    passes = [
        Pass(index=index, name=name, stage="triton", changed=name != "cse")
        for index, name in enumerate(["input", "inline", "cse"])
    ]
    dumps = {0: dump(f"{kernel} before"), 1: dump(f"{kernel} after")}
    artifacts = {"final.mlir": f"final {kernel}".encode()}
    return attempt.add_compilation(Compilation(kernel=kernel, seconds=1), passes, dumps, artifacts, **arguments)


def expire_leases(store):
    with store.database.write() as session:
        session.execute(update(JobRow).where(JobRow.lease_expires_at.is_not(None)).values(lease_expires_at=0))


def blob_files(store):
    return [path for path in (store.settings.data_dir / "artifacts").rglob("*") if path.is_file()]
