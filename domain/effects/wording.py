"""What a model and a person are told about a call that repeats an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ..base import JsonObject, to_json
from ..text import clip
from .rule import EarlierEffect

# A worker of format 1 knows an unvouched failure by these words.
UNVOUCHED = "its server did not say that nothing happened"
FILES_LOST = "[This call happened, but its worker stopped before storing its result. Any file that it names is lost.]"
MOST_SHOWN = 5


def already_done(time: datetime, *, keyed: bool) -> str:
    again = "Calling it again changes nothing." if keyed else "Call it again only if it must happen a second time."
    return f"[Already done: the same call ran at {_when(time)}, and this is its result. It was not run again. {again}]"


def edited(used: JsonObject) -> str:
    """What follows the result of a call that the policy or an approver has edited."""
    return f"\n\n[This call ran with other arguments than you gave: {clip(to_json(used), 2000)}]"


def maybe_undone(mission: str | None, time: datetime) -> str:
    return (
        f"Mission {mission} made the same call at {_when(time)}, and it is not known whether its undo worked. "
        "Deny this call if that effect is still in force."
    )


def strayed(calls: Sequence[tuple[str, JsonObject, datetime]]) -> str:
    """`calls` are the tool, the arguments and the time of what an executor's earlier starts did."""
    told = [f"{tool} with {clip(to_json(given), 300)} at {_when(time)}" for tool, given, time in calls[-MOST_SHOWN:]]
    more = f", and made {len(calls) - len(told):,} earlier calls" if len(calls) > len(told) else ""
    return (
        f"The agent has started again and taken another path. Before that it already ran {', '.join(told)}{more}. "
        "Deny this call if it is the same thing again."
    )


@dataclass(frozen=True)
class ShownEffect:
    """An earlier effect, for the person who decides about a call. A pruned one has no Mission or arguments."""

    effect: EarlierEffect
    time: datetime
    mission: str | None
    arguments: JsonObject | None


def why_ask(tool: str, arguments: JsonObject, shown: Sequence[ShownEffect], total: int) -> str:
    """`shown` are the latest of the `total` earlier effects that the call may repeat."""
    if not shown:
        return ""
    more = [f"There are {total - len(shown):,} earlier ones too."] if total > len(shown) else []
    told = [_account(tool, arguments, each) for each in shown]
    return " ".join([*told, *more, "Deny this call if it is the same thing again."])


def _account(tool: str, arguments: JsonObject, shown: ShownEffect) -> str:
    effect = shown.effect
    if shown.mission is None or shown.arguments is None:
        who, how = "A Mission that has been pruned", "the same key"
    elif effect.is_own or effect.same_user:
        is_attempt = effect.origin == "lineage" and effect.abandoned
        who = "An abandoned attempt" if is_attempt else f"Mission {shown.mission}"
        how = clip(to_json(shown.arguments), 300)
    else:
        # The question is stored with the caller's Mission, where its user may read it and erasure would miss it.
        earlier = shown.arguments
        differing = [name for name in arguments | earlier if arguments.get(name) != earlier.get(name)]
        who = f"Another user's Mission, {shown.mission},"
        how = f"other values for {clip(', '.join(differing), 300)}" if differing else "the same arguments"
    if effect.unvouched:
        outcome = f" That call failed, but {UNVOUCHED}."
    elif effect.status == "started":
        outcome = " That call has not returned yet."
    else:
        outcome = "" if effect.status == "happened" else " Its outcome is unknown."
    return f"{who} already ran {tool} with {how} at {_when(shown.time)}.{outcome}"


def _when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"
