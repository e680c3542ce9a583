"""Runs a Python file as `python file.py` would."""

import atexit
import builtins
import sys
import threading
from pathlib import Path
from types import ModuleType

from host.session import Session


def new_module(name: str, path: Path) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    # Left to itself, `exec` would hand it our built-ins, whose `import` finds our packages.
    vars(module).update(__file__=str(path), __builtins__=builtins)
    return module


def run_script(session: Session, path: Path) -> None:
    try:
        # From bytes, so that Python itself deals with a BOM, CRLF and a coding line.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(new_module("__main__", path)))
    except BaseException as error:
        exited_well = isinstance(error, SystemExit) and error.code in (0, None)
        if not exited_well and not session.report_uncaught(error):
            print(f"Skipped the rest: {type(error).__name__} followed a launch that compile_only did not run.")
    # The sandbox ends without the interpreter's shutdown, which waits for threads and calls exit handlers.
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
