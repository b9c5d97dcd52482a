"""A2A's agent card. Only the extended card, which needs a key, lists the App's agents."""

from importlib.metadata import version

from a2a import types as a2a
from a2a.utils.constants import PROTOCOL_VERSION_1_0, TransportProtocol
from fastapi import Request

from ....client import ServerClient
from ...auth import public_url

ENDPOINT = "/a2a"

_VERSION = version("perdure")
_DOES = "Carries out a request as a durable Mission, and asks when it needs an answer or an approval."


def card_of(request: Request, client: ServerClient) -> a2a.AgentCard:
    url = public_url(request, client) + ENDPOINT
    bearer = a2a.HTTPAuthSecurityScheme(scheme="Bearer", description="A key from `perdure keys create`.")
    return a2a.AgentCard(
        name=client.app.name or "Perdure",
        description=_DOES,
        version=_VERSION,
        supported_interfaces=[
            a2a.AgentInterface(
                url=url, protocol_binding=TransportProtocol.JSONRPC.value, protocol_version=PROTOCOL_VERSION_1_0
            )
        ],
        capabilities=a2a.AgentCapabilities(streaming=True, push_notifications=True, extended_agent_card=True),
        security_schemes={"key": a2a.SecurityScheme(http_auth_security_scheme=bearer)},
        security_requirements=[a2a.SecurityRequirement(schemes={"key": a2a.StringList()})],
        default_input_modes=["text/plain", "application/json", "application/octet-stream"],
        default_output_modes=["text/plain", "application/json", "application/octet-stream"],
        skills=[a2a.AgentSkill(id="mission", name="Run a Mission", description=_DOES, tags=["mission"])],
    )


async def extended_card_of(request: Request, client: ServerClient) -> a2a.AgentCard:
    """It adds the agents that a new Mission of the caller's org would have."""
    card = card_of(request, client)
    for name, agent in (await client.bindings.release()).catalogue(None).items():
        described = agent.description or f"The agent {name}."
        card.skills.append(a2a.AgentSkill(id=f"agent:{name}", name=name, description=described, tags=["agent"]))
    return card
