"""A scripted, strict mock of Anthropic's Messages API."""

import json
import re

from anthropic import types
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from mock_provider import WINDOW, MockProvider, Refused, fields_of, pieces, subschemas

_BLOCK_FIELDS = {
    "text": fields_of(types.TextBlockParam),
    "image": fields_of(types.ImageBlockParam),
    "thinking": fields_of(types.ThinkingBlockParam),
    "redacted_thinking": fields_of(types.RedactedThinkingBlockParam),
    "tool_use": fields_of(types.ToolUseBlockParam),
    "tool_result": fields_of(types.ToolResultBlockParam),
}
_THINKING = ("thinking", "redacted_thinking")
_KEYWORDS = {
    *("type", "title", "description", "default", "enum", "const", "anyOf", "allOf", "$ref", "$defs"),
    *("properties", "required", "additionalProperties", "items", "minItems", "format", "pattern"),
}
_LOOKBACK = 20


def _error(type, message):
    return {"type": "error", "error": {"type": type, "message": message}, "request_id": "req_scripted"}


def invalid(message):
    return Refused(400, _error("invalid_request_error", message))


def _only(given, known, path=""):
    for name in given.keys() - known:
        raise invalid(f"{path}{name}: Extra inputs are not permitted")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _check_schema(schema):
    def refuse(why):
        raise invalid(f"output_config.format.schema: {why}")

    for each in subschemas(schema):
        for keyword in each.keys() - _KEYWORDS:
            refuse(f"For '{each.get('type')}' type, property '{keyword}' is not supported")
        if each.get("type") == "object" and each.get("additionalProperties") is not False:
            refuse("For 'object' type, 'additionalProperties' must be explicitly set to false")
        if each.get("minItems", 0) > 1:
            refuse("For 'array' type, 'minItems' values other than 0 or 1 are not supported")
        if not each.keys() & {"type", "anyOf", "allOf", "$ref", "enum", "const"}:
            refuse("Empty schema ({}) that accepts any JSON value is not supported")
    for name, definition in schema.get("$defs", {}).items():
        if f'"#/$defs/{name}"' in json.dumps(definition):
            refuse("Circular reference detected in schema definitions")
    if sum(len(each.get("properties", {}).keys() - each.get("required", ())) for each in subschemas(schema)) > 24:
        raise invalid(
            "Schemas contains too many optional parameters, which would make grammar compilation inefficient."
        )


class MockAnthropic(MockProvider):
    """Its thinking is bound to all that came before it, as that of the current models is."""

    API, PATH = "anthropic", "/v1/messages"
    ERRORS = {  # noqa: RUF012
        "key": (401, _error("authentication_error", "invalid x-api-key")),
        "model": (404, _error("not_found_error", "model: unknown")),
        "rate limit": (
            429,
            _error("rate_limit_error", "This request would exceed the rate limit of 30,000 input tokens per minute."),
            {"retry-after": "7"},
        ),
        "overload": (529, _error("overloaded_error", "Overloaded")),
        "server": (500, _error("api_error", "Internal server error")),
        "credit": (400, _error("invalid_request_error", "Your credit balance is too low to access the Anthropic API.")),
        "spend limit": (400, _error("invalid_request_error", "You have reached your specified API usage limits.")),
        "overflow": (400, _error("invalid_request_error", f"prompt is too long: 250000 tokens > {WINDOW} maximum")),
        "filter": (400, _error("invalid_request_error", "Output blocked by content filtering policy")),
    }

    def key_of(self, heard):
        return heard.headers.get("x-api-key") or super().key_of(heard)

    def looks_back_from(self, breakpoint):
        return range(max(1, breakpoint - _LOOKBACK + 1), breakpoint + 1)

    def hear(self, heard):
        body = heard.body
        if not heard.headers.get("anthropic-version"):
            raise invalid("anthropic-version: header is required")
        _only(body, fields_of(MessageCreateParamsStreaming) | {"temperature"})
        self._hear_options(heard)
        for tool in body.get("tools", ()):
            _only(tool, fields_of(types.ToolParam), "tools.0.custom.")
            schema = tool["input_schema"]
            if schema.get("type") != "object":
                raise invalid("tools.0.custom.input_schema.type: Field required")
            if schema.keys() & {"oneOf", "allOf", "anyOf"}:
                raise invalid("tools.0.custom.input_schema: does not support oneOf, allOf, or anyOf at the top level")
            if tool.get("strict"):
                _check_schema(schema)
            heard.tools[tool["name"]] = schema
            self._add(heard, "tool", tool)
        for block in _blocks(body.get("system", [])):
            self._hear_block(heard, "system", block, "system")
        self._hear_messages(heard)
        if body.get("cache_control"):
            heard.breakpoints.append(len(heard.blocks))
        if (found := len(heard.breakpoints)) > 4:
            raise invalid(f"A maximum of 4 blocks with cache_control may be provided. Found {found}.")

    def _hear_options(self, heard):
        body, config = heard.body, heard.body.get("output_config", {})
        if not (cap := body.get("max_tokens")):
            raise invalid("max_tokens: Field required")
        if cap > self.largest_output:
            most = self.largest_output
            raise invalid(f"max_tokens: {cap} > {most}, which is the maximum allowed number of output tokens")
        heard.cap = cap
        if body.get("thinking", {}).get("budget_tokens", 0) >= cap:
            raise invalid("`max_tokens` must be greater than `thinking.budget_tokens`.")
        if "tool_choice" in body and not isinstance(body["tool_choice"], dict):
            raise invalid("tool_choice: Input should be a valid dictionary")
        if "tool_choice" in body and not body.get("tools"):
            raise invalid("tool_choice may only be specified while providing tools")
        _only(config, fields_of(types.OutputConfigParam), "output_config.")
        if format := config.get("format"):
            if "schemas" in self.lacks:
                raise invalid(f"'{body['model']}' does not support output format.")
            _only(format, fields_of(types.JSONOutputFormatParam), "output_config.format.")
            _check_schema(format["schema"])
            heard.schema = format["schema"]

    def _hear_messages(self, heard):
        turns, waiting, seen = [], {}, set()
        for message in heard.body["messages"]:
            if message["role"] not in ("user", "assistant"):
                raise invalid(f'messages: Unexpected role "{message["role"]}".')
            if not message["content"]:
                raise invalid("messages.0: all messages must have non-empty content")
            if not turns or turns[-1][0] != message["role"]:
                turns.append((message["role"], []))
            turns[-1][1].extend(_blocks(message["content"]))
        if not turns or turns[-1][0] != "user":
            raise invalid("This model does not support assistant message prefill. It must end with a user message.")
        for number, (role, blocks) in enumerate(turns):
            answered, waiting = waiting, {}
            for index, block in enumerate(blocks):
                path, kind = f"messages.{number}.content.{index}", block["type"]
                if kind.startswith("tool_") and not heard.tools:
                    raise invalid("Requests which include `tool_use` or `tool_result` blocks must define tools.")
                if kind == "tool_result":
                    if block["tool_use_id"] not in answered:
                        raise invalid(f"{path}: unexpected `tool_use_id` found in `tool_result` blocks")
                    parts = _blocks(block.get("content") or [])
                    text = "".join(part.get("text", "") for part in parts)
                    heard.said.append(("result", answered.pop(block["tool_use_id"]), text))
                elif answered:
                    break
                elif kind == "tool_use":
                    if block["id"] in seen or not re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]):
                        raise invalid(f"{path}: `tool_use` ids must be unique, and match '^[a-zA-Z0-9_-]+$'")
                    if not isinstance(block["input"], dict):
                        raise invalid(f"{path}.tool_use.input: Input should be a valid dictionary")
                    seen.add(block["id"])
                    waiting[block["id"]] = block["name"]
                    heard.said.append(("call", block["name"], block["input"]))
                self._hear_block(heard, role, block, path)
            if answered:
                raise invalid(f"messages.{number}: `tool_use` ids were found without `tool_result` blocks right after")
            if blocks[-1]["type"] in _THINKING:
                raise invalid(f"messages.{number}: The final block in an assistant message cannot be `thinking`.")
        in_loop = turns[-1][1][0]["type"] == "tool_result"
        is_manual = heard.body.get("thinking", {}).get("type") == "enabled"
        if is_manual and in_loop and (found := turns[-2][1][0]["type"]) not in _THINKING:
            raise invalid(
                f"messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found `{found}`. When "
                "`thinking` is enabled, a final `assistant` message must start with a thinking block."
            )

    def _hear_block(self, heard, role, block, path, *, is_nested=False):
        kind = block["type"]
        if kind not in _BLOCK_FIELDS:
            raise invalid(f"{path}: Input tag '{kind}' found using 'type' does not match any of the expected tags")
        _only(block, _BLOCK_FIELDS[kind], f"{path}.{kind}.")
        if kind == "text":
            if not block["text"].strip():
                raise invalid(f"{path}: text content blocks must be non-empty, and contain non-whitespace text")
            if not is_nested:
                heard.said.append((role, block["text"]))
        elif kind == "image":
            heard.said.append(("image", f"data:{block['source']['media_type']};base64,{block['source']['data']}"))
        elif kind in _THINKING:
            text, name = block.get("thinking", ""), "signature" if kind == "thinking" else "data"
            seal, _, bound = block.get(name, "").partition(":")
            if seal != self.seal(heard, text):
                raise invalid(f"{path}: Invalid `{name}` in `{kind}` block")
            if bound != self.seal(heard, heard.blocks):
                raise invalid(f"{path}: Invalid `{name}` in `{kind}` block. It is bound to a different conversation.")
            heard.said.append(("reasoning", text))
        elif kind == "tool_result":
            for part in _blocks(block.get("content") or []):
                self._hear_block(heard, role, part, path, is_nested=True)
        if not is_nested:
            self._add(heard, role, block)

    def _add(self, heard, role, block):
        # Neither the cache nor a signature depends on where the breakpoints are.
        heard.blocks.append([role, {name: block[name] for name in sorted(block) if name != "cache_control"}])
        if block.get("cache_control"):
            heard.breakpoints.append(len(heard.blocks))

    def whole(self, says, heard):
        content, before, used = [], list(heard.blocks), heard.usage
        for text in () if heard.body.get("thinking") == {"type": "disabled"} else says.thinks:
            seal = f"{self.seal(heard, text)}:{self.seal(heard, before)}"
            shown = {"signature": seal, "thinking": text, "type": "thinking"}
            content.append(shown if text else {"data": seal, "type": "redacted_thinking"})
            before.append(["assistant", content[-1]])
        if says.text and says.ends != "refusal":
            content.append({"type": "text", "text": says.text})
        content += [{"type": "tool_use", "id": self.new_id("toolu"), "name": n, "input": i} for n, i in says.calls]
        reasons = {"length": "max_tokens", "filter": "refusal", "refusal": "refusal"}
        details = {"type": "refusal", "explanation": says.text if says.ends == "refusal" else None}
        return {
            "id": self.new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": heard.body["model"],
            "content": content,
            "stop_reason": (reason := reasons.get(says.ends, "tool_use" if says.calls else "end_turn")),
            "stop_details": details if reason == "refusal" else None,
            "usage": {
                "input_tokens": used["input"] - used["read"] - used["written"],
                "cache_read_input_tokens": used["read"],
                "cache_creation_input_tokens": used["written"],
                "output_tokens": used["output"],
            },
        }

    def stream(self, says, heard):
        whole = self.whole(says, heard)
        ending = {name: whole.pop(name) for name in ("stop_reason", "stop_details")}
        begun = whole | {"content": [], "usage": whole["usage"] | {"output_tokens": 1}}
        events = [{"type": "message_start", "message": begun}, {"type": "ping"}]
        for index, block in enumerate(whole["content"]):
            events += [event | {"index": index} for event in _events_of(block)]
        if says.then_fails:
            return [*events, self.ERRORS[says.then_fails][1]]
        if says.ends == "never":
            return events
        last = {"type": "message_delta", "delta": ending, "usage": {"output_tokens": heard.usage["output"]}}
        return [*events, last, {"type": "message_stop"}]


def _events_of(block):
    empty, deltas = {}, []
    if block["type"] == "text":
        empty, deltas = {"text": ""}, [{"type": "text_delta", "text": text} for text in pieces(block["text"])]
    elif block["type"] == "thinking":
        empty = {"thinking": "", "signature": ""}
        deltas = [{"type": "thinking_delta", "thinking": text} for text in pieces(block["thinking"])]
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    elif block["type"] == "tool_use":
        empty, written = {"input": {}}, json.dumps(block["input"]) if block["input"] else ""
        deltas = [{"type": "input_json_delta", "partial_json": text} for text in ["", *pieces(written)]]
    return [
        {"type": "content_block_start", "content_block": block | empty},
        *({"type": "content_block_delta", "delta": delta} for delta in deltas),
        {"type": "content_block_stop"},
    ]
