"""`python -m worker`: runs jobs until it is told to stop."""

import argparse
import logging
import os
import platform
import signal
import socket
import sys
import threading
from collections.abc import Callable

from compiler.toolchains.capabilities import describe
from compiler.toolchains.installed import TOO_OLD, find
from store import logs
from store.store import Store
from store.work.workers import Announcement
from worker.presence import Presence
from worker.runtime import Runtime, offers
from worker.sandbox.process import SandboxError
from worker.settings import WorkerSettings
from worker.slots import Slots

log = logging.getLogger("worker")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m worker", description="Run npubolt jobs.")
    parser.add_argument("--wake-on-stdin", action="store_true", help="look for jobs at each byte, and stop at the end")
    arguments = parser.parse_args()
    settings = WorkerSettings.from_environment()
    logs.configure(settings)
    store = Store(settings)
    if settings.broker_url:
        from store.work.broker import Broker

        slots = Slots(store, Broker(settings.broker_url).wake)
    else:
        slots = Slots(store)
    # In a thread, since the interrupted code may hold the lock of an event.
    signal.signal(signal.SIGTERM, lambda *_: _in_background(lambda: slots.drain(settings.drain_seconds)))
    signal.signal(signal.SIGINT, lambda *_: _in_background(slots.stop))
    # A server has one worker of its own, whose each life replaces the last.
    name = f"{socket.gethostname()}:{'embedded' if arguments.wake_on_stdin else os.getpid()}"
    if arguments.wake_on_stdin:
        _in_background(lambda: _follow_stdin(slots))
    if settings.broker_url:
        from worker import celery_entry

        celery_entry.listen(settings.broker_url, name, slots.wake)

    toolchains, broken = [], None
    try:
        toolchains = find(settings.toolchains, settings.cann())
    except OSError as error:
        broken = error
    if TOO_OLD and toolchains:
        python = platform.python_version()
        log.warning("%s has no wheels for Python %s, so jobs get %s", " and ".join(TOO_OLD), python, toolchains[0].name)
    capabilities = describe(toolchains)
    announcement = Announcement(name, capabilities, offers(capabilities, settings), settings.slots, "starting")
    with Presence(store.workers, announcement, settings.lease_seconds) as presence:
        try:
            if broken:
                raise broken
            with Runtime(settings, capabilities, toolchains) as runtime:
                if runtime.wait_until_warm(slots.draining):
                    slots.serve(runtime, presence)
        except (SandboxError, OSError) as error:
            problem = f"The worker takes no jobs: {error}."
            log.error(problem)
            presence.become("refusing", problem)
            slots.draining.wait()  # a restart would change nothing


def _follow_stdin(slots: Slots) -> None:
    while os.read(sys.stdin.fileno(), 4096):
        slots.wake()
    slots.stop()


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


if __name__ == "__main__":
    main()
