"""Starting one trial Mission."""

from collections.abc import Sequence

from ...domain.base import digest, to_json
from ...domain.errors import Refused
from ...domain.formats import sparse
from ...domain.memory.ideas import Assess, Generate
from ...domain.missions.artifacts import check_artifact_name
from ...domain.missions.request import MissionKey
from ...domain.trials.marker import Trial, conversation_of_trial
from ...domain.trials.recording import Recording
from ..missions import start
from ..stores import Stores


async def start_trial_mission(
    stores: Stores,
    key: MissionKey,
    recording: Recording,
    trial: Trial,
    task_queue: str,
    *,
    app: str | None,
    release: str | None = None,
    channel: str | None = None,
    agents: Sequence[str] | None = None,
    hosted: bool = False,
) -> bool:
    """Run a recording again, or join the Mission that does. True if it is new.

    Without a `release` it gets the current one of the worker that admits it. `channel` and `agents` replace the
    original's own.
    """
    _check(recording)
    original = recording.request
    changes = {
        "org": None,
        "app": app,
        "release": release,
        "channel": channel or original.channel,
        "agents": original.agents if agents is None else tuple(sorted(set(agents))),
        "hosted": hosted,
        "conversation": conversation_of_trial(key.id),
        "schedule": None,
        # The org that called the original under a grant has no part in this.
        "target": original.target and original.target.model_copy(update={"caller": None}),
        "trial": trial.model_copy(update={"recording": digest(to_json(sparse(recording)))}),
    }
    return await start.launch(stores, key, original.model_copy(update=changes), task_queue, recording)


def _check(recording: Recording) -> None:
    """It may have been imported from a file."""
    request = recording.request
    if (request.origin and request.origin.relation != "follow_up") or isinstance(request.job, Generate | Assess):
        raise Refused("a retry, a fork or work on ideas cannot be tried: leave that case out")
    saved = (file for call in recording.calls for file in call.files)
    for file in (*request.files, *recording.materials.earlier_files, *saved):
        if file.sha256:
            check_artifact_name(file.name)
