"""Runs the host in this process, with no service or sandbox."""

from pathlib import Path

from compiler.targets import TARGETS
from host import entry
from host.protocol import Assignment, Share
from tests.support import DEFAULT


class PrintingSink:
    def report(self, item):
        if getattr(item, "severity", "error") == "error":
            print(item)

    def launched(self, launch, findings):
        print("launch", *(finding.kind for finding in findings))

    def collected(self, tests):
        return Share(positions=range(len(tests)))

    def running(self, test):
        pass

    def end_suite(self):
        pass

    plan_inquiry = None


def run(settings, folder: Path, compiler, artifacts: Path | None = None) -> None:
    """Takes over the process. Call `entry.preload` first."""
    target = TARGETS[settings.target]
    assignment = Assignment(
        settings=settings,
        target=target,
        front_end=DEFAULT.front_end,
        folder=folder,
        artifacts=artifacts or folder,
        threads=1,
    )
    entry.run(assignment, compiler, PrintingSink())
