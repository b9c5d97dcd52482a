"""A scripted, strict mock of OpenAI's chat completions, and what it shares with that of Responses."""

import json
import re

from mock_provider import WINDOW, MockProvider, Refused, fields_of, pieces, subschemas
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming


def _error(message, code=None, type="invalid_request_error", param=None):
    return {"error": {"message": message, "type": type, "param": param, "code": code}}


def invalid(message, param=None, code=None, status=400):
    return Refused(status, _error(message, code, param=param))


def only(given, known, path=""):
    for name in given.keys() - known:
        raise invalid(f"Unknown parameter: '{path}{name}'.", path + name, "unknown_parameter")


def unsupported(param):
    message = f"Unsupported parameter: '{param}' is not supported with this model."
    return invalid(message, param, "unsupported_parameter")


def check_name(name, param):
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
        raise invalid(f"Invalid '{param}': string does not match pattern.", param, "invalid_value")


def check_strict(schema, what, param):
    for each in subschemas(schema):
        fault = None
        if each.get("type") == "object" and each.get("additionalProperties") is not False:
            fault = "'additionalProperties' is required to be supplied and to be false"
        elif set(each.get("properties", ())) != set(each.get("required", ())):
            fault = "'required' is required to be supplied and to be an array including every key in properties"
        elif keywords := each.keys() & {"oneOf", "allOf", "not", "uniqueItems"}:
            fault = f"'{min(keywords)}' is not permitted"
        if fault:
            raise invalid(f"Invalid schema for {what}: In context=(), {fault}.", param, "invalid_json_schema")


class MockOpenAI(MockProvider):
    ERRORS = {  # noqa: RUF012
        "key": (401, _error("Incorrect API key provided.", "invalid_api_key")),
        "model": (404, _error("The model does not exist or you do not have access to it.", "model_not_found")),
        "rate limit": (
            429,
            _error("Rate limit reached on tokens per min (TPM).", "rate_limit_exceeded", "tokens"),
            {"retry-after": "7"},
        ),
        "overload": (503, _error("Our servers are currently overloaded.", "server_is_overloaded", "server_error")),
        "server": (500, _error("The server had an error processing your request.", "server_error", "server_error")),
        "credit": (429, _error("You exceeded your current quota.", "insufficient_quota", "insufficient_quota")),
        "spend limit": (400, _error("Billing hard limit has been reached.", "billing_hard_limit_reached")),
        "overflow": (
            400,
            _error(f"Input tokens exceed the configured limit of {WINDOW} tokens.", "context_length_exceeded"),
        ),
        "filter": (
            400,
            _error(
                "Invalid prompt: your prompt was flagged as potentially violating our usage policy.", "invalid_prompt"
            ),
        ),
    }

    def _hear_format(self, heard, format, param, *, strict):
        if "schemas" in self.lacks:
            raise invalid(
                f"Invalid parameter: '{param}' of type 'json_schema' is not supported with this model.", param
            )
        if format["schema"].get("type") != "object":
            message = "Invalid schema for response_format 'reply': schema must be a JSON Schema of 'type: \"object\"'."
            raise invalid(message, param, "invalid_json_schema")
        if format.get("strict", strict):
            check_strict(format["schema"], f"response_format '{format['name']}'", param)
        heard.schema = format["schema"]

    def _hear_cap(self, heard, name):
        heard.cap = heard.body.get(name)
        if (heard.cap or 0) > self.largest_output:
            message = f"Invalid '{name}': integer above maximum value. Expected a value <= {self.largest_output}."
            raise invalid(message, name, "integer_above_max_value")

    def _hear_caching(self, heard):
        options = heard.body.get("prompt_cache_options")
        if "cache options" in self.lacks and (options or heard.breakpoints):
            name = "prompt_cache_options" if options else "prompt_cache_breakpoint"
            raise invalid(f"{name} is not supported on this model", name, "invalid_parameter")
        if len(heard.body.get("prompt_cache_key") or "") > 64:
            raise invalid("Invalid 'prompt_cache_key': string too long.", "prompt_cache_key")
        if (options or {}).get("mode") != "explicit":
            heard.breakpoints.append(len(heard.blocks))


class MockChat(MockOpenAI):
    """OpenAI's chat completions, with signed `reasoning_details` as gateways such as OpenRouter add them."""

    API, PATH = "chat", "/v1/chat/completions"
    points_to_responses = False

    def hear(self, heard):
        body, waiting = heard.body, {}
        only(body, fields_of(CompletionCreateParamsStreaming))
        if self.points_to_responses and body.get("tools"):
            raise invalid(
                f"Function tools with reasoning_effort are not supported for {body['model']} in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
                "reasoning_effort",
            )
        self._hear_cap(heard, "max_completion_tokens")
        if body.keys() & {"tool_choice", "parallel_tool_calls"} and not body.get("tools"):
            raise invalid("'tool_choice' and 'parallel_tool_calls' are only allowed when 'tools' are specified.")
        for tool in body.get("tools", ()):
            function = tool["function"]
            check_name(function["name"], "tools[0].function.name")
            if function.get("strict"):
                check_strict(function["parameters"], f"function '{function['name']}'", "tools[0].function.parameters")
            heard.tools[function["name"]] = function["parameters"]
        if format := body.get("response_format", {}).get("json_schema"):
            self._hear_format(heard, format, "response_format", strict=False)
        for number, message in enumerate(body["messages"]):
            known = {"role", "content", "tool_calls", "tool_call_id", "reasoning", "reasoning_details"}
            only(message, known, f"messages[{number}].")
            if message["role"] == "tool":
                if message["tool_call_id"] not in waiting:
                    raise invalid("Messages with role 'tool' must be a response to a message with 'tool_calls'.")
                if "image_url" in json.dumps(message["content"]) and isinstance(message["content"], list):
                    raise invalid("Image URLs are only allowed for messages with role 'user'.")
                heard.said.append(("result", waiting.pop(message["tool_call_id"]), message["content"]))
                continue
            if waiting:
                raise invalid("An assistant message with 'tool_calls' must be followed by tool messages.")
            waiting = self._hear_message(heard, message)
        heard.blocks = [body.get("tools"), *body["messages"]]
        self._hear_caching(heard)

    def _hear_message(self, heard, message):
        for detail in message.get("reasoning_details", ()):
            text = detail.get("text", "")
            if detail.get("signature", detail.get("data")) != self.seal(heard, text):
                raise invalid("Invalid signature in reasoning_details.")
            heard.said.append(("reasoning", text))
        content = message.get("content") or []
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            is_text = part["type"] == "text"
            heard.said.append((message["role"], part["text"]) if is_text else ("image", part["image_url"]["url"]))
        for call in message.get("tool_calls", ()):
            only(call, {"id", "type", "function"}, "messages[0].tool_calls[0].")
            heard.said.append(("call", call["function"]["name"], json.loads(call["function"]["arguments"])))
        return {call["id"]: call["function"]["name"] for call in message.get("tool_calls", ())}

    def framed(self, event):
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    def whole(self, says, heard):
        message = {"role": "assistant", "content": None, "refusal" if says.ends == "refusal" else "content": says.text}
        if says.thinks:
            message["reasoning"] = "".join(says.thinks)
            message["reasoning_details"] = [
                {"type": "reasoning.text", "text": text, "signature": self.seal(heard, text), "index": index}
                if text
                else {"type": "reasoning.encrypted", "data": self.seal(heard, text), "index": index}
                for index, text in enumerate(says.thinks)
            ]
        if says.calls:
            message["tool_calls"] = [
                {
                    "id": self.new_id("call"),
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(given)},
                }
                for name, given in says.calls
            ]
        ordinary = "tool_calls" if says.calls else "stop"
        finish, used = {"length": "length", "filter": "content_filter"}.get(says.ends, ordinary), heard.usage
        return {
            "id": self.new_id("chatcmpl"),
            "object": "chat.completion",
            "created": 1,
            "model": heard.body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": used["input"],
                "completion_tokens": used["output"],
                "total_tokens": used["input"] + used["output"],
                "prompt_tokens_details": {"cached_tokens": used["read"], "cache_write_tokens": used["written"]},
            },
        }

    def stream(self, says, heard):
        whole = self.whole(says, heard)
        [choice], usage = whole.pop("choices"), whole.pop("usage")
        message, head = choice["message"], whole | {"object": "chat.completion.chunk"}
        deltas = [{"role": "assistant"}]
        for detail in message.get("reasoning_details", ()):
            for text in pieces(detail.get("text", "")):
                part = {"type": detail["type"], "index": detail["index"], "text": text}
                deltas.append({"reasoning": text, "reasoning_details": [part]})
            deltas.append({"reasoning_details": [{name: detail[name] for name in detail if name != "text"}]})
        deltas += [{name: text} for name in ("content", "refusal") for text in pieces(message.get(name) or "")]
        for index, call in enumerate(message.get("tool_calls", ())):
            function = call["function"]
            deltas.append({"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]})
            for text in pieces(function["arguments"]):
                deltas.append({"tool_calls": [{"index": index, "function": {"arguments": text}}]})
        events = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if says.then_fails:
            return [*events, self.ERRORS[says.then_fails][1]]
        if says.ends == "never":
            return events
        last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
        return [*events, head | {"choices": [last]}, head | {"choices": [], "usage": usage}, "[DONE]"]
