"""Scripted, strict mocks of OpenAI's two wires: chat completions and Responses."""

import json
import re

from mock_provider import WINDOW, MockProvider, Refused, fields_of, pieces, subschemas
from openai.types import responses as types
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from openai.types.responses.response_input_param import FunctionCallOutput


def _error(message, code=None, type="invalid_request_error", param=None):
    return {"error": {"message": message, "type": type, "param": param, "code": code}}


def invalid(message, param=None, code=None, status=400):
    return Refused(status, _error(message, code, param=param))


def _only(given, known, path=""):
    for name in given.keys() - known:
        raise invalid(f"Unknown parameter: '{path}{name}'.", path + name, "unknown_parameter")


def _unsupported(param):
    message = f"Unsupported parameter: '{param}' is not supported with this model."
    return invalid(message, param, "unsupported_parameter")


def _check_name(name, param):
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
        raise invalid(f"Invalid '{param}': string does not match pattern.", param, "invalid_value")


def _check_strict(schema, what, param):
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


class _OpenAI(MockProvider):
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
            _check_strict(format["schema"], f"response_format '{format['name']}'", param)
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


class MockChat(_OpenAI):
    """OpenAI's chat completions, with signed `reasoning_details` as gateways such as OpenRouter add them."""

    API, PATH = "chat", "/v1/chat/completions"
    points_to_responses = False

    def hear(self, heard):
        body, waiting = heard.body, {}
        _only(body, fields_of(CompletionCreateParamsStreaming))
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
            _check_name(function["name"], "tools[0].function.name")
            if function.get("strict"):
                _check_strict(function["parameters"], f"function '{function['name']}'", "tools[0].function.parameters")
            heard.tools[function["name"]] = function["parameters"]
        if format := body.get("response_format", {}).get("json_schema"):
            self._hear_format(heard, format, "response_format", strict=False)
        for number, message in enumerate(body["messages"]):
            known = {"role", "content", "tool_calls", "tool_call_id", "reasoning", "reasoning_details"}
            _only(message, known, f"messages[{number}].")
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
            _only(call, {"id", "type", "function"}, "messages[0].tool_calls[0].")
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


_ITEM_FIELDS = {
    "message": fields_of(types.EasyInputMessageParam, types.ResponseOutputMessageParam),
    "reasoning": fields_of(types.ResponseReasoningItemParam) - {"status"},
    "function_call": fields_of(types.ResponseFunctionToolCallParam),
    "function_call_output": fields_of(FunctionCallOutput),
}
_PART_FIELDS = {
    "input_text": fields_of(types.ResponseInputTextParam),
    "input_image": fields_of(types.ResponseInputImageParam),
    "output_text": fields_of(types.ResponseOutputTextParam),
}


class MockResponses(_OpenAI):
    """It stores nothing, as for `store: false`, and refuses a request that would have it store."""

    API, PATH = "responses", "/v1/responses"

    def hear(self, heard):
        body = heard.body
        _only(body, fields_of(ResponseCreateParamsStreaming))
        _only(body.get("stream_options", {}), {"include_obfuscation"}, "stream_options.")
        _only(body.get("text", {}), fields_of(types.ResponseTextConfigParam), "text.")
        if body.get("store") is not False or body.get("previous_response_id"):
            raise invalid("This organization retains no data, so 'store' must be false.", "store")
        if "reasoning" in self.lacks and body.get("reasoning"):
            raise _unsupported(f"reasoning.{min(body['reasoning'])}")
        if "reasoning" in self.lacks and "reasoning.encrypted_content" in body.get("include", ()):
            raise invalid("Encrypted content is not supported with this model.", "include")
        if "summaries" in self.lacks and body.get("reasoning", {}).get("summary"):
            message = "Your organization must be verified to generate reasoning summaries."
            raise invalid(message, "reasoning.summary", "unsupported_value")
        self._hear_cap(heard, "max_output_tokens")
        if heard.cap < 16:
            raise invalid("Invalid 'max_output_tokens': integer below minimum value.", "max_output_tokens")
        if isinstance(choice := body.get("tool_choice"), dict):
            _only(choice, {"type", "name"}, "tool_choice.")
        for tool in body.get("tools", ()):
            _only(tool, fields_of(types.FunctionToolParam), "tools[0].")
            _check_name(tool["name"], "tools[0].name")
            if tool.get("strict"):
                _check_strict(tool["parameters"], f"function '{tool['name']}'", "tools[0].parameters")
            # Unless it is told otherwise, Responses makes a tool strict, and so every parameter required.
            made_strict = {} if "strict" in tool else {"required": [*tool["parameters"].get("properties", ())]}
            heard.tools[tool["name"]] = tool["parameters"] | made_strict
        if (format := body.get("text", {}).get("format")) and format["type"] == "json_schema":
            _only(format, fields_of(types.ResponseFormatTextJSONSchemaConfigParam), "text.format.")
            self._hear_format(heard, format, "text.format", strict=True)
        heard.blocks.append([body.get("tools"), heard.schema, body.get("instructions")])
        self._hear_items(heard)
        self._hear_caching(heard)

    def _hear_items(self, heard):
        items, waiting = heard.body["input"], {}
        for number, item in enumerate(items):
            kind = item.get("type", "message")
            if kind not in _ITEM_FIELDS:
                raise invalid(f"Invalid value: '{kind}'.", f"input[{number}]", "invalid_value")
            _only(item, _ITEM_FIELDS[kind], f"input[{number}].")
            if "id" in item and not item.get("encrypted_content"):
                message = (
                    f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false."
                )
                raise invalid(message, "input", status=404)
            if kind == "message":
                for text in self._hear_content(heard, item["content"], item["role"]):
                    heard.said.append((item["role"], text) if isinstance(text, str) else text)
                continue
            heard.blocks.append(item)
            if kind == "reasoning":
                self._hear_reasoning(heard, item, items[number + 1 :])
            elif kind == "function_call":
                _check_name(item["name"], f"input[{number}].name")
                waiting[item["call_id"]] = item["name"]
                heard.said.append(("call", item["name"], json.loads(item["arguments"])))
            elif item["call_id"] not in waiting:
                raise invalid(f"No tool call found for function call output with call_id {item['call_id']}.", "input")
            else:
                parts = self._hear_content(heard, item["output"], "tool")
                text = "".join(part for part in parts if isinstance(part, str))
                heard.said += [("result", waiting.pop(item["call_id"]), text)]
                heard.said += [part for part in parts if not isinstance(part, str)]
        if waiting:
            raise invalid(f"No tool output found for function call {min(waiting)}.", "input")

    def _hear_content(self, heard, content, role):
        allowed = ("output_text",) if role == "assistant" else ("input_text", "input_image")
        parts = [{"type": allowed[0], "text": content}] if isinstance(content, str) else content
        for part in parts:
            if part["type"] not in allowed:
                raise invalid(f"Invalid value: '{part['type']}'. Supported values are: {allowed}.", "input[0].content")
            _only(part, _PART_FIELDS[part["type"]], "input[0].content[0].")
            if role != "tool":
                heard.blocks.append([role, part.get("text", part.get("image_url"))])
            if "prompt_cache_breakpoint" in part:
                heard.breakpoints.append(len(heard.blocks))
        return [part["text"] if "text" in part else ("image", part["image_url"]) for part in parts]

    def _hear_reasoning(self, heard, item, following):
        if "summary" not in item:
            raise invalid("Missing required parameter: 'input[0].summary'.", "input[0].summary")
        if item.get("content"):
            raise invalid("Invalid 'input[0].content': array too long.", "input[0].content", "array_above_max_length")
        seal, _, text = (item.get("encrypted_content") or "").partition(":")
        if seal != self.seal(heard, text):
            message = "The encrypted content could not be verified. Reason: it could not be decrypted or parsed."
            raise invalid(message, code="invalid_encrypted_content")
        if not following or following[0].get("role") == "user":
            raise invalid("Item of type 'reasoning' was provided without its required following item.", "input")
        heard.said.append(("reasoning", bytes.fromhex(text).decode()))

    def whole(self, says, heard):
        body, used, output = heard.body, heard.usage, []
        for text in says.thinks:
            shown = text and body.get("reasoning", {}).get("summary")
            summary = [{"type": "summary_text", "text": text}] if shown else []
            item = {"type": "reasoning", "id": self.new_id("rs"), "summary": summary}
            if "reasoning.encrypted_content" in body.get("include", ()):
                item["encrypted_content"] = f"{self.seal(heard, text.encode().hex())}:{text.encode().hex()}"
            output.append(item)
        if says.text:
            part = {"type": "output_text", "text": says.text, "annotations": []}
            content = [{"type": "refusal", "refusal": says.text} if says.ends == "refusal" else part]
            item = {"type": "message", "id": self.new_id("msg"), "role": "assistant", "status": "completed"}
            output.append(item | {"content": content, "phase": "commentary" if says.calls else "final_answer"})
        for name, given in says.calls:
            item = {"type": "function_call", "id": self.new_id("fc"), "call_id": self.new_id("call")}
            output.append(item | {"name": name, "arguments": json.dumps(given), "status": "completed"})
        reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(says.ends)
        return {
            "id": self.new_id("resp"),
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "error": None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": used["input"],
                "input_tokens_details": {"cached_tokens": used["read"], "cache_write_tokens": used["written"]},
                "output_tokens": used["output"],
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": used["input"] + used["output"],
            },
        }

    def stream(self, says, heard):
        whole = self.whole(says, heard)
        begun = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        events = [{"type": "response.created", "response": begun}]
        for index, item in enumerate(whole["output"]):
            events += [event | {"output_index": index} for event in _events_of(item)]
        if says.then_fails:
            error = self.ERRORS[says.then_fails][1]["error"]
            failed = begun | {"status": "failed", "error": {"code": error["code"], "message": error["message"]}}
            events.append({"type": "response.failed", "response": failed})
        elif says.ends != "never":
            events.append({"type": f"response.{whole['status']}", "response": whole})
        return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _events_of(item):
    def deltas(name, text, **place):
        return [{"type": f"response.{name}.delta", "item_id": item["id"], "delta": x, **place} for x in pieces(text)]

    if item["type"] == "reasoning":
        # The encrypted content is whole only once the item is done.
        empty = {"summary": [], "encrypted_content": item.get("encrypted_content", "")[:9] or None}
        middle = deltas("reasoning_summary_text", "".join(each["text"] for each in item["summary"]), summary_index=0)
    elif item["type"] == "message":
        [part], empty = item["content"], {"content": [], "status": "in_progress"}
        middle = deltas(part["type"], part.get("text") or part["refusal"], content_index=0, logprobs=[])
    else:
        empty = {"arguments": "", "status": "in_progress"}
        middle = deltas("function_call_arguments", item["arguments"])
    added = {"type": "response.output_item.added", "item": item | empty}
    return [added, *middle, {"type": "response.output_item.done", "item": item}]
