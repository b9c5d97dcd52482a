"""Perdure's public surface, read from the code as one fact a line: `what: how`.

Run this file to record additions in tests/surface.txt. It refuses to record anything that breaks a promise.
"""

import asyncio
import dataclasses
import inspect
import re
import sys
import types
import typing
from datetime import timedelta
from functools import cached_property
from pathlib import Path

import typer
from fastapi.routing import iter_route_contexts
from openai import AsyncOpenAI
from pydantic import BaseModel
from temporalio import workflow

import perdure
import perdure.testing
from perdure.adapters.config.vendors import VENDORS
from perdure.authoring.models import Operation
from perdure.cli.app import app
from perdure.cli.output import console
from perdure.domain.missions.events import EVENT_TYPES
from perdure.domain.missions.request import Order
from perdure.domain.missions.steering import Signal
from perdure.domain.waits.notifications import NotifySignal
from perdure.server.app import build
from perdure.server.protocols.mcp.built_in import BUILT_IN_TOOLS
from perdure.services.releases.installed import Installed
from perdure.testing import fixtures
from perdure.workflows.mission import MissionWorkflow

SNAPSHOT = Path(__file__).parents[1] / "surface.txt"
RECORD = "python tests/support/surface.py"
HEAD = f"""# What Perdure promises to keep. tests/test_surface.py holds the code to it.
# `{RECORD}` adds to it.
# A class that `perdure` does not export is promised by its members, and not by the module that it lives in.
"""

# Without an underscore only because other layers use them. They have no docstring, so the reference leaves them out.
INTERNAL = {
    *("Agent.function", "Agent.spec", "App.definition", "App.servers", "CustomRoute.agents", "ModelProfile.cost"),
    *("Tool.bind", "Tool.spec", "Tool.validate", "Task.is_bounded", "Lenient.field_for"),
    *("Signal.ref", "Signal.sender", "NotifySignal.ref", "NotifySignal.key", "Lazy"),
    *("Tool.declared", "LangChainTool", "ForWorkflow", "ToolContext.runtime", "RecordingContext.runtime"),
}
# Users construct these, and only receive the others, which may therefore gain required fields.
CONSTRUCTED = {
    *("Agent", "App", "Call", "Command", "CustomRoute", "Decision", "Expiry", "Failure", "Hook", "Leases", "Limits"),
    *("McpServer", "ModelProfile", "Order", "Oversight", "Plan", "Reflection", "Review", "Route", "ScriptedModel"),
    *("NotifySignal", "Sandbox", "Signal", "Skill", "Task", "Verdict", "Worker"),
}
PROTOCOL = ("__aenter__", "__aexit__", "__enter__", "__exit__")
_CHOICE = re.compile(r"'[^']*'")
_NONE = inspect.Parameter.empty
# What an annotation may name without its module having imported it.
_QUOTED = {"AsyncOpenAI": AsyncOpenAI, **{name: getattr(perdure, name) for name in perdure.__all__}}


class Python:
    """The facts of some functions and classes, and of every class of Perdure's that their types lead to."""

    def __init__(self, *roots):
        self.facts, self._pending, self.names = {}, list(roots), set()
        while self._pending:
            thing = self._pending.pop(0)
            if thing.__name__ not in self.names | INTERNAL:
                self.names.add(thing.__name__)
                self._class(thing) if inspect.isclass(thing) else self._function(thing.__name__, thing)

    def _type(self, hint):
        origin, parts = typing.get_origin(hint), typing.get_args(hint)
        if origin is typing.Annotated:
            return self._type(parts[0])
        if origin is typing.Literal:
            return " | ".join(map(repr, parts))
        if origin in (typing.Union, types.UnionType):
            # Python takes unions in any order for equal, and caches them, so their order is not to be relied on.
            return " | ".join(sorted({*map(self._type, parts)}, key=lambda name: (name == "None", name)))
        if isinstance(hint, list):
            return f"[{', '.join(map(self._type, hint))}]"
        if origin:
            return f"{self._type(origin)}[{', '.join(map(self._type, parts))}]"
        if inspect.isclass(hint) and hint.__module__.startswith("perdure"):
            self._pending.append(hint)
        return {...: "...", None: "None", types.NoneType: "None"}.get(hint) or getattr(hint, "__name__", "Any")

    def _value(self, key, hint, default=_NONE):
        if isinstance(default, BaseModel):
            default = f"{type(default).__name__}()"
        elif default is not _NONE:
            default = repr(default) if isinstance(default, str | int | float | tuple | timedelta | None) else "..."
        if key not in INTERNAL:
            self.facts[key] = self._type(hint) + ("" if default is _NONE else f" = {default}")

    def _function(self, name, function):
        hints = typing.get_type_hints(function, localns=_QUOTED)
        given = [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]
        given = [each for each in given if not each.name.startswith("_")]
        stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
        # Here are the order of the positional arguments and all that is required, so changing either changes this.
        shape = [each.name for each in given if each.kind <= each.POSITIONAL_OR_KEYWORD]
        shape += [f"{each.name}=" for each in given if each.kind == each.KEYWORD_ONLY and each.default is _NONE]
        waits = "async " * inspect.iscoroutinefunction(function)
        self.facts[name] = f"{waits}({', '.join(shape)}) -> {self._type(hints.get('return'))}"
        for each in given:
            self._value(f"{name}({stars.get(each.kind, '')}{each.name})", hints.get(each.name), each.default)

    def _class(self, cls):
        name = cls.__name__
        if issubclass(cls, Exception):
            self.facts[name] = f"error({', '.join(base.__name__ for base in cls.__bases__)})"
            return
        fields = self._fields(cls)
        self.facts[name] = "class"
        for field, (hint, default) in fields.items():
            self._value(f"{name}.{field}", hint, default)
        if name in CONSTRUCTED:
            self._construction(cls, fields)
        for base in (base for base in cls.__mro__ if base.__module__.startswith("perdure")):
            if "__init__" in vars(base) and not fields:
                assigned = re.findall(r"self\.([a-z]\w*)(?::[^=\n]+)? = ", inspect.getsource(base.__init__))
                self.facts |= {f"{name}.{each}": "attribute" for each in assigned}
            for member, value in vars(base).items():
                is_public = (member[0] != "_" or member in PROTOCOL) and f"{base.__name__}.{member}" not in INTERNAL
                if is_public and member not in fields:
                    self._member(f"{name}.{member}", value)

    def _construction(self, cls, fields):
        name = cls.__name__
        if not fields:
            self._function(f"{name}.__init__", cls.__init__)
            return
        self.facts[f"{name} requires"] = ", ".join(f for f, (_, d) in fields.items() if d is _NONE) or "nothing"
        positional = [each.name for each in getattr(cls, "__dataclass_fields__", {}).values() if not each.kw_only]
        self.facts |= {f"{name} argument {number}": field for number, field in enumerate(positional, 1)}

    def _fields(self, cls):
        if issubclass(cls, BaseModel):
            cls.model_rebuild()
            return {
                name: (field.annotation, _NONE if field.is_required() else field.default)
                for name, field in cls.model_fields.items()
            }
        if not dataclasses.is_dataclass(cls):
            return {}
        hints, missing = typing.get_type_hints(cls), dataclasses.MISSING
        return {
            each.name: (hints[each.name], _NONE if each.default is each.default_factory is missing else each.default)
            for each in dataclasses.fields(cls)
            if each.name[0] != "_"
        }

    def _member(self, name, value):
        if isinstance(value, property | cached_property):
            self._value(name, typing.get_type_hints(getattr(value, "fget", None) or value.func).get("return"))
        elif inspect.isfunction(function := getattr(value, "__func__", value)):
            self._function(name, function)


def exported():
    names = {f"perdure.{name}": getattr(perdure, name) for name in perdure.__all__}
    return names | {f"perdure.testing.{name}": getattr(perdure.testing, name) for name in perdure.testing.__all__}


def settings():
    reader = Python()
    for name, field in perdure.Settings.model_fields.items():
        stand_ins = {"llm_api_base": "BASE_URL", "llm_api_key": "API_KEY"}
        vendors = [vendor.variable(stand_ins[name]) for vendor in VENDORS if name in stand_ins]
        for variable in [name.upper(), *vendors]:
            reader._value(variable, field.annotation, field.default)
    return reader.facts


def commands(command, name="perdure"):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    required = [each.opts[0] for each in command.params if each.required and each not in arguments]
    shape = [each.name.upper() if each.required else f"[{each.name.upper()}]" for each in arguments]
    facts = {name: " ".join([*shape, *required]) or "no arguments"}
    for each in command.params:
        if each not in arguments:
            choices = _CHOICE.findall(str(each.type_descriptor.annotation).partition("Literal")[2])
            takes = " | ".join(choices) or ("flag" if each.is_flag else "value")
            takes += ", repeatable" * each.multiple + f", or ${each.envvar}" * bool(each.envvar)
            default = "" if each.default is None or each.is_flag else f" = {each.default}"
            facts |= {f"{name} {flag}": takes + default for flag in each.opts}
    for word, inner in getattr(command, "commands", {}).items():
        facts |= commands(inner, f"{name} {word}")
    return facts


def _shape(schema):
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2].partition("-")[0]
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return " | ".join(map(repr, choices))
    if "items" in schema:
        return f"[{_shape(schema['items'])}]"
    return " | ".join(map(_shape, schema.get("anyOf", ()))) or schema.get("type", "any")


def _properties(name, schema):
    required = {f"{name} requires": ", ".join(schema.get("required", ())) or "nothing"}
    facts = {} if name.endswith(" reply") else required
    for field, each in schema.get("properties", {}).items():
        facts[f"{name} .{field}"] = _shape(each) + (f" = {each['default']!r}" if "default" in each else "")
    return facts


async def _unlisted(api):
    """The routes that OpenAPI leaves out. Those of MCP are there only while the service runs."""
    async with api.router.lifespan_context(api):
        routes = list(iter_route_contexts(api.routes))
    return {f"{method} {route.path}": "served" for route in routes for method in sorted(route.methods - {"HEAD"})}


def routes(described):
    """A model that is `described` among the Python classes is only named."""
    api = build(None)
    facts, spec = asyncio.run(_unlisted(api)), api.openapi()

    def model(name, schema):
        own = _shape(schema).strip("[]")
        # AG-UI's input is its protocol's to define.
        if own not in {*described, "RunInput"}:
            found = spec["components"]["schemas"]
            facts.update(_properties(name, found[own]) if own in found else {})

    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            name = f"{method.upper()} {path}"
            status, reply = next(iter(operation["responses"].items()))
            kind, content = next(iter(reply.get("content", {"nothing": {}}).items()))
            scopes = sorted({scope for each in operation.get("security", ()) for scope in each["key"]})
            needs = f"takes {' and '.join(scopes) or 'a key'}" if "security" in operation else "takes no key"
            facts[name] = f"{needs}, gives {status} {_shape(content['schema']) if 'json' in kind else kind}"
            given = [each for each in operation.get("parameters", ()) if each["in"] != "path"]
            if given:
                required = [each["name"] for each in given if each["required"]]
                facts[f"{name} requires"] = ", ".join(required) or "nothing"
            for each in given:
                default = f" = {each['schema']['default']!r}" if "default" in each["schema"] else ""
                facts[f"{name} {each['in']} {each['name']}"] = _shape(each["schema"]) + default
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                model(f"{name} body", body["schema"])
            if "json" in kind:
                model(f"{name} reply", content["schema"])
    return facts


def temporal():
    definition = workflow._Definition.must_from_class(MissionWorkflow)
    facts = {f"workflow {definition.name}": "takes an Order"}
    # `report` is for a Mission's own attempts.
    facts |= {f"signal {name}": "takes text or a Signal" for name in definition.signals if name not in (None, "report")}
    facts["signal notify"] = "takes a name or a NotifySignal"
    return facts | {f"query {name}": "gives the Mission" for name in definition.queries}


def tools():
    facts = {}
    for spec in Installed(perdure.App()).release.tools:
        facts[f"built-in tool {spec.name}"] = spec.effect
    for name, offer in BUILT_IN_TOOLS.items():
        facts |= _properties(f"MCP tool {name}", offer.model_json_schema())
    return facts


def surface():
    """The facts under each heading."""
    names = exported()
    # A built-in tool is listed with the other tools.
    own = [thing for thing in names.values() if thing is not perdure.Settings and not isinstance(thing, perdure.Tool)]
    python = Python(*own, Order, Signal, NotifySignal)
    # Its fields are the settings, and its methods are Perdure's own.
    python_facts = {key: how for key, how in python.facts.items() if key.split(".")[0].split()[0] != "Settings"}
    used = [name for name, value in vars(fixtures).items() if hasattr(value, "_get_wrapped_function")]
    codes = {
        f"exit code {name}": str(getattr(console, name)) for name in ("FAILED", "USAGE", "NEEDS_PERSON", "CANCELLED")
    }
    return {
        "Names": dict.fromkeys(names, "exported") | dict.fromkeys(used, "pytest fixture"),
        "Python": python_facts,
        "Settings": settings(),
        "Commands": commands(typer.main.get_command(app)) | codes,
        "HTTP": routes(python.names),
        "Temporal": temporal(),
        "Tools": tools(),
        "Events and model calls": dict.fromkeys(EVENT_TYPES, "event")
        | {f"operation {name}": "model call" for name in typing.get_args(Operation)},
    }


def flat(sections):
    return {what: how for facts in sections.values() for what, how in facts.items()}


def recorded():
    lines = (line for line in SNAPSHOT.read_text().splitlines() if line and not line.startswith("#"))
    return dict(line.split(": ", 1) for line in lines)


def keeps(old, new):
    """Whether `new` says the same, but for further choices such as a new status."""
    (was, _, old_default), (now, _, new_default) = old.partition(" = "), new.partition(" = ")
    rest = [re.sub(r"\?( \| \?)*", "?", _CHOICE.sub("?", each)) for each in (was, now)]
    return (old_default, rest[0]) == (new_default, rest[1]) and {*_CHOICE.findall(was)} <= {*_CHOICE.findall(now)}


def broken(promised, current):
    return [
        f"{what}: was {how}, and is {current.get(what, 'gone')}"
        for what, how in promised.items()
        if what not in current or not keeps(how, current[what])
    ]


if __name__ == "__main__":
    sections = surface()
    if faults := broken(recorded(), flat(sections)):
        sys.exit("\n".join(["Nothing was recorded, since these promises are broken:", *faults]))
    parts = ("".join([f"# {title}\n", *(f"{k}: {v}\n" for k, v in facts.items())]) for title, facts in sections.items())
    SNAPSHOT.write_text("\n".join([HEAD, *parts]))
