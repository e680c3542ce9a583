"""Finds the workers that could run a job, or tells its sender that there are none."""

from fastapi import HTTPException

from app.problems import Invalid
from npubolt.request import JobSettings
from npubolt.toolchain import Toolchain
from npubolt.wording import nearest
from store import routing
from store.workers import Announcement, refusal


def toolchain_for(settings: JobSettings, workers: list[Announcement]) -> Toolchain:
    route = routing.route_of(settings)
    able = [worker for worker in workers if routing.serves(worker.offers, route)]
    if problem := refusal(able):
        raise HTTPException(503, problem)
    if able:
        return able[0].toolchain
    for setting, value in routing.needs(route).items():
        offered = sorted({each for worker in workers for each in worker.offers.get(setting, ())})
        if value not in offered:
            listing = (
                "GET /api/v1/targets lists them all." if setting == "target" else f"They have: {', '.join(offered)}."
            )
            raise Invalid(setting, f"The workers have no {setting} {value[:100]!r}.{nearest(value, offered)} {listing}")
    raise Invalid("executor", f"No one worker has {routing.describe(route)}. Change one, or ask for such a worker.")
