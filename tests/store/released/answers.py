"""A server's answers, in a form that can be kept and compared."""

import hashlib
import json

from httpx_sse import EventSource


def read(http, address):
    answer = http.get(address).raise_for_status()
    kind = answer.headers["content-type"].partition(";")[0]
    if kind == "application/json":
        return json.loads(answer.text.replace(f"http://{http.base_url.netloc.decode()}", ""))
    if kind == "text/event-stream":
        return [{"id": each.id, "event": each.event, "data": each.json()} for each in EventSource(answer).iter_sse()]
    return hashlib.sha256(answer.content).hexdigest()


def differences(old, new, place):
    """All that `new` lacks or has otherwise. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from differences(value, new.get(name, "no such field"), f"{place} {name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, f"{place} {number}")
    elif old != new:
        yield f"{place}: was {old!r:.200}, is {new!r:.200}"
