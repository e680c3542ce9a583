"""What runs in a compile sandbox."""

from pathlib import Path

from compiler.pipeline import Compiler
from compiler.request import CompileRequest
from worker.sandbox.channel import Inside
from worker.sandbox.orders import Body


def warm_up(cache: str, seconds: str) -> Body:
    compiler = Compiler(Path(cache), int(seconds))

    def run(message: bytes, channel: Inside) -> None:
        result = compiler.compile(CompileRequest.model_validate_json(message), Path.cwd())
        channel.tell(result.model_dump_json().encode())

    return run
