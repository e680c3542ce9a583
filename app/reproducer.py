"""A job as one zip file, with all that it takes to repeat it by hand."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import accumulate

from npubolt.models.capabilities import OfferedToolchain
from npubolt.models.result import Artifact, Job
from store.history.results import Results

_README = """\
source/          The submitted files.
request.json     The job's settings: the part `request` of a multipart submission.
compilations/N/  Each compilation's input and products.

"""
_PACKAGES = """\
packages.txt has the versions of the job's packages. To get the same ones again, add to `npubolt run`:

    --requirements packages.txt

"""
_BY_HAND = """\
To repeat a compilation without npubolt, use Python 3.11 on Linux:

    {setup}
    cd {folder}
    sh compile.sh

"""
_SCRIPT = "compile.sh"
_DEFLATED_BYTES = 16_000_000
"""Of one archive, smallest files first. Tensors hardly shrink, and a gigabyte of them takes half a minute to try."""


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


def _setup(job: Job, offered: Sequence[OfferedToolchain]) -> str:
    """A toolchain that pip installed is named after its release, unless the operator chose otherwise."""
    name = next((each.toolchain for each in job.compilations if each.toolchain), "1.2.0")
    versions = next((each.versions for each in offered if each.name == name), {})
    # Before there were others, every toolchain had this one.
    triton = f"triton-ascend=={versions.get('triton-ascend', '3.2.0')}"
    if re.fullmatch(r"\d+(\.\w+)+", name):
        return f"pip install ascendnpu-ir=={name} {triton}"
    if name.startswith("triton-") and versions:
        return f"pip install --no-deps {triton}"
    return f"pip install {triton}  # and the toolchain {name}, as the top of compile.sh says"


def _readme(job: Job, artifacts: list[Artifact], offered: Sequence[OfferedToolchain]) -> str:
    """A compilation that ends before any of the vendor's tools has run leaves no script."""
    names = {artifact.name for artifact in artifacts}
    folders = [f"compilations/{index}" for index in range(len(job.compilations))]
    text = _README + (_PACKAGES if job.packages else "")
    if not folders:
        return text + "The job compiled nothing.\n"
    scripted = [folder for folder in folders if f"{folder}/{_SCRIPT}" in names]
    text += _BY_HAND.format(setup=_setup(job, offered), folder=scripted[0]) if scripted else ""
    if lacking := [folder for folder in folders if f"{folder}/{_SCRIPT}" not in names]:
        text += f"These ended before the vendor's tools ran, so they have no script: {', '.join(lacking)}.\n"
    return text


def archive(job: Job, results: Results, offered: Sequence[OfferedToolchain]) -> Iterator[bytes]:
    folder = f"npubolt-{job.id}"
    artifacts = sorted(results.artifacts(job.id), key=lambda artifact: artifact.size)
    spool = _Spool()
    with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr(f"{folder}/README.txt", _readme(job, artifacts, offered))
        zipped.writestr(f"{folder}/request.json", job.settings.model_dump_json(indent=2, exclude_defaults=True))
        if job.packages:
            pins = (f"{name}=={version}\n" for name, version in job.packages.items())
            zipped.writestr(f"{folder}/packages.txt", "".join(pins))
        for artifact, total in zip(artifacts, accumulate(each.size for each in artifacts), strict=True):
            # Level 0 only copies. Unlike a stored member, it can be unpacked from a stream that gives no sizes ahead.
            zipped.compresslevel = 1 if total <= _DEFLATED_BYTES else 0
            with zipped.open(f"{folder}/{artifact.name}", "w", force_zip64=artifact.size >= 2**30) as member:
                for chunk in results.chunks(artifact):
                    member.write(chunk)
                    yield spool.take()
    yield spool.take()
