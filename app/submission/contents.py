"""Brings together a job's files that were sent and those that were named by hash."""

from app.submission.body import Submission
from app.submission.files import check_source, name_files
from npubolt.files import Allowance, is_mlir, is_python
from store.content.blobs import Blob
from store.content.stored import Stored
from store.errors import FilesMissing
from store.store import Store


def resolve_files(submission: Submission, store: Store) -> dict[str, Blob | Stored]:
    """The project must have been checked. The limits count a stored file like any other."""
    found = store.jobs.find_files(submission.settings.project, dict(submission.stored))
    given: list[tuple[str, Blob | Stored]] = [(name, Blob.of(file)) for name, file in submission.files]
    files = name_files([*given, *((name, found[name]) for name, _ in submission.stored)])
    allowance = Allowance(store.settings)
    for name, file in files.items():
        allowance.add_file(name, file.size)
    return files


def check_entry(name: str, file: Blob | Stored, store: Store) -> None:
    try:
        content = store.jobs.read_file(file) if is_python(name) or is_mlir(name) else b""
    except FileNotFoundError:  # collected since it was found
        raise FilesMissing([name]) from None
    check_source(name, content)
