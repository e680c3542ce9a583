"""Finds the workers that could run a job, or tells its sender that there are none."""

from fastapi import HTTPException

from app.problems import Invalid
from app.submission.settings import where_listed
from npubolt.models.capabilities import Capabilities
from npubolt.models.request import JobSettings
from npubolt.wording import nearest
from store import routing
from store.work.workers import Announcement, may_resume, refusal

_NO_NPU = (
    "No worker has an NPU. Leave `executor` out to use the simulator, or ask the server's operator for a worker with "
    "CANN and NPUBOLT_NPU_DEVICES."
)


def capabilities_for(settings: JobSettings, workers: list[Announcement]) -> Capabilities:
    route = routing.route_of(settings)
    able = [worker for worker in workers if routing.serves(worker.offers, route)]
    if problem := refusal(able):
        raise HTTPException(503, problem, {"Retry-After": "5"} if may_resume(able) else None)
    if able:
        return able[0].capabilities
    for setting, value in routing.needs(route).items():
        offered = sorted({each for worker in workers for each in worker.offers.get(setting, ())})
        if value not in offered:
            if (setting, value) == ("executor", "npu"):
                raise Invalid("executor", _NO_NPU)
            if setting == "npu":
                chips = ", ".join(offered)
                raise Invalid("target", f"No worker's NPU is an {value[:100]}. Set `target` to one that is: {chips}.")
            listing = where_listed("targets") if setting == "target" else f"They have: {', '.join(offered)}."
            raise Invalid(setting, f"The workers have no {setting} {value[:100]!r}.{nearest(value, offered)} {listing}")
    raise Invalid("executor", f"No one worker has {routing.describe(route)}. Change one, or ask for such a worker.")
