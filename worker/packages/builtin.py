"""The packages that a job cannot change: the device's, and those that its process has imported before it starts."""

import importlib.metadata
import re
import sys
import zipfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from worker.packages.errors import PackageError

DEVICE = ("torch", "torch-npu", "triton", "triton-ascend")
"""Whatever version is asked for, since those of an index would drive real hardware."""
CUDA = re.compile(r"nvidia-(?!ml-py).*|cuda-.*|cupy-cuda.*|tensorrt.*|pytorch-triton.*")
_CUDA_PARTS = "cublas cuda-cupti cuda-nvcc cuda-nvrtc cuda-runtime cudnn cufft curand cusolver cusparse nccl nvtx"
USUAL_CUDA = [f"nvidia-{part}{suffix}" for part in _CUDA_PARTS.split() for suffix in ("", "-cu11", "-cu12", "-cu13")]
"""Left out from the start, so that an index need not have them."""
# setuptools has every Python import this, and works with that of another release.
_HARMLESS = {"_distutils_hack"}


class Builtins:
    def __init__(self, imported: Collection[str], path: Sequence[Path | str]) -> None:
        """Takes the top-level modules of the sandboxes' warm parent, and the folders that it imports from."""
        self._modules = set(imported) - _HARMLESS - set(sys.stdlib_module_names)
        self._distributions: dict[str, importlib.metadata.Distribution] = {}
        for each in importlib.metadata.distributions(path=list(map(str, path))):
            if _top_level(each) & self._modules:
                self._distributions.setdefault(canonicalize_name(each.name), each)
        self.versions = {name: each.version for name, each in self._distributions.items()}
        if "triton-ascend" in self.versions:
            self.versions["triton"] = self.versions["triton-ascend"]

    def constraints(self) -> list[str]:
        """Their own versions, and what they need of the packages that they import later."""
        needs = [need for each in self._distributions.values() for need in needs_of(each)]
        return sorted(
            {f"{name}=={version}" for name, version in self.versions.items() if name not in DEVICE}
            | {f"{need.name}{need.specifier}" for need in needs if canonicalize_name(need.name) not in self.versions}
        )

    def write_stand_ins(self, folder: Path) -> None:
        """Empty wheels by which the resolver knows these versions and their extras, also if the index lacks them."""
        folder.mkdir()
        for name, each in self._distributions.items():
            stem = f"{name.replace('-', '_')}-{Version(each.version)}"
            lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {each.version}"]
            lines += (f"Provides-Extra: {extra}" for extra in each.metadata.get_all("Provides-Extra", []))
            lines += (f"Requires-Dist: {need}" for need in each.requires or [] if "extra" in need.partition(";")[2])
            with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
                wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(lines))

    def refuse_namesakes(self, folder: Path) -> None:
        """The job would have our module, and the processes that it starts the package's."""
        for each in importlib.metadata.distributions(path=[str(folder)]):
            if taken := sorted(_top_level(each) & self._modules):
                raise PackageError(
                    f"{each.name} {each.version} has a module {taken[0]}, and would replace the one that npubolt "
                    "runs on. Leave that package out."
                )


def needs_of(distribution: importlib.metadata.Distribution) -> Iterator[Requirement]:
    """Its dependencies on this machine, without extras."""
    for text in distribution.requires or []:
        try:
            need = Requirement(text)
            if need.marker is None or need.marker.evaluate():
                yield need
        except ValueError:  # old wheels have forms that uv reads and `packaging` does not
            continue


def _top_level(distribution: importlib.metadata.Distribution) -> set[str]:
    code = re.finditer(r"^(\w+)(?:[/.][^,\n]*)?\.(?:py|so),", distribution.read_text("RECORD") or "", re.MULTILINE)
    return {match[1] for match in code}
