"""`python -m worker`: runs jobs until it is told to stop."""

import argparse
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable

from pydantic import ValidationError

from compiler.toolchain import describe
from store.store import Store
from worker.runtime import Runtime
from worker.sandbox.process import SandboxError
from worker.settings import WorkerSettings
from worker.slots import Slots

log = logging.getLogger("worker")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m worker", description="Run npubolt jobs.")
    parser.add_argument("--wake-on-stdin", action="store_true", help="look for jobs at each byte, and stop at the end")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s worker: %(message)s")
    try:
        settings = WorkerSettings()
    except ValidationError as error:
        sys.exit("\n".join(f"NPUBOLT_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors()))
    store = Store(settings)
    slots = Slots(store.queue)
    for number in (signal.SIGTERM, signal.SIGINT):
        # In a thread, since the interrupted code may hold the lock of an event.
        signal.signal(number, lambda *_: _in_background(slots.stop))
    if arguments.wake_on_stdin:
        _in_background(lambda: _follow_stdin(slots))

    name, toolchain = socket.gethostname(), describe()
    store.queue.announce(name, toolchain)
    try:
        with Runtime(settings, toolchain) as runtime:
            if runtime.wait_until_warm(slots.stopping):
                log.info("Ready, with %d slots", settings.slots)
                slots.serve(runtime)
    except (SandboxError, OSError) as error:
        problem = f"The worker takes no jobs: {error}."
        log.error(problem)
        store.queue.announce(name, toolchain, problem)
        slots.stopping.wait()  # a restart would change nothing


def _follow_stdin(slots: Slots) -> None:
    while os.read(sys.stdin.fileno(), 4096):
        slots.wake()
    slots.stop()


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


if __name__ == "__main__":
    main()
