"""What happened in a soak, and what the checks found, as Markdown tables."""

from collections import Counter

from soak_app import ONCE
from soak_evidence import MODEL_OUTAGE, effects_by_order, ended_by_a_restore, grouped, injected_faults, stories
from soak_users.answers import DENIED_AS_A_REPEAT

_SHOWN = 5


def kills_inside_calls(evidence):
    """By the recorder: for each killed worker, the `once` calls that it had entered and never left."""
    killed = {fault["pid"] for fault in evidence["faults"] if fault["kind"] == "worker killed"}
    runs = grouped((line for line in evidence["recorder"] if line["tool"] in ONCE), lambda line: line["run"])
    last = [lines[-1] for lines in runs.values()]
    return grouped((line for line in last if line["step"] != "left" and line["pid"] in killed), lambda x: x["pid"])


def _settlement(m, row):
    """How an effect that was once unknown ended up. None if it never was."""
    events = m.events("effect.settled", effect=row["id"])
    if not any(event["status"] == "unknown" for event in events) and row["status"] not in ("started", "unknown"):
        return None
    for event in events:
        if event["status"] != "unknown":
            note = event.get("note") or ""
            by = "a person" if "operator said" in note else "reconcile" if "reconcile" in note else "a late outcome"
            return f"{event['status'].replace('_', ' ')} by {by}"
    return f"left unknown in a {m.status} Mission"


def _ending(m):
    if m.status != "failed":
        return m.status
    if ended_by_a_restore(m.view["error"]):
        return "failed by a restore and retried"
    return "failed by their script and tried again" if m.notes["script"]["fails"] else "failed"


def figures(evidence):
    missions, cut = stories(evidence), kills_inside_calls(evidence)
    types = Counter(event.type for m in missions for event in m.log)
    effects = effects_by_order(evidence["recorder"]).values()
    repeats = [any(map(missions[0].fell_in_the_window, acts)) for acts in effects if len(acts) > 1]
    faults = injected_faults(evidence["faults"], evidence["recorder"])
    model_errors = Counter(each["error"] for each in evidence["requests"] if each["error"])
    model_errors.update("outage" for fault in evidence["faults"] if fault["kind"] == MODEL_OUTAGE)
    answers = [each for m in missions for each in m.notes["answers"]]
    sides = Counter(line["step"] for lines in cut.values() for line in lines)
    once = [(m, row) for m in missions for row in m.ledger if row["tool"] in ONCE]
    return {
        "Faults": faults,
        "Missions": Counter(_ending(m) for m in missions),
        "Work": {
            "attempts": types["task.started"],
            "rejected": types["attempt.rejected"],
            "plan revisions": types["plan.revised"],
            "delegations": types["task.delegated"],
            "second Missions of a conversation": sum(
                m.notes["script"]["conversation"] is not None and m.id[-1] == "a" for m in missions
            ),
            "artifacts in S3": types["artifact.saved"],
            "events": types.total(),
        },
        "Waits": {
            "sleeps": sum(len({line["key"] for line in m.lines("woke", "nap")}) for m in missions),
            "events taken": types["event.taken"],
            "timed out": types["event.timed_out"],
            "events that came late": types["event.late"],
            "repeats ignored": sum(sent["receipt"] == "ignored" for m in missions for sent in m.notes["notified"]),
        },
        "Restores": {
            "Missions that lost something": len({gap["mission"] for gap in evidence["gaps"]}),
            "events lost": sum(len(gap["events"]) for gap in evidence["gaps"]),
            "intents lost": sum(len(gap["intents"]) for gap in evidence["gaps"]),
        },
        "Kills": {
            "inside `once` calls": len(cut),
            "calls cut before their effect": sides["entered"],
            "after it": sides["acted"],
        },
        "Model errors (not counted as faults)": Counter({f"({error})": n for error, n in model_errors.items()}),
        "Steering (not counted as faults)": Counter(sent["kind"] for m in missions for sent in m.notes["sent"]),
        "Answers": Counter(event["kind"] for m in missions for event in m.events("interaction.answered")),
        "Effects, by order": {
            "took effect": len(effects),
            "calls matched in the ledger": types["effect.replayed"],
            "calls denied as repeats": sum(DENIED_AS_A_REPEAT in each["tried"] for each in answers),
            "undone": types["effect.undone"],
            "repeated": repeats.count(False),
            "repeated in the documented window": repeats.count(True),
        },
        "Unknown outcomes": Counter(filter(None, (_settlement(m, row) for m, row in once))),
        "Histories": {"replayed": evidence["replayed"]["histories"]},
    }


def _table(heads, rows):
    return ["", *(f"| {' | '.join(map(str, row))} |" for row in [heads, ["---"] * len(heads), *rows])]


def _listed(counts):
    pairs = counts.most_common() if isinstance(counts, Counter) else counts.items()
    return ", ".join(f"{count:,} {name}" for name, count in pairs) or "none"


def report(evidence, findings):
    counted = figures(evidence)
    faults = counted.pop("Faults")
    lines = [f"Seed {evidence['seed']}: {len(evidence['missions'])} Missions in {evidence['seconds']:.0f} s"]
    by_kind = sorted(faults.items(), key=lambda each: each[0].lower())
    rows = [(kind[0].upper() + kind[1:], f"{count:,}") for kind, count in by_kind]
    lines += _table(["Injected fault", "Times"], [*rows, ("**All**", f"**{faults.total():,}**")])
    lines += _table(["What happened", "How often"], [(title, _listed(counts)) for title, counts in counted.items()])
    rows = [(each.name, f"{each.cases:,}", len(each.violations)) for each in findings]
    lines += _table(["Guarantee", "Cases", "Violations"], rows)
    for each in findings:
        if each.violations:
            lines += ["", f"VIOLATED: {each.name}", *(f"  {of}: {why}" for of, why in each.violations[:_SHOWN])]
            lines += [f"  and {more} more"] if (more := len(each.violations) - _SHOWN) > 0 else []
    return "\n".join(lines)
