"""What differs between releases of triton-ascend, on the script's side. Each has a module with these functions."""

from importlib import import_module
from typing import Protocol, cast

from compiler.toolchains.toolchain import FrontEnd
from host.session import Session


class HostAdapter(Protocol):
    def patch(self) -> None:
        """The changes to Triton that need no job."""

    def patch_for_torch(self) -> None:
        """Those that need the `npu` device, with the imports that are worth doing once."""

    def attach(self, session: Session) -> None: ...


def adapter_of(front_end: FrontEnd) -> HostAdapter:
    return cast(HostAdapter, import_module(f".{front_end.adapter}", __package__))
