"""Filling in the variables of an MCP server's declaration, and finding the secrets among their values."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from urllib.parse import parse_qsl, unquote, urlsplit

from ...authoring.mcp import McpServer
from ...authoring.models import is_http
from ...domain.errors import SettingsError
from ...domain.text import clip
from .. import redaction
from ..config.settings import Settings, is_distinctive

_REFERENCE = re.compile(r"\$\{(?:(env|input):(?!-))?([\w.-]+)(?::-([^}]*))?\}")
# Hiding every variable would take folders, regions and host names out of what agents read.
_SECRET_NAME = re.compile(
    r"(?i)(?:key|token|secret|passw(?:or)?d|pass|pwd|credential|auth(?:orization)?|cookie|dsn|(?<![a-z])pat)s?(?![a-z])"
    r"(?!.*(?:path|file|dir|url|user|host)$)"
)
_PLAIN_HEADERS = {"accept", "accept-encoding", "accept-language", "content-type", "origin", "user-agent"}
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[\t -~]*", re.ASCII)


def resolve(server: McpServer, settings: Settings) -> McpServer:
    """Done for each connection, so that a token that was renewed in `.env` needs no restart."""
    variables = settings.variables("")
    named: list[tuple[str, str]] = []

    def value_of(found: re.Match[str]) -> str:
        source, name, default = found[1], found[2], found[3]
        if source == "input":
            raise SettingsError(f"it asks an editor for {found[0]}: write ${{VAR}}, and set that variable")
        if ":-" not in found[0] and name.upper() not in variables:
            raise SettingsError(f"it needs the variable {name}: set that in the environment or in .env")
        named.append((name, value := variables.get(name.upper(), default)))
        return value

    def fill(text: str) -> str:
        return _REFERENCE.sub(value_of, text)

    def path(text: str) -> str:
        return os.path.expanduser(fill(text))  # noqa: PTH111 (it does not raise)

    filled = replace(
        server,
        command=server.command and (path(server.command) or server.command),
        args=[fill(each) for each in server.args],
        env={name: fill(value) for name, value in server.env.items()},
        cwd=server.cwd and path(os.fspath(server.cwd)),
        url=server.url and (fill(server.url).strip() or server.url),
        headers=checked({name: fill(value) for name, value in server.headers.items()}),
    )
    named += [*filled.env.items(), *_flags(filled), *_in_url(filled.url)]
    secrets = {value.strip(): name for name, value in named if _SECRET_NAME.search(name)}
    secrets |= {value: name for name, value in secrets_in(filled.headers)}
    redaction.configure(
        {value: re.sub(r"[^\w.-]", "_", name)[:128] for value, name in secrets.items() if is_distinctive(value)}
    )
    return filled


def _flags(server: McpServer) -> Iterator[tuple[str, str]]:
    """`--api-key VALUE`, `--api-key=VALUE`, and `TOKEN=VALUE` as it is given to Docker."""
    for argument, following in zip(server.args, [*server.args[1:], "-"], strict=False):
        name, equals, value = argument.lstrip("-").partition("=")
        if equals or (argument.startswith("--") and not following.startswith("-")):
            yield name, value if equals else following


def _in_url(url: str | None) -> list[tuple[str, str]]:
    if url is None:
        return []
    if not is_http(url):
        raise SettingsError("its url is not an HTTP address: write it as https://HOST/PATH")
    parts = urlsplit(url)
    return [*parse_qsl(parts.query), ("password", unquote(parts.password or ""))]


def checked(headers: Mapping[str, str]) -> dict[str, str]:
    """The HTTP library would quote the value that it refuses."""
    for name, value in headers.items():
        if ":" in name or not _HEADER.fullmatch(f"{name}:{value.strip()}"):
            raise SettingsError(f"the header {clip(name, 40)!r} cannot be sent: use one line of ASCII text")
    return {name.lower(): value.strip() for name, value in headers.items()}


def secrets_in(headers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A token is found without the `Bearer` before it, and a cookie without its name."""
    for name, value in headers.items():
        parts = re.findall(r"=([^;]+)", value) if name == "cookie" else [value.split(" ", 1)[-1]]
        yield from ((name, part) for part in parts if name not in _PLAIN_HEADERS and is_distinctive(part))
