"""Starting, following and steering Missions."""

from .client import Client
from .conversation import Conversation, Sent
from .handle import MissionHandle, new_id
from .remote import ServerClient
from .run import RunClient, run

__all__ = ["Client", "Conversation", "MissionHandle", "RunClient", "Sent", "ServerClient", "new_id", "run"]
