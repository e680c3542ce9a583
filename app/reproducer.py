"""A job as one zip file, with all that it takes to repeat it by hand."""

import re
import zipfile
from collections.abc import Iterator

from npubolt.models.result import Job
from store.history.results import Results

_README = """\
source/          The submitted files.
request.json     The job's settings: the part `request` of a multipart submission.
compilations/N/  Each compilation's input and products.

To repeat a compilation without npubolt, use Python 3.11 on Linux:

    {setup}
    cd compilations/0
    sh compile.sh
"""


class _Spool:
    """Not seekable, so that zipfile writes a stream."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes, /) -> int:
        self._written += data
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        data, self._written = bytes(self._written), bytearray()
        return data


def _setup(job: Job, versions: dict[str, str]) -> str:
    """A toolchain that pip installed is named after its release, unless the operator chose otherwise."""
    toolchain = next((each.toolchain for each in job.compilations if each.toolchain), versions.get("ascendnpu-ir"))
    triton = f"triton-ascend=={versions['triton-ascend']}" if "triton-ascend" in versions else "triton-ascend"
    if toolchain and not re.fullmatch(r"\d+(\.\w+)+", toolchain):
        return f"pip install {triton}  # and the toolchain {toolchain}, as the top of compile.sh says"
    return f"pip install ascendnpu-ir{f'=={toolchain}' if toolchain else ''} {triton}"


def archive(job: Job, results: Results, versions: dict[str, str]) -> Iterator[bytes]:
    folder = f"npubolt-{job.id}"
    spool = _Spool()
    with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr(f"{folder}/README.txt", _README.format(setup=_setup(job, versions)))
        zipped.writestr(f"{folder}/request.json", job.settings.model_dump_json(indent=2, exclude_defaults=True))
        for artifact in results.artifacts(job.id):
            with zipped.open(f"{folder}/{artifact.name}", "w", force_zip64=artifact.size >= 2**30) as member:
                for chunk in results.chunks(artifact):
                    member.write(chunk)
                    yield spool.take()
    yield spool.take()
