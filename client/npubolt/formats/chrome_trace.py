"""A timeline in Chrome's trace event format, which Perfetto and chrome://tracing open."""

from operator import add
from typing import Any

from pydantic_core import to_json

from npubolt.models.profile import MOST_SPANS, InstructionCost, Profile, Timeline, spell_config

_PROGRAMS = "programs"
_TEXT_CHARACTERS = 200


def chrome_trace(profile: Profile, timeline: Timeline) -> bytes:
    """A process for each core, with a thread for each pipe and one for its programs. Times are in microseconds."""
    tracks, arrows, clock = timeline.tracks, timeline.arrows, profile.clock_mhz
    if max(sum(len(track.starts) for track in tracks), len(arrows.to_tracks)) > MOST_SPANS:
        raise ValueError("The timeline is too long.")
    threads = [(track.core, track.pipe) for track in tracks] + [(each.core, _PROGRAMS) for each in timeline.programs]
    pids = {core: pid for pid, core in enumerate(dict.fromkeys(core for core, _ in threads), 1)}
    ids = {thread: {"pid": pids[thread[0]], "tid": tid} for tid, thread in enumerate(dict.fromkeys(threads), 1000)}
    events: list[dict[str, Any]] = [
        *({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": core}} for core, pid in pids.items()),
        *({"ph": "M", "name": "thread_name", **where, "args": {"name": name}} for (_, name), where in ids.items()),
    ]

    def span(start: int, length: int) -> dict[str, Any]:
        # Perfetto counts whole nanoseconds, and drops spans that rounding makes overlap.
        begin, end = round(start / clock, 3), round((start + length) / clock, 3)
        return {"ph": "X", "ts": begin, "dur": round(end - begin, 3)}

    for each in timeline.programs:
        events.append({"name": f"program {each.program}", **ids[each.core, _PROGRAMS], **span(each.start, each.length)})
    labels = [_label(row) for row in profile.instructions]
    for track in tracks:
        spans = zip(track.starts, track.lengths, track.instructions, strict=True)
        events += [
            {**labels[row], **ids[track.core, track.pipe], **span(start, length)} for start, length, row in spans
        ]
    span_ends = [set(map(add, track.starts, track.lengths)) for track in tracks]
    ends = zip(arrows.from_tracks, arrows.from_cycles, arrows.to_tracks, arrows.to_cycles, strict=True)
    for number, (source, set_at, target, waited_until) in enumerate(ends):
        # An arrow's ends bind to the spans around them, so they lie just inside.
        flow = {"name": "flag", "cat": "flag", "id": number, "bp": "e"}
        inside = round(set_at / clock - 0.001, 3)
        if set_at not in span_ends[source]:  # the pipe was idle
            inside = round(set_at / clock, 3)
            events.append({"name": "SET.FLAG", **ids[threads[source]], **span(set_at, 0)})
        events.append({"ph": "s", **flow, **ids[threads[source]], "ts": inside})
        events.append({"ph": "f", **flow, **ids[threads[target]], "ts": round(waited_until / clock - 0.001, 3)})
    about = {"kernel": profile.kernel, "target": profile.target, "sample": timeline.sample, "times": "estimated"}
    if profile.config:
        about["config"] = spell_config(profile.config)
    return to_json({"traceEvents": events, "displayTimeUnit": "ns", "otherData": about})


def _label(row: InstructionCost) -> dict[str, Any]:
    source = ", called from ".join(f"{line.file}:{line.line}" for line in row.stack)
    return {
        "name": row.name[:_TEXT_CHARACTERS],
        "cat": "stall" if row.stall_cycles else "work",
        "args": {"operation": row.operation[:_TEXT_CHARACTERS], "source": source[:_TEXT_CHARACTERS]},
    }
