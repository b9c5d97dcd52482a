"""`perdure serve`: the service, a worker beside it, and the link that signs its operator in."""

import asyncio
import ipaddress
import resource
from contextlib import AsyncExitStack, suppress
from datetime import timedelta

from ...authoring.app import App
from ...client import ServerClient
from ...domain.base import check_id
from ...domain.errors import Unavailable
from ...server.app import listen, serving
from ..operate.worker import DRAINING, beside_a_worker
from ..output.console import note, sender, text
from ..stopping import StopSignals

_LINK_LASTS = timedelta(hours=12)
_MOST_FILES = 65_536


async def serve(app: App, address: tuple[str, int], workspace: str | None, org: str, *, with_worker: bool) -> None:
    check_id(org, "org")
    _allow_many_sockets()
    stop = StopSignals()
    async with AsyncExitStack() as exits:
        listener = exits.enter_context(listen(*address))
        if with_worker:
            client = await beside_a_worker(app, workspace, exits)
        else:
            client = await exits.enter_async_context(await ServerClient.serving(app, workspace))
        await exits.enter_async_context(serving(client, listener))
        host, port = listener.getsockname()[:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        if workspace:
            note(text(f"The Missions of every org share {workspace}, and so can read each other's files.", "yellow"))
        if ipaddress.ip_address(host).is_loopback:
            own = client.for_org(org)
            key = await own.keys.create(name=sender(None), lasts=_LINK_LASTS)
            exits.push_async_callback(_revoke, own, key.id)
            note(text(f"The console, signed in to org {org} for 12 hours: {url}/#key={key.secret}", "cyan"))
        note(f"Serving at {url}. Programs need a key from `perdure keys create --org ORG`.")
        await stop.unless_asked(asyncio.Event().wait())
        note(DRAINING)
    note("The service has stopped.")


async def _revoke(client: ServerClient, id: str) -> None:
    with suppress(Unavailable):
        await client.keys.revoke(id)


def _allow_many_sockets() -> None:
    """Many systems start a process with room for 1,024 files or fewer, and each reader takes one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
