"""Which workers can run a job. A job's route is the values of its routed settings, and a worker offers values."""

import json

from npubolt.models.request import JobSettings
from npubolt.models.workers import Offers

ROUTED = ("executor", "toolchain", "target")
"""One that a job lacks, or leaves as None, suits every worker."""


def route_of(settings: JobSettings) -> str:
    values = settings.model_dump(include=set(ROUTED), exclude_none=True)
    if settings.traits.needs_device:  # a worker compiles for many targets, but its devices are of one
        values["npu"] = settings.target
    return json.dumps(values, sort_keys=True)


def needs(route: str) -> dict[str, str]:
    values: dict[str, str] = json.loads(route)
    return values


def serves(offers: Offers, route: str) -> bool:
    return all(value in offers.get(setting, ()) for setting, value in needs(route).items())


def describe(route: str) -> str:
    return " and ".join(f"the {setting} {value}" for setting, value in needs(route).items())
