"""Loading MCP servers from the `mcpServers` JSON files of other clients, in their many dialects."""

import json
import re
from dataclasses import fields
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, cast

from ...domain.errors import InvalidInput
from ...domain.text import clip
from ..mcp import McpServer, are_texts, is_a, is_seconds

_MAX_FILE_BYTES = 1 << 20
# Editors allow comments and trailing commas. Strings are matched too, so that what is inside them is left alone.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_TRANSPORTS = {"stdio": "command", "local": "command", "http": "url", "streamablehttp": "url", "remote": "url"}
_SPELLINGS = {
    "serverurl": "url",
    "httpurl": "url",
    "includetools": "tools",
    "enabledtools": "tools",
    "allowedtools": "tools",
    "excludetools": "disabledtools",
    "startuptimeout": "startup_timeout",
    "transport": "type",
    "transporttype": "type",
}
# Some clients count `timeout` in milliseconds. Those that count seconds allow no more than this.
_LONGEST_SECONDS = 3600


def load_servers(path: str | PathLike[str]) -> list[McpServer]:
    """The servers in a JSON file's `mcpServers` or `servers`, apart from the disabled ones.

    Commands run in the file's folder, or in its parent if that is a hidden folder such as `.vscode`.
    """
    try:
        file = Path(path).expanduser().absolute()
        folder = file.parent.resolve()
        root = folder.parent if folder.name.startswith(".") else folder
        found = [_server(name, entry, root) for name, entry in _entries(_read(file)).items()]
        return list(_once_each([(server.name, server) for server in found if server]).values())
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


def _read(file: Path) -> object:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"it cannot be read ({error.strerror}): give the path of an mcpServers JSON file") from None
    if len(content) > _MAX_FILE_BYTES:
        raise InvalidInput(f"it is over {_MAX_FILE_BYTES >> 20} MiB: copy its mcpServers to a file of their own")
    try:
        text = content.decode(json.detect_encoding(content)).replace("\r\n", "\n").replace("\r", "\n")
        for extra in (_COMMENT, _LAST_COMMA):
            text = extra.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
        return json.loads(text, object_pairs_hook=_once_each)
    except UnicodeDecodeError:
        raise InvalidInput("it is not UTF-8: save it again with that encoding") from None
    except json.JSONDecodeError as error:
        raise InvalidInput(f"it is not JSON ({error.msg}): correct line {error.lineno}, column {error.colno}") from None
    except InvalidInput:
        raise
    except (RecursionError, ValueError):
        raise InvalidInput("it is not JSON that can be read, or is nested too deeply: check the path") from None


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InvalidInput(f"{clip(key, 80)!r} is given twice: remove one, or rename it")
        found[key] = value
    return found


def _object(value: object) -> dict[str, Any] | None:
    return cast(dict[str, Any], value) if isinstance(value, dict) else None


def _entries(document: object) -> dict[str, Any]:
    top = {_folded(key): value for key, value in (_object(document) or {}).items()}
    # The last is where VS Code's settings.json has them.
    places = [top.get("mcpservers"), top.get("servers"), (_object(top.get("mcp")) or {}).get("servers")]
    groups = [_object(place) for place in places if place is not None]
    if not groups or None in groups:
        raise InvalidInput('it lists no servers: write {"mcpServers": {"NAME": {"command": "...", "args": []}}}')
    return _once_each([pair for group in groups if group for pair in group.items()])


def _folded(key: str) -> str:
    plain = re.sub(r"[-_ ]", "", key.lower())
    return _SPELLINGS.get(plain, plain)


def _server(name: str, given: object, root: Path) -> McpServer | None:
    def fault(text: str) -> InvalidInput:
        return InvalidInput(f"MCP server {clip(name, 80)!r}: {text}")

    if (entry := _object(given)) is None:
        raise fault("write it as an object with a command or a url")
    written = {_folded(key): key for key in entry}
    entry = _once_each([(_folded(key), value) for key, value in entry.items() if value is not None])
    if not is_a(entry.get("disabled", False), bool) or not is_a(entry.get("enabled", True), bool):
        raise fault("disabled and enabled must be true or false")
    if entry.get("disabled") or not entry.get("enabled", True):
        return None
    if (kind := re.sub(r"[-_ ]", "", str(entry.get("type", "")).lower())) == "sse":
        raise fault("the old SSE transport is not supported: give its streamable HTTP url, which often ends in /mcp")
    if kind and not entry.get(_TRANSPORTS.get(kind, "")):
        raise fault(f"its type is {clip(str(entry['type']), 40)!r}: write 'stdio' with a command, or 'http' with a url")
    if entry.get("envfile"):
        raise fault("envFile is not read: put the variables in .env, and name them under 'env' as ${VAR}")
    known = {each.name for each in fields(McpServer)} - {"name", "credentials"}
    for key in sorted(entry.keys() - known - {"autoapprove", "disabledtools"}):
        # Unknown keys belong to other clients, but a slip in one of these would drop a safeguard.
        if meant := _safeguard_meant(key):
            raise fault(f"it has the key {clip(written[key], 40)!r}: write {meant!r}")
    options = {key: value for key, value in entry.items() if key in known}
    for key in options.keys() & {"command", "args", "env", "cwd", "url", "headers"}:
        options[key] = _as_text(options[key], root)
    if options.get("tools") == ["*"]:
        del options["tools"]
    # Passing over these would offer tools that somebody has switched off.
    if off := entry.get("disabledtools"):
        if not (are_texts(off) and are_texts(options.get("tools"))):
            key = written["disabledtools"]
            raise fault(f"it has {key}, and Perdure needs the opposite: list the tools to offer under 'tools'")
        options["tools"] = [tool for tool in options["tools"] if tool not in off]
    if is_seconds(options.get("timeout")) and options["timeout"] > _LONGEST_SECONDS:
        options["timeout"] /= 1000
    if options.get("command") and is_a(cwd := options.get("cwd", ""), str) and not cwd.startswith(("$", "~")):
        options["cwd"] = str(root / cwd)
    return McpServer(usable_name(name), **options)


def usable_name(name: str) -> str:
    """Other clients let a server's name hold anything."""
    return re.sub(r"[^\w./:-]+", "_", name.strip())


def _safeguard_meant(key: str) -> str | None:
    if close := get_close_matches(key, ("approval", "effects", "tools"), cutoff=0.85):
        return close[0]
    if "approv" in key:
        return "approval"
    return "tools" if key.endswith("tools") else None


def _as_text(value: Any, root: Path, nested: bool = False) -> Any:
    """People write a port as a number, and editors have a word for the project's folder."""
    if isinstance(value, str):
        return value.replace("${workspaceFolder}", str(root))
    if nested:
        return json.dumps(value) if isinstance(value, int | float) else value
    if (pairs := _object(value)) is not None:
        return {key: _as_text(each, root, True) for key, each in pairs.items() if each is not None}
    return [_as_text(each, root, True) for each in value] if is_a(value, list) else value
