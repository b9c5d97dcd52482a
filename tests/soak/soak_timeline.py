"""For each Mission with a violation, one file that tells all that happened to it, in order of time."""

import json
from datetime import UTC, datetime

from soak_evidence import grouped, order_of, stories

_WIDTH = 600
_MARGIN_SECONDS = 20


def write_timelines(folder, evidence, findings):
    """Gives each file's path, by its Mission."""
    violations = [(mission, f"{each.name}: {why}") for each in findings for mission, why in each.violations]
    by_mission, paths = grouped(violations, lambda each: each[0]), {}
    for m in stories(evidence):
        if m.id in by_mission:
            paths[m.id] = path = folder / "violations" / f"{m.id}.txt"
            path.parent.mkdir(exist_ok=True)
            head = [*(why for _, why in by_mission[m.id]), "", f"Script: {m.notes['script']}", ""]
            path.write_text("\n".join([*head, *_timeline(m), ""]))
    return paths


def _timeline(m):
    rows = [(event.time, f"event {event.sequence} {event.type}", dict(event)) for event in m.log]
    for gap in m.gaps:
        rows += [
            (event["time"], f"LOST event {event['sequence']} {event['type']}", event["data"]) for event in gap["events"]
        ]
        rows += [(row["time"], "LOST intent", row) for row in gap["intents"]]
    rows += [(row["time"], "ledger, as it ended up", row) for row in m.ledger]
    # Other Missions may have acted on the same orders.
    others = [act for order in set(map(order_of, m.recorder)) for act in m.effects[order] if act["mission"] != m.id]
    rows += [(line["time"], f"recorder {line['step']}", line) for line in [*m.recorder, *others]]
    rows += [(request["time"], "model request", request) for request in m.requests]
    rows += [(note["time"], "person", note) for note in [*m.notes["sent"], *m.notes["answers"], *m.notes["notified"]]]
    times = [time for time, *_ in rows] or [0]
    pids = {None, *(each["pid"] for each in [*m.recorder, *m.requests])}
    for fault in m.run["faults"]:
        is_near = min(times) < fault["end"] and fault["start"] < max(times) + _MARGIN_SECONDS
        if is_near and fault["pid"] in pids and fault.get("mission", m.id) == m.id:
            facts = {name: value for name, value in fault.items() if name not in ("kind", "start", "end")}
            rows.append((fault["start"], f"FAULT {fault['kind']}, {fault['end'] - fault['start']:.1f} s", facts))
    for time, what, facts in sorted(rows, key=lambda row: row[0]):
        shown = {name: value for name, value in facts.items() if value is not None and name not in ("time", "step")}
        yield f"{datetime.fromtimestamp(time, UTC):%H:%M:%S.%f}"[:-3] + f" {what} {json.dumps(shown)}"[:_WIDTH]
