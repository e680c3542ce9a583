"""`npubolt run`."""

import argparse
import json
from functools import cache
from typing import Any

from npubolt.client import Client
from npubolt.result import Job
from npubolt.terminal import Terminal
from npubolt.wording import split_list

_EXIT_CODES = {"passed": 0, "failed": 1}


def run(client: Client, arguments: argparse.Namespace) -> int:
    return _EXIT_CODES.get(_run(client, arguments).status, 2)


def _run(client: Client, arguments: argparse.Namespace) -> Job:
    terminal = Terminal()
    job_id = client.submit(*arguments.paths, **_settings(arguments)).id
    try:
        if not arguments.json:
            terminal.follow(client.events(job_id))
        job = client.wait(job_id)
    except KeyboardInterrupt:
        job = client.cancel(job_id)

    @cache
    def read_source(name: str) -> str:
        return client.download(job_id, f"source/{name}").decode("utf-8-sig", "replace") if name in job.files else ""

    if arguments.json:
        print(json.dumps(job.model_dump(mode="json"), indent=2))
        return job
    if job.settings.passes and job.status == "passed":
        terminal.output(client.dump(job_id, 0, client.passes(job_id)[-1].index).ir.rstrip() + "\n")
    terminal.report(job, read_source)
    return job


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    as_given = ("entry", "target", "launch", "select", "compile_only", "no_cache", "project", "name")
    return {name: value for name in as_given if (value := getattr(arguments, name)) is not None} | {
        "options": dict(arguments.option),
        "env": dict(arguments.env),
        "labels": dict(arguments.label),
        "ignore": split_list(",".join(arguments.ignore)),
        "passes": arguments.passes and split_list(",".join(arguments.passes)),
    }
