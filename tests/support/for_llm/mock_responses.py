"""A scripted, strict mock of OpenAI's Responses API."""

import json

from mock_openai import MockOpenAI, check_name, check_strict, invalid, only, unsupported
from mock_provider import fields_of, pieces
from openai.types import responses as types
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from openai.types.responses.response_input_param import FunctionCallOutput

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


class MockResponses(MockOpenAI):
    """It stores nothing, as for `store: false`, and refuses a request that would have it store."""

    API, PATH = "responses", "/v1/responses"

    def hear(self, heard):
        body = heard.body
        only(body, fields_of(ResponseCreateParamsStreaming))
        only(body.get("stream_options", {}), {"include_obfuscation"}, "stream_options.")
        only(body.get("text", {}), fields_of(types.ResponseTextConfigParam), "text.")
        if body.get("store") is not False or body.get("previous_response_id"):
            raise invalid("This organization retains no data, so 'store' must be false.", "store")
        if "reasoning" in self.lacks and body.get("reasoning"):
            raise unsupported(f"reasoning.{min(body['reasoning'])}")
        if "reasoning" in self.lacks and "reasoning.encrypted_content" in body.get("include", ()):
            raise invalid("Encrypted content is not supported with this model.", "include")
        if "summaries" in self.lacks and body.get("reasoning", {}).get("summary"):
            message = "Your organization must be verified to generate reasoning summaries."
            raise invalid(message, "reasoning.summary", "unsupported_value")
        self._hear_cap(heard, "max_output_tokens")
        if heard.cap < 16:
            raise invalid("Invalid 'max_output_tokens': integer below minimum value.", "max_output_tokens")
        if isinstance(choice := body.get("tool_choice"), dict):
            only(choice, {"type", "name"}, "tool_choice.")
        for tool in body.get("tools", ()):
            only(tool, fields_of(types.FunctionToolParam), "tools[0].")
            check_name(tool["name"], "tools[0].name")
            if tool.get("strict"):
                check_strict(tool["parameters"], f"function '{tool['name']}'", "tools[0].parameters")
            # Unless it is told otherwise, Responses makes a tool strict, and so every parameter required.
            made_strict = {} if "strict" in tool else {"required": [*tool["parameters"].get("properties", ())]}
            heard.tools[tool["name"]] = tool["parameters"] | made_strict
        if (format := body.get("text", {}).get("format")) and format["type"] == "json_schema":
            only(format, fields_of(types.ResponseFormatTextJSONSchemaConfigParam), "text.format.")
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
            only(item, _ITEM_FIELDS[kind], f"input[{number}].")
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
                check_name(item["name"], f"input[{number}].name")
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
            only(part, _PART_FIELDS[part["type"]], "input[0].content[0].")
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
