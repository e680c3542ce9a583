"""What runs in a compile sandbox."""

from pathlib import Path

from pydantic import TypeAdapter

from compiler.capture.generic import Reprint, Reprinted, generic_forms
from compiler.languages.handover import adapter_of
from compiler.pipeline import Compiler
from compiler.request import CompileRequest
from compiler.targets import TARGETS
from compiler.toolchains.toolchain import Toolchain
from worker.sandbox.channel import Inside
from worker.sandbox.orders import Body

_REQUEST: TypeAdapter[CompileRequest | Reprint] = TypeAdapter(CompileRequest | Reprint)


def warm_up(cache: str, seconds: str, *toolchains: str) -> Body:
    """Takes the toolchains as JSON. They share one Triton."""
    parsed = [Toolchain.model_validate_json(each) for each in toolchains]
    compilers = {each.name: Compiler(Path(cache), each, int(seconds)) for each in parsed}
    adapter_of(parsed[0].front_end)

    def run(message: bytes, channel: Inside) -> None:
        request = _REQUEST.validate_json(message)
        compiler = compilers[request.toolchain or parsed[0].name]
        if isinstance(request, Reprint):
            texts = generic_forms(compiler.tools, TARGETS[request.target], request.dumps, Path.cwd(), int(seconds))
            channel.tell(Reprinted(texts=texts).model_dump_json().encode())
        else:
            channel.tell(compiler.compile(request, Path.cwd()).model_dump_json().encode())

    return run
